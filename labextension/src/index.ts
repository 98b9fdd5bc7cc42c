import { ILayoutRestorer, JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { IDocumentManager } from '@jupyterlab/docmanager';
import { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import { IRenderMimeRegistry } from '@jupyterlab/rendermime';

import { LiveCells } from './cells/live';
import { addCommands, Writer } from './commands';
import { loadOnFirstUse } from './loading';
import { Toolbox } from './panel/toolbox';
import { Server } from './server';
import { Workplace } from './workplace';

function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  rendermime: IRenderMimeRegistry,
  documents: IDocumentManager,
  palette: ICommandPalette | null,
  restorer: ILayoutRestorer | null,
): void {
  const server = new Server(app.serviceManager.serverSettings);
  const writer = new Writer(app, notebooks);
  const toolbox: Toolbox = new Toolbox({
    server,
    rendermime,
    workplace: new Workplace(app, notebooks, documents),
    insertCall: tool => writer.call(tool),
    insertMake: source => writer.make(source),
    folder: () => PathExt.dirname(notebooks.currentWidget?.context.localPath ?? ''),
    // Notebook 7 closes a side panel that is activated while it is open.
    reveal: () => toolbox.isVisible || app.shell.activateById(toolbox.id),
  });
  app.shell.add(toolbox, 'left', { rank: 450, type: 'Toolbox' });
  restorer?.add(toolbox, toolbox.id);
  addCommands(app, { notebooks, toolbox, server, writer }, palette);

  loadOnFirstUse(notebooks);

  const surroundings = {
    server,
    autosaves: () => documents.autosave,
    showTool: (reference: string) => toolbox.open({ page: 'tool', reference }),
  };
  const follow = (panel: NotebookPanel): void => {
    void panel.context.ready.then(() => panel.isDisposed || new LiveCells(panel, surroundings));
  };
  notebooks.forEach(follow);
  notebooks.widgetAdded.connect((_, panel) => follow(panel));
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-toolmaker:plugin',
  description: "A make's trajectory as live cells, and the toolbox in a side panel.",
  autoStart: true,
  requires: [INotebookTracker, IRenderMimeRegistry, IDocumentManager],
  optional: [ICommandPalette, ILayoutRestorer],
  activate,
};

export default plugin;
