/** What the user can do from a cell of a section. */

import { InputDialog, showErrorMessage } from '@jupyterlab/apputils';
import { ICellModel } from '@jupyterlab/cells';
import { Notebook, NotebookActions, NotebookPanel } from '@jupyterlab/notebook';

import { edit, insertCode, loadedCall } from '../insertion';
import { makesTools, takenOver, withHint, withOptions, withoutMaking } from '../magic';
import { Server } from '../server';
import { cellsOf, MARK, Mark, markOf, ownMark } from './marks';
import { Sections } from './sections';

/** The index after the cell at `index`, or after its whole section if it has or is part of one. */
export function indexAfter(notebook: Notebook, index: number): number {
  const models = notebook.widgets.map(cell => cell.model);
  const anchor = ownMark(models[index + 1])?.anchor;
  let end = index + 1;
  while (anchor !== undefined && markOf(models[end])?.anchor === anchor) {
    end++;
  }
  return end;
}

export class SectionActions {
  private sections: Sections;

  constructor(private panel: NotebookPanel) {
    this.sections = new Sections(panel.context.model);
  }

  statusOf(cell: ICellModel | undefined): ICellModel | undefined {
    const mark = markOf(cell);
    const section = cellsOf(this.panel.context.model.cells, mark?.anchor ?? cell?.id ?? '');
    return section.find(other => ownMark(other)?.kind === 'status');
  }

  makeOf(cell: ICellModel | undefined): Mark['make'] {
    return markOf(cell)?.make ?? markOf(this.statusOf(cell))?.make;
  }

  fold(cell: ICellModel, folded?: boolean): void {
    const status = this.statusOf(cell);
    const mark = markOf(status);
    if (status && mark) {
      status.sharedModel.transact(() => status.setMetadata(MARK, { ...mark, folded: folded ?? !mark.folded }), false);
    }
  }

  private insertBelow(cell: ICellModel, source: string): Promise<void> {
    const notebook = this.panel.content;
    const index = notebook.widgets.findIndex(widget => widget.model === cell);
    return insertCode(notebook, indexAfter(notebook, index - 1), source);
  }

  insertCall(card: ICellModel): Promise<void> {
    return this.insertBelow(card, markOf(card)?.code ?? '');
  }

  /** A busy kernel is not asked, since its answer would wait for the running cell. */
  private async kernelLacks(name: string): Promise<boolean> {
    const kernel = this.panel.sessionContext.session?.kernel;
    if (kernel?.status !== 'idle') {
      return kernel?.status !== 'busy';
    }
    const lacks = `${JSON.stringify(name)} not in globals()`;
    const request = { code: '', silent: true, store_history: false, user_expressions: { lacks } };
    const { content } = await kernel.requestExecute(request).done;
    const answer = content.status === 'ok' ? (content.user_expressions.lacks as { data?: Record<string, string> }) : {};
    return answer.data?.['text/plain'] === 'True';
  }

  /** A card outlives its kernel. In a new one, the call must bring the tool and the example's data with it. */
  async insertToolCall(card: ICellModel, reference: string, server: Server): Promise<void> {
    const tool = await this.kernelLacks(reference.split('@')[0])
      .then(lacks => (lacks ? server.tool(reference) : null))
      .catch(() => null); // the server's toolbox may be another than the kernel's
    const notebook = this.panel.content;
    const index = notebook.widgets.findIndex(widget => widget.model === card);
    if (index >= 0) {
      await (tool ? this.insertBelow(card, loadedCall(notebook, index, tool)) : this.insertCall(card));
    }
  }

  /**
   * Two cells that made one name would undo each other at each Run All. So the code takes the place of the request,
   * whose text is kept in a raw cell. A solve's cell stays, since it only uses the tool.
   */
  takeOver(attempt: ICellModel): Promise<void> {
    const anchor = this.sections.anchorOf(attempt);
    const original = anchor?.sharedModel.getSource() ?? '';
    const { code = '', options = [] } = markOf(attempt) ?? {};
    const source = withOptions(takenOver(original, this.makeOf(attempt)?.source ?? '', code), options);
    if (!anchor || !makesTools(original)) {
      return this.insertBelow(attempt, source);
    }
    const rest = withoutMaking(original);
    if (rest) {
      anchor.sharedModel.setSource(rest);
      return this.insertBelow(attempt, source);
    }
    const notebook = this.panel.content;
    const index = notebook.widgets.findIndex(widget => widget.model === anchor);
    const kept = `Before “Edit as my own”, the cell below was:\n\n${original}`;
    notebook.model?.sharedModel.insertCell(index, { cell_type: 'raw', source: kept });
    anchor.sharedModel.setSource(source);
    return edit(notebook, index + 1);
  }

  /** The hint goes on the user's own cell's line, so that Run All finds the same tool again. */
  async hint(cell: ICellModel): Promise<void> {
    const { value } = await InputDialog.getText({
      title: 'Give a hint',
      label: 'It is added to your cell, which runs again. The AI model goes on from its last code.',
      okLabel: 'Continue',
    });
    if (!value?.trim()) {
      return;
    }
    const anchor = cell.isDisposed ? undefined : markOf(cell) ? this.sections.anchorOf(cell) : cell;
    const { content, sessionContext } = this.panel;
    const widget = content.widgets.find(other => other.model === anchor);
    if (!anchor || !widget) {
      return showErrorMessage('The cell that began this is gone', 'Write it again, with --hint "…" on its first line.');
    }
    anchor.sharedModel.setSource(withHint(anchor.sharedModel.getSource(), value.trim()));
    content.activeCellIndex = content.widgets.indexOf(widget);
    await NotebookActions.runCells(content, [widget], sessionContext);
  }
}
