/** Running a magic in a kernel that has not loaded it yet. */

import { Notification } from '@jupyterlab/apputils';
import { Cell } from '@jupyterlab/cells';
import { INotebookTracker, NotebookActions, NotebookPanel } from '@jupyterlab/notebook';

import { ensureLoaded, loadsMagics } from './insertion';

const OURS = /^[ \t]*%%?(maketool|importtool|solve|usetool|tools)(?=\s|$)/m;

async function load(panel: NotebookPanel, cell: Cell, magic: string): Promise<void> {
  // A magic of that name from another package is left alone.
  const known = `(get_ipython().find_line_magic('${magic}') or get_ipython().find_cell_magic('${magic}'))`;
  const loaded = `not ${known} and not get_ipython().extension_manager.load_extension('jupyter_toolmaker')`;
  const request = { code: '', silent: true, store_history: false, user_expressions: { loaded } };
  const reply = await panel.sessionContext.session?.kernel?.requestExecute(request).done;
  const answer = (reply?.content.status === 'ok' ? reply.content.user_expressions.loaded : undefined) as
    { ename?: string; data?: Record<string, string> } | undefined;
  const index = panel.content.widgets.indexOf(cell);
  if (answer?.data?.['text/plain'] === 'True' && index >= 0 && !loadsMagics(panel.content, index + 1)) {
    // So that the notebook also runs without this extension, as under papermill.
    ensureLoaded(panel.content, index);
  } else if (answer?.ename === 'ModuleNotFoundError') {
    Notification.warning('This kernel lacks jupyter-toolmaker. Install it there, or choose another kernel.');
  }
}

/** The kernel takes requests in order, so this one is done before the cell's own. */
export function loadOnFirstUse(notebooks: INotebookTracker): void {
  NotebookActions.executionScheduled.connect((_, { notebook, cell }) => {
    const magic = OURS.exec(cell.model.sharedModel.getSource())?.[1];
    const panel = notebooks.find(one => one.content === notebook);
    if (magic && panel) {
      load(panel, cell, magic).catch(() => undefined); // the kernel has gone, and the cell says so
    }
  });
}
