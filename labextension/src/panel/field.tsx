/** One parameter of a form: its control, its file picker, and how what it holds was read. */

import { HTMLSelect } from '@jupyterlab/ui-components';
import * as React from 'react';

import { Field, Input } from '../calls';
import { Table } from './grid';
import { Action, Labelled, Words } from './parts';
import { Caution, Link } from './result';

/** What to type for these files. */
function spelled({ control, files }: Field, paths: string[], before: string): string {
  if (control === 'words') {
    const quoted = paths.map(path => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'"'"'`)}'`));
    return [before, ...quoted].join(' ').trim();
  }
  return files === 'several' ? JSON.stringify(paths) : paths[0];
}

export function FieldRow(props: {
  field: Field;
  value: string;
  input?: Input;
  /** `input` is of what it held a moment ago. It stays, faded, so that the form does not jump at each key. */
  pending: boolean;
  onChange: (value: string) => void;
  pick: () => Promise<string[]>;
}): React.ReactElement {
  const { field, value, input, onChange } = props;
  const { name, annotation, required, placeholder, choices } = field;
  const bound = { required, value, onChange: (event: { target: { value: string } }) => onChange(event.target.value) };
  async function browse(): Promise<void> {
    const paths = await props.pick();
    if (paths.length) {
      onChange(spelled(field, paths, value));
    }
  }
  return (
    <div className="tm-parameter">
      <Labelled name={name} note={annotation}>
        {choices.length ? (
          <HTMLSelect {...bound} options={[{ value: '', label: placeholder || ' ' }, ...choices]} />
        ) : (
          <input {...bound} className="jp-mod-styled" spellCheck={false} placeholder={placeholder} />
        )}
      </Labelled>
      {field.files && (
        <Link failure="No file was picked" onClick={browse}>
          Browse…
        </Link>
      )}
      {input && (
        <div className="tm-reading" role="status" aria-busy={props.pending}>
          {input.said && <div className="tm-faint">→ {input.said}</div>}
          {input.table && <Table grid={input.table} />}
          {input.notes.map(note => (
            <Caution key={note}>{note}</Caution>
          ))}
          {input.problem && (
            <div className="tm-caution tm-unreadable">
              <Words>{input.problem}</Words>
            </div>
          )}
          {Object.entries(input.choices).map(([label, text]) => (
            <Action key={label} onClick={() => onChange(text)}>
              {label}
            </Action>
          ))}
        </div>
      )}
    </div>
  );
}
