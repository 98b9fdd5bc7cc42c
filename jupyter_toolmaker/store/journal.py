"""One file of events per make, appended as they happen."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ..events import Entry, Event

Listener = Callable[[Entry], None]


def read_journal(path: Path) -> list[Entry]:
    """Every whole line. A killed make may have left half of its last one."""
    entries, decoder = [], msgspec.json.Decoder(Entry)
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(msgspec.DecodeError):
            entries.append(decoder.decode(line))
    return entries


class Journal:
    def __init__(self, path: Path | None, listeners: Iterable[Listener], mask: Callable[[str], str]) -> None:
        """With no `path`, events are only shown."""
        self._path, self._listeners, self._mask = path, list(listeners), mask
        self._count, self._lock = 0, threading.Lock()

    def _clean(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._clean(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._clean(item) for item in value]
        return self._mask(value).encode(errors="replace").decode() if isinstance(value, str) else value

    def emit(self, event: Event) -> None:
        event = msgspec.structs.replace(event, **self._clean(msgspec.structs.asdict(event)))
        with self._lock:
            self._count += 1
            entry = Entry(self._count, round(time.time(), 3), event)
            if self._path:
                with self._path.open("ab") as file:
                    file.write(msgspec.json.encode(entry) + b"\n")
            for listener in self._listeners:
                listener(entry)
