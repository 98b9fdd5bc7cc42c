/** The commands, which the palette, the panel and the cells' buttons share. */

import { JupyterFrontEnd } from '@jupyterlab/application';
import { ICommandPalette, InputDialog, showErrorMessage } from '@jupyterlab/apputils';
import { ICellModel } from '@jupyterlab/cells';
import { INotebookTracker, Notebook, NotebookPanel } from '@jupyterlab/notebook';

import { indexAfter, SectionActions } from './cells/actions';
import { ownMark } from './cells/marks';
import { ensureLoaded, insertCode, loadedCall } from './insertion';
import { Toolbox } from './panel/toolbox';
import { messageOf, Server } from './server';
import { Tool } from './types';

/** Below the active cell and its section, or in that cell if it is empty. */
function nextPlace(notebook: Notebook): number {
  const active = notebook.activeCell?.model;
  const empty = active?.type === 'code' && !active.sharedModel.getSource().trim();
  return empty ? notebook.activeCellIndex : indexAfter(notebook, notebook.activeCellIndex);
}

/** Writes into the current notebook, or into a new one if none is open. */
export class Writer {
  constructor(
    private app: JupyterFrontEnd,
    private notebooks: INotebookTracker,
  ) {}

  private async notebook(): Promise<Notebook> {
    const panel =
      this.notebooks.currentWidget ??
      ((await this.app.commands.execute('notebook:create-new')) as NotebookPanel | null);
    if (!panel) {
      throw new Error('No notebook is open here. Open one, and try again from its side panel.');
    }
    await panel.context.ready;
    await panel.revealed;
    this.app.shell.activateById(panel.id);
    return panel.content;
  }

  async call(tool: Tool): Promise<void> {
    const notebook = await this.notebook();
    const index = nextPlace(notebook);
    await insertCode(notebook, index, loadedCall(notebook, index, tool));
  }

  async make(source: string): Promise<void> {
    const notebook = await this.notebook();
    await insertCode(notebook, ensureLoaded(notebook, nextPlace(notebook)), source);
  }
}

export function addCommands(
  app: JupyterFrontEnd,
  parts: { notebooks: INotebookTracker; toolbox: Toolbox; server: Server; writer: Writer },
  palette: ICommandPalette | null,
): void {
  const { notebooks, toolbox, server, writer } = parts;

  function add(id: string, label: string, run: () => unknown, isEnabled = (): boolean => true): void {
    const execute = async (): Promise<void> => {
      try {
        await run();
      } catch (error) {
        await showErrorMessage(label, messageOf(error));
      }
    };
    app.commands.addCommand(`toolmaker:${id}`, { label, execute, isEnabled });
    palette?.addItem({ command: `toolmaker:${id}`, category: 'Toolmaker' });
  }

  function addForCell(
    id: string,
    label: string,
    applies: (actions: SectionActions, cell: ICellModel) => unknown,
    run: (actions: SectionActions, cell: ICellModel) => unknown,
  ): void {
    const withCell = (work: typeof run): unknown => {
      const panel = notebooks.currentWidget;
      return panel?.content.activeCell && work(new SectionActions(panel), panel.content.activeCell.model);
    };
    add(
      id,
      label,
      () => withCell(applies) && withCell(run),
      () => !!withCell(applies),
    );
  }

  add('show', 'Show the Toolbox', () => toolbox.open({ page: 'list' }));
  add('new', 'New Tool…', () => toolbox.open({ page: 'new' }));
  add('import', 'Import a Tool…', () => toolbox.open({ page: 'import' }));
  add('removed', 'Restore a Deleted Tool…', () => toolbox.open({ page: 'removed' }));
  add('doctor', 'Check This Machine for Making Tools', () => toolbox.open({ page: 'doctor' }));
  add('insert', 'Insert a Call of a Tool…', async () => {
    const items = (await server.tools()).map(tool => tool.name);
    if (!items.length) {
      return toolbox.open({ page: 'list' });
    }
    const { value } = await InputDialog.getItem({ title: 'Insert a call of', items, okLabel: 'Insert' });
    return value && writer.call(await server.tool(value));
  });
  addForCell(
    'fold',
    'Show or Hide the Steps of This Make',
    (actions, cell) => actions.statusOf(cell),
    (actions, cell) => actions.fold(cell),
  );
  addForCell(
    'hint',
    'Give This Make a Hint…',
    (actions, cell) => actions.makeOf(cell)?.hintable && actions.makeOf(cell)?.state !== 'running',
    (actions, cell) => actions.hint(cell),
  );
  addForCell(
    'take-over',
    'Edit This Attempt as My Own',
    (_, cell) => ownMark(cell)?.kind === 'attempt',
    (actions, cell) => actions.takeOver(cell),
  );
}
