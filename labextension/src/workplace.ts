/** The user's files, for the forms: picking, opening and saving them. Paths are under the server's root. */

import { JupyterFrontEnd } from '@jupyterlab/application';
import { Dialog, InputDialog, showDialog } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { IDocumentManager } from '@jupyterlab/docmanager';
import { FileDialog } from '@jupyterlab/filebrowser';
import { INotebookTracker } from '@jupyterlab/notebook';
import { ServerConnection } from '@jupyterlab/services';

const LARGEST_TEXT = 20e6;

/** `files` are as the user would name them; a folder ends in a slash. */
export async function mayReplace(files: string[]): Promise<boolean> {
  const names = files.map(file => (file.endsWith('/') ? `files in ${file}` : file));
  const more = names.length > 5 ? ` and ${names.length - 5} more` : '';
  const { button } = await showDialog({
    title: 'Replace what is there?',
    body: `This may replace ${names.slice(0, 5).join(', ')}${more}. To keep that, cancel and give another name.`,
    buttons: [Dialog.cancelButton(), Dialog.warnButton({ label: 'Replace' })],
    defaultButton: 0,
  });
  return button.accept;
}

export class Workplace {
  constructor(
    private app: JupyterFrontEnd,
    readonly notebooks: INotebookTracker,
    private documents: IDocumentManager,
  ) {}

  get settings(): ServerConnection.ISettings {
    return this.app.serviceManager.serverSettings;
  }

  async pick(title: string, folder: string): Promise<string[]> {
    const { button, value } = await FileDialog.getOpenFiles({ manager: this.documents, title, defaultPath: folder });
    return button.accept ? (value ?? []).map(({ path }) => path) : [];
  }

  /** A folder is shown in the file browser, and a file that JupyterLab cannot show is downloaded. */
  async open(path: string): Promise<void> {
    const { commands, docRegistry, serviceManager } = this.app;
    const { contents } = serviceManager;
    const { type, size } = await contents.get(path, { content: false });
    if (type === 'directory') {
      await commands.execute('filebrowser:go-to-path', { path });
    } else if (
      docRegistry.getFileTypesForPath(path).length ||
      ((size ?? 0) < LARGEST_TEXT && (await contents.get(path)).format === 'text')
    ) {
      const shown = this.documents.findWidget(path, null)?.context;
      if (shown && !shown.model.dirty) {
        await shown.revert(); // or its tab would show what an earlier call wrote
      }
      await commands.execute('docmanager:open', { path });
    } else {
      Object.assign(document.createElement('a'), { href: await contents.getDownloadUrl(path), download: '' }).click();
    }
  }

  /** Asks for a name, and returns it unless the user cancels. */
  async save(folder: string, name: string, format: 'text' | 'base64', content: string): Promise<string | null> {
    const { contents } = this.app.serviceManager;
    const label = `A file in ${folder || 'the top folder'}`;
    const { value } = await InputDialog.getText({ title: 'Save as', label, text: name, okLabel: 'Save' });
    if (!value?.trim()) {
      return null;
    }
    const path = PathExt.join(folder, value.trim());
    const exists = await contents.get(path, { content: false }).then(
      () => true,
      (error: unknown) => !(error instanceof ServerConnection.ResponseError && error.response.status === 404),
    );
    if (exists && !(await mayReplace([value.trim()]))) {
      return null;
    }
    await contents.save(path, { type: 'file', format, content });
    return value.trim();
  }
}
