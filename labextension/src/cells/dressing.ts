/** The look of our cells, their buttons, and folding. None of it is in their source, which any viewer can show. */

import { Cell, ICellModel, MarkdownCell } from '@jupyterlab/cells';
import { NotebookPanel } from '@jupyterlab/notebook';
import { MessageLoop } from '@lumino/messaging';
import { PanelLayout, Widget } from '@lumino/widgets';

import { colourDiffs } from '../diffs';
import { Server } from '../server';
import { SectionActions } from './actions';
import { Mark, markOf, ownMark } from './marks';
import { Sections } from './sections';

const FOLDED = 'tm-folded';
const HURRIED_FRAMES = 30;

interface Offer {
  label: string;
  title: string;
  run: () => unknown;
  expanded?: boolean;
}

function buttonBar(offers: Offer[]): Widget {
  const bar = new Widget();
  bar.addClass('tm-buttons');
  for (const { label, title, run, expanded } of offers) {
    const button = bar.node.appendChild(document.createElement('button'));
    Object.assign(button, { textContent: label, title, className: 'tm-button', onclick: run });
    if (expanded !== undefined) {
      button.setAttribute('aria-expanded', String(expanded));
    }
  }
  // The notebook would take these for a wish to select or edit the cell.
  for (const kind of ['mousedown', 'dblclick']) {
    bar.node.addEventListener(kind, event => event.preventDefault());
  }
  // With this attribute, Enter reaches the button and not the notebook's shortcut.
  bar.node.dataset.lmSuppressShortcuts = 'true';
  return bar;
}

export class Dressing {
  private actions: SectionActions;
  private sections: Sections;
  private bars = new WeakMap<Cell, { bar: Widget; labels: string }>();
  private active: Cell | null = null;
  private due = false;
  private hurrying = 0;

  constructor(
    private panel: NotebookPanel,
    private server: Server,
    private showTool: (reference: string) => void,
  ) {
    this.actions = new SectionActions(panel);
    this.sections = new Sections(panel.context.model);
    panel.context.model.contentChanged.connect(() => this.soon(), panel);
    panel.content.activeCellChanged.connect((_, cell) => this.onActive(cell));
    this.soon();
  }

  private soon(): void {
    if (!this.due) {
      this.due = true;
      requestAnimationFrame(() => this.dress());
    }
  }

  /** Shift+Enter and the arrows step over folded cells; a search that finds something in one unfolds it. */
  private onActive(cell: Cell | null): void {
    const notebook = this.panel.content;
    const before = this.active;
    this.active = cell;
    if (!cell || cell === before || !cell.hasClass(FOLDED)) {
      return;
    }
    const index = notebook.widgets.indexOf(cell);
    const next = notebook.widgets.findIndex((other, n) => n > index && !other.hasClass(FOLDED));
    if (notebook.widgets[index - 1] === before && next >= 0) {
      notebook.activeCellIndex = next;
    } else if (ownMark(cell.model)) {
      this.actions.fold(cell.model, false);
    }
  }

  dress(): void {
    this.due = false;
    if (this.panel.isDisposed) {
      return;
    }
    const notebook = this.panel.content;
    const marked = notebook.widgets.map(cell => ({ cell, mark: ownMark(cell.model) }));
    const statuses = new Map(marked.flatMap(({ mark }) => (mark?.kind === 'status' ? [[mark.anchor, mark]] : [])));
    const outdated = new Set(marked.flatMap(({ mark }) => (mark?.old ? [mark.anchor] : [])));
    for (const { cell, mark } of marked.filter(({ cell, mark }) => mark ?? cell.node.dataset.toolmaker)) {
      const status = mark && statuses.get(mark.anchor);
      const folded = !!status?.folded && (mark?.kind === 'step' || mark?.kind === 'attempt');
      if (folded !== cell.hasClass(FOLDED)) {
        cell.toggleClass(FOLDED, folded);
        cell.setHidden(folded);
      }
      if (folded && cell === notebook.activeCell) {
        notebook.activeCellIndex = marked.findIndex(other => other.mark === status);
      }
      if (mark) {
        if (!cell.node.dataset.toolmaker && cell.model.sharedModel.getSource().includes('```diff')) {
          new MutationObserver(() => colourDiffs(cell.node)).observe(cell.node, { childList: true, subtree: true });
          colourDiffs(cell.node);
        }
        cell.node.dataset.toolmaker = mark.kind;
        this.redraw(cell, mark);
      } else {
        delete cell.node.dataset.toolmaker;
      }
      const result = mark?.kind === 'card' || mark?.kind === 'failure';
      cell.toggleClass('tm-behind-its-cell', result && !mark.old && this.sections.isBehind(cell.model, mark));
      cell.toggleClass('tm-outdated', !!mark && outdated.has(mark.anchor));
      this.offer(cell, mark ? this.offers(cell.model, mark, status) : []);
    }
  }

