/** JupyterLab's highlighter has no colours for a diff's lines. The fence stays a plain `diff`, which GitHub does colour. */

const CLASSES: Partial<Record<string, string>> = { '+': 'tm-added', '-': 'tm-removed', '@': 'tm-faint' };

export function colourDiffs(root: HTMLElement): void {
  for (const code of root.querySelectorAll('code.language-diff:not(.tm-diff)')) {
    const lines = (code.textContent ?? '').split(/(?<=\n)/);
    code.classList.add('tm-diff');
    code.replaceChildren(
      ...lines.map(line =>
        Object.assign(document.createElement('span'), { textContent: line, className: CLASSES[line[0]] ?? '' }),
      ),
    );
  }
}
