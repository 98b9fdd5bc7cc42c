"""What sandboxed code prints, as text that is bounded and holds no secret."""

import codecs
import json
import os
import time
from collections.abc import Callable, Iterable, Mapping
from typing import AnyStr
from urllib.parse import quote

OUTPUT_CAP = 400_000
OnOutput = Callable[[str], None]


def hold_back(text: AnyStr, marks: Iterable[AnyStr]) -> tuple[AnyStr, AnyStr]:
    """A mark may be split between two chunks, so an ending that could begin one waits for the next."""
    cut = len(text) - max((n for mark in marks for n in range(1, len(mark)) if text.endswith(mark[:n])), default=0)
    return text[:cut], text[cut:]


class Log:
    """Output as text. Of a flood it keeps only the beginning and the end, and passes on glimpses between."""

    def __init__(
        self, on_output: OnOutput | None = None, secrets: Mapping[str, str] | None = None, cap: int = OUTPUT_CAP
    ) -> None:
        self._on_output, self._secrets, self._half = on_output, secrets or {}, cap // 2
        self._spellings = list(_spellings(self._secrets))
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head = self._tail = self._held = ""
        self._skipped, self._glimpsed = 0, time.monotonic()

    def feed(self, chunk: bytes) -> None:
        text = masked(self._held + self._decoder.decode(chunk), self._secrets)
        text, self._held = hold_back(text, self._spellings)
        self._add(text)

    def _add(self, text: str) -> None:
        room = self._half - len(self._head)
        self._head += text[:room]
        self._pass_on(text[:room])
        tail = self._tail + text[room:]
        self._tail = tail[-self._half :]
        self._skipped += len(tail) - len(self._tail)
        if not tail:
            self._glimpsed = time.monotonic()
        elif time.monotonic() - self._glimpsed > 2:  # or a long build would look frozen
            self._glimpsed, line = time.monotonic(), tail[-300:].rstrip().rpartition("\n")[2]
            self._pass_on(f"\n… {line}")

    def _pass_on(self, text: str) -> None:
        if text and self._on_output:
            self._on_output(text)

    def finish(self) -> str:
        self._add(self._held + self._decoder.decode(b"", final=True))
        rest = (f"\n[{self._skipped:,} characters left out]\n" if self._skipped else "") + self._tail
        self._pass_on(rest)
        return self._head + rest


def _spellings(secrets: Mapping[str, str]) -> dict[str, str]:
    """Each value as code commonly prints it, with its name. The longest come first, since one may hold another."""
    found: dict[str, str] = {}
    for name, value in secrets.items():
        value = value.strip()
        if len(value) >= 4:  # A granted flag such as "1" is no secret, and masking it would ruin every log.
            escaped = (repr(value)[1:-1], json.dumps(value)[1:-1], quote(os.fsencode(value), safe=""))
            found |= dict.fromkeys((value, *escaped), name)
    return dict(sorted(found.items(), key=lambda item: -len(item[0])))


def masked(text: str, secrets: Mapping[str, str]) -> str:
    for spelling, name in _spellings(secrets).items():
        text = text.replace(spelling, f"[{name}]")
    return text
