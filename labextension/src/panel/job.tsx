/** A form whose work the server does in a process of its own, which can be stopped. */

import { Notification } from '@jupyterlab/apputils';
import * as React from 'react';

import { Outcome } from '../calls';
import { messageOf } from '../server';
import { PageContext, usePanel } from './context';
import { Action, Mark, Problem } from './parts';
import { Caution, Result } from './result';

const LOG_LENGTH = 20_000;

/** What an outcome belongs to. */
interface Subject {
  version: string;
  folder: string;
  values: object;
}

export interface Ended {
  subject: Subject;
  outcome: Outcome;
}

/** The folder of the current notebook. The panel is also drawn again every second, which covers one that is moved. */
export function useFolder(): string {
  const { folder, workplace } = usePanel();
  const subscribe = React.useCallback(
    (changed: () => void) => {
      workplace.notebooks.currentChanged.connect(changed);
      return () => void workplace.notebooks.currentChanged.disconnect(changed);
    },
    [workplace],
  );
  React.useSyncExternalStore(subscribe, () => workplace.notebooks.currentWidget);
  return folder();
}

function difference(then: Subject, now: Subject): string {
  if (then.version !== now.version) {
    return 'it came from another version of the tool';
  }
  if (JSON.stringify(then.values) !== JSON.stringify(now.values)) {
    return 'the inputs have changed since';
  }
  return then.folder === now.folder ? '' : `it was run in ${then.folder || 'the top folder'}`;
}

/** A progress bar that redraws its line shows only its last state. */
function appended(log: string, text: string): string {
  const lines = (log + text).replaceAll('\r\n', '\n').split('\n');
  return lines
    .map(line => line.slice(line.slice(0, -1).lastIndexOf('\r') + 1))
    .join('\n')
    .slice(-LOG_LENGTH);
}

function Clock(): React.ReactElement {
  const [start] = React.useState(Date.now);
  const [now, setNow] = React.useState(start);
  React.useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <span className="tm-faint">
      <Mark tone="running" /> {Math.round((now - start) / 1000)} s
    </span>
  );
}

/** Work ends with its connection, so the user is asked before the page closes, and told if its form does. */
function useGuard(name: string, job: React.RefObject<AbortController | null>): void {
  React.useEffect(() => {
    const ask = (event: Event): void => void (job.current && event.preventDefault());
    const end = (): void => {
      if (job.current) {
        job.current.abort();
        Notification.warning(`“${name}” was stopped, since its page in the toolbox was closed.`, { autoClose: false });
      }
    };
    window.addEventListener('beforeunload', ask);
    return () => {
      window.removeEventListener('beforeunload', ask);
      end();
    };
  }, [name, job]);
}

/** Work goes on behind the list, so the user is told that it does, and when it has ended. */
function useReminder(name: string, running: boolean): void {
  const { shown } = React.useContext(PageContext);
  const left = React.useRef(false);
  React.useEffect(() => {
    const wasLeft = left.current;
    left.current = running && !shown;
    if (!shown && (running || wasLeft)) {
      const news = running ? 'goes on. Open the tool again to watch or stop it' : 'has ended. Open the tool to see how';
      const id = Notification.info(`“${name}” ${news}.`, { autoClose: 8000 });
      return () => Notification.dismiss(id);
    }
  }, [name, running, shown]);
}

export function Job(props: {
  name: string;
  verbs: [idle: string, busy: string];
  subject: Subject;
  /** It gives null if the user has called it off before it began. */
  work: (signal: AbortSignal, onProgress: (text: string) => void) => Promise<Outcome | null>;
  /** Another reason why an outcome is old, or nothing. */
  outdated?: (outcome: Outcome) => string;
  actions?: React.ReactNode;
  below?: (ended: Ended) => React.ReactNode;
  children: React.ReactNode;
}): React.ReactElement {
  const job = React.useRef<AbortController | null>(null);
  const [running, setRunning] = React.useState(false);
  const [ended, setEnded] = React.useState<Ended | null>(null);
  const [log, setLog] = React.useState('');
  useGuard(props.name, job);
  useReminder(props.name, running);

  async function run(): Promise<void> {
    const { signal } = (job.current = new AbortController());
    const { subject } = props;
    setRunning(true);
    setEnded(null);
    setLog('');
    const outcome = await props
      .work(signal, text => setLog(before => appended(before, text)))
      .catch((error: unknown) => ({ error: signal.aborted ? 'Stopped.' : messageOf(error) }));
    job.current = null;
    setRunning(false);
    setEnded(outcome ? { subject, outcome } : ended);
    if (!outcome) {
      setLog(log);
    }
  }

  const outcome = ended?.outcome;
  const old = ended && (difference(ended.subject, props.subject) || props.outdated?.(ended.outcome));
  const heading = `${outcome?.reading?.call.slice(0, 120) ?? props.name}${old ? ' (old)' : ''}`;
  return (
    <form
      className="tm-form"
      aria-label={props.name}
      onSubmit={event => {
        event.preventDefault();
        void (job.current ?? run());
      }}
    >
      {props.children}
      <div className="tm-actions">
        <Action tone="accept" type="submit" aria-disabled={running}>
          {props.verbs[running ? 1 : 0]}
        </Action>
        {running && <Action onClick={() => job.current?.abort()}>Stop</Action>}
        {props.actions}
        {running && <Clock />}
        {outcome?.seconds !== undefined && !old && <span className="tm-faint">{outcome.seconds.toFixed(2)} s</span>}
      </div>
      {old && (
        <Caution>{`This ${outcome?.error ? 'message' : 'result'} is old: ${old}. ${props.verbs[0]} it again.`}</Caution>
      )}
      <div className={old ? 'tm-form tm-faded' : 'tm-form'}>
        {log && (
          <div className="tm-log" role="log">
            <pre className="tm-text tm-faint">{log}</pre>
          </div>
        )}
        {outcome?.error && <Problem>{outcome.error}</Problem>}
        {ended && <Result outcome={ended.outcome} heading={heading} folder={ended.subject.folder} />}
        {ended && !outcome?.error && props.below?.(ended)}
      </div>
    </form>
  );
}
