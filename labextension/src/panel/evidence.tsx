/** How far a tool has been checked. jupyter_toolmaker/core/render/card.py words it, and this only lays it out. */

import * as React from 'react';

import { Tool } from '../types';
import { Fold, Words } from './parts';

interface Line {
  tone: 'ok' | 'failed' | 'unsure' | 'plain';
  text: string;
  note: string;
  items: string[];
}

export interface Card {
  verdict: Line;
  warnings: Line[];
  summary: string;
  about: string[];
  tally: string;
  checks: Line[];
}

const MARKS = { ok: '✓', failed: '✗', unsure: '?', plain: '–' };
const LABELS = { ok: 'passed', failed: 'failed', unsure: 'not clear', plain: 'not checked' };
const IN_SIGHT = 3;

function Items({ items }: { items: string[] }): React.ReactElement {
  return (
    <>
      {items.map((item, n) => (
        <span key={n} className="tm-item">
          {item}
        </span>
      ))}
    </>
  );
}

function Statement({ line, kind }: { line: Line; kind: 'verdict' | 'warning' | 'check' }): React.ReactElement {
  const listed = kind === 'check';
  const warns = !listed && line.tone === 'unsure';
  const shown = listed ? 0 : IN_SIGHT;
  const rest = line.items.slice(shown);
  const Text = listed ? 'span' : 'b';
  return (
    <div className={`tm-line tm-${kind} tm-is-${line.tone}`}>
      <span className={`tm-mark tm-${line.tone}`} role="img" aria-label={warns ? 'warning' : LABELS[line.tone]}>
        {warns ? '!' : MARKS[line.tone]}
      </span>
      <Text>
        <Words>{line.text}</Words>
      </Text>{' '}
      <span className={listed ? 'tm-faint' : undefined}>
        <Words>{line.note}</Words>
      </span>
      <Items items={line.items.slice(0, shown)} />
      {rest.length > 0 && (
        <details className="tm-faint">
          <summary>{listed ? 'Details' : `${rest.length} more`}</summary>
          <Items items={rest} />
        </details>
      )}
    </div>
  );
}

/** The top of a tool's page: the verdict, the warnings, and what the tool is. */
export function Verdict({ tool: { card } }: { tool: Tool }): React.ReactElement {
  return (
    <section className="tm-card" aria-label="How far it has been checked">
      <Statement line={card.verdict} kind="verdict" />
      {card.warnings.map((line, n) => (
        <Statement key={n} line={line} kind="warning" />
      ))}
      {card.summary && (
        <div>
          <Words>{card.summary}</Words>
        </div>
      )}
      <div className="tm-faint">
        <Words>{card.about.join(' ')}</Words>
      </div>
    </section>
  );
}

export function Evidence({ tool: { card } }: { tool: Tool }): React.ReactElement {
  return (
    <Fold title="Checks" note={card.tally}>
      <div className="tm-card">
        {card.checks.map((line, n) => (
          <Statement key={n} line={line} kind="check" />
        ))}
      </div>
    </Fold>
  );
}
