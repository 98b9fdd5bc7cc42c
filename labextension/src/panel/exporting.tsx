/** Exporting a tool into the current notebook's folder. */

import { HTMLSelect } from '@jupyterlab/ui-components';
import * as React from 'react';

import { Export, exported } from '../calls';
import { Tool } from '../types';
import { usePanel } from './context';
import { Job, useFolder } from './job';
import { Labelled } from './parts';

const FORMATS: Record<Export['format'], [label: string, about: string]> = {
  notebook: ['Notebook', 'Builds the tool again, checks its recorded results and runs it, with no AI model.'],
  bundle: ['Bundle', 'One file, which the import command adds to another toolbox.'],
  docker: ['Docker and Apptainer', 'A folder that builds an image, which runs without this package.'],
  toolarena: ['ToolArena', 'install.sh and implementation.py, for that benchmark’s harness.'],
};

export function Exporting({ tool }: { tool: Tool }): React.ReactElement {
  const { server } = usePanel();
  const folder = useFolder();
  const [format, setFormat] = React.useState<Export['format']>('notebook');
  const [offline, setOffline] = React.useState(false);
  const [withData, setWithData] = React.useState(false);
  const holdsCases = format === 'notebook' || format === 'bundle';
  const wanted = { format, offline: offline && format === 'bundle', with_data: withData && holdsCases };
  return (
    <Job
      name={`Export ${tool.name}`}
      verbs={['Export', 'Exporting…']}
      subject={{ version: tool.version, folder, values: wanted }}
      work={signal => exported(server, `${tool.name}@${tool.version}`, { ...wanted, folder }, signal)}
    >
      <Labelled name="Format" note="">
        <HTMLSelect
          value={format}
          onChange={({ target }) => setFormat(target.value as Export['format'])}
          options={Object.entries(FORMATS).map(([value, [label]]) => ({ value, label }))}
        />
      </Labelled>
      <div className="tm-faint">{FORMATS[format][1]}</div>
      {holdsCases && (
        <label className="tm-switch">
          <input type="checkbox" checked={withData} onChange={({ target }) => setWithData(target.checked)} />
          Include the data that its examples read
        </label>
      )}
      {format === 'bundle' && (
        <label className="tm-switch">
          <input type="checkbox" checked={offline} onChange={({ target }) => setOffline(target.checked)} />
          Include every package, for use with no network
        </label>
      )}
    </Job>
  );
}
