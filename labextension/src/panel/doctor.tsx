/** What `jupyter-toolmaker doctor` would say, and the first step for an empty toolbox. */

import * as React from 'react';

import { toolboxIcon } from '../icon';
import { useAnswer, usePanel } from './context';
import { Action, Awaited, Mark, Markdown, Words } from './parts';

const FIRST_STEP = `\`\`\`python
%load_ext jupyter_toolmaker
\`\`\`
\`\`\`text
%%maketool pypi:humanize --wrap humanize.naturalsize
\`\`\`
\`\`\`python
naturalsize(3_000_000)
\`\`\``;

function verdict(findings: { name: string; ok: boolean; needed: boolean }[]): string {
  const lacking = findings.filter(({ ok, needed }) => needed && !ok).map(({ name }) => name);
  return lacking.length
    ? `Something needs mending: see ${lacking.join(' and ')} below.`
    : 'This machine can make tools.';
}

/** `askModel` costs a little money, so it is only for a check that the user has asked for. */
export function Findings({ askModel = false }: { askModel?: boolean }): React.ReactElement {
  const { server } = usePanel();
  const answer = useAnswer(React.useCallback(() => server.doctor(askModel), [server, askModel]));
  return (
    <Awaited answer={answer} waiting="Starting a sandbox to see…">
      {findings => (
        <>
          <p>{verdict(findings)}</p>
          <ul className="tm-checks" aria-label="Findings">
            {findings.map(({ name, ok, needed, detail }) => (
              <li key={name}>
                <Mark tone={ok ? 'ok' : needed ? 'failed' : 'plain'} label={ok ? 'works' : 'missing'} />
                <span>{name}</span>
                <span className="tm-faint">
                  <Words>{detail}</Words>
                </span>
              </li>
            ))}
          </ul>
        </>
      )}
    </Awaited>
  );
}

export function Welcome({ children }: { children: React.ReactNode }): React.ReactElement {
  const { go } = usePanel();
  return (
    <div className="tm-welcome">
      {children}
      <div className="tm-invitation">
        <toolboxIcon.react tag="span" width="40px" height="40px" />
        <h3>No tools yet</h3>
        <p>Name a repository and say which function you want. It is installed, checked and kept here.</p>
        <Action tone="accept" onClick={() => go({ page: 'new' })}>
          New tool
        </Action>
      </div>
      <h3 className="tm-heading">Or try this, with no AI model</h3>
      <div className="tm-note">
        <Markdown source={FIRST_STEP} />
      </div>
      <h3 className="tm-heading">This machine</h3>
      <div className="tm-note">
        <Findings />
      </div>
    </div>
  );
}
