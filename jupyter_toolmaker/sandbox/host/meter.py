"""Enforcing the memory, disk and process limits of a sandbox on this machine."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from ..limits import Limits, Overrun
from . import usage
from .watcher import Watcher

_PROCESSES = Watcher(0.1, usage.process_tree)
_DISKS = Watcher(0.2, time.monotonic)


class Metered(Protocol):
    def leaders(self) -> list[int]:
        """The ids of the processes from which all others in the sandbox descend."""

    def writable(self) -> list[Path]: ...

    def files_in_memory(self, members: Sequence[int]) -> int: ...

    def stop(self) -> None: ...


class Meter:
    def __init__(self, sandbox: Metered, limits: Limits, disk: Path) -> None:
        self._sandbox, self._disk = sandbox, disk
        self.limits = limits.within(usage.machine_memory(), shutil.disk_usage(disk).free)
        self.overrun: Overrun | None = None
        self._members: list[int] = []
        self._walked = (time.monotonic(), usage.used_space(disk))  # when, and what the disk held apart from ours

    def start(self) -> None:
        self.overrun = None
        _PROCESSES.add(self._check_processes)
        _DISKS.add(self._check_disk)

    def close(self) -> None:
        _PROCESSES.discard(self._check_processes)
        _DISKS.discard(self._check_disk)

    def _check_processes(self, seen: usage.ProcessTree) -> None:
        found, limits = usage.members(self._sandbox.leaders(), seen), self.limits
        known, self._members = set(self._members), [process.pid for process in found]
        if len(found) > limits.processes:
            self._stop_for(Overrun("processes", limits.processes))
            return
        for pid in set(self._members) - known:
            with suppress(OSError):  # If the machine runs out first, Linux is to end the tool and not the notebook.
                Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
        room = limits.memory - self._sandbox.files_in_memory(self._members)
        if sum(process.resident for process in found) > room and sum(map(usage.own_memory, found)) > room:
            self._stop_for(Overrun("memory", limits.memory))

    def _check_disk(self, now: float) -> None:
        """Check the disk limit. Measuring folders is slow, so wait until the disk has filled enough, or for 30 s."""
        (then, others), used = self._walked, usage.used_space(self._disk)
        if used - others > self.limits.disk or now - then > 30:
            size = usage.written(self._sandbox.writable(), self._members)
            size = used - others if size is None else size
            self._walked = (now, used - size)
            if size > self.limits.disk:
                self._stop_for(Overrun("disk", self.limits.disk))

    def _stop_for(self, overrun: Overrun) -> None:
        self.overrun = overrun
        self._sandbox.stop()
