"""A make and a tool as plain text."""

import textwrap
from typing import TextIO

from ..events import Entry, Exit, Finished, Offer, Output
from ..record import Record
from ..spec.signature import signature_of
from ..texts import printable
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
    code = textwrap.shorten(step.code, 200) if long_command else step.diff or step.code
    return f"  {mark_of(step)} {step.title}\n{_indented(step.text)}{_indented(code)}"


def trajectory_text(trajectory: Trajectory) -> str:
    steps = (_opening(step) + _indented(step.log if step.state != "ok" else "", "    │ ") for step in trajectory.steps)
    return f"{trajectory.name or trajectory.source}: {trajectory.status()}\n{''.join(steps)}"


class Printer:
    """Prints a make's events in a terminal. A long log shows its start as it comes, and its end if it fails."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._trajectory = stream, Trajectory()
        self._partial, self._lines = "", 0

    def __call__(self, entry: Entry) -> None:
        step, event = self._trajectory.add(entry), entry.event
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
            self._stream.write(f"    {MARKS[step.state]} {duration(step.seconds)}\n")
            self._partial, self._lines = "", 0
        elif step:
            self._stream.write(_opening(step))
        self._stream.flush()

    def _show(self, lines: list[str]) -> None:
        for line in lines[: max(_LIVE_LINES - self._lines, 0)]:
            self._stream.write(f"    │ {line.rstrip().rpartition(chr(13))[2][:300]}\n")
        self._lines += len(lines)


def headline(record: Record) -> str:
    return f"{record.name}{signature_of(record.spec)}"


def first_sentence(record: Record) -> str:
    return textwrap.shorten(printable(record.spec.doc).partition("\n\n")[0], 140, placeholder="…")


def author(record: Record) -> str:
    return {"user": "its maker", "wrap": f"--wrap {record.options.wrap}", "model": record.usage.model}[record.author]


def facts(record: Record) -> dict[str, str]:
    """The labelled rows of a tool's card."""
    lock, options = record.lock, record.options
    needs = [name for name, needed in (("Docker", lock.apt), ("a GPU", lock.gpu)) if needed]
    assets = [f"{a.location} ({sum(file.size for file in a.files) / 2**20:,.1f} MB)" for a in lock.assets]
    patched = dict.fromkeys(line[6:] for line in record.patch.split("\n") if line.startswith("+++ b/"))
    unchecked = [check.name for check in record.evidence if check.status == "not applicable"]
    rows = {
        "Source": str(lock.source or "none"),
        "Version": f"{record.version}, {record.created[:10]}, code by {author(record)}",
        "Runs on": f"Python {lock.python}, {len(lock.pypi)} packages{f' as of {lock.date}' if lock.date else ''}, {lock.platform}",
        "Needs": ", ".join(needs),
        "May use": ", ".join(["the network", *options.env] if options.network else options.env),
        "Assets": ", ".join(assets),
        "Patched": ", ".join(patched)[:500],
        "Not checked": ", ".join([*unchecked, "scientific validity"]),
    }
    return {name: printable(value) for name, value in rows.items() if value}


def card_text(record: Record) -> str:
    rows = [f"{name}: {value}" for name, value in facts(record).items()]
    rows += [f"{CHECK_MARKS[check.status]} {check.name}: {check.detail or check.status}" for check in record.evidence]
    return printable("\n".join([headline(record), _indented(record.spec.doc), *rows]))


def offer_text(offer: Offer) -> str:
    rows = "".join(f"{name}: {value}\n" for name, value in offer.facts)
    return printable(f"{offer.title}\n{_indented(offer.text)}{rows}\n{offer.cell}\n")


def table_text(records: list[Record], query: str = "") -> str:
    if query.strip() and not records:
        return printable(f"No tool matches {query.strip()}.")
    width = max((len(record.name) for record in records), default=0)
    rows = (f"{record.name:{width}}  {record.version}  {first_sentence(record)}" for record in records)
    return "\n".join(rows) or "No tools. Make one with %%maketool, or with `jupyter-toolmaker make`."
