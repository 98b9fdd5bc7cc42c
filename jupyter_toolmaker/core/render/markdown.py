"""Writing Markdown that shows text literally in JupyterLab, on GitHub and through nbconvert."""

import re

from ..texts import fence_for, printable

# Entities mean the same in a paragraph and in raw HTML, where a backslash would not escape.
# The last three would begin a link; a line's first mark or number would begin a list.
_MARKUP = re.compile(r"[&<>`*\[\]~|#{}]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?=\s)|:(?=//)|(?<=www)\.|@", re.I)


def prose(text: str) -> str:
    """One line of Markdown that shows `text` as it is."""
    escaped = _MARKUP.sub(lambda found: f"&#{ord(found[0])};", printable(text).strip())
    # MathJax reads the finished page, and looks for its delimiters within one element only.
    escaped = re.sub(r"[$\\]", lambda found: f"<span>&#{ord(found[0])};</span>", escaped)
    return "<br>".join(escaped.splitlines())


def fenced(text: str, language: str = "text") -> str:
    """A code block whose fence is longer than any in `text`."""
    if not text.strip():
        return ""
    fence = fence_for(text)
    return "\n".join([fence + language, *printable(text).strip("\n").splitlines(), fence])


def blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def folded(summary: str, body: str, opened: bool = False) -> str:
    """A section that the reader can open and close. `summary` is HTML and `body` is Markdown."""
    if not body:
        return summary
    return blocks(f"<details{' open' if opened else ''}><summary>{summary}</summary>", body, "</details>")


def marked(mark: str, text: str) -> str:
    """Put a status mark before `text`. The CSS class only adds colour, so a viewer may strip it."""
    tone = {"✓": "ok", "✗": "failed", "↻": "repair", "…": "running"}.get(mark, "plain")
    return f'<span class="tm-mark tm-{tone}">{mark}</span> {text}'


def faint(text: str) -> str:
    return f'<span class="tm-faint">{prose(text)}</span>' if text.strip() else ""
