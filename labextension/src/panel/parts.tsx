/** The small pieces that the panel's pages share. */

import { showErrorMessage } from '@jupyterlab/apputils';
import { MimeModel } from '@jupyterlab/rendermime';
import { Button, caretLeftIcon, ToolbarButtonComponent } from '@jupyterlab/ui-components';
import * as React from 'react';

import { colourDiffs } from '../diffs';
import { messageOf } from '../server';
import { StoryCell } from '../types';
import { Answer, PageContext, usePanel } from './context';

const MARKS = { ok: '✓', failed: '✗', running: '…', unsure: '?', plain: '–' };

export function Mark({ tone, label }: { tone: keyof typeof MARKS; label?: string }): React.ReactElement {
  return (
    <span className={`tm-mark tm-${tone}`} role="img" aria-label={label ?? tone}>
      {MARKS[tone]}
    </span>
  );
}

export function Action({
  tone = 'plain',
  ...rest
}: React.ButtonHTMLAttributes<HTMLButtonElement> & { tone?: 'accept' | 'warn' | 'plain' }): React.ReactElement {
  return <Button type="button" className={`jp-mod-styled tm-action tm-action-${tone}`} {...rest} />;
}

/** A button's handler, which reports a failure under `title`. */
export function attempt(title: string, work: () => Promise<unknown>): () => void {
  return () => void work().catch(error => showErrorMessage(title, messageOf(error)));
}

/** Text in which backquotes mark code. Nothing else in it is markup. */
export function Words({ children }: { children: string }): React.ReactElement {
  // Each match leaves two parts: its backquotes, and what they hold.
  const parts = children.split(/(?<!`)(`{1,2})([^`\n]+)\1(?!`)/);
  if (parts.some((part, n) => n % 3 === 0 && part.includes('`'))) {
    return <>{children}</>; // One is left over, so the pairs would be a guess.
  }
  return <>{parts.map((part, n) => [part, null, <code key={n}>{part}</code>][n % 3])}</>;
}

export function Problem({ children }: { children: string }): React.ReactElement {
  return (
    <div className="tm-problem" role="alert">
      <Words>{children}</Words>
    </div>
  );
}

export function Awaited<T>(props: {
  answer: Answer<T>;
  waiting?: string;
  children: (value: T) => React.ReactNode;
}): React.ReactElement {
  const { value, error } = props.answer;
  return (
    <>
      {error && <Problem>{error}</Problem>}
      {value === undefined
        ? !error && <p className="tm-faint">{props.waiting ?? 'Loading…'}</p>
        : props.children(value)}
    </>
  );
}

/** A page below the list. It takes the focus, and Escape leads back. */
export function Page({ title, children }: { title: string; children: React.ReactNode }): React.ReactElement {
  const { go } = usePanel();
  const node = React.useRef<HTMLElement>(null);
  const { shown } = React.useContext(PageContext);
  React.useEffect(() => {
    if (shown) {
      (node.current?.querySelector<HTMLElement>('[data-first]') ?? node.current)?.focus();
    }
  }, [shown]);
  const back = (): void => go({ page: 'list' });
  return (
    <section
      className="tm-page"
      aria-label={title}
      tabIndex={-1}
      ref={node}
      onKeyDown={event => event.key === 'Escape' && back()}
    >
      <header className="tm-page-header">
        <ToolbarButtonComponent icon={caretLeftIcon} tooltip="Back to all tools" onClick={back} />
        <h3>{title}</h3>
      </header>
      <div className="tm-page-body">{children}</div>
    </section>
  );
}

/** Its content is made when it is first opened. */
export function Fold(props: { title: string; note?: string; open?: boolean; children: React.ReactNode }): JSX.Element {
  const [opened, setOpened] = React.useState(!!props.open);
  return (
    <details className="tm-fold" open={props.open} onToggle={() => setOpened(true)}>
      <summary>
        {props.title} <span className="tm-faint">{props.note}</span>
      </summary>
      <div className="tm-fold-body">{opened && props.children}</div>
    </details>
  );
}

/** Rendered as untrusted, so JupyterLab's sanitizer stands behind the server's escaping. */
export function Markdown({ source }: { source: string }): React.ReactElement {
  const { rendermime } = usePanel();
  const host = React.useRef<HTMLDivElement>(null);
  const renderer = React.useMemo(() => rendermime.createRenderer('text/markdown'), [rendermime]);
  React.useEffect(() => {
    host.current?.append(renderer.node);
    return () => {
      renderer.node.remove();
      renderer.dispose();
    };
  }, [renderer]);
  React.useEffect(() => {
    void renderer
      .renderModel(new MimeModel({ data: { 'text/markdown': source }, trusted: false }))
      .then(() => colourDiffs(renderer.node));
  }, [renderer, source]);
  return <div className="tm-markdown" ref={host} />;
}

export function Trajectory({ cells }: { cells: StoryCell[] }): React.ReactElement {
  return (
    <div className="tm-trajectory">
      {cells.map(cell => (
        <Markdown key={cell.key} source={cell.source} />
      ))}
    </div>
  );
}

export function Facts({ rows }: { rows: [string, React.ReactNode][] }): React.ReactElement {
  return (
    <dl className="tm-facts">
      {rows.map(([name, value]) => (
        <React.Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </React.Fragment>
      ))}
    </dl>
  );
}

export function Labelled(props: { name: string; note?: string; children: React.ReactNode }): React.ReactElement {
  return (
    <label className="tm-field">
      <span>
        {props.name} <span className="tm-faint">{props.note}</span>
      </span>
      {props.children}
    </label>
  );
}
