"""Showing a reply while it is written, and what the user should know of how it was asked for."""

import re

from ..core.events import Emit, Note, Output, ignore

_WIDTH = 100


class Progress:
    """Pieces of a reply are a few letters each, and the journal and a terminal want lines."""

    def __init__(self, emit: Emit = ignore) -> None:
        self._emit, self._part, self._line = emit, "", ""

    def write(self, part: str, text: str, code: bool = False) -> None:
        """Add to a part of the reply, such as its thinking or a call. `code` is JSON, whose line breaks are escaped."""
        if not text:
            return
        if part != self._part:
            self.say(f"[{part}]")
            self._part = part
        self._line += text
        if code:
            self._line = re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[0], self._line)
        *lines, self._line = self._line.split("\n")
        while len(self._line) > _WIDTH:
            end = self._line.rfind(" ", 1, _WIDTH) + 1 or _WIDTH
            lines.append(self._line[:end].rstrip())
            self._line = self._line[end:]
        if lines:
            self._emit(Output("\n".join(lines) + "\n"))

    def say(self, line: str = "") -> None:
        """End the part that is being written, and add a line of our own if there is one."""
        if text := "".join(f"{one}\n" for one in (self._line, line) if one):
            self._emit(Output(text))
        self._part = self._line = ""

    def note(self, title: str, text: str) -> None:
        self._emit(Note(title, text))
