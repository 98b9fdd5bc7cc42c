"""What a sandbox may use up, and the threads that keep an eye on it."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from ..errors import SandboxError
from ..settings import Toolmaker, byte_count

Seen = TypeVar("Seen")
_SHARE = 0.9


@dataclass(frozen=True)
class Limits:
    """Memory and disk are in bytes. Zero stands for most of what there is."""

    memory: int = 0
    disk: int = 0
    processes: int = 4096

    @classmethod
    def of(cls, settings: Toolmaker) -> "Limits":
        memory = byte_count(settings.max_memory, "TOOLMAKER_MAX_MEMORY")
        return cls(memory, byte_count(settings.max_disk, "TOOLMAKER_MAX_DISK"), settings.max_processes)

    def within(self, memory: int, disk: int) -> "Limits":
        return Limits(self.memory or int(memory * _SHARE), self.disk or int(disk * _SHARE), self.processes)


@dataclass(frozen=True)
class Overrun:
    """The limit that a sandbox was stopped for."""

    of: Literal["memory", "disk", "processes"]
    limit: int

    def __str__(self) -> str:
        what = f"{self.limit:,} processes" if self.of == "processes" else f"{self.limit / 1e9:.3g} GB of {self.of}"
        return f"used more than {what} and was stopped. TOOLMAKER_MAX_{self.of.upper()} sets that limit"


class Watcher(Generic[Seen]):
    """One thread that gives what `look` sees to each check, for as long as there are any."""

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
