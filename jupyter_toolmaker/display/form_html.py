"""The HTML of `tool.widget()`: how its inputs were read, and what a call gave."""

import os
import re
from html import escape
from pathlib import Path
from urllib.parse import quote

from ..core.render.html import NO_MATH
from ..core.texts import printable
from .form_calls import Done
from .form_inputs import Input
from .form_results import Grid, Part, Text, delimited

_FAINT = "color:var(--jp-ui-font-color2,#666)"
_MONO = "font:12px/1.4 var(--jp-code-font-family,monospace);white-space:pre-wrap;overflow-wrap:anywhere;margin:0"
_CELL = "padding:2px 10px;text-align:right;white-space:nowrap;border-bottom:1px solid var(--jp-border-color3,#eee)"
_FRAME = "border:1px solid var(--jp-border-color2,#ddd)"
_HEAD = "position:sticky;top:0;background:var(--jp-layout-color2,#eee)"
_BUTTON = 'class="jupyter-button widget-button" style="width:auto;margin:0"'
_COPY = "const t=this.nextElementSibling;t.hidden=false;t.select();if(document.execCommand('copy')){t.hidden=true;this.textContent='Copied';setTimeout(()=>this.textContent=this.title,1500)}"
PAGE_CELLS = 5000  # in the HTML of one table, which a saved notebook holds


def block(*inner: str, style: str = "") -> str:
    return f'<div {NO_MATH} style="line-height:1.45;overflow-wrap:anywhere;{style}">{"".join(inner)}</div>' if any(inner) else ""  # fmt: skip


def prose(text: str) -> str:
    return re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(printable(text)))


def faint(text: str) -> str:
    return block(prose(text), style=_FAINT)


def _marked(text: str, colour: str) -> str:
    return block(prose(text), style=f"border-left:3px solid {colour};padding:1px 8px;margin:3px 0;white-space:pre-wrap")


def caution(text: str) -> str:
    return _marked(text, "var(--jp-warn-color1,#e80)")


def problem(text: str) -> str:
    return _marked(text, "var(--jp-error-color1,#d33)")


def preformatted(text: str, from_the_end: bool = False) -> str:
    # A reversed column starts scrolled to its end, which is where a log grows.
    scroll = "max-height:12em;display:flex;flex-direction:column-reverse" if from_the_end else "max-height:28em"
    return block(f'<pre style="{_MONO}">{escape(printable(text))}</pre>' * bool(text), style=f"overflow:auto;{scroll}")


def copy_button(label: str, text: str) -> str:
    """Only the browser has the user's clipboard. Where it refuses, the text is left shown and selected."""
    return f'<button {_BUTTON} title="{label}" onclick="{_COPY}">{label}</button><textarea hidden readonly>\n{escape(text)}</textarea>'  # fmt: skip


def rows_per_page(grid: Grid) -> int:
    return max(PAGE_CELLS // max(len(grid.columns), 1), 10)


def table(grid: Grid, first: int = 0) -> str:
    kinds = [f'<br><span style="font-weight:normal;{_FAINT}">{kind}</span>' for kind in grid.kinds]
    head = "".join(
        f'<th style="{_CELL};{_HEAD}">{escape(name)}{kind}</th>'
        for name, kind in zip(grid.columns, kinds or [""] * len(grid.columns), strict=True)
    )
    rows = grid.rows[first : first + rows_per_page(grid)]
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    style = f"<style>.tm-form-table td{{{_CELL}}}</style>"
    markup = f'<table class="tm-form-table" style="border-collapse:collapse;margin:0;font-size:12px"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    return block(
        style, markup, style=f"max-height:26em;overflow:auto;margin:3px 0;width:fit-content;max-width:100%;{_FRAME}"
    )


def input_html(found: Input) -> str:
    return block(
        faint(found.said and f"→ {found.said}"),
        table(found.table) if found.table else "",
        *map(caution, found.notes),
        problem(found.problem),
    )


def caption(part: Part) -> str:
    size = f"{part.total:,} row{'s' * (part.total != 1)}" if isinstance(part, Grid) else ""
    return block(
        f"<b>{escape(part.title)}</b> " * bool(part.title), f'<span style="{_FAINT}">{size}</span>' * bool(size)
    )


def part_html(part: Part, first: int = 0) -> str:
    if isinstance(part, Text):
        return preformatted(part.text)
    last = min(first + rows_per_page(part), len(part.rows))
    return table(part, first) + (faint(f"Rows {first + 1:,} to {last:,} of {part.total:,}") if last - first < part.total else "")  # fmt: skip


def copy_part(part: Part) -> str:
    return copy_button("Copy", delimited(part, "\t"))


def links(verb: str, files: list[str], notebook_folder: Path) -> str:
    """JupyterLab opens a link that is relative to the notebook, whatever the kernel's working folder is by now."""
    lines = [
        f'<div>{verb} <a href="./{quote(os.fsencode(os.path.relpath(file, notebook_folder)))}">{escape(printable(file))}</a></div>'
        for file in files[:100]
    ]
    return block(*lines, faint(f"and {len(files) - 100:,} more files") if files[100:] else "")


def attachments(done: Done, notebook_folder: Path) -> str:
    images = (f'<img alt="Figure {n}" src="data:image/png;base64,{png}">' for n, png in enumerate(done.figures, 1))
    return block(*images, links("Wrote", done.files, notebook_folder))


def saved(heading: str, done: Done | None, old: str, notebook_folder: Path) -> str:
    """What stays of the form in a notebook that is opened without its kernel."""
    if not done:
        return block(heading, faint("Run this cell to get its form."))
    return block(
        heading,
        faint(f"The form's last run, in {done.reading.folder}. Run this cell to get the form again."),
        preformatted(done.reading.call),
        caution(old),
        *map(caution, done.notes),
        *(caption(part) + part_html(part) for part in done.parts),
        attachments(done, notebook_folder),
    )
