/** The form that writes a `%%maketool` cell. */

import { HTMLSelect } from '@jupyterlab/ui-components';
import * as React from 'react';

import { quoted } from '../magic';
import { messageOf } from '../server';
import { usePanel } from './context';
import { Action, Fold, Labelled, Page, Problem } from './parts';

const WAYS = {
  words: {
    label: 'Describe it (needs an AI model)',
    body: 'What should it do?',
    example: 'Compare the survival of the groups in a table with a log-rank test, and return the p-value.',
  },
  stub: {
    label: 'Write all but its body (needs an AI model)',
    body: 'Signature, docstring and examples',
    example: 'def name(x: list) -> float:\n    """What it does.\n\n    >>> name([1, 2])\n    1.5\n    """',
  },
  code: {
    label: 'Write it myself',
    body: 'The function',
    example: 'def name(x: list) -> float:\n    import package\n    return package.function(x)',
  },
  wrap: { label: 'Wrap a function or command', body: 'Examples (optional)', example: '>>> function([1, 2])\n1.5' },
};
const SWITCHES = {
  '--background': 'Make it in the background',
  '--network': 'Let its calls use the network',
  '--gpu': 'It needs a GPU',
};

const DRAFT = 'jupyter-toolmaker:draft';
const BLANK = {
  way: 'words' as keyof typeof WAYS,
  switches: [] as string[],
  source: '',
  wrap: '',
  name: '',
  paper: '',
  body: '',
};

/** What was typed outlives Escape and a reload, until it has become a cell. */
function savedDraft(): typeof BLANK {
  return { ...BLANK, ...(JSON.parse(sessionStorage.getItem(DRAFT) ?? '{}') as object) };
}

export function NewTool(): React.ReactElement {
  const { insertMake, go } = usePanel();
  const [draft, setDraft] = React.useState(savedDraft);
  React.useEffect(() => sessionStorage.setItem(DRAFT, JSON.stringify(draft)), [draft]);
  const { way, switches, ...texts } = draft;
  const [problem, setProblem] = React.useState('');

  const bound = (name: keyof typeof texts) => ({
    className: 'jp-mod-styled',
    spellCheck: false,
    value: texts[name],
    onChange: (event: { target: { value: string } }) => setDraft({ ...draft, [name]: event.target.value }),
  });
  const option = (name: keyof typeof texts, applies = true): string[] =>
    applies && texts[name].trim() ? [`--${name}`, quoted(texts[name].trim())] : [];
  const asksModel = way === 'words' || way === 'stub';
  const line = [
    '%%maketool',
    texts.source.trim() ? quoted(texts.source.trim()) : 'SOURCE',
    ...option('wrap', way === 'wrap'),
    ...option('name'),
    ...option('paper', asksModel),
    ...switches,
  ];
  const cell = `${line.join(' ')}\n${texts.body}`.trimEnd();

  function submit(event: React.FormEvent): void {
    event.preventDefault();
    insertMake(cell).then(
      () => {
        sessionStorage.removeItem(DRAFT);
        go({ page: 'list' });
      },
      error => setProblem(messageOf(error)),
    );
  }

  return (
    <Page title="New tool">
      <form className="tm-form" onSubmit={submit}>
        <Labelled name="Source" note="git URL, folder, archive or pypi:name">
          <input
            {...bound('source')}
            required
            pattern=".*\S.*"
            data-first
            placeholder="https://github.com/owner/name"
          />
        </Labelled>
        <Labelled name="How">
          <HTMLSelect
            value={way}
            options={Object.entries(WAYS).map(([value, { label }]) => ({ value, label }))}
            onChange={event => setDraft({ ...draft, way: event.target.value as keyof typeof WAYS })}
          />
        </Labelled>
        {way === 'wrap' && (
          <Labelled name="Function or command">
            <input {...bound('wrap')} required placeholder="package.module.function" />
          </Labelled>
        )}
        <Labelled name={WAYS[way].body}>
          <textarea {...bound('body')} rows={7} required={way !== 'wrap'} placeholder={WAYS[way].example} />
        </Labelled>
        <Fold title="Options">
          <div className="tm-form">
            <Labelled name="Name" note="if not the function's">
              <input {...bound('name')} pattern="[\p{L}_][\p{L}\p{N}_]*" title="Letters, digits and underscores" />
            </Labelled>
            {asksModel && (
              <Labelled name="Paper" note="a PDF or URL for the AI model">
                <input {...bound('paper')} />
              </Labelled>
            )}
            {Object.entries(SWITCHES).map(([flag, label]) => (
              <label key={flag} className="tm-switch">
                <input
                  type="checkbox"
                  checked={switches.includes(flag)}
                  onChange={({ target }) =>
                    setDraft({
                      ...draft,
                      switches: target.checked ? [...switches, flag] : switches.filter(other => other !== flag),
                    })
                  }
                />
                {label}
              </label>
            ))}
          </div>
        </Fold>
        <pre className="tm-text" aria-label="The cell">
          {cell}
        </pre>
        {problem && <Problem>{problem}</Problem>}
        <div className="tm-actions">
          <Action tone="accept" type="submit">
            Insert the cell
          </Action>
          <Action onClick={() => setDraft(BLANK)}>Clear</Action>
        </div>
      </form>
    </Page>
  );
}
