/** What a call gave: its tables, texts, figures and files, each of which can be taken away. */

import { Clipboard, Dialog, showDialog, showErrorMessage } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import * as React from 'react';

import { Outcome, Part } from '../calls';
import { messageOf } from '../server';
import { usePanel } from './context';
import { delimited, Table } from './grid';
import { Words } from './parts';

const MOST_FILES = 100;

export function Caution({ children }: { children: string }): React.ReactElement {
  return (
    <div className="tm-caution">
      <Words>{children}</Words>
    </div>
  );
}

/** A button that looks like a link. What goes wrong is shown under the title `failure`. */
export function Link(props: { failure: string; onClick: () => unknown; children: string }): React.ReactElement {
  async function click(): Promise<void> {
    try {
      await props.onClick();
    } catch (error) {
      await showErrorMessage(props.failure, messageOf(error));
    }
  }
  return (
    <button type="button" className="tm-link" onClick={() => void click()}>
      {props.children}
    </button>
  );
}

function Written({ verb, folder, file }: { verb: string; folder: string; file: string }): React.ReactElement {
  const { workplace } = usePanel();
  const path = PathExt.join(folder, file);
  return (
    <div className="tm-faint">
      {verb}{' '}
      {path.startsWith('../') ? (
        `${file}, outside the folders that Jupyter shows`
      ) : (
        <Link failure={`${file} cannot be opened`} onClick={() => workplace.open(path)}>
          {file}
        </Link>
      )}
    </div>
  );
}

function enlarge(title: string, content: React.ReactNode): Promise<unknown> {
  const body = <div className="tm-enlarged">{content}</div>;
  return showDialog({ title, body, buttons: [Dialog.okButton({ label: 'Close' })] });
}

/** One table, text or figure, above its buttons. */
function Item(props: {
  title: string;
  about: string;
  folder: string;
  name: string;
  copied?: () => string;
  saved?: () => [format: 'text' | 'base64', content: string];
  enlarge: () => Promise<unknown>;
  children: React.ReactNode;
}): React.ReactElement {
  const { workplace } = usePanel();
  const { folder, copied, saved } = props;
  const [justCopied, setJustCopied] = React.useState(false);
  const [file, setFile] = React.useState<string | null>(null);
  function copy(text: string): void {
    Clipboard.copyToSystem(text);
    setJustCopied(true);
    setTimeout(() => setJustCopied(false), 1500);
  }
  return (
    <div className="tm-item">
      {props.title && <div className="tm-name">{props.title}</div>}
      {props.children}
      <div className="tm-item-bar">
        <span className="tm-faint">{props.about}</span>
        <Link failure="It cannot be shown" onClick={props.enlarge}>
          Enlarge
        </Link>
        {copied && (
          <Link failure="It was not copied" onClick={() => copy(copied())}>
            {justCopied ? 'Copied' : 'Copy'}
          </Link>
        )}
        {saved && (
          <Link
            failure="It was not saved"
            onClick={async () => setFile((await workplace.save(folder, props.name, ...saved())) ?? file)}
          >
            Save…
          </Link>
        )}
      </div>
      {file && <Written verb="Saved" folder={folder} file={file} />}
    </div>
  );
}

function PartItem(props: { part: Part; heading: string; folder: string; name: string }): React.ReactElement {
  const { part } = props;
  const text = (separator: ',' | '\t'): string => (part.type === 'text' ? part.text : delimited(part, separator));
  // Without the mark, Excel takes µ for two other letters.
  const marked = (content: string): string => (/[\u0080-\uffff]/.test(content) ? '\ufeff' : '') + content;
  const cut = part.type === 'table' && part.rows.length < part.total;
  const content = part.type === 'text' ? <pre className="tm-text tm-result">{part.text}</pre> : <Table grid={part} />;
  return (
    <Item
      {...props}
      title={part.title}
      about={part.type === 'table' ? `${part.total.toLocaleString('en')} ${part.total === 1 ? 'row' : 'rows'}` : ''}
      copied={cut ? undefined : () => text('\t')}
      saved={cut ? undefined : () => ['text', marked(text(','))]}
      enlarge={() => enlarge(props.heading, content)}
    >
      <div role="group" aria-label={`Result ${part.title}`.trim()}>
        {content}
      </div>
      {cut && (
        <Caution>{`Only its first ${part.rows.length.toLocaleString('en')} rows fit here. Send it to the notebook to get all.`}</Caution>
      )}
    </Item>
  );
}

/** `heading` is the title of whatever is enlarged, and `folder` is where the call was made. */
export function Result(props: { outcome: Outcome; heading: string; folder: string }): React.ReactElement {
  const { outcome, heading, folder } = props;
  const files = outcome.files ?? [];
  return (
    <>
      {outcome.notes?.map((note, n) => (
        <Caution key={n}>{note}</Caution>
      ))}
      {outcome.parts?.map((part, n) => (
        <PartItem key={n} part={part} heading={heading} folder={folder} name={outcome.names![n]} />
      ))}
      {outcome.advice && <div className="tm-faint">{outcome.advice}</div>}
      {outcome.figures?.map((figure, n) => {
        const image = { alt: `Figure ${n + 1}`, src: `data:image/png;base64,${figure}` };
        const large = (): Promise<unknown> => enlarge(heading, <img {...image} />);
        const name = `figure-${n + 1}.png`;
        return (
          <Item
            key={n}
            title=""
            about={image.alt}
            folder={folder}
            name={name}
            enlarge={large}
            saved={() => ['base64', figure]}
          >
            <img {...image} onClick={() => void large()} />
          </Item>
        );
      })}
      {files.slice(0, MOST_FILES).map(file => (
        <Written key={file} verb="Wrote" folder={folder} file={file} />
      ))}
      {files.length > MOST_FILES && <div className="tm-faint">and {files.length - MOST_FILES} more files</div>}
    </>
  );
}
