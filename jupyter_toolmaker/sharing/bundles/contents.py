"""Choosing which parts of a stored tool may leave this machine. Every export begins here."""

import dataclasses
import mmap
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...core import events
from ...core.events import Entry, Event
from ...core.journal import read_journal
from ...core.lock import Lock, Source
from ...core.record import Record
from ...core.settings import Toolmaker
from ...errors import ToolboxError
from ...making.evidence.cases import Cases
from ...sandbox.environments.bundled_files import source_tree
from ...toolbox.store import encode_record, holder
from ...toolbox.versions import for_sharing, version_of
from .archive import BundleError, files_under
from .recorded import Recorded, read_recorded, recorded_parts, without_user_data

# These hold nothing that a run on the user's data has printed, or that a model wrote after seeing it. All else is dropped.
_HARMLESS = (events.Started, events.Phase, events.Exit, events.Patched, events.Finished)


@dataclasses.dataclass(frozen=True)
class Contents:
    record: Record
    journal: list[Entry]
    recorded: Recorded

    def parts(self) -> dict[str, Path | bytes]:
        return recorded_parts(self.recorded) | {
            "tool.json": encode_record(self.record),
            "journal.jsonl": msgspec.json.Encoder().encode_lines(self.journal),
        }


def _shareable(event: Event, record: Record, exposed: bool) -> Event | None:
    """The part of an event that may be shared, if any. `exposed` means that the user's data may have been read by now."""
    match event:
        case events.ModelCall():  # whole prompts are large, and no reader of a trajectory is shown them
            return events.ModelCall(event.purpose, {}, event.tokens, event.cost, event.replayed)
        case _ if not exposed or isinstance(event, _HARMLESS):
            return event
        case events.Command():
            # A model may name a step after a value that it has seen.
            return events.Command(" ".join(event.title.split()[:1]) + " …" if record.usage.calls else event.title)
        case events.Repair():
            return events.Repair(event.rule, f"Repaired by the rule {event.rule}")
        case events.Attempt():
            return events.Attempt(event.number, event.code if event.code == record.code else "")
        case events.Verdict():
            return events.Verdict(event.ok, "")
    return None


def _journal(entries: Iterable[Entry], record: Record, private: bool) -> list[Entry]:
    kept, exposed = [], False
    for entry in entries:
        # Setting up has no inputs, so events are safe to share until a model replies or the tool's own code first runs.
        running = isinstance(entry.event, events.Command) and "example" in entry.event.title
        exposed |= private and (running or events.from_the_model(entry.event))
        if event := _shareable(entry.event, record, exposed):
            kept.append(replace(entry, event=event))
    return kept


def stored_folder(record: Record, settings: Toolmaker) -> Path | None:
    """The tool's folder in a toolbox, or None if it is only pinned in a project's toolmaker.lock."""
    toolbox = holder(record.version, settings)
    return toolbox.folder(record.version) if toolbox.has(record.version) else None


def own_cases(record: Record, settings: Toolmaker) -> Cases:
    """The examples as they are stored here, with the user's data."""
    folder = stored_folder(record, settings)
    # A shared toolbox's data is for its owner alone.
    recorded = read_recorded(folder / "data") if folder and os.access(folder / "data", os.R_OK) else None
    return (recorded or Recorded()).cases


def example_variable(record: Record, name: str, settings: Toolmaker) -> object:
    cases = own_cases(record, settings)
    if name in cases.captured and name in cases.variables:
        full = cases.full_paths()
        spelled = {inside: full[text] or text for inside, text in cases.spelled.items()}
        return dataclasses.replace(cases, spelled=spelled).as_given(cases.variables[name])
    if line := next((line for line in cases.imports if line.split()[-1] == name), ""):
        raise ToolboxError(f"The examples' `{name}` is not data. It came from `{line}`: use that in its place.")
    raise ToolboxError(
        f"`{record.name}` is stored without an example variable `{name}`: that data travels only with "
        "`export --with-data`. Pass your own data in its place."
    )


def contents(record: Record, settings: Toolmaker, with_data: bool = False) -> Contents:
    """The record, journal and examples to export. The user's data is left out unless `with_data` is set."""
    folder = stored_folder(record, settings)
    recorded = read_recorded(folder / "data") if folder else None
    private = not with_data and (not recorded or recorded.cases.hold_user_data)
    recorded = without_user_data(record, recorded) if recorded and private else recorded
    journal = _journal(read_journal(folder / "journal.jsonl"), record, private) if folder else []
    shared = for_sharing(record, details=not private)
    # A pin whose addresses were pointed at a mirror is, strictly, another version.
    found = Contents(replace(shared, version=version_of(shared)), journal, recorded or Recorded())
    _refuse_secrets(found, record.lock, settings)
    return found


def _holds(part: Path | bytes, value: bytes) -> bool:
    if isinstance(part, bytes):
        return value in part
    if part.is_symlink() or not part.stat().st_size:
        return False
    with part.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(value) >= 0


def _refuse_secrets(found: Contents, lock: Lock, settings: Toolmaker) -> None:
    """Refuse to export a granted variable's value. Output is masked, but the value may be in the code or in a file."""
    for name in (name for name in found.record.options.env if len(os.environ.get(name, "")) >= 8):
        for where, part in (found.parts() | source_parts(lock, settings)).items():
            if _holds(part, os.fsencode(os.environ[name])):
                step = "Leave out --with-data" if where.startswith("data/") else "Take it out, and make the tool again"
                raise BundleError(f"The value of {name} stands in the tool's {where}, and would be exported. {step}.")


def is_local(source: Source) -> bool:
    return source.location.startswith(("/", "file:"))


def source_parts(lock: Lock, settings: Toolmaker, always: bool = False) -> dict[str, Path | bytes]:
    """The source's files, if they exist only on this machine or `always` is set."""
    wanted = lock.source and (always or is_local(lock.source))
    tree = source_tree(settings, lock, lambda _: None) if wanted else None
    return {**files_under(tree, "source/")} if tree else {}
