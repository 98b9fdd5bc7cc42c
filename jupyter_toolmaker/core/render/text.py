"""A make and a tool as plain text."""

import textwrap
from inspect import Signature
from typing import TextIO

from ..departures import departures, patched_files, versions
from ..events import Entry, Exit, Finished, Offer, Output
from ..lock import Source
from ..record import AUTHORS, Check, Record, gives_handles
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
    if record.spec.kind == "module":
        return f"module {record.name}"
    if record.spec.kind == "class":
        return f"class {record.name}{signature_of(record.spec).replace(return_annotation=Signature.empty)}"
    return f"{record.name}{signature_of(record.spec)}"


def first_sentence(record: Record) -> str:
    return textwrap.shorten(printable(record.spec.doc).partition("\n\n")[0], 140, placeholder="…")


def author(record: Record) -> str:
    return {"user": "its maker", "wrap": f"--wrap {record.options.wrap}", "model": record.usage.model}[record.author]


def checks(record: Record) -> list[Check]:
    """The checks to show. Format 1 also stored a `rebuilt` that no run stood behind."""
    unrun = ("", "all this ran in an environment built from the lock alone")
    return [c for c in record.evidence if not (c.name == "rebuilt" and c.status == "passed" and c.detail in unrun)]


def check_text(check: Check, most: int = 3) -> str:
    """A check's result, with up to `most` of its differences from the authors."""
    items = check.items if check.name == AUTHORS else ()
    more = [f"`jupyter-toolmaker show` lists {len(items) - most} more"] if len(items) > most else []
    return "\n".join([check.detail or check.status, *items[:most], *more])


def never_run(record: Record) -> str:
    """A warning for a tool that has no example, or ""."""
    examples = next((check for check in record.evidence if check.name == "examples"), None)
    if examples and examples.status in ("not applicable", "inconclusive"):
        if record.spec.kind == "module":
            return "This module has no example, so only its import was tried."
        return "This tool has never been run: no example calls it. Only its imports were tried."
    return ""


def revision_rows(source: Source) -> dict[str, str]:
    changes = ", with uncommitted changes" if source.uncommitted else ""
    commit = {"Commit": source.commit + changes} if source.commit else {}
    return commit if source.kind == "git" else commit | {"SHA-256": source.revision}


def facts(record: Record) -> dict[str, str]:
    """The labelled rows of a tool's card."""
    lock, options = record.lock, record.options
    needs = [name for name, needed in (("Docker", lock.apt), ("a GPU", lock.gpu)) if needed]
    assets = [f"{a.location} ({sum(file.size for file in a.files) / 2**20:,.1f} MB)" for a in lock.assets]
    unchecked = [check.name for check in record.evidence if check.status == "not applicable" and check.name != AUTHORS]
    rows = {
        "Source": str(lock.source or "none"),
        "Version": f"{record.version}, {record.created[:10]}, code by {author(record)}",
        "Runs on": f"Python {lock.python}, {len(lock.pypi)} package{'' if len(lock.pypi) == 1 else 's'}{f' as of {lock.date}' if lock.date else ''}, {lock.platform}",
        "Gives": "handles: its objects stay in the sandbox, and their methods work" if gives_handles(record) else "",
        "Needs": ", ".join(needs),
        "May use": ", ".join(["the network", *options.env] if options.network else options.env),
        "Assets": ", ".join(assets),
        "Patched": ", ".join(patched_files(record))[:500],
        "Departures": " ".join(departures(record))[:2000],
        "Not checked": ", ".join([*unchecked, "scientific validity"]),
    }
    return {name: printable(value) for name, value in rows.items() if value}


def check_lines(check: Check, most: int = 3) -> str:
    return check_text(check, most).replace("\n", "\n    ") if check.name == AUTHORS else check.detail or check.status


def card_text(record: Record, differences: int = 3) -> str:
    rows = [f"! {never_run(record)}"] if never_run(record) else []
    rows += [f"{name}: {value}" for name, value in facts(record).items()]
    rows += [f"{CHECK_MARKS[check.status]} {check.name}: {check_lines(check, differences)}" for check in checks(record)]
    return printable("\n".join([headline(record), _indented(record.spec.doc), *rows]))


def versions_text(record: Record) -> str:
    rows = versions(record)
    width = max(len(name) + len(version) for name, version, _ in rows) + 1
    return printable("\n".join(f"{f'{name} {version}':{width}}  {origin}" for name, version, origin in rows))


def offer_text(offer: Offer) -> str:
    rows = "".join(f"{name}: {value}\n" for name, value in offer.facts)
    return printable(f"{offer.title}\n{_indented(offer.text)}{rows}\n{offer.cell}\n")


def table_text(records: list[Record], query: str = "") -> str:
    if query.strip() and not records:
        return printable(f"No tool matches {query.strip()}.")
    width = max((len(record.name) for record in records), default=0)
    rows = (f"{record.name:{width}}  {record.version}  {first_sentence(record)}" for record in records)
    return "\n".join(rows) or "No tools. Make one with %%maketool, or with `jupyter-toolmaker make`."
