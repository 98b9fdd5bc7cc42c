"""Finding what a misspelt option, name or word was meant to be."""

import difflib
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

from ..errors import ArgumentError

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _bare(name: str) -> str:
    """A name without what people and word processors vary: its case, its leading dashes, and `-` for `_`."""
    return name.lower().replace("_", "-").strip("-\u2013\u2014")


def slips(typed: str, meant: str) -> int:
    """How many letters were left out, added, changed or swapped with their neighbour."""
    rows = [list(range(len(meant) + 1))]
    for i, letter in enumerate(typed, 1):
        row = [i]
        for j, wanted in enumerate(meant, 1):
            row.append(min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (letter != wanted)))
            if i > 1 and j > 1 and (letter, typed[i - 2]) == (meant[j - 2], wanted):
                row[j] = min(row[j], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]


def nearest(typed: str, known: Iterable[str]) -> str:
    """The known name that `typed` is a misspelling or a part of, or ""."""
    bare, names = _bare(typed)[:100], {_bare(name): name for name in known}
    found = [name for name in names if slips(bare, name) <= min(len(bare), len(name), 6) // 3]
    found = found or [name for name in names if min(len(bare), len(name)) > 2 and (bare in name or name in bare)]
    found = found or difflib.get_close_matches(bare, names, cutoff=0.7)
    return names[min(found, key=lambda name: slips(bare, name))] if found else ""


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to follow another, with the space before it, or "" if nothing is near."""
    return f" Did you mean `{meant}`?" if (meant := nearest(typed, known)) else ""


def checks_keywords(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Have a function with no `**` parameter answer an unknown keyword with the nearest of its own."""
    known = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        for name in kwargs:
            if name not in known:
                raise ArgumentError(
                    f"`{name}` is not an option of {function.__name__}().{did_you_mean(name, known)} "
                    f"It takes: {', '.join(known)}."
                )
        return function(*args, **kwargs)

    return checked
