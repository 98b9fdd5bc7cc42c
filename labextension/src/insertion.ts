/** Adding cells that the user asked for. They are the user's to run. */

import { Notebook, NotebookActions } from '@jupyterlab/notebook';

import { LOAD } from './magic';
import { Tool } from './types';

function insert(notebook: Notebook, index: number, source: string): void {
  notebook.model?.sharedModel.insertCell(index, { cell_type: 'code', source, metadata: { trusted: true } });
}

export async function insertCode(notebook: Notebook, index: number, source: string): Promise<void> {
  const there = notebook.widgets[index]?.model;
  if (there?.type === 'code' && !there.sharedModel.getSource().trim()) {
    there.sharedModel.setSource(source);
  } else {
    insert(notebook, index, source);
  }
  await edit(notebook, index);
}

export async function edit(notebook: Notebook, index: number): Promise<void> {
  notebook.deselectAll();
  notebook.activeCellIndex = index;
  await notebook.scrollToItem(index).catch(() => undefined);
  await NotebookActions.focusActiveCell(notebook);
  notebook.mode = 'edit';
}

/** Whether a cell above `index` loads the magics. */
export function loadsMagics(notebook: Notebook, index: number): boolean {
  const loads = /^\s*%(re)?load_ext\s+jupyter_toolmaker\b/m;
  return notebook.widgets
    .slice(0, index)
    .some(({ model }) => model.type === 'code' && loads.test(model.sharedModel.getSource()));
}

/** A cell magic must begin its cell, so `%load_ext` gets a cell of its own. Returns the index after that. */
export function ensureLoaded(notebook: Notebook, index: number): number {
  if (loadsMagics(notebook, index)) {
    return index;
  }
  insert(notebook, index, LOAD);
  return index + 1;
}

/** The tool's call for a cell at `index`, with the lines that load the tool. */
export function loadedCall(notebook: Notebook, index: number, tool: Tool): string {
  // The version is named, because this folder's toolmaker.lock may pin another under the same name.
  return [...(loadsMagics(notebook, index) ? [] : [LOAD]), `%usetool ${tool.name}@${tool.version}`, tool.call].join(
    '\n',
  );
}
