"""A list of tools, as text and as a table."""

from collections.abc import Sequence
from html import escape

from ..core.render.card import day
from ..core.render.html import NO_MATH
from ..core.render.markdown import with_code
from ..core.texts import printable
from ..toolbox.listings import Listing

_ROWS = 100  # in a notebook
_CELL = "text-align:left;vertical-align:top;padding:2px 14px 2px 0"


def version_label(listing: Listing) -> str:
    return f"v{listing.number}, {day(listing.created)}"


def list_text(listings: Sequence[Listing], query: str = "") -> str:
    if query.strip() and not listings:
        return printable(f"No tool matches {query.strip()}.")
    width = max((len(listing.name) for listing in listings), default=0)
    rows = (f"{one.name:{width}}  {one.version}  {version_label(one)}  {one.summary}" for one in listings)
    return "\n".join(rows) or "No tools. Make one with %%maketool, or with `jupyter-toolmaker make`."


def list_bundle(listings: Sequence[Listing], query: str, guess: str) -> dict[str, str]:
    """The start of the list, for a notebook's output, with the `guess` at a misspelt query."""

    def row(tag: str, *cells: str) -> str:
        return (
            "<tr>"
            + "".join(f'<{tag} style="{_CELL}">{with_code(cell, escape, "<code>")}</{tag}>' for cell in cells)
            + "</tr>"
        )

    shown, left = listings[:_ROWS], len(listings) - _ROWS
    more = f"\n{left:,} more. Search them with %tools WORDS, or open the side panel." if left > 0 else ""
    more += guess and f"\n{guess}"
    rows = "".join(row("td", one.name, one.summary, one.source, version_label(one)) for one in shown)
    table = f"<table {NO_MATH}>{row('th', 'Tool', 'What it does', 'Source', 'Version')}{rows}</table>{escape(more)}"
    return {"text/plain": list_text(shown, query) + more} | ({"text/html": table} if shown else {})
