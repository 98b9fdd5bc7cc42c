/** A form whose work the server does in a process of its own, which can be stopped. */

import * as React from 'react';

import { Outcome } from '../calls';
import { messageOf } from '../server';
import { Action, Problem } from './parts';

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

export function Job(props: {
  name: string;
  verbs: [idle: string, busy: string];
  work: (signal: AbortSignal) => Promise<Outcome>;
  children: React.ReactNode;
}): React.ReactElement {
  const [running, setRunning] = React.useState<AbortController | null>(null);
  const [outcome, setOutcome] = React.useState<Outcome | null>(null);
  React.useEffect(() => () => running?.abort(), [running]);

  async function run(): Promise<void> {
    const job = new AbortController();
    setRunning(job);
    setOutcome(null);
    try {
      setOutcome(await props.work(job.signal));
    } catch (error) {
      setOutcome({ printed: '', error: job.signal.aborted ? 'Stopped.' : messageOf(error) });
    }
    setRunning(null);
  }

  return (
    <form
      className="tm-form"
      aria-label={props.name}
      onSubmit={event => {
        event.preventDefault();
        void (running ?? run());
      }}
    >
      {props.children}
      <div className="tm-actions">
        <Action tone="accept" type="submit" aria-disabled={!!running}>
          {props.verbs[running ? 1 : 0]}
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
