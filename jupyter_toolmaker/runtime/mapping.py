"""Many calls of one tool, side by side."""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ..errors import ArgumentError, ToolError
from ..record import Spec
from ..sandbox.protocol import Mount
from .calls import Call, prepare
from .worker import MAX_GRANTS

# The inputs of this many calls are granted at once, so that a worker restarts once a batch and not once a file.
_BATCH = MAX_GRANTS // 4


class Results(list[Any]):
    """One entry for each input, in order: its result, or the error that it raised."""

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


def _prepared(spec: Spec, item: Any) -> Call | ArgumentError:
    try:
        return (
            prepare(spec, (), item)
            if isinstance(item, dict)
            else prepare(spec, item if isinstance(item, tuple) else (item,), {})
        )
    except ArgumentError as error:
        return error


def _with_grants(spec: Spec, items: Iterator[Any]) -> Iterator[tuple[Call | ArgumentError, list[Mount]]]:
    while batch := [_prepared(spec, item) for item in itertools.islice(items, _BATCH)]:
        mounts = list(dict.fromkeys(mount for call in batch if isinstance(call, Call) for mount in call.files.mounts))
        yield from ((call, mounts) for call in batch)


def map_calls(
    spec: Spec,
    inputs: Iterable[Any],
    perform: Callable[[Call, list[Mount], threading.Event], Any],
    workers: int | None,
) -> Generator[Any]:
    """Results in order. Inputs are read only a little ahead, so there may be any number of them."""
    items = iter(inputs.to_dict("records") if hasattr(inputs, "itertuples") and hasattr(inputs, "to_dict") else inputs)
    workers = workers or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
    stop, running = threading.Event(), deque[Future[Any]]()

    def attempt(call: Call | ArgumentError, mounts: list[Mount]) -> Any:
        try:
            return perform(call, mounts, stop) if isinstance(call, Call) else call
        except (ToolError, ArgumentError) as error:
            return error.with_traceback(None)

    threads = ThreadPoolExecutor(workers)
    try:
        for call, mounts in _with_grants(spec, items):
            running.append(threads.submit(attempt, call, mounts))
            if len(running) > 8 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        stop.set()
        threads.shutdown(cancel_futures=True)
