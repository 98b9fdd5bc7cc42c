/** One tool: all that is known of it, and what can be done with it. */

import { Dialog, showDialog, showErrorMessage } from '@jupyterlab/apputils';
import * as React from 'react';

import { messageOf } from '../server';
import { Tool } from '../types';
import { useAnswer, usePanel } from './context';
import { Evidence } from './evidence';
import { Exporting } from './exporting';
import { Action, Awaited, Facts, Fold, Markdown, Page, Trajectory } from './parts';
import { Trial } from './trial';

function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(power && amount < 10 ? 1 : 0)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

function Disk({ reference }: { reference: string }): React.ReactElement {
  const { server } = usePanel();
  const answer = useAnswer(React.useCallback(() => server.disk(reference), [server, reference]));
  return (
    <Awaited answer={answer} waiting="Measuring…">
      {parts => (
        <Facts
          rows={parts.map(part => [
            part.name,
            [part.size === null ? '' : size(part.size), part.note].filter(Boolean).join(', '),
          ])}
        />
      )}
    </Awaited>
  );
}

function Versions({ tool }: { tool: Tool }): React.ReactElement {
  const { go } = usePanel();
  return (
    <>
      {tool.versions.map(({ version, created, current }) => (
        <button
          key={version}
          className="tm-version"
          aria-current={version === tool.version}
          onClick={() => go({ page: 'tool', reference: `${tool.name}@${version}` })}
        >
          <span className="tm-name">{version}</span>
          <span className="tm-faint">
            {new Date(created).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}
            {current && ' · current'}
          </span>
        </button>
      ))}
    </>
  );
}

function Details({ tool }: { tool: Tool }): React.ReactElement {
  const { server, insertCall, go, refresh } = usePanel();
  const reference = `${tool.name}@${tool.version}`;
  const several = tool.versions.length > 1;

  async function remove(): Promise<void> {
    const all = Dialog.warnButton({ label: several ? `Delete all ${tool.versions.length}` : 'Delete' });
    const { button } = await showDialog({
      title: `Delete ${tool.name}?`,
      body: 'Its code, evidence and trajectory leave the toolbox. `jupyter-toolmaker gc` then frees its environment.',
      buttons: [Dialog.cancelButton(), ...(several ? [Dialog.warnButton({ label: 'Delete this version' })] : []), all],
      defaultButton: 0,
    });
    if (button.accept) {
      await server.remove(button.label === all.label ? tool.name : reference);
      refresh();
      go({ page: 'list' });
    }
  }

  const attempt = (title: string, work: () => Promise<void>) => () =>
    void work().catch(error => showErrorMessage(title, messageOf(error)));
  return (
    <>
      <div className="tm-signature">
        {tool.signature.split(/(?= -> )/).map((part, n) => (
          <span key={n}>{part}</span>
        ))}
      </div>
      <p>{tool.summary}</p>
      {!tool.current && <p className="tm-faint">This is {tool.version}, not the current version.</p>}
      <div className="tm-actions">
        <Action tone="accept" onClick={attempt('The call was not inserted', () => insertCall(tool))}>
          Insert call
        </Action>
        {!tool.shared && (
          <Action tone="warn" onClick={attempt('The tool was not deleted', remove)}>
            Delete…
          </Action>
        )}
      </div>
      <Fold title="Try it" open>
        <Trial tool={tool} />
      </Fold>
      <Evidence tool={tool} />
      <Fold title="Export">
        <Exporting tool={tool} />
      </Fold>
      <Fold title="Docs">
        <pre className="tm-text">{tool.doc || 'It has no docstring.'}</pre>
      </Fold>
      <Fold title="Source and environment">
        <Facts rows={Object.entries(tool.facts)} />
      </Fold>
      <Fold title="Code">
        <Markdown source={tool.code} />
      </Fold>
      <Fold title="Recipe">
        <Markdown source={tool.recipe} />
      </Fold>
      <Fold title="Trajectory">
        {!tool.trajectory.length && <p className="tm-faint">It was made elsewhere, and came without one.</p>}
        <Trajectory cells={tool.trajectory} />
      </Fold>
      <Fold title="Versions" note={String(tool.versions.length)}>
        <Versions tool={tool} />
      </Fold>
      <Fold title="Disk use">
        <Disk reference={reference} />
      </Fold>
    </>
  );
}

export function ToolPage({ reference }: { reference: string }): React.ReactElement {
  const { server } = usePanel();
  const answer = useAnswer(React.useCallback(() => server.tool(reference), [server, reference]));
  return (
    <Page title={reference.split('@')[0]}>
      <Awaited answer={answer}>{tool => <Details tool={tool} />}</Awaited>
    </Page>
  );
}
