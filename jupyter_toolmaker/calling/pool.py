"""A tool's sessions between calls. Each call has one to itself, so calls from several threads run side by side."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core.events import Listener
from ..sandbox.session import Session


class _Idle:
    """The waiting sessions, each with the time at which it ends. Its timer must not keep the pool itself alive."""

    def __init__(self) -> None:
        self.process, self.lock = os.getpid(), threading.RLock()
        self.waiting: list[tuple[Session, float]] = []
        self._timer: threading.Timer | None = None

    def add(self, session: Session) -> None:
        with self.lock:
            self.waiting.append((session, time.monotonic() + session.context.settings.idle_seconds))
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
                self.waiting.pop(0)[0].close("it was idle for longer than TOOLMAKER_IDLE_SECONDS")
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
    """Sessions of which any can serve any call."""

    def __init__(self, start: Callable[[Listener], Session]) -> None:
        self._start = start
        self._begin()

    def _begin(self) -> None:
        self._idle = _Idle()
        weakref.finalize(self, self._idle.close)

    @contextmanager
    def session(self, on_event: Listener, stop: threading.Event | None = None) -> Iterator[Session]:
        if os.getpid() != self._idle.process:
            self._begin()
        with self._idle.lock:
            session = self._idle.waiting.pop()[0] if self._idle.waiting else self._start(on_event)
        session.stop = stop
        try:
            yield session
        finally:
            self._idle.add(session)

    def close(self) -> None:
        self._idle.close()


class KeptSession:
    """The one session in which a tool keeps its state. A call that finds it busy gets another, with a warning."""

    def __init__(self, start: Callable[[Listener], Session]) -> None:
        self._own, self._others, self._busy = Pool(start), Pool(start), threading.Lock()
        self._last: Session | None = None

    @contextmanager
    def session(self, on_event: Listener, stop: threading.Event | None = None) -> Iterator[Session]:
        if not self._busy.acquire(blocking=False):
            with self._others.session(on_event, stop) as session:
                session.lost = "another call was using the process that has it"
                yield session
            return
        try:
            with self._own.session(on_event, stop) as session:
                if self._last and self._last is not session:
                    session.lost = self._last.lost
                self._last = session
                yield session
        finally:
            self._busy.release()

    def close(self) -> None:
        self._own.close()
        self._others.close()
        self._last = None
