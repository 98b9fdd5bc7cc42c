"""Other values for an argument, and other contents for an input file, to see whether a result follows them."""

import itertools
import os
import re
from collections.abc import Iterator
from typing import Any

from ...sandbox.guest.libraries import module_for, optional_library

_NUMBER = re.compile(rb"(?<![\w.])\d+\.\d+")
# No text in any common encoding, so whatever reads a file as text or by its format stumbles over it.
NONSENSE_CONTENT = b"\xff\x81\x00?\n\x9d\xfe nonsense\n" * 3
# No computation can take both of these for its number, list or table.
NONSENSE_VALUES = (None, "?")


def _unlike(item: Any, n: int) -> Any:
    """A value of the item's kind that has nothing in common with it, and is another for each `n`."""
    if isinstance(item, bool):
        return not item
    if isinstance(item, int | float):
        return abs(item) * 10 + 7 * (n + 1) ** 2
    if isinstance(item, str):
        return f"other{n}"
    if isinstance(item, list | tuple):
        return (list if isinstance(item, list) else tuple)(_unlike(part, n + k) for k, part in enumerate(item))
    return item


def _other_lists(items: list[Any]) -> Iterator[list[Any]]:
    if not items:  # nothing shows what it would hold
        yield from (["other"], [2.5], [(2.5, 7.0)])
        return
    yield [next(other_values(item), item) if n % 2 == 0 else item for n, item in enumerate(items)]
    yield from (items[:-1], items[::-1])
    # Overlaps, ranks and shares survive those. They follow which items there are, how many, and which are equal.
    yield [_unlike(item, n) for n, item in enumerate(items)]
    yield from ([*items, _unlike(items[0], len(items))], items[:1] * len(items), items[:1])


def _other_arrays(value: Any) -> Iterator[Any]:
    rows, count = getattr(value, "iloc", value), value.shape[0]
    yield rows[: count * 2 // 3]
    kinds = {kind.kind for kind in (value.dtypes if hasattr(value, "columns") else [value.dtype])}
    if hasattr(value, "toarray"):  # a sparse matrix cannot be added to
        yield value * 3
    elif kinds <= set("fiu"):
        yield (value * value + 1)[::-1]
    elif kinds == {"b"}:
        yield ~value
    elif hasattr(value, "columns") and "f" in kinds:  # measurements beside labels
        other, measured = value.copy(), value.select_dtypes("floating")
        for column in measured.columns.unique():
            other[column] = (measured[column] * measured[column] + 1).to_numpy()[::-1]
        yield other
    yield from (rows[count // 2 :], rows[:1])


def _other_objects(value: Any, library: str) -> Iterator[Any]:
    """A smaller part of the value, and the value scaled, as far as its library can do either."""
    smaller = getattr(module_for(library), "smaller", lambda whole: whole[: len(whole) * 2 // 3])
    for change in (smaller, lambda whole: whole * 3):
        try:
            other = change(value)
        except Exception:  # each library has its own errors
            continue
        yield other


def other_values(value: Any) -> Iterator[Any]:
    """Yield other values for an argument. Mild changes come first, since they are the likeliest to be valid."""
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int):
        mild = (value + 1, value // 2 if value > 1 else value + 2, 1 if value < 0 else 0)
        yield from dict.fromkeys((*mild, _unlike(value, 0)))
    elif isinstance(value, float):
        yield from (value * 1.1 or 0.1, value * 1e-9 or 1.0, 0.999 if 0 < value < 1 else value * 3 or 10.0)
        yield from (-value or -1.0, _unlike(value, 0))
    elif isinstance(value, str):
        yield from (value[len(value) // 3 + 1 :] or "other", value[::-1] + "x", value[:1], value[:1] * len(value))
    elif library := optional_library(value):
        yield from _other_objects(value, library)
    elif isinstance(value, list | tuple):
        yield from map(list if isinstance(value, list) else tuple, _other_lists(list(value)))
    elif isinstance(value, set | frozenset):
        yield from map(type(value), _other_lists(sorted(value, key=repr)))
    elif isinstance(value, dict):
        for key, item in itertools.islice(value.items(), 3):
            yield from ({**value, key: other} for other in itertools.islice(other_values(item), 1))
        yield {key: _unlike(item, n) for n, (key, item) in enumerate(value.items())}
        yield {} if value else {"other": 1}
    elif getattr(value, "ndim", 0) and hasattr(value, "__getitem__"):
        yield from _other_arrays(value)


def other_contents(content: bytes) -> Iterator[bytes]:
    """Yield a file with other numbers, then with fewer lines, and last empty."""
    lines = content.splitlines(keepends=True)
    if b"\0" not in content[:8192]:
        yield _NUMBER.sub(lambda found: found[0][:-1] + b"%d" % ((int(found[0][-1:]) + 3) % 10), content)
        yield b"".join(lines[: max(len(lines) * 2 // 3 // 2 * 2, 1)])
    yield b""


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) and os.fspath(value).startswith("/mount/")
