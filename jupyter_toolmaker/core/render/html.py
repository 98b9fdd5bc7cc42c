"""A make and a tool as HTML that needs no script and no extension. Every text is escaped."""

from functools import lru_cache
from html import escape

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ..events import Offer
from ..record import Record
from .card import CHECKS, DETAILS, card
from .checks import TONE_MARKS, Line, first_items
from .examples import example_call
from .markdown import with_code
from .text import MARKS, mark_of
from .trajectory import Step, Trajectory, duration

_COLOURS = {
    "✓": "var(--jp-success-color1,#2e9e44)",
    "✗": "var(--jp-error-color1,#e04040)",
    "↻": "var(--jp-warn-color1,#e08000)",
    "!": "var(--jp-warn-color1,#e08000)",
    "?": "var(--jp-warn-color1,#e08000)",
    "…": "var(--jp-brand-color1,#2f80d0)",
}
_FAINT = "opacity:.65"
_BLOCK = "margin:3px 0 5px 1.4em;padding:5px 8px;background:rgba(128,128,128,.09);white-space:pre-wrap;font:12px/1.4 var(--jp-code-font-family,monospace)"
_BOX = "border:1px solid rgba(128,128,128,.35);border-radius:4px;padding:8px 12px;margin:4px 0;line-height:1.55"
# Without this class, Jupyter would typeset whatever stands between two dollar signs.
NO_MATH = 'class="tex2jax_ignore mathjax_ignore"'


def _mark(mark: str) -> str:
    return f'<span style="color:{_COLOURS.get(mark, "gray")};display:inline-block;width:1.3em">{mark}</span>'


def _inline(text: str) -> str:
    return with_code(text, escape, '<code style="padding:0 3px;background:rgba(128,128,128,.14);font-size:92%">')


def _faint(html: str) -> str:
    return f'<span style="{_FAINT}">{html}</span>'


def _block(html: str) -> str:
    return f'<pre style="{_BLOCK}">{html}</pre>' if html.strip() else ""


@lru_cache(maxsize=64)  # a live view draws the same attempts several times a second
def code_html(code: str) -> str:
    return f'<div class="highlight" style="background:none">{_block(highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)).rstrip())}</div>'


def diff_html(diff: str) -> str:
    colours = {"+": _COLOURS["✓"], "-": _COLOURS["✗"], "@": "gray"}
    return _block(
        "\n".join(
            f'<span style="color:{colours.get(line[:1], "inherit")}">{escape(line)}</span>'
            for line in diff.splitlines()
        )
    )


def _fold(summary: str, body: str, opened: bool = False) -> str:
    if not body:
        return f"<div>{summary}</div>"
    return f'<details{" open" if opened else ""}><summary style="cursor:pointer;display:block">{summary} {_faint("▸")}</summary>{body}</details>'


def step_html(step: Step, fatal: bool) -> str:
    if step.kind == "phase":
        return f'<div style="font-weight:600;margin-top:8px">{escape(step.title)}</div>'
    title = _mark(mark_of(step)) + _inline(step.title)
    title += " " + _faint(duration(step.seconds)) if step.seconds >= 0.05 else ""
    if step.kind == "command":
        body = _block(escape(step.code)) + _block(escape(step.shown_log))
        return _fold(title, body, step.state == "running" or fatal)
    text = (
        f'<div style="margin-left:1.3em;white-space:pre-wrap;{_FAINT}">{_inline(step.text)}</div>' if step.text else ""
    )
    changes = diff_html(step.diff)
    if step.code and step.diff:
        changes = _fold(f"{_mark('•')}What changed", changes, True)
    return _fold(title, code_html(step.code) if step.code else "", not step.diff) + text + changes


def trajectory_html(trajectory: Trajectory, now: float | None = None) -> str:
    """A make's status and steps. Once it has succeeded, the steps are folded away."""
    name, fatal = escape(trajectory.name or trajectory.source), trajectory.fatal
    status = f"{_mark(MARKS[trajectory.state])}<b>{name}</b> {_faint(escape(trajectory.status(now)))}"
    steps = "".join(step_html(step, step is fatal) for step in trajectory.steps)
    return f'<div {NO_MATH} style="{_BOX}">{_fold(status, steps, trajectory.state != "ok")}</div>'


def _row(name: str, html: str) -> str:
    return f'<div style="display:flex"><span style="flex:none;min-width:8.5em;padding-right:.6em">{_faint(escape(name))}</span><span style="white-space:pre-wrap;overflow-wrap:anywhere">{html}</span></div>'


def _line(mark: str, html: str, style: str = "") -> str:
    return f'<div style="display:flex;{style}"><span style="flex:none">{_mark(mark)}</span><div style="min-width:0;overflow-wrap:anywhere;white-space:pre-line">{html}</div></div>'


def _in_sight(line: Line, style: str = "") -> str:
    html = f"<b>{_inline(line.text)}</b> {_inline(line.note)}" + _block(escape("\n".join(first_items(line, 3))))
    return _line("!" if line.tone == "unsure" else TONE_MARKS[line.tone], html, f"margin:5px 0;padding:3px 8px;{style}")


def _check(line: Line) -> str:
    words = f"{_inline(line.text)} {_faint(_inline(line.note))}"
    return _line(TONE_MARKS[line.tone], _fold(words, _block(escape("\n".join(line.items[:100])))))


def card_html(record: Record, number: int = 0) -> str:
    told = card(record, number)
    parts = [
        f'<div style="font-family:monospace;font-weight:600">{escape(told.title)}</div>',
        _in_sight(told.verdict, "background:rgba(128,128,128,.09)"),
        *map(_in_sight, told.warnings),
        f'<div style="margin:6px 0">{_inline(told.summary)}<div>{_faint(_inline(" ".join(told.about)))}</div></div>',
        _fold(f"{CHECKS} {_faint(told.tally)}", "".join(map(_check, told.checks))),
        _fold(DETAILS, "".join(_row(name, escape(text)) for name, text in told.details.items())),
        _fold("Docs", _block(escape(record.spec.doc))) if "\n" in record.spec.doc else "",
        _fold("Code", code_html(record.code)),
        _fold("Edits to the source", diff_html(record.patch[:50_000])) if record.patch else "",
        _fold("A call", code_html(example_call(record)), True),
    ]
    return f'<div {NO_MATH} style="{_BOX}">{"".join(parts)}</div>'


def offer_html(offer: Offer) -> str:
    rows = "".join(_row(name, _inline(value)) for name, value in offer.facts)
    return (
        f'<div {NO_MATH} style="{_BOX}"><div style="font-weight:600">{_inline(offer.title)}</div>'
        f'<div style="margin:2px 0 6px;white-space:pre-wrap">{_inline(offer.text)}</div>{rows}{code_html(offer.cell)}</div>'
    )
