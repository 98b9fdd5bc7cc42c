/** The searchable list. Only the rows in view exist, so its length does not matter. */

import { FilterBox } from '@jupyterlab/ui-components';
import * as React from 'react';

import { ToolRow } from '../types';
import { useAnswer, usePanel } from './context';
import { Words } from './parts';

const ROW = 50; // pixels
const SPARE_ROWS = 8;
const PAUSE = 150; // milliseconds

/** The tools that hold the words, which is known at once. */
function useHolders(tools: ToolRow[], query: string): ToolRow[] {
  const texts = React.useMemo(() => tools.map(t => `${t.name} ${t.doc} ${t.source}`.toLowerCase()), [tools]);
  return React.useMemo(() => {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const named = (tool: ToolRow): number => Number(words.every(word => tool.name.toLowerCase().includes(word)));
    return tools.filter((_, n) => words.every(word => texts[n].includes(word))).sort((a, b) => named(b) - named(a));
  }, [tools, texts, query]);
}

/** The server's search, asked when the user pauses. Until it answers, or if it cannot, the holders stand in. */
function useMatches(tools: ToolRow[], query: string): { matches: ToolRow[]; searching: boolean } {
  const { server } = usePanel();
  const holders = useHolders(tools, query);
  const named = React.useMemo(() => new Map(tools.map(tool => [tool.name, tool])), [tools]);
  const [answer, setAnswer] = React.useState<{ query: string; names?: string[] }>({ query: '' });
  React.useEffect(() => {
    let wanted = true;
    const settle = (names?: string[]): unknown => wanted && setAnswer({ query, names });
    const timer = setTimeout(() => (query ? server.search(query).then(settle, () => settle()) : settle()), PAUSE);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [server, tools, query]);
  const searching = answer.query !== query;
  const names = searching ? undefined : answer.names;
  const matches = React.useMemo(
    () => names?.flatMap(name => named.get(name) ?? []) ?? holders,
    [names, named, holders],
  );
  return { matches, searching };
}

function DidYouMean({ query, onChoose }: { query: string; onChoose: (text: string) => void }): React.ReactNode {
  const { server } = usePanel();
  const corrected = useAnswer(React.useCallback(() => server.spelling(query), [server, query])).value?.corrected;
  return (
    corrected && (
      <p className="tm-note">
        Did you mean{' '}
        <button className="tm-link" onClick={() => onChoose(corrected)}>
          {corrected}
        </button>
        ?
      </p>
    )
  );
}

export function ToolList(props: { tools: ToolRow[]; partial: boolean; children: React.ReactNode }): React.ReactElement {
  const { tools, partial, children } = props;
  const { go } = usePanel();
  const [query, setQuery] = React.useState('');
  const [chosenQuery, setChosenQuery] = React.useState({ text: '', n: 0 }); // the box takes a text only when it is new
  const [wanted, setWanted] = React.useState(''); // by name, since the server's answer may reorder the rows
  const [view, setView] = React.useState({ top: 0, height: 0 });
  const list = React.useRef<HTMLDivElement>(null);
  const { matches, searching } = useMatches(tools, query.trim());
  const chosen = React.useMemo(() => matches.findIndex(tool => tool.name === wanted), [matches, wanted]);
  const active = Math.min(Math.max(chosen, 0), matches.length - 1);

  const measure = React.useCallback(() => {
    if (list.current?.clientHeight) {
      setView({ top: list.current.scrollTop, height: list.current.clientHeight });
    }
  }, []);
  React.useEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(list.current!);
    return () => observer.disconnect();
  }, [measure]);
  const search = React.useCallback((_: unknown, text = '') => {
    setQuery(text);
    setWanted('');
    list.current?.scrollTo({ top: 0 });
  }, []);

  function onKeyDown(event: React.KeyboardEvent): void {
    const node = list.current!;
    const page = Math.floor(view.height / ROW);
    const ends = event.target === node ? { Home: -Infinity, End: Infinity } : {};
    const moves: Partial<Record<string, number>> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      ...ends,
    };
    const move = moves[event.key];
    if (move !== undefined) {
      const index = Math.max(0, Math.min(active + move, matches.length - 1));
      node.scrollTop = Math.min(index * ROW, Math.max(node.scrollTop, (index + 1) * ROW - view.height));
      setWanted(matches[index]?.name ?? '');
      event.preventDefault();
    } else if (event.key === 'Enter' && matches[active]) {
      go({ page: 'tool', reference: matches[active].name });
    }
  }

  const first = Math.max(0, Math.floor(view.top / ROW) - SPARE_ROWS);
  const shown = matches.slice(first, first + Math.ceil(view.height / ROW) + 2 * SPARE_ROWS);
  return (
    <>
      <div className="tm-search" onKeyDown={onKeyDown}>
        <FilterBox
          key={chosenQuery.n}
          initialQuery={chosenQuery.text}
          placeholder="Search tools"
          updateFilter={search}
        />
      </div>
      {children}
      <h3 className="tm-heading" aria-live="polite">
        {query.trim() && `${matches.length.toLocaleString()} of `}
        {partial && 'at least '}
        {tools.length.toLocaleString()} {tools.length === 1 ? 'tool' : 'tools'}
      </h3>
      {!matches.length && <p className="tm-note tm-faint">{searching ? 'Searching…' : 'No tool matches.'}</p>}
      {query.trim() && !searching && (
        <DidYouMean
          key={query}
          query={query}
          onChoose={text => {
            setChosenQuery({ text, n: chosenQuery.n + 1 });
            search(null, text);
          }}
        />
      )}
      <div
        className="tm-list"
        role="listbox"
        aria-label="Tools"
        aria-activedescendant={active < 0 ? undefined : `tm-tool-${active}`}
        tabIndex={0}
        ref={list}
        onScroll={measure}
        onKeyDown={onKeyDown}
      >
        <div role="presentation" style={{ height: matches.length * ROW, position: 'relative' }}>
          {shown.map((tool, n) => (
            <div
              key={tool.name}
              id={`tm-tool-${first + n}`}
              className="tm-row"
              role="option"
              aria-selected={first + n === active}
              aria-posinset={first + n + 1}
              aria-setsize={matches.length}
              title={`${tool.summary}\n${tool.source}`}
              style={{ top: (first + n) * ROW, height: ROW }}
              onClick={() => {
                setWanted(tool.name);
                go({ page: 'tool', reference: tool.name });
              }}
            >
              <div className="tm-name">{tool.name}</div>
              <div className="tm-faint">
                {tool.shared && 'Shared · '}
                <Words>{tool.summary || tool.source}</Words>
              </div>
            </div>
          ))}
        </div>
      </div>
    </>
  );
}
