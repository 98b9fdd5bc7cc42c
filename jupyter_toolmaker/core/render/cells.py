"""A make as notebook cells. They are all Markdown, so running them does nothing and any viewer shows them."""

import re
import shlex
from collections.abc import Container, Mapping, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ..events import Offer
from ..lock import digest
from ..record import Record
from ..texts import shortened
from .card_cells import card_markdown, offer_markdown
from .examples import example_call
from .markdown import blocks, faint, fenced, folded, inline, marked, prose
from .own_code import own_body
from .text import MARKS, mark_of
from .trajectory import Step, Trajectory, duration

MIME_TYPE = "application/vnd.jupyter-toolmaker.story+json"
_SHORT_CODE = 30  # lines that are shown unfolded
_SHORT_TEXT = 700  # characters
_LIVE_LINES = 8


class Cell(Struct, frozen=True, omit_defaults=True):
    key: str  # the same in every drawing of one make
    kind: Literal["status", "step", "attempt", "failure", "card"]
    source: str
    code: str = ""  # what the cell's button puts in a new cell: an attempt's body, a tool's call, or an offer's cell
    tool: str = ""  # a tool's card has its NAME@VERSION
    options: tuple[tuple[str, str], ...] = ()  # an attempt has what to add to its cell's line


class Story(Struct, frozen=True):
    """A whole make so far, so that a missed message loses nothing. labextension/src/types.ts mirrors this class."""

    run: str  # empty where the tool was already made
    heard: int  # the number of the last event
    state: str
    name: str
    version: str
    source: str
    hintable: bool
    cells: list[Cell]


def _titled(title: str, text: str) -> str:
    if len(text) > _SHORT_TEXT or text.count("\n") > 6:
        return folded(f"{title} {faint(shortened(text.strip().splitlines()[0] + ' …', 100))}", fenced(text[:20_000]))
    return title + (f'<br><span class="tm-detail">{inline(text)}</span>' if text.strip() else "")


def _command(step: Step, title: str, fatal: bool) -> str:
    running = step.state == "running"
    title += " " + faint(duration(step.seconds)) if step.seconds >= 0.05 else ""
    log = "\n".join(step.log.rstrip().split("\n")[-_LIVE_LINES:]) if running else step.shown_log
    return folded(title, blocks(fenced(step.code, step.language), fenced(log)), running or fatal)


def step_markdown(step: Step, fatal: bool = False) -> str:
    """One step as Markdown. A `fatal` step is the one that the make failed on, so its log stays open."""
    emphasis = "<b>{}</b>" if step.kind in ("plan", "diagnosis", "verdict", "making") else "{}"
    title = marked(mark_of(step), emphasis.format(inline(step.title)))
    if step.kind == "command":
        return _command(step, title, fatal)
    code, diff = fenced(step.code, step.language), fenced(step.diff, "diff")
    short_code, short_diff = (text.count("\n") < _SHORT_CODE for text in (step.code, step.diff))
    if code and diff:
        return blocks(folded(title, code), folded(marked("•", "What changed"), diff, short_diff))
    return folded(title, code or diff, short_code and short_diff) if code or diff else _titled(title, step.text)


def _editable_cell(step: Step, spec: str) -> str:
    """An attempt as code to edit. In a solve or a search it needs a `%%maketool` line, to say which source it is for."""
    if not step.making:
        return own_body(step.code, spec)
    line = shlex.join(["%%maketool", *filter(None, [step.making.source])])
    return f"{line}\n{own_body(step.code, step.making.spec)}"


def _step_cells(trajectory: Trajectory) -> list[Cell]:
    cells, fatal = [], trajectory.fatal
    for step in trajectory.steps:
        if step.kind == "phase":
            cells.append(Cell(str(step.number), "step", f'<b class="tm-phase">{prose(step.title)}</b>'))
        elif step.kind == "attempt":
            code = _editable_cell(step, trajectory.spec)
            cells.append(Cell(str(step.number), "attempt", step_markdown(step), code, options=step.options))
        else:
            cells.append(Cell(str(step.number), "step", step_markdown(step, step is fatal)))
    return cells


def story(
    trajectory: Trajectory,
    record: Record | None = None,
    now: float | None = None,
    offers: Sequence[Offer] = (),
    others: Sequence[Record] = (),
    defined: Container[str] = (),
    numbers: Mapping[str, int] | None = None,
    files: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """The `Story` of a make, as plain data. It ends in the cards of the cell's `others`, `record` and `offers`.

    `defined` has the notebook's names, which the cards' calls may use, and `numbers` the tools' numbers by version.
    `files` has the examples' files that lie in another folder.
    """
    cells, offers = [], offers or (trajectory.offers if trajectory.state == "ok" else ())
    if trajectory.heard:
        name = f"<b>{prose(trajectory.name or trajectory.source)}</b> {faint(trajectory.status(now))}"
        cells += [Cell("status", "status", marked(MARKS[trajectory.state], name)), *_step_cells(trajectory)]
    if trajectory.error:
        reason, _, rest = trajectory.error.partition("\n")
        cells.append(
            Cell("failure", "failure", folded(marked("✗", inline(shortened(reason, 500))), fenced(rest[:8000])))
        )
    for key, tool in [*((f"card-{other.name}", other) for other in others), *([("card", record)] if record else [])]:
        source = card_markdown(tool, (numbers or {}).get(tool.version, 0))
        cells.append(Cell(key, "card", source, example_call(tool, defined, files), f"{tool.name}@{tool.version}"))
    cells += [Cell(f"offer-{n}", "card", offer_markdown(offer), offer.cell) for n, offer in enumerate(offers)]
    # A tool that the user wrote has nobody to give a hint to.
    hintable = any(step.kind == "attempt" for step in trajectory.steps) or trajectory.calls > 0
    name, version = (record.name, record.version) if record else (trajectory.name, trajectory.version)
    # A rerun that ends in the same code leaves the earlier steps in the notebook, and replaces only the cards.
    version = digest([re.sub(r"(?m)^#.*\n", "", offer.cell).strip() for offer in offers])[:12] if offers else version
    state = "ok" if record or offers else trajectory.state
    whole = Story(trajectory.run, trajectory.heard, state, name, version, trajectory.source, hintable, cells)
    return dict(msgspec.to_builtins(whole))
