"""Writing Markdown that shows text literally in JupyterLab, on GitHub and through nbconvert."""

import re
from collections.abc import Callable

from ..texts import fence_for, printable

# Entities mean the same in a paragraph and in raw HTML, where a backslash would not escape.
# The last three would begin a link; a line's first mark or number would begin a list.
_MARKUP = re.compile(r"[&<>`*\[\]~|#{}]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?=\s)|:(?=//)|(?<=www)\.|@", re.I)


# What stands between one or two backquotes, on one line. labextension/src/panel/evidence.tsx has the same.
_CODE = re.compile(r"(?<!`)(`{1,2})([^`\n]+)\1(?!`)")


def _escaped(text: str) -> str:
    escaped = _MARKUP.sub(lambda found: f"&#{ord(found[0])};", text.strip())
    # MathJax reads the finished page, and looks for its delimiters within one element only.
    escaped = re.sub(r"[$\\]", lambda found: f"<span>&#{ord(found[0])};</span>", escaped)
    return "<br>".join(escaped.splitlines())


def prose(text: str) -> str:
    """One line of Markdown that shows `text` as it is."""
    return _escaped(printable(text))


def with_code(text: str, escape: Callable[[str], str], opening: str = "<code>") -> str:
    """Escape `text`, and show what it has in backquotes as code. Nothing else in it becomes markup."""
    # Printable text has no control codes, so two of them can hold the tags' places.
    paired = _CODE.sub("\x01\\2\x02", printable(text))
    if "`" in paired:  # as in a compiler's `name', where a pair would be a guess
        return escape(printable(text))
    return escape(paired).replace("\x01", opening).replace("\x02", "</code>")


def inline(text: str) -> str:
    """Like `prose`, but backquotes mark code."""
    return with_code(text, _escaped)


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
    tone = {"✓": "ok", "✗": "failed", "↻": "repair", "?": "unsure", "!": "unsure", "…": "running"}.get(mark, "plain")
    return f'<span class="tm-mark tm-{tone}">{mark}</span> {text}'


def faint(text: str) -> str:
    return f'<span class="tm-faint">{inline(text)}</span>' if text.strip() else ""
