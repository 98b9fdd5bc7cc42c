"""A tool's card and an offer as Markdown."""

from collections.abc import Iterable

from ..events import Offer
from ..record import AUTHORS, Check, Record
from .examples import example_call
from .markdown import blocks, faint, fenced, marked, prose
from .text import CHECK_MARKS, check_text, checks, facts, first_sentence, headline, never_run


def _label(name: str, kind: str = "") -> str:
    return f'<span class="tm-label {kind}">{prose(name)}:</span>'


def _fact_rows(rows: Iterable[tuple[str, str]]) -> str:
    return "<br>".join(f"{_label(name, 'tm-fact')} {faint(text)}" for name, text in rows)


def _check_markdown(check: Check) -> str:
    result, *differences = check_text(check).split("\n") if check.name == AUTHORS else [check_text(check)]
    first = marked(CHECK_MARKS[check.status], f"{_label(check.name)} {faint(result[:300])}")
    return "<br>".join([first, *(marked(" ", f"{_label('differs')} {faint(line)}") for line in differences)])


def card_markdown(record: Record) -> str:
    shown = (check for check in checks(record) if check.status != "not applicable" or check.name == AUTHORS)
    return blocks(
        "---",  # where no extension draws the card's box
        f'<b class="tm-signature">{prose(headline(record))}</b><br>{prose(first_sentence(record))}',
        f'<b class="tm-repair">⚠ {never_run(record)}</b>' if never_run(record) else "",
        "<br>".join(map(_check_markdown, shown)),
        _fact_rows(facts(record).items()),
        fenced(example_call(record), "python"),
    )


def offer_markdown(offer: Offer) -> str:
    rows = _fact_rows(offer.facts)
    # A table that the code printed needs its columns.
    text = fenced(offer.text) if "  " in offer.text.strip() else prose(offer.text)
    return blocks("---", f'<b class="tm-signature">{prose(offer.title)}</b>', text, rows, fenced(offer.cell, "python"))
