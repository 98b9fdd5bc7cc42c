"""One file of events per make, appended as they happen."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from .events import Entry, Event, Listener


def read_journal(path: Path) -> list[Entry]:
    """Read a journal's entries, skipping the half line that a killed make may have left."""
    if not path.exists():
        return []
    entries, decoder = [], msgspec.json.Decoder(Entry)
    for line in path.read_bytes().splitlines():
        with suppress(msgspec.DecodeError):
            entries.append(decoder.decode(line))
    return entries


class Journal:
    def __init__(self, path: Path | None, listeners: Iterable[Listener], mask: Callable[[str], str]) -> None:
        """With no `path`, events are only shown."""
        self._path, self._listeners, self._mask = path, list(listeners), mask
        self._count, self._lock, self._unwritten = 0, threading.Lock(), bytearray()

    def _clean(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._clean(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._clean(item) for item in value]
        return self._mask(value).encode(errors="replace").decode() if isinstance(value, str) else value

    def _append(self, path: Path, line: bytes) -> None:
        """Append a line. Bytes that a full disk refused go first next time, so that no line is torn or lost."""
        self._unwritten += line
        with path.open("ab", buffering=0) as file:
            while self._unwritten:
                del self._unwritten[: file.write(self._unwritten)]

    def emit(self, event: Event) -> None:
        event = msgspec.structs.replace(event, **self._clean(msgspec.structs.asdict(event)))
        with self._lock:
            self._count += 1
            entry = Entry(self._count, round(time.time(), 3), event)
            if self._path:
                self._append(self._path, msgspec.json.encode(entry) + b"\n")
            for listener in self._listeners:
                listener(entry)
