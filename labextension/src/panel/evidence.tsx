/** How far a tool has been checked. */

import * as React from 'react';

import { Tool } from '../types';
import { Fold, Mark } from './parts';

export interface Check {
  name: string;
  status: 'passed' | 'failed' | 'inconclusive' | 'not applicable';
  detail: string;
  /** The whole list, where `detail` has only its start. */
  items?: string[];
}

const TONES = { passed: 'ok', failed: 'failed', inconclusive: 'unsure', 'not applicable': 'plain' } as const;

function Checks({ checks }: { checks: Check[] }): React.ReactElement {
  return (
    <ul className="tm-checks">
      {checks.map((check, n) => (
        <li key={n}>
          <Mark tone={TONES[check.status]} label={check.status} />
          <span>{check.name}</span>
          <span className="tm-faint">{check.detail || check.status}</span>
          {check.items?.some(item => !check.detail.includes(item)) && (
            <details className="tm-faint">
              <summary>All {check.items.length}</summary>
              <pre className="tm-text">{check.items.join('\n')}</pre>
            </details>
          )}
        </li>
      ))}
    </ul>
  );
}

export function Evidence({ tool }: { tool: Tool }): React.ReactElement {
  const judged = tool.evidence.filter(check => check.status !== 'not applicable');
  const passed = judged.filter(check => check.status === 'passed');
  return (
    <Fold title="Evidence" note={judged.length ? `${passed.length} of ${judged.length} passed` : 'none'} open>
      <Checks checks={tool.evidence} />
    </Fold>
  );
}
