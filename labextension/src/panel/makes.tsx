/** Makes that are running or have just failed, in any notebook or terminal. */

import * as React from 'react';

import { MakeRow } from '../types';
import { useAnswer, usePanel } from './context';
import { Action, Awaited, Mark, Page, Trajectory } from './parts';

export function MakeList({ makes }: { makes: MakeRow[] }): React.ReactElement | null {
  const { go } = usePanel();
  return !makes.length ? null : (
    <section className="tm-makes" aria-label="Makes">
      <h3 className="tm-heading">Makes</h3>
      {makes.map(make => (
        <button key={make.run} className="tm-make" onClick={() => go({ page: 'make', run: make.run })}>
          <Mark tone={make.state} />
          <span className="tm-name">{make.name}</span>
          <span className="tm-faint">{make.status}</span>
          <span className="tm-faint">{make.doing}</span>
        </button>
      ))}
    </section>
  );
}

export function MakePage({ run }: { run: string }): React.ReactElement {
  const { server, go } = usePanel();
  const [ask, askAgain] = React.useReducer(
    () => () => server.story(run),
    () => server.story(run),
  );
  const answer = useAnswer(ask);
  const open = answer.value?.state !== 'failed' && answer.value?.cells.at(-1)?.kind !== 'card';
  React.useEffect(() => {
    const timer = open && answer.value ? setTimeout(askAgain, 500) : undefined;
    return () => clearTimeout(timer);
  }, [answer, open]);
  return (
    <Page title={answer.value?.name || 'Make'}>
      <Awaited answer={answer}>
        {story => (
          <>
            {story.cells.at(-1)?.kind === 'card' && (
              <div className="tm-actions">
                <Action tone="accept" onClick={() => go({ page: 'tool', reference: `${story.name}@${story.version}` })}>
                  Open the tool
                </Action>
              </div>
            )}
            <Trajectory cells={story.cells.filter(cell => cell.kind !== 'card')} />
          </>
        )}
      </Awaited>
    </Page>
  );
}
