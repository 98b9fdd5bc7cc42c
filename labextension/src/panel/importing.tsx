/** Adding the tool of a bundle or an exported notebook. */

import { PathExt } from '@jupyterlab/coreutils';
import * as React from 'react';

import { messageOf } from '../server';
import { usePanel } from './context';
import { Action, Fold, Labelled, Page, Problem } from './parts';

const SWITCHES = {
  network: 'Let its calls use the network (--network)',
  relock: 'It was made on another kind of computer (--relock)',
};

export function Importing(): React.ReactElement {
  const { server, workplace, folder, go, refresh } = usePanel();
  const [form, setForm] = React.useState({ path: '', env: '', network: false, relock: false });
  const [busy, setBusy] = React.useState(false);
  const [problem, setProblem] = React.useState('');

  async function browse(): Promise<void> {
    const [path] = await workplace.pick('Choose an exported notebook or a bundle', folder());
    if (path) {
      setForm({ ...form, path: PathExt.relative(folder(), path) });
    }
  }

  async function submit(): Promise<void> {
    setBusy(true);
    setProblem('');
    try {
      const path = PathExt.join(folder(), form.path.trim());
      const { name } = await server.import({ ...form, path, env: form.env.split(/[\s,]+/).filter(Boolean) });
      refresh();
      go({ page: 'tool', reference: name });
    } catch (error) {
      setProblem(messageOf(error));
    }
    setBusy(false);
  }

  return (
    <Page title="Import a tool">
      <form
        className="tm-form"
        onSubmit={event => {
          event.preventDefault();
          void (busy || submit());
        }}
      >
        <Labelled name="File" note="an exported notebook or a bundle">
          <input
            className="jp-mod-styled"
            required
            data-first
            spellCheck={false}
            placeholder="name.ipynb"
            value={form.path}
            onChange={({ target }) => setForm({ ...form, path: target.value })}
          />
        </Labelled>
        <div className="tm-actions">
          <Action onClick={() => void browse()}>Browse…</Action>
        </div>
        <div className="tm-faint">In the folder /{folder()}. None of its code runs until you call it.</div>
        <Fold title="If it asks for more">
          <div className="tm-form">
            {(['network', 'relock'] as const).map(name => (
              <label key={name} className="tm-switch">
                <input
                  type="checkbox"
                  checked={form[name]}
                  onChange={({ target }) => setForm({ ...form, [name]: target.checked })}
                />
                {SWITCHES[name]}
              </label>
            ))}
            <Labelled name="Variables that it may read" note="--env">
              <input
                className="jp-mod-styled"
                value={form.env}
                onChange={({ target }) => setForm({ ...form, env: target.value })}
              />
            </Labelled>
          </div>
        </Fold>
        {problem && <Problem>{problem}</Problem>}
        <div className="tm-actions">
          <Action tone="accept" type="submit" aria-disabled={busy}>
            {busy ? 'Importing…' : 'Import'}
          </Action>
        </div>
      </form>
    </Page>
  );
}
