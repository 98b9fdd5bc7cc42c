/** Trying a tool in a form made from its signature. */

import { HTMLSelect } from '@jupyterlab/ui-components';
import * as React from 'react';

import { messageOf } from '../server';
import { Outcome, Tool } from '../types';
import { usePanel } from './context';
import { Action, Labelled, Problem } from './parts';

function Result({ outcome }: { outcome: Outcome }): React.ReactElement {
  return (
    <>
      {outcome.printed && <pre className="tm-text tm-faint">{outcome.printed}</pre>}
      {outcome.error && <Problem>{outcome.error}</Problem>}
      {outcome.result !== undefined && (
        <pre className="tm-text tm-result" aria-label="Result">
          {outcome.result}
        </pre>
      )}
      {outcome.figures?.map((figure, n) => (
        <img key={n} alt={`Figure ${n + 1}`} src={`data:image/png;base64,${figure}`} />
      ))}
      {outcome.files?.map(file => (
        <div key={file} className="tm-faint">
          Wrote {file}
        </div>
      ))}
    </>
  );
}

export function Trial({ tool }: { tool: Tool }): React.ReactElement {
  const { server, folder } = usePanel();
  const [values, setValues] = React.useState(Object.fromEntries(tool.fields.map(field => [field.name, field.initial])));
  const [running, setRunning] = React.useState<AbortController | null>(null);
  const [outcome, setOutcome] = React.useState<Outcome | null>(null);
  React.useEffect(() => () => running?.abort(), [running]);

  async function run(): Promise<void> {
    const call = new AbortController();
    setRunning(call);
    setOutcome(null);
    try {
      setOutcome(await server.call(`${tool.name}@${tool.version}`, values, folder(), call.signal));
    } catch (error) {
      setOutcome({ printed: '', error: call.signal.aborted ? 'Stopped.' : messageOf(error) });
    }
    setRunning(null);
  }

  return (
    <form
      className="tm-form"
      aria-label={`Try ${tool.name}`}
      onSubmit={event => {
        event.preventDefault();
        void (running ?? run());
      }}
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
      <div className="tm-actions">
        <Action tone="accept" type="submit" aria-disabled={!!running}>
          {running ? 'Running…' : 'Run'}
        </Action>
        {running && <Action onClick={() => running.abort()}>Stop</Action>}
        {outcome?.seconds !== undefined && <span className="tm-faint">{outcome.seconds.toFixed(2)} s</span>}
      </div>
      <div className="tm-form" aria-live="polite">
        {outcome && <Result outcome={outcome} />}
      </div>
    </form>
  );
}
