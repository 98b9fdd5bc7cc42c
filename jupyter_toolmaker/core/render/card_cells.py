"""A tool's card and an offer as Markdown."""

from collections.abc import Iterable

from ..events import Offer
from ..record import Record
from .card import CHECKS, DETAILS, Card, card
from .checks import TONE_MARKS, Line, first_items
from .examples import example_call
from .markdown import blocks, faint, fenced, folded, inline, marked, prose


def _rows(rows: Iterable[tuple[str, str]]) -> str:
    """Labelled rows, from their values as Markdown."""
    return "<br>".join(f'<span class="tm-label tm-faint">{prose(name)}:</span> {value}' for name, value in rows)


def _line(line: Line, kind: str, mark: str = "", most: int = 0) -> str:
    note = (f" {inline(line.note)}" if kind == "warning" else f" {faint(line.note)}") if line.note else ""
    text = inline(line.text) if kind == "check" else f"<b>{inline(line.text)}</b>"
    items = "".join(f'<br><span class="tm-item">{prose(item)}</span>' for item in first_items(line, most))
    words = marked(mark or TONE_MARKS[line.tone], text + note + items)
    return f'<span class="tm-line tm-{kind} tm-is-{line.tone}">{words}</span>'


def verdict_markdown(told: Card, most: int = 3) -> str:
    """The verdict and the warnings, each with up to `most` of its items."""
    lines = [("verdict", told.verdict), *(("warning", line) for line in told.warnings)]
    return blocks(*(_line(line, kind, "!" if line.tone == "unsure" else "", most) for kind, line in lines))


def checks_markdown(told: Card) -> str:
    return folded(f"{CHECKS} {faint(told.tally)}", blocks(*(_line(line, "check") for line in told.checks)))


def card_markdown(record: Record, number: int = 0) -> str:
    told = card(record, number)
    return blocks(
        "---",  # where no extension draws the card's box
        f'<b class="tm-signature">{prose(told.title)}</b>',
        verdict_markdown(told),
        "<br>".join(filter(None, [inline(told.summary), faint(" ".join(told.about))])),
        checks_markdown(told),
        folded(DETAILS, _rows((name, prose(text)) for name, text in told.details.items())),
        fenced(example_call(record), "python"),
    )


def offer_markdown(offer: Offer) -> str:
    rows = _rows((name, inline(text)) for name, text in offer.facts)
    # A table that the code printed needs its columns.
    text = fenced(offer.text) if "  " in offer.text.strip() else inline(offer.text)
    return blocks("---", f'<b class="tm-signature">{inline(offer.title)}</b>', text, rows, fenced(offer.cell, "python"))
