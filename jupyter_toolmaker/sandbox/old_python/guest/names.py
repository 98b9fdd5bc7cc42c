"""The builtins of Python 3, for translated code on Python 2."""

from __future__ import absolute_import, division, print_function

import codecs
import errno
import io
import itertools
import os
import sys
from typing import Any, Dict

from . import texts

_ERRORS = {
    "OSError": None, "FileNotFoundError": errno.ENOENT, "FileExistsError": errno.EEXIST, "PermissionError": errno.EACCES,
    "ChildProcessError": errno.ECHILD, "IsADirectoryError": errno.EISDIR, "NotADirectoryError": errno.ENOTDIR,
}  # fmt: skip
_ALSO = {str: texts.UNICODE, int: texts.LONG}


class _ByNumber(type):
    """Python 2 has no class for each error of the system, so these match by its number."""

    number: Any

    def __instancecheck__(cls, error: Any) -> bool:
        return isinstance(error, EnvironmentError) and (type(error) is cls or cls.number in (None, error.errno))

    def __subclasscheck__(cls, kind: Any) -> bool:  # as `except` asks
        error = sys.exc_info()[1]
        return isinstance(error, cls) if type(error) is kind else kind is cls


def _isinstance(value: Any, kinds: Any) -> bool:
    if isinstance(kinds, tuple):
        return any(_isinstance(value, kind) for kind in kinds)
    return kinds is not range and isinstance(value, (kinds, _ALSO.get(kinds, kinds)))


def _round(number: Any, digits: Any = None) -> Any:
    """A tie goes to the even digit, and with no digits the result is whole."""
    if hasattr(number, "dtype") and digits is not None:
        return number.round(digits)
    if digits is not None and (number != number or abs(number) == float("inf")):
        return number
    decimal = __import__("decimal")
    exact = decimal.Decimal(number if isinstance(number, (int, texts.LONG, decimal.Decimal)) else float(number))
    rounded = exact.quantize(decimal.Decimal(1).scaleb(-(digits or 0)), context=decimal.Context(prec=2000))
    return int(rounded) if digits is None else type(number)(rounded)


def _open(file: Any, mode: str = "r", buffering: int = -1, encoding: Any = None, **options: Any) -> Any:
    """A file of Python 2, which is what the repository's code expects, unless only one of Python 3 will do."""
    if options.get("closefd") is False or (encoding and "r" in mode):
        return io.open(file, mode, buffering, encoding, **options)
    if encoding:
        return codecs.open(file, mode, encoding, options.get("errors", "strict"))
    mode = "rU" if mode in ("r", "rt") and options.get("newline") is None else mode
    return os.fdopen(file, mode, buffering) if isinstance(file, int) else open(file, mode, buffering)


def _print(*values: Any, **options: Any) -> None:
    flush = options.pop("flush", False)
    print(*[texts.text(value) for value in values], **options)
    if flush:
        (options.get("file") or sys.stdout).flush()


def _map(function: Any, *rows: Any) -> Any:
    return vars(itertools)["imap"](texts.text if function is str else function, *rows)


def _extreme(pick: Any) -> Any:
    def extreme(*values: Any, **options: Any) -> Any:
        if "default" not in options:
            return pick(*values, **options)
        default, items = options.pop("default"), list(values[0])
        return pick(items, **options) if items else default

    return extreme


BUILTINS: Dict[str, Any] = {"repr": texts.shown, "print": _print, "ModuleNotFoundError": ImportError}
if texts.PYTHON2:
    BUILTINS.update({name: _ByNumber(name, (OSError,), {"number": number}) for name, number in _ERRORS.items()})
    BUILTINS.update(isinstance=_isinstance, round=_round, open=_open, map=_map, min=_extreme(min), max=_extreme(max))
    BUILTINS.update(zip=vars(itertools)["izip"], filter=vars(itertools)["ifilter"])
    BUILTINS.update(format=lambda value, spec="": texts.formatted(value, "", spec))
