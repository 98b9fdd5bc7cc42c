/** One tool: all that is known of it, and what can be done with it. */

import * as React from 'react';

import { Tool } from '../types';
import { PageContext, useAnswer, usePanel } from './context';
import { Evidence, Verdict } from './evidence';
import { Exporting } from './exporting';
import { Awaited, Facts, Fold, Markdown, Page, Trajectory } from './parts';
import { Trial } from './trial';
import { Delete, Standing, Versions } from './versions';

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

function Details({ tool }: { tool: Tool }): React.ReactElement {
  const reference = `${tool.name}@${tool.version}`;
  return (
    <>
      <div className="tm-signature">
        {tool.signature.split(/(?= -> )/).map((part, n) => (
          <span key={n}>{part}</span>
        ))}
      </div>
      <Standing tool={tool} />
      <Verdict tool={tool} />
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
      <Fold title="How it is installed">
        <Markdown source={tool.recipe} />
      </Fold>
      <Fold title="How it was made">
        {!tool.trajectory.length && <p className="tm-faint">It was made elsewhere, and came without its steps.</p>}
        <Trajectory cells={tool.trajectory} />
      </Fold>
      <Fold title="Versions" note={String(tool.versions.length)}>
        <Versions tool={tool} />
      </Fold>
      <Fold title="Disk use">
        <Disk reference={reference} />
      </Fold>
      {!tool.shared && (
        <div className="tm-actions">
          <Delete tool={tool} />
        </div>
      )}
    </>
  );
}

export function ToolPage({ reference }: { reference: string }): React.ReactElement {
  const { server } = usePanel();
  const { changes } = React.useContext(PageContext);
  const answer = useAnswer(
    React.useCallback(() => server.tool(reference), [server, reference]),
    changes,
  );
  return (
    <Page title={reference.split('@')[0]}>
      <Awaited answer={answer}>{tool => <Details tool={tool} />}</Awaited>
    </Page>
  );
}
