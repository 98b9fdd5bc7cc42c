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
from ...core.lock import Lock
from ...core.recipe import Recipe
from ...core.threads import in_background, result_of
from ...installing.survey import Survey
from ...sandbox.context import RunContext
from ...sandbox.host.usage import machine_memory
from ..attempts import Candidate, Verdict
from .finding import Unit, find_tests, find_units
from .results import COMPARING, Results, compare_with_authors
from .running import fetch_pytest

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


def _is_worth_it(context: RunContext, candidate: Candidate) -> bool:
    return candidate.trial.checks[0].status != "failed" and _has_room(context, candidate)


@dataclass(frozen=True)
class _Begun:
    lock: Lock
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
        self._found: dict[tuple[str, str], list[Unit]] = {}
        self._fetching: list[Future[list[Path]]] = []

    def fetch_ahead(self, recipe: Recipe) -> None:
        """Look for pytest while the environment is built. Whatever goes wrong is met again if pytest is needed."""
        if self._context.settings.authors_seconds and find_tests(self._survey):
            self._fetching = [in_background(partial(fetch_pytest, self._context, recipe.python, recipe.date, {}))]

    def _units(self, candidate: Candidate) -> list[Unit]:
        key = candidate.code, repr(candidate.trial.ran)
        if key not in self._found:
            self._found[key] = find_units(self._survey, candidate.code, candidate.trial.ran)
        return self._found[key]

    def _has_begun(self, candidate: Candidate) -> bool:
        """The comparison never runs the tool's own code, so it holds for any attempt that uses the same parts."""
        begun = self._begun
        return bool(begun and begun.lock == candidate.built.lock and begun.units == self._units(candidate))

    def begin(self, verdict: Verdict) -> None:
        """Begin it if the verdict is a candidate whose examples hold, and the machine has room."""
        context, survey, seconds = self._context, self._survey, self._context.settings.authors_seconds
        if not (survey.source and seconds and isinstance(verdict, Candidate) and _is_worth_it(context, verdict)):
            self._stop()
        elif not self._has_begun(verdict):
            self._stop()
            lock, units, events, stop = verdict.built.lock, self._units(verdict), list[Event](), threading.Event()
            work = partial(
                compare_with_authors, replace(context, emit=events.append), survey, lock, units, seconds, stop
            )
            self._begun = _Begun(lock, units, in_background(work), events, stop, time.monotonic())

    def results(self, candidate: Candidate) -> Results | None:
        """Wait for the comparison, and report it as a step. None if it was not begun for this candidate."""
        emit, begun = self._context.emit, self._begun
        if not (begun and self._has_begun(candidate)):
            self._stop()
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

    def _stop(self) -> None:
        """Stop the comparison, and forget its outcome."""
        if begun := self._begun:
            begun.stop.set()
            wait([begun.results], _ENDING_SECONDS)
            self._begun = None

    def drop(self) -> None:
        """End all that it has begun."""
        self._stop()
        wait(self._fetching, _ENDING_SECONDS)
