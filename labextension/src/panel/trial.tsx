/** Trying a tool in a form made from its signature. */

import { Notification } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { Poll } from '@lumino/polling';
import * as React from 'react';

import { Filled, Outcome, read, Reading, run } from '../calls';
import { Tool } from '../types';
import { mayReplace } from '../workplace';
import { usePanel } from './context';
import { FieldRow } from './field';
import { Ended, Job, useFolder } from './job';
import { Action, attempt } from './parts';

type Read = Filled & { reading: Reading };

/** Reads the form soon after each change, and then now and again while it is seen, since its files may change. */
function useReading(reference: string, form: Filled, node: React.RefObject<HTMLElement>): Read | null {
  const { server } = usePanel();
  const [last, setLast] = React.useState<Read | null>(null);
  const filled = JSON.stringify(form);
  React.useEffect(() => {
    const asked = JSON.parse(filled) as Filled;
    const poll: Poll = new Poll({
      auto: false,
      factory: async () => {
        const reading = await read(server, reference, asked);
        if (!poll.isDisposed) {
          setLast({ ...asked, reading });
        }
      },
      frequency: { interval: 3000, max: 30_000 },
      standby: () =>
        !node.current?.offsetParent || getComputedStyle(node.current).visibility === 'hidden' || 'when-hidden',
    });
    const timer = setTimeout(() => void poll.start(), 200);
    return () => {
      clearTimeout(timer);
      poll.dispose();
    };
  }, [server, reference, filled, node]);
  return last;
}

export function Trial({ tool }: { tool: Tool }): React.ReactElement {
  const { server, workplace, insertCall } = usePanel();
  const reference = `${tool.name}@${tool.version}`;
  const folder = useFolder();
  const notebook = workplace.notebooks.currentWidget?.context.localPath;
  const [typed, setTyped] = React.useState(new Map<string, string>());
  const values = Object.fromEntries(tool.fields.map(({ name, initial }) => [name, typed.get(name) ?? initial]));
  const form = { values, folder };
  const node = React.useRef<HTMLDivElement>(null);
  const last = useReading(reference, form, node);
  const reading = last?.folder === folder ? last.reading : undefined;

  async function work(signal: AbortSignal, onProgress: (text: string) => void): Promise<Outcome | null> {
    let outcome: Outcome = { replaces: (await read(server, reference, form)).replaces };
    while (outcome.replaces) {
      const replace = outcome.replaces;
      if (replace.length && !(await mayReplace(replace))) {
        return null;
      }
      outcome = await run(workplace.settings, reference, { ...form, replace }, signal, onProgress);
    }
    return outcome;
  }

  function outdated(outcome: Outcome): string {
    const now = last && JSON.stringify(last.values) === JSON.stringify(values) ? reading?.inputs : undefined;
    const changed = Object.entries(outcome.reading?.inputs ?? {}).find(
      ([name, input]) => now && input?.stamp && input.stamp !== now[name]?.stamp,
    );
    return changed ? `the file of \`${changed[0]}\` has changed since` : '';
  }

  async function pick(name: string): Promise<string[]> {
    const paths = await workplace.pick(`Choose for ${name}`, folder);
    const { root } = await read(server, reference, { values: {}, folder });
    // A path that climbs out of the folder would go astray if that is a link.
    const within = (path: string): boolean => !folder || `${path}/`.startsWith(`${folder}/`);
    return paths.map(path => (within(path) ? path.slice(folder.length).replace(/^\//, '') || '.' : `${root}/${path}`));
  }

  /** Relative paths are right only in a notebook of the folder in which they were read. */
  const codeFor = (from: Reading, readIn: string): string =>
    notebook !== undefined && readIn === folder ? from.code : from.code_anywhere;

  async function insert(): Promise<void> {
    const now = await read(server, reference, form);
    const untouched = tool.fields.every(({ name, initial }) => values[name] === initial);
    // The example may need more than a form can hold, such as a variable that it sets first. A module has no call.
    if (untouched && (!now.code || Object.values(now.inputs).some(input => input?.notes.length))) {
      return insertCall(tool);
    }
    if (now.problem) {
      throw new Error(now.problem);
    }
    return insertCall({ ...tool, call: codeFor(now, folder) });
  }

  async function send({ outcome, subject }: Ended): Promise<void> {
    await insertCall({
      ...tool,
      version: subject.version,
      call: outcome.code || codeFor(outcome.reading!, subject.folder),
    });
    if (!outcome.code) {
      Notification.info('This result cannot be written out in a cell, so the cell makes the call again.', {
        autoClose: 8000,
      });
    }
  }

  const usesFiles = tool.fields.some(field => field.files);
  return (
    <div ref={node}>
      <Job
        name={`Try ${tool.name}`}
        verbs={['Run', 'Running…']}
        subject={{ version: tool.version, ...form }}
        work={work}
        outdated={outdated}
        actions={<Action onClick={attempt('The call was not inserted', insert)}>Insert call</Action>}
        below={ended =>
          ended.outcome.reading?.code && (
            <div className="tm-actions">
              <Action onClick={attempt('It was not sent', () => send(ended))}>Send to notebook</Action>
            </div>
          )
        }
      >
        {usesFiles && (
          <div className="tm-faint tm-folder">
            Paths start in <code>{reading?.folder ?? '…'}</code>,{' '}
            {notebook === undefined ? 'since no notebook is open' : `the folder of ${PathExt.basename(notebook)}`}.
          </div>
        )}
        {tool.fields.map(field => (
          <FieldRow
            key={field.name}
            field={field}
            value={values[field.name]}
            input={reading?.inputs[field.name]}
            pending={last?.values[field.name] !== values[field.name]}
            onChange={value => setTyped(before => new Map(before).set(field.name, value))}
            pick={() => pick(field.name)}
          />
        ))}
      </Job>
    </div>
  );
}
