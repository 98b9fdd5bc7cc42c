"""Showing a stranger's text, so that it stays text."""

import re

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)?|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without the control codes with which a stranger's output could drive a terminal."""
    return _ESCAPES.sub("", text)


def fence_for(text: str) -> str:
    """Backquotes that nothing in `text` can close."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
