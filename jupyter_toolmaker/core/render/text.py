"""A make and a tool as plain text."""

import textwrap
from typing import TextIO

from ..departures import versions
from ..events import Entry, Exit, Finished, Offer, Output
from ..lock import Source
from ..record import AUTHORS, Check, Record
from ..texts import printable, shortened
from .card import CHECKS, DETAILS, card
from .checks import TONE_MARKS, Line, in_plain_words, said
from .trajectory import Step, Trajectory, duration

MARKS = {"running": "…", "ok": "✓", "failed": "✗", "plain": "•"}
CHECK_MARKS = {"passed": "✓", "failed": "✗", "inconclusive": "?", "not applicable": "–"}
_LIVE_LINES = 25


def mark_of(step: Step) -> str:
    return "↻" if step.kind == "repair" else MARKS[step.state]


def _indented(text: str, margin: str = "    ") -> str:
    return textwrap.indent(text.strip("\n"), margin, lambda _: True) + "\n" if text.strip() else ""


def _opening(step: Step) -> str:
    if step.kind == "phase":
        return f"\n{step.title}\n"
    long_command = step.kind == "command" and len(step.code) > 600
    code = shortened(" ".join(step.code.split()), 200) if long_command else step.diff or step.code
    return f"  {mark_of(step)} {step.title}\n{_indented(step.text)}{_indented(code)}"


def trajectory_text(trajectory: Trajectory) -> str:
    steps = (_opening(step) + _indented(step.log if step.state != "ok" else "", "    │ ") for step in trajectory.steps)
    return f"{trajectory.name or trajectory.source}: {trajectory.status()}\n{''.join(steps)}"


class Printer:
    """Prints a make's events in a terminal. A long log shows its start as it comes, and its end if it fails."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._trajectory = stream, Trajectory()
        self._partial, self._lines = "", 0
        self._ended: Step | None = None  # its mark is not yet printed

    def __call__(self, entry: Entry) -> None:
        step, event = self._trajectory.add(entry), entry.event
        self._mark_the_end()
        if isinstance(event, Finished):
            self._stream.write(f"\n{event.name}: {self._trajectory.status()}\n")
        elif step and isinstance(event, Output):
            *lines, self._partial = (self._partial[-1000:] + printable(event.text)).split("\n")
            self._show(lines)
        elif step and isinstance(event, Exit):
            self._show([self._partial] if self._partial else [])
            if (hidden := self._lines - _LIVE_LINES) > 0:
                end = step.log.rstrip().split("\n")[-min(hidden, _LIVE_LINES if step.state == "failed" else 1) :]
                self._stream.write(_indented("\n".join(["…", *end]), "    │ "))
            self._partial, self._lines, self._ended = "", 0, step
            if not step.awaits_judgement:
                self._mark_the_end()
        elif step:
            self._stream.write(_opening(step))
        self._stream.flush()

    def _mark_the_end(self) -> None:
        if step := self._ended:
            self._stream.write(f"    {MARKS[step.state]} {duration(step.seconds)}\n")
        self._ended = None

    def _show(self, lines: list[str]) -> None:
        for line in lines[: max(_LIVE_LINES - self._lines, 0)]:
            self._stream.write(f"    │ {shortened(line.rstrip().rpartition(chr(13))[2], 300)}\n")
        self._lines += len(lines)


def check_text(check: Check, most: int = 3) -> str:
    """A check in plain words, with up to `most` of its differences from the authors or of its errors."""
    return said(in_plain_words(check), most if check.name == AUTHORS or check.status == "failed" else 0)


def revision_rows(source: Source) -> dict[str, str]:
    changes = ", with uncommitted changes" if source.uncommitted else ""
    commit = {"Commit": source.commit + changes} if source.commit else {}
    return commit if source.kind == "git" else commit | {"SHA-256": source.revision}


def check_lines(check: Check, most: int = 3) -> str:
    return check_text(check, most).replace("\n", "\n    ")


def _line(line: Line, mark: str = "", most: int = 0) -> str:
    return f"{mark or TONE_MARKS[line.tone]} {said(line, most)}".replace("\n", "\n    ")


def card_text(record: Record, differences: int = 3, number: int = 0) -> str:
    told = card(record, number)
    lead = (_line(line, "!" if line.tone == "unsure" else "", differences) for line in (told.verdict, *told.warnings))
    parts = [
        "\n".join([told.title, *lead]),
        _indented(record.spec.doc).rstrip(),
        "\n".join(told.about),
        "\n".join([f"{CHECKS} ({told.tally})", *map(_line, told.checks)]),
        "\n".join([DETAILS, *(f"{name}: {text}" for name, text in told.details.items())]),
    ]
    return printable("\n\n".join(filter(None, parts)))


def versions_text(record: Record) -> str:
    rows = versions(record)
    width = max(len(name) + len(version) for name, version, _ in rows) + 1
    return printable("\n".join(f"{f'{name} {version}':{width}}  {origin}" for name, version, origin in rows))


def offer_text(offer: Offer) -> str:
    rows = "".join(f"{name}: {value}\n" for name, value in offer.facts)
    return printable(f"{offer.title}\n{_indented(offer.text)}{rows}\n{offer.cell}\n")