  /** The notebook draws a few new cells at each update, and leaves the rest for when the browser is idle. */
  hurry(frames = HURRIED_FRAMES): void {
    const notebook = this.panel.content;
    const waiting = (cell: Cell): boolean => cell.isPlaceholder() && !!cell.node.dataset.toolmaker;
    cancelAnimationFrame(this.hurrying);
    if (frames && !notebook.isDisposed && notebook.isVisible && notebook.widgets.some(waiting)) {
      MessageLoop.sendMessage(notebook, Widget.Msg.UpdateRequest);
      this.hurrying = requestAnimationFrame(() => this.hurry(frames - 1));
    }
  }

  /** Left alone, a Markdown cell waits until its source has been still for a second. */
  private redraw(cell: Cell, mark: Mark): void {
    if (cell instanceof MarkdownCell && !cell.isPlaceholder() && cell.node.dataset.drawn !== mark.hash) {
      cell.node.dataset.drawn = mark.hash;
      MessageLoop.sendMessage(cell, Widget.Msg.UpdateRequest);
    }
  }

  private offers(cell: ICellModel, mark: Mark, status: Mark | undefined): Offer[] {
    const { actions } = this;
    const make = status?.make ?? mark.make;
    const hint: Offer[] =
      make?.hintable && make.state !== 'running'
        ? [{ label: 'Give a hint…', title: 'Advise the AI model, and let it go on', run: () => actions.hint(cell) }]
        : [];
    switch (mark.kind) {
      case 'status': {
        const label = mark.folded ? 'Show steps' : 'Hide steps';
        return [{ label, title: 'How it was done', expanded: !mark.folded, run: () => actions.fold(cell) }];
      }
      case 'attempt':
        return [
          {
            label: 'Edit as my own',
            title: 'Put this code in a %%maketool cell, for you to change and run',
            run: () => actions.takeOver(cell),
          },
        ];
      case 'failure':
        return hint;
      case 'card': {
        // An answer or a suggestion. A model wrote its code, so it becomes a cell only if the user asks, and the user runs it.
        if (mark.key.startsWith('offer')) {
          const title = 'Put this code in a new code cell, without running it';
          const first = mark.key === 'offer-0' ? hint : [];
          return [{ label: 'Insert as a cell', title, run: () => actions.insertCall(cell) }, ...first];
        }
        const reference = (): string => {
          const { tool, make } = markOf(cell) ?? {};
          return tool ?? `${make?.name}@${make?.version}`;
        };
        return [
          {
            label: 'Insert this call',
            title: 'Put it in a new code cell',
            run: () => actions.insertToolCall(cell, reference(), this.server),
          },
          { label: 'Open in toolbox', title: 'Docs, code, recipe and a form', run: () => this.showTool(reference()) },
          ...hint,
        ];
      }
      default:
        return [];
    }
  }

  private offer(cell: Cell, offers: Offer[]): void {
    const labels = offers.map(offer => offer.label).join();
    const before = this.bars.get(cell);
    if ((before?.labels ?? '') === labels) {
      return;
    }
    const focused = before?.bar.node.contains(document.activeElement);
    const bar = buttonBar(offers);
    this.bars.set(cell, { bar, labels });
    before?.bar.dispose();
    void cell.ready.then(() => {
      if (offers.length && !cell.isDisposed && !bar.isDisposed) {
        (cell.layout as PanelLayout).addWidget(bar);
        if (focused) {
          bar.node.querySelector('button')?.focus({ preventScroll: true });
        }
      }
    });
  }
}
