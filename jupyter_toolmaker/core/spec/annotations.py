"""Checking and converting values by an annotation's text, which is never evaluated on the host."""

import ast
import numbers
import os
import reprlib
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...errors import ArgumentError
from .. import syntax

BUILTIN = {kind.__name__: kind for kind in (str, int, float, bool, list, dict, tuple, set, bytes, complex)}
_ACCEPTED: dict[str, Any] = {
    **BUILTIN,
    "int": numbers.Integral,
    "float": numbers.Real,
    "complex": numbers.Complex,
    "dict": Mapping,
    "set": set | frozenset,
    "path": os.PathLike,
    "none": type(None),
}
_LIBRARY = {"dataframe": ("pandas", "DataFrame"), "series": ("pandas", "Series"), "ndarray": ("numpy", "ndarray")}


@lru_cache(1024)
def _parsed(annotation: str) -> ast.expr:
    try:
        return syntax.parse_expression(annotation)
    except SyntaxError:
        return ast.Name("Any")


@lru_cache(1024)
def _choices(node: ast.expr) -> list[tuple[str, list[ast.expr]]]:
    """The members of a union: each one's name in lower case, and what stands in its brackets."""
    if isinstance(node, ast.BinOp):
        return _choices(node.left) + _choices(node.right)
    inner = node.slice if isinstance(node, ast.Subscript) else None
    parts = [*inner.elts] if isinstance(inner, ast.Tuple) else [inner] if inner else []
    written = ast.unparse(node.value if isinstance(node, ast.Subscript) else node).lower()
    # polars' DataFrame and Series are not pandas'.
    name = written if written.startswith(("pl.", "polars.")) else written.rpartition(".")[2]
    if name in ("union", "optional"):
        choices = [choice for part in parts for choice in _choices(part)]
        return [*choices, ("none", [])] if name == "optional" else choices
    return _choices(parts[0]) if name == "annotated" and parts else [(name, parts)]


def members(annotation: str) -> list[tuple[str, list[str]]]:
    """The members of an annotation's union: each one's name in lower case, and the texts in its brackets."""
    return [(name, list(map(ast.unparse, parts))) for name, parts in _choices(_parsed(annotation))]


def _fits(value: object, name: str, parts: list[ast.expr]) -> bool:
    if name == "literal":
        return any(not isinstance(p, ast.Constant) or (type(p.value), p.value) == (type(value), value) for p in parts)
    if name in _LIBRARY:
        library, kind = _LIBRARY[name]
        return library in sys.modules and isinstance(value, getattr(sys.modules[library], kind))
    if name in ("int", "float") and isinstance(value, bool):
        return False
    if name == "bool" and type(value).__module__ == "numpy":
        return type(value).__name__.startswith("bool")
    if not isinstance(value, _ACCEPTED.get(name, object)):
        return False
    if name == "list" and len(parts) == 1 and isinstance(value, list):
        choices = _choices(parts[0])
        return all(any(_fits(_converted(item, n), n, p) for n, p in choices) for item in value)
    return True


def _converted(value: Any, name: str) -> Any:
    """Convert the value to the type called `name` where that loses nothing, and otherwise return it as it is."""
    if name == "path" and isinstance(value, str):
        return Path(value)
    if name == "str" and isinstance(value, os.PathLike):
        return os.fspath(value)
    if name in ("list", "tuple") and (isinstance(value, list | tuple | range) or hasattr(value, "ndim")):
        items = value.tolist() if hasattr(value, "tolist") else value
        return (list if name == "list" else tuple)(items) if isinstance(items, list | tuple | range) else value
    if name == "ndarray" and (isinstance(value, list | tuple | range) or hasattr(value, "to_numpy")):
        return __import__("numpy").asarray(value)
    if name == "series" and isinstance(value, list | dict):
        return __import__("pandas").Series(value)
    rows = isinstance(value, list) and all(isinstance(row, dict) for row in value)
    if name == "dataframe" and (rows or (isinstance(value, dict) and all(isinstance(c, list) for c in value.values()))):
        return __import__("pandas").DataFrame(value)
    return value


def fits(value: object, annotation: str) -> bool:
    """Tell whether the value has the annotated type. A type that only the sandbox knows accepts anything."""
    return not annotation or any(_fits(_converted(value, n), n, p) for n, p in _choices(_parsed(annotation)))


def as_declared(value: Any, annotation: str, where: str) -> Any:
    choices = _choices(_parsed(annotation))
    for convert in (False, True):
        for name, parts in choices:
            with suppress(ValueError):  # a ragged list is no array
                if _fits(candidate := _converted(value, name) if convert else value, name, parts):
                    return candidate
    shown = type(value).__name__
    if isinstance(value, str | int | float | list):
        shown += f" {reprlib.repr(value)}"
    raise ArgumentError(f"{where} must be {annotation}, not {shown}.")
