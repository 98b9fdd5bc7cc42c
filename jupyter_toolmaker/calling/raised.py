"""Exceptions from a handle's object, which `except` catches as it would the original."""

import builtins
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..errors import ToolError

_BUILTIN = ("builtins", "exceptions")  # the second is Python 2's
_UNFIT = ("Unicode", "ExceptionGroup", "BaseException")  # they take other arguments, or are no `Exception`


def _builtin(name: str) -> type[Exception] | None:
    module, _, own = name.rpartition(".")
    found = getattr(builtins, own, None) if module in _BUILTIN and not own.startswith(_UNFIT) else None
    return found if isinstance(found, type) and issubclass(found, Exception) else None


def _as_tool_error(error: ToolError) -> tuple[Any, ...]:
    return ToolError, (error.args[0], error.kind, error.traceback)


def _new_class(name: str, bases: Sequence[type]) -> type[ToolError]:
    own = name.rpartition(".")[2]
    return type(own if own.isidentifier() else "ToolError", tuple(bases), {"__reduce__": _as_tool_error})


@lru_cache(None)
def _catching(name: str, is_warning: bool) -> type[ToolError]:
    return _new_class(name, [ToolError, Warning] if is_warning else [ToolError])


def catching(names: Sequence[str]) -> type[Exception]:
    """The class that stands for an exception class of the sandbox, given its name and those of its bases."""
    return _builtin(names[0]) or _catching(names[0], "builtins.Warning" in names)


@lru_cache(256)
def _raised_class(names: tuple[str, ...]) -> type[ToolError]:
    own = [
        catching(names[at:])
        for at, name in enumerate(names)
        if name.rpartition(".")[0] not in (*_BUILTIN, "__builtin__")
    ]
    built_in = list(filter(None, map(_builtin, names)))
    for bases in ([*(own or [ToolError]), *built_in], [*own, *built_in[:1]]):
        try:
            return _new_class(names[0], bases)
        except TypeError:  # Python cannot join these
            continue
    return ToolError


def as_raised(error: ToolError, names: Sequence[str]) -> ToolError:
    """The error, as an instance of the original's classes too."""
    kind = _raised_class(tuple(names[:20])) if names else ToolError
    return kind(error.args[0], error.kind, error.traceback) if issubclass(kind, ToolError) else error
