/** Trying a tool in a form made from its signature. */

import { HTMLSelect } from '@jupyterlab/ui-components';
import * as React from 'react';

import { work } from '../calls';
import { Tool } from '../types';
import { usePanel } from './context';
import { Job } from './job';
import { Labelled } from './parts';

export function Trial({ tool }: { tool: Tool }): React.ReactElement {
  const { server, folder } = usePanel();
  const [values, setValues] = React.useState(Object.fromEntries(tool.fields.map(field => [field.name, field.initial])));
  return (
    <Job
      name={`Try ${tool.name}`}
      verbs={['Run', 'Running…']}
      work={signal => work(server, [`${tool.name}@${tool.version}`, 'call'], { values, folder: folder() }, signal)}
    >
      {tool.fields.map(({ name, annotation, required, placeholder, choices }) => {
        const bound = {
          required,
          value: values[name],
          onChange: (event: { target: { value: string } }) => setValues({ ...values, [name]: event.target.value }),
        };
        return (
          <Labelled key={name} name={name} note={annotation}>
            {choices.length ? (
              <HTMLSelect {...bound} options={[{ value: '', label: placeholder || ' ' }, ...choices]} />
            ) : (
              <input {...bound} className="jp-mod-styled" spellCheck={false} placeholder={placeholder} />
            )}
          </Labelled>
        );
      })}
    </Job>
  );
}
