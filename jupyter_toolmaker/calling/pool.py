"""A tool's warm workers. Each call has one to itself, so calls from several threads run side by side."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core.events import Listener
from ..sandbox.session import Session


class _Idle:
    """Workers that wait, each with the time at which it is to end. It is apart from its pool so as not to keep that alive."""

    def __init__(self) -> None:
        self.process, self.lock = os.getpid(), threading.RLock()
        self.waiting: list[tuple[Session, float]] = []
        self._timer: threading.Timer | None = None

    def add(self, worker: Session) -> None:
        with self.lock:
            self.waiting.append((worker, time.monotonic() + worker.context.settings.idle_seconds))
            self._schedule()

    def _schedule(self) -> None:
        if self.waiting and not self._timer:
            self._timer = threading.Timer(min(self.waiting[0][1] - time.monotonic(), 86400), self._expire)
            self._timer.daemon = True
            self._timer.start()

    def _expire(self) -> None:
        with self.lock:
            self._timer = None
            while self.waiting and self.waiting[0][1] <= time.monotonic():
                self.waiting.pop(0)[0].close()
            self._schedule()

    def close(self) -> None:
        if os.getpid() == self.process:  # A forked child has copies of its parent's, which are not its to end.
            with self.lock:
                if self._timer:
                    self._timer.cancel()
                self._timer = None
                while self.waiting:
                    self.waiting.pop()[0].close()


class Pool:
    def __init__(self, start: Callable[[Listener], Session]) -> None:
        self._start = start
        self._begin()

    def _begin(self) -> None:
        self._idle = _Idle()
        weakref.finalize(self, self._idle.close)

    @contextmanager
    def worker(self, on_event: Listener, stop: threading.Event | None = None) -> Iterator[Session]:
        if os.getpid() != self._idle.process:
            self._begin()
        with self._idle.lock:
            worker = self._idle.waiting.pop()[0] if self._idle.waiting else self._start(on_event)
        worker.stop = stop
        try:
            yield worker
        finally:
            self._idle.add(worker)

    def close(self) -> None:
        self._idle.close()
