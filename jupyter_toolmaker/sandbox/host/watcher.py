"""The thread that checks running sandboxes at intervals."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from ...errors import SandboxError

Seen = TypeVar("Seen")


class Watcher(Generic[Seen]):
    """Calls `look` at intervals and passes its result to each check. The thread runs only while there are checks."""

    def __init__(self, seconds: float, look: Callable[[], Seen]) -> None:
        self._seconds, self._look = seconds, look
        self._forget()
        os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        self._checks: set[Callable[[Seen], None]] = set()
        self._lock, self._running = threading.RLock(), False

    def add(self, check: Callable[[Seen], None]) -> None:
        with self._lock:
            self._checks.add(check)
            if not self._running:
                self._running = True
                threading.Thread(target=self._watch, name="toolmaker-limits", daemon=True).start()

    def discard(self, check: Callable[[Seen], None]) -> None:
        self._checks.discard(check)

    def _watch(self) -> None:
        cost = 0.0
        while True:
            time.sleep(max(self._seconds, 30 * cost))  # a crowded machine is looked at less often
            with self._lock:
                if not self._checks:
                    self._running = False
                    return
            start = time.thread_time()
            seen = self._look()
            for check in self._checks.copy():
                with suppress(OSError, SandboxError):  # it closed meanwhile
                    check(seen)
            cost = time.thread_time() - start
