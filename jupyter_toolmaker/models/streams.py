"""The JSON objects in a server's answer: many if it streams them as events, and one if it does not."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from .faults import Fault

DONE = "[DONE]"
_FIELD = re.compile(rb"(data|event|id|retry)?:")


def _lines(pieces: Iterable[bytes], deadline: float) -> Iterator[bytes]:
    # Split as bytes: as text, a line would also end at U+2028, which JSON may hold unescaped.
    rest = b""
    for piece in pieces:
        if time.monotonic() > deadline:  # no time-out ends a stream that a router keeps alive
            raise Fault("its reply did not end in the time that was left")
        *lines, rest = (rest + piece).split(b"\n")
        yield from (line.rstrip(b"\r") for line in lines)
    yield rest


def _parsed(data: bytes) -> Any:
    try:
        return DONE if data.strip() == DONE.encode() else json.loads(data)
    except (ValueError, RecursionError):
        raise Fault("its answer is no JSON; it may be cut off, or a proxy's page") from None


def objects_in(pieces: Iterable[bytes], deadline: float) -> Iterator[Any]:
    """Whether it is a stream is told from its first line, since proxies and small servers label it wrongly."""
    lines = _lines(pieces, deadline)
    first = next(filter(None, lines), b"").removeprefix(b"\xef\xbb\xbf")
    if not _FIELD.match(first):
        yield _parsed(b"\n".join([first, *lines]))
        return
    data: list[bytes] = []
    for line in chain([first], lines, [b""]):
        if line.startswith(b"data:"):
            data.append(line[5:])
        elif not line:
            if any(part.strip() for part in data):
                yield _parsed(b"\n".join(data))
            data = []
