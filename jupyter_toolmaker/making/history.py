"""Writing a make's journal, and reading earlier journals in order to resume."""

import datetime
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec

from ..core.events import (
    Attempt,
    Command,
    Emit,
    Event,
    Exit,
    Failed,
    Finished,
    Listener,
    ModelCall,
    Patched,
    Phase,
    Repair,
    Started,
    from_the_model,
)
from ..core.journal import Journal, read_journal
from ..core.network import without_credentials
from ..core.record import Record, Spec
from ..core.texts import masked
from ..errors import BudgetError, DownloadError, ModelError, SandboxError, SourceError, ToolmakerError
from .request import MakeRequest

_JOURNAL_NOTE = "\nThe steps are kept in "


def begin_journal(path: Path, listener: Listener, secrets: Mapping[str, str]) -> Emit:
    return Journal(path, [listener], lambda text: without_credentials(masked(text, secrets))).emit


def was_interrupted(error: BaseException) -> bool:
    """Tell whether a make was stopped from outside, and not by anything that it or the model did."""
    if isinstance(error, ModelError):
        return error.passing
    return isinstance(error, KeyboardInterrupt | BudgetError | OSError | SandboxError | DownloadError | SourceError)


def record_failure(
    error: BaseException, resumable: bool, emit: Emit, journal: Path, secrets: Mapping[str, str]
) -> None:
    """End the journal with the error, and make the error's message name this journal rather than an inner run's."""
    emit(Failed("Interrupted." if isinstance(error, KeyboardInterrupt) else str(error), resumable))
    if isinstance(error, ToolmakerError):
        error.args = (masked(f"{error.args[0].partition(_JOURNAL_NOTE)[0]}{_JOURNAL_NOTE}{journal}.", secrets),)


def _failed_for_good(events: list[Event]) -> bool:
    return bool(events) and isinstance(events[-1], Failed) and not events[-1].resumable


def _events(journal: Path) -> list[Event]:
    return [entry.event for entry in read_journal(journal)]


def without_user_data(journal: Path) -> bytes:
    """The journal without what was printed or written once the tool's code had run. No export holds a `ModelCall`."""
    kept, ran, replied = [], False, False
    for entry in read_journal(journal):
        event = entry.event
        ran |= isinstance(event, Command) and event.title.startswith("Running the")
        replied |= from_the_model(event)
        if isinstance(event, Command) and (ran or replied):  # a model may name a step after a value that it has seen
            event = Command(f"{event.title.partition(' ')[0]} …" if replied else event.title)
        elif isinstance(event, Repair):
            event = Repair(event.rule, event.sentence)
        elif (ran or replied) and not isinstance(event, Phase | Exit | Patched | ModelCall | Finished):
            continue
        kept.append(msgspec.structs.replace(entry, event=event))
    return msgspec.json.Encoder().encode_lines(kept)


def earlier_replies(request: MakeRequest) -> list[ModelCall]:
    return replies_in(request.toolbox.unfinished(request.identity), request.options.rebuild)


def replies_in(journals: list[Path], rebuild: bool) -> list[ModelCall]:
    """The model's replies in the last of these runs, if it was interrupted. `--rebuild` resumes only a rebuild."""
    for events in map(_events, reversed(journals)):
        ordinary = events and isinstance(events[0], Started) and not events[0].rebuild
        if _failed_for_good(events) or (rebuild and ordinary):
            break
        calls = [event for event in events if isinstance(event, ModelCall)]
        # A make that stopped while it was still replaying holds less than the one before it.
        if not all(call.replayed for call in calls):
            return calls
    return []


def finish_request(request: MakeRequest, record: Record) -> None:
    """Link the request to its stored tool. The journals to resume from are deleted last, so a kill here costs nothing."""
    request.remember(record.lock.source)
    request.select(record)
    for journal in request.toolbox.unfinished(request.identity):
        if not _failed_for_good(_events(journal)):
            journal.unlink(missing_ok=True)


def previous_code(request: MakeRequest, spec: Spec) -> str:
    """The last code written for this function, from which the model goes on if there is a hint."""
    if not request.options.hint:
        return ""
    written = [
        (record.created, record.code)
        for record in request.toolbox.records()
        if (record.spec.text, record.spec.name) == (spec.text, spec.name)
    ]
    for entries in map(read_journal, request.toolbox.unfinished()[-20:]):
        if entries and isinstance(started := entries[0].event, Started) and started.spec == request.body.spec.text:
            attempts = [(timestamp(e.time), e.event.code) for e in entries if isinstance(e.event, Attempt)]
            written += [one for one in attempts if not request.body.tools or f"def {spec.name}(" in one[1]]
    return max(written, default=("", ""))[1]


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.datetime.fromtimestamp(seconds or time.time(), datetime.UTC)
    return moment.isoformat(timespec="milliseconds")
