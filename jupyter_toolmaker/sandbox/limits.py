"""Limits on a sandbox's memory, disk and processes."""

from dataclasses import dataclass
from typing import Literal

from ..core.settings import Toolmaker, byte_count

KILLED = 137  # the exit status of a process that was stopped
_SHARE = 0.9


@dataclass(frozen=True)
class Limits:
    """Memory and disk are in bytes. Zero means 90% of what is available."""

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
