"""Other values for an argument, and other contents for an input file, to see whether a result follows them."""

import itertools
import os
import re
from collections.abc import Iterator
from typing import Any

_NUMBER = re.compile(rb"(?<![\w.])\d+\.\d+")


def other_values(value: Any) -> Iterator[Any]:
    """Yield other values for an argument. Mild changes come first, since they are the likeliest to be valid."""
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int):
        yield from dict.fromkeys((value + 1, value // 2 if value > 1 else value + 2, 1 if value < 0 else 0))
    elif isinstance(value, float):
        yield from (value * 1.1 or 0.1, value * 1e-9 or 1.0, 0.999 if 0 < value < 1 else value * 3 or 10.0)
    elif isinstance(value, str):
        yield from (value[len(value) // 3 + 1 :] or "other", value[::-1] + "x")
    elif isinstance(value, list | tuple):
        changed = [next(other_values(item), item) if n % 2 == 0 else item for n, item in enumerate(value)]
        kind = list if isinstance(value, list) else tuple
        yield from map(kind, (changed, value[:-1], value[::-1]) if value else (["other"],))
    elif isinstance(value, dict):
        for key, item in itertools.islice(value.items(), 3):
            yield from ({**value, key: other} for other in itertools.islice(other_values(item), 1))
        yield {} if value else {"other": 1}
    elif getattr(value, "ndim", 0):
        rows, fewer = getattr(value, "iloc", value), slice(value.shape[0] * 2 // 3)
        yield rows[fewer]
        if getattr(getattr(value, "dtype", None), "kind", "") == "f":
            yield (value * value + 1)[::-1]


def other_contents(content: bytes) -> Iterator[bytes]:
    """Yield a file with other numbers, then with fewer lines, and last empty, which any reader must notice."""
    lines = content.splitlines(keepends=True)
    if b"\0" not in content[:8192]:
        yield _NUMBER.sub(lambda found: found[0][:-1] + b"%d" % ((int(found[0][-1:]) + 3) % 10), content)
        yield b"".join(lines[: max(len(lines) * 2 // 3 // 2 * 2, 1)])
    yield b""


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) and os.fspath(value).startswith("/mount/")
