/** Writing `%%maketool` lines. IPython expands `{x}` and `$x` on them, and then they are split as a shell would. */

export const LOAD = '%load_ext jupyter_toolmaker';

const MAGIC = /^([ \t]*%%?(?:maketool|solve))(?=\s|$)(.*)$/m;
const WORD = /(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/g;
const COMMENT = /\s+#\s[^"']*$/;

export function quoted(text: string): string {
  if (/^[\w@%+=:,./~-]+$/.test(text)) {
    return text;
  }
  const escaped = text.replace(/\s+/g, ' ').replace(/["\\]/g, '\\$&').replace(/[{}]/g, '$&$&');
  // Closing and reopening the quotes keeps a `$` apart from the name after it.
  return `"${escaped.replaceAll('$', () => '$""')}"`;
}

export function isMagic(source: string): boolean {
  return MAGIC.test(source);
}

export function makesTools(source: string): boolean {
  return !!MAGIC.exec(source)?.[1].endsWith('maketool');
}

/** The cell with its `%maketool` line as a comment, or nothing if the cell does no more than make a tool. */
export function withoutMaking(source: string): string {
  const others = source.replace(MAGIC, '').replace(/^\s*#.*$/gm, '');
  return MAGIC.exec(source)?.[1].includes('%%') || !others.trim() ? '' : source.replace(MAGIC, '# $&');
}

function wordsWithout(line: string, options: string[]): string[] {
  const words = line.replace(COMMENT, '').match(WORD) ?? [];
  return words.filter((word, n) => !options.includes(word.split('=')[0]) && !options.includes(words[n - 1]));
}

/** The cell with this hint in place of any earlier one. */
export function withHint(source: string, hint: string): string {
  return source.replace(MAGIC, (_, magic: string, line: string) => {
    const option = `--hint${hint.startsWith('-') ? '=' : ' '}${quoted(hint)}`;
    return [magic, ...wordsWithout(line, ['--hint']), option].join(' ') + (COMMENT.exec(line)?.[0] ?? '');
  });
}

/** The cell with those of these options that it does not have yet. */
export function withOptions(source: string, options: string[][]): string {
  const words = options.map(([flag, value]) => ` ${flag}${value.startsWith('-') ? '=' : ' '}${quoted(value)}`);
  return source.replace(MAGIC, line => line + words.filter(word => !`${line} `.includes(`${word} `)).join(''));
}

/** A cell that makes `body` from the same source and options as `original`, less those that only a model needs. */
export function takenOver(original: string, source: string, body: string): string {
  // An attempt inside a solve or a search comes with its own line.
  if (isMagic(body.split('\n')[0])) {
    return body;
  }
  const words = wordsWithout(MAGIC.exec(original)?.[2] ?? '', ['--hint', '--paper', '--max-cost', '--stand-in']);
  // A task names its source in its YAML, which the new cell does not have.
  const rest = words.filter(word => word !== '--rebuild' && !/\.ya?ml["']?$/i.test(word));
  const named = rest.some(
    (word, n) => word.replace(/["']/g, '') === source || (!word.startsWith('-') && !rest[n - 1]?.startsWith('-')),
  );
  return `${['%%maketool', ...(named || !source ? [] : [quoted(source)]), ...rest].join(' ')}\n${body}`;
}
