"""Comparing with the authors' results while a candidate's other checks, and its review, are still under way."""

import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...calling.mapping import cores
from ...core.events import Event, Output, reported
from ...core.files import ancestors
from ...core.threads import in_background, result_of
from ...installing.survey import Survey
from ...sandbox.context import RunContext
from ...sandbox.host.usage import machine_memory
from ..attempts import Candidate, Verdict
from .finding import Unit, find_units
from .results import COMPARING, Results, compare_with_authors

_LONGEST_EXAMPLE = 10  # seconds; a longer one may need the whole machine, and would gain little
_LEAST_MEMORY = 4 * 10**9
_ENDING_SECONDS = 3  # only a download takes longer to stop, and an interrupt must not wait for that


def _memory() -> int:
    """The machine's memory, or the share of it that a hub or a scheduler allows this process."""
    limits = [machine_memory()]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (*ancestors(group), ""):
                with suppress(OSError, ValueError):
                    limits.append(int(Path(f"/sys/fs/cgroup/{controllers}{folder}/{name}").read_text()))
    return min(limits)


def _has_room(context: RunContext, candidate: Candidate) -> bool:
    """Whether two sandboxes can run without one spoiling what the other shows. With `none` they share their files."""
    light = candidate.trial.seconds <= _LONGEST_EXAMPLE and not candidate.built.lock.gpu
    return light and context.backend.name != "none" and cores() > 1 and _memory() >= _LEAST_MEMORY


def _subject(candidate: Candidate) -> object:
    """All that the comparison depends on."""
    return candidate.built.lock, candidate.code, candidate.trial.ran


@dataclass(frozen=True)
class _Begun:
    subject: object
    units: list[Unit]
    results: Future[Results]
    events: list[Event]  # held back, since the journal tells one step at a time
    stop: threading.Event
    at: float


class HeadStart:
    """The comparison for the latest candidate of one function. It must be dropped before its environment is removed."""

    def __init__(self, context: RunContext, survey: Survey) -> None:
        self._context, self._survey = context, survey
        self._begun: _Begun | None = None

    def begin(self, verdict: Verdict) -> None:
        """Begin it if the verdict is a candidate whose examples hold, and the machine has room."""
        self.drop()
        context, survey, seconds = self._context, self._survey, self._context.settings.authors_seconds
        if not isinstance(verdict, Candidate) or verdict.trial.checks[0].status == "failed":
            return
        if survey.source and seconds and _has_room(context, verdict):
            units, events, stop = find_units(survey, verdict.code, verdict.trial.ran), list[Event](), threading.Event()
            unseen = replace(context, emit=events.append)
            work = partial(compare_with_authors, unseen, survey, verdict.built.lock, units, seconds, stop)
            self._begun = _Begun(_subject(verdict), units, in_background(work), events, stop, time.monotonic())

    def results(self, candidate: Candidate) -> Results | None:
        """Wait for the comparison, and report it as a step. None if it was not begun for this candidate."""
        emit, begun = self._context.emit, self._begun
        if not begun or begun.subject != _subject(candidate):
            self.drop()
            return None
        if not begun.units:
            return result_of(begun.results)
        with reported(emit, COMPARING):
            emit(Output(f"This began {time.monotonic() - begun.at:.1f} s earlier, beside the other checks.\n"))
            results = result_of(begun.results)
            for event in begun.events:
                if isinstance(event, Output):
                    emit(event)
        return results

    def drop(self) -> None:
        """Stop the comparison, and forget its outcome."""
        if begun := self._begun:
            begun.stop.set()
            wait([begun.results], _ENDING_SECONDS)
            self._begun = None
