/** A tool's versions: naming them, deleting them and bringing them back. */

import { Dialog, showDialog } from '@jupyterlab/apputils';
import * as React from 'react';

import { Removed, Tool, Version } from '../types';
import { PageContext, useAnswer, usePanel } from './context';
import { Action, attempt, Awaited, Page } from './parts';

function dateOf({ created }: Version): string {
  return new Date(created).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

function numbers(versions: Version[]): string {
  const sorted = versions.map(version => version.number).sort((a, b) => a - b);
  return `version${sorted.length > 1 ? 's' : ''} ${new Intl.ListFormat('en').format(sorted.map(String))}`;
}

/** Which version the page shows, and whether that has changed since it was opened or is not the current one. */
export function Standing({ tool }: { tool: Tool }): React.ReactElement {
  const { go } = usePanel();
  const [opened] = React.useState(tool);
  const current = tool.versions.find(version => version.current);
  return (
    <>
      {opened.version !== tool.version && (
        <p className="tm-notice" role="status">
          The tool has changed. This page showed version {opened.number}, and now shows version {tool.number}.
        </p>
      )}
      {!tool.current && (
        <p className="tm-notice" role="status">
          {current ? `Version ${current.number} is the current one.` : 'This is not the current version.'}
          <Action onClick={() => go({ page: 'tool', reference: tool.name })}>Open that</Action>
        </p>
      )}
    </>
  );
}

export function Versions({ tool }: { tool: Tool }): React.ReactElement {
  const { go } = usePanel();
  return (
    <>
      {tool.versions.map(one => (
        <button
          key={one.version}
          className="tm-version"
          aria-current={one.version === tool.version}
          onClick={() => go({ page: 'tool', reference: `${tool.name}@${one.version}` })}
        >
          <span>
            Version {one.number}
            {one.current && ', current'}
          </span>
          <span className="tm-faint">
            {dateOf(one)} · {one.version}
          </span>
        </button>
      ))}
    </>
  );
}

/** It deletes only the versions that its question named, whatever has been made meanwhile. */
export function Delete({ tool }: { tool: Tool }): React.ReactElement {
  const { server, deleted } = usePanel();

  async function remove(): Promise<void> {
    const { versions } = await server.tool(`${tool.name}@${tool.version}`);
    const one = Dialog.warnButton({ label: `Delete version ${tool.number}` });
    const all = Dialog.warnButton({ label: `Delete all ${versions.length}` });
    const { button } = await showDialog({
      title: `Delete ${tool.name}?`,
      body: (
        <div>
          <ul>
            {versions.map(other => (
              <li key={other.version}>
                Version {other.number}, made {dateOf(other)}
                {versions.length > 1 && other.version === tool.version && ' (on this page)'}
              </li>
            ))}
          </ul>
          You can restore what you delete, until <code>jupyter-toolmaker gc</code> frees its space.
        </div>
      ),
      buttons: [Dialog.cancelButton(), one, ...(versions.length > 1 ? [all] : [])],
      defaultButton: 0,
    });
    if (button.accept) {
      const chosen = versions.filter(other => button.label === all.label || other.version === tool.version);
      // The current one goes last, so that restoring them all gives it the name again.
      for (const { version } of chosen.sort((a, b) => Number(a.current) - Number(b.current))) {
        await server.remove(`${tool.name}@${version}`);
      }
      deleted(chosen.map(version => ({ ...version, name: tool.name })));
    }
  }

  return (
    <Action tone="warn" onClick={attempt('The tool was not deleted', remove)}>
      Delete…
    </Action>
  );
}

function useRestore(): (versions: Removed[]) => () => void {
  const { server, refresh } = usePanel();
  return versions =>
    attempt('The tool was not restored', async () => {
      for (const { name, version } of [...versions].reverse()) {
        await server.restore(`${name}@${version}`);
      }
      refresh();
    });
}

/** On the list: what was just deleted, or else a way to all that can be restored. */
export function Deletions(props: { last: Removed[]; removed: Removed[] }): React.ReactElement | null {
  const { go } = usePanel();
  const restore = useRestore();
  const last = props.last.filter(one => props.removed.some(other => other.version === one.version));
  return !props.removed.length ? null : (
    <p className="tm-notice tm-deletions" role="status">
      {last.length ? `Deleted ${numbers(last)} of ${last[0].name}.` : `${props.removed.length} deleted lately.`}
      {last.length ? (
        <Action onClick={restore(last)}>Undo</Action>
      ) : (
        <Action onClick={() => go({ page: 'removed' })}>Show</Action>
      )}
    </p>
  );
}

export function RemovedPage(): React.ReactElement {
  const { server } = usePanel();
  const restore = useRestore();
  const { changes } = React.useContext(PageContext);
  const answer = useAnswer(
    React.useCallback(() => server.removed(), [server]),
    changes,
  );
  return (
    <Page title="Deleted tools">
      <p className="tm-faint">
        These are kept until you run <code>jupyter-toolmaker gc</code>.
      </p>
      <Awaited answer={answer}>
        {removed =>
          !removed.length ? (
            <p>There is nothing to restore.</p>
          ) : (
            removed.map(one => (
              <div key={one.version} className="tm-removed">
                <span className="tm-name">{one.name}</span>
                <span className="tm-faint">
                  Version {one.number}, made {dateOf(one)}
                </span>
                <Action onClick={restore([one])}>Restore</Action>
              </div>
            ))
          )
        }
      </Awaited>
    </Page>
  );
}
