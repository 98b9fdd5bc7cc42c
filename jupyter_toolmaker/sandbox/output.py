"""What sandboxed code prints, as text that is bounded and holds no secret."""

import codecs
import time
from collections.abc import Callable, Iterable, Mapping
from typing import AnyStr

from ..core.texts import masked, spellings

OUTPUT_CAP = 400_000
OnOutput = Callable[[str], None]


def hold_back(text: AnyStr, marks: Iterable[AnyStr]) -> tuple[AnyStr, AnyStr]:
    """Split off an ending that could be the start of a mark, which may continue in the next chunk."""
    cut = len(text) - max((n for mark in marks for n in range(1, len(mark)) if text.endswith(mark[:n])), default=0)
    return text[:cut], text[cut:]


class Log:
    """Collects output as text. Past `cap` it keeps the start and the end, and shows a line every two seconds."""

    def __init__(
        self, on_output: OnOutput | None = None, secrets: Mapping[str, str] | None = None, cap: int = OUTPUT_CAP
    ) -> None:
        self._on_output, self._secrets, self._half = on_output, secrets or {}, cap // 2
        self._spellings = list(spellings(secrets)) if secrets else []
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head = self._tail = self._held = ""
        self._skipped, self._last_shown, self._fed = 0, time.monotonic(), False

    def feed(self, chunk: bytes) -> None:
        self._fed = True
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
            self._last_shown = time.monotonic()
        elif time.monotonic() - self._last_shown > 2:  # or a long build would look frozen
            self._last_shown, line = time.monotonic(), tail[-300:].rstrip().rpartition("\n")[2]
            self._pass_on(f"\n… {line}")

    def _pass_on(self, text: str) -> None:
        if text and self._on_output:
            self._on_output(text)

    def finish(self) -> str:
        if not self._fed:
            return ""
        self._add(self._held + self._decoder.decode(b"", final=True))
        rest = (f"\n[{self._skipped:,} characters left out]\n" if self._skipped else "") + self._tail
        self._pass_on(rest)
        return self._head + rest
