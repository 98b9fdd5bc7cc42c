"""Many calls of one tool, side by side."""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from ..errors import ArgumentError, ToolError
from ..sandbox.protocol import Mount
from ..sandbox.session import MAX_GRANTS
from .calls import Call, Outcome

# The inputs of this many calls are granted at once, so that a worker restarts once a batch and not once a file.
_BATCH = MAX_GRANTS // 4
_NOTES = 10
Prepare = Callable[[tuple[Any, ...], dict[str, Any]], Call]


class Results(list[Any]):
    """One entry for each input, in order: its result, or the error that it raised."""

    _crosses_as_base = True  # it is a list to a tool that is given it

    @property
    def errors(self) -> dict[int, Exception]:
        return {number: entry for number, entry in enumerate(self) if isinstance(entry, Exception)}

    def table(self) -> Any:
        """A DataFrame with a row for each input. A dict's keys become columns, and `error` holds the messages."""
        import pandas as pd

        def row(entry: Any) -> Mapping[str, Any]:
            if isinstance(entry, Exception):
                return {"error": entry.args[0]}
            entry = entry._asdict() if isinstance(entry, tuple) and hasattr(entry, "_asdict") else entry
            return entry if isinstance(entry, Mapping) else {"result": entry}

        return pd.DataFrame([row(entry) for entry in self])


class Executor(Protocol):
    """Where the calls of a map run. `ahead` are the inputs that calls near this one will need."""

    window: int  # how many calls may wait there

    def submit(self, call: Call, ahead: list[Mount]) -> Callable[[], Any]:
        """Begin the call, and return a function that waits for its result."""

    def close(self) -> None: ...


def result_or_error(perform: Callable[[], Outcome]) -> Any:
    """Make a call, and return its outcome without files and figures, or the error that it raised."""
    try:
        return replace(perform(), files=[], figures=[], more_figures=None)
    except (ToolError, ArgumentError) as error:
        return error.with_traceback(None)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    def __init__(self, perform: Callable[[Call, list[Mount], threading.Event], Outcome], count: int) -> None:
        self._perform, self._threads, self._stop = perform, ThreadPoolExecutor(count), threading.Event()
        self._in_turn, self.window = ThreadPoolExecutor(1), 8 * count

    def submit(self, call: Call, ahead: list[Mount]) -> Callable[[], Any]:
        threads = self._in_turn if call.arguments.handles else self._threads  # a call may change an object for the next
        return threads.submit(result_or_error, partial(self._perform, call, ahead, self._stop)).result

    def close(self) -> None:
        self._stop.set()
        for threads in (self._threads, self._in_turn):
            threads.shutdown(cancel_futures=True)


def _prepared(prepare: Prepare, item: Any) -> Call | ArgumentError:
    try:
        if isinstance(item, dict):
            return prepare((), item)
        return prepare(item if isinstance(item, tuple) else (item,), {})
    except ArgumentError as error:
        return error.with_traceback(None)


def _with_grants(prepare: Prepare, items: Iterator[Any]) -> Iterator[tuple[Call | ArgumentError, list[Mount]]]:
    while batch := [_prepared(prepare, item) for item in itertools.islice(items, _BATCH)]:
        mounts = list(dict.fromkeys(mount for call in batch if isinstance(call, Call) for mount in call.mounts))
        yield from ((call, mounts) for call in batch)


def map_calls(prepare: Prepare, inputs: Iterable[Any], executor: Executor, notes: dict[str, None]) -> Generator[Any]:
    """Yield the results in order. Inputs are read only a little ahead, so there may be any number of them.

    The calls' first few different notes are added to `notes`.
    """
    items = iter(inputs.to_dict("records") if hasattr(inputs, "itertuples") and hasattr(inputs, "to_dict") else inputs)
    running = deque[Callable[[], Any] | ArgumentError]()

    def oldest() -> Any:
        entry = running.popleft()
        outcome = entry if isinstance(entry, ArgumentError) else entry()
        if isinstance(outcome, Exception):
            return outcome
        if len(notes) < _NOTES:
            notes.update(dict.fromkeys(outcome.notes))
        return outcome.result

    with closing(executor):
        for call, mounts in _with_grants(prepare, items):
            running.append(executor.submit(call, mounts) if isinstance(call, Call) else call)
            if len(running) > executor.window:
                yield oldest()
        while running:
            yield oldest()
