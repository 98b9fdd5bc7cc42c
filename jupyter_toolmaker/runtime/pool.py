"""A tool's warm workers. Each call has one to itself, so calls from several threads run side by side."""

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .worker import Worker


def _close_all(workers: list[Worker]) -> None:
    while workers:
        workers.pop().close()


class Pool:
    def __init__(self, start: Callable[[], Worker]) -> None:
        self._start, self._lock = start, threading.Lock()
        self._idle: list[Worker] = []
        weakref.finalize(self, _close_all, self._idle)

    @contextmanager
    def worker(self, stop: threading.Event | None = None) -> Iterator[Worker]:
        with self._lock:
            worker = self._idle.pop() if self._idle else self._start()
        worker.stop = stop
        try:
            yield worker
        finally:
            with self._lock:
                self._idle.append(worker)

    def close(self) -> None:
        with self._lock:
            _close_all(self._idle)
