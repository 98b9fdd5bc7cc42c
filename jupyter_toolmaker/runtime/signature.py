"""A tool's signature on the host, and checking a call against it. Annotations and defaults stay text."""

import ast
import inspect
import numbers
import os
import reprlib
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import ArgumentError
from ..record import Spec

_KINDS = {
    "positional": inspect.Parameter.POSITIONAL_ONLY,
    "either": inspect.Parameter.POSITIONAL_OR_KEYWORD,
    "args": inspect.Parameter.VAR_POSITIONAL,
    "keyword": inspect.Parameter.KEYWORD_ONLY,
    "kwargs": inspect.Parameter.VAR_KEYWORD,
}
_BUILTIN = {kind.__name__: kind for kind in (str, int, float, bool, list, dict, tuple, set, bytes, complex)}
_ACCEPTED: dict[str, Any] = {
    **_BUILTIN,
    "int": numbers.Integral,
    "float": numbers.Real,
    "complex": numbers.Complex,
    "dict": Mapping,
    "set": set | frozenset,
    "path": os.PathLike,
    "none": type(None),
}
_LIBRARY = {"dataframe": ("pandas", "DataFrame"), "series": ("pandas", "Series"), "ndarray": ("numpy", "ndarray")}


class Written(str):
    """Source text that shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _annotation(text: str) -> object:
    return _BUILTIN.get(text, Written(text)) if text else inspect.Parameter.empty


def _default(text: str | None) -> object:
    try:
        return inspect.Parameter.empty if text is None else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return Written(text)


def signature_of(spec: Spec) -> inspect.Signature:
    parameters = [
        inspect.Parameter(p.name, _KINDS[p.kind], default=_default(p.default), annotation=_annotation(p.annotation))
        for p in spec.parameters
    ]
    return inspect.Signature(parameters, return_annotation=_annotation(spec.returns))


@lru_cache(1024)
def _parsed(annotation: str) -> ast.expr:
    try:
        return ast.parse(annotation, mode="eval").body
    except SyntaxError:
        return ast.Name("Any")


@lru_cache(1024)
def _choices(node: ast.expr) -> list[tuple[str, list[ast.expr]]]:
    """The members of a union: each one's name in lower case, and what stands in its brackets."""
    if isinstance(node, ast.BinOp):
        return _choices(node.left) + _choices(node.right)
    inner = node.slice if isinstance(node, ast.Subscript) else None
    parts = [*inner.elts] if isinstance(inner, ast.Tuple) else [inner] if inner else []
    name = ast.unparse(node.value if isinstance(node, ast.Subscript) else node).rpartition(".")[2].lower()
    if name in ("union", "optional"):
        return [choice for part in parts for choice in _choices(part)] + [("none", [])] * (name == "optional")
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
    """The value as the declared type, where nothing is lost by that."""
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
    """Whether the value has the annotated type. A type that only the sandbox knows accepts anything."""
    return not annotation or any(_fits(_converted(value, n), n, p) for n, p in _choices(_parsed(annotation)))


def conversions(spec: Spec) -> dict[str, str]:
    """The parameters with one plain type that `bind` would convert to, for examples, which are called in the sandbox."""
    choices = {
        p.name: [n for n, _ in _choices(_parsed(p.annotation)) if n != "none"] for p in spec.parameters if p.annotation
    }
    return {
        name: kinds[0] for name, kinds in choices.items() if kinds in (["path"], ["ndarray"]) and spec.form != "wrap"
    }


def _as_declared(value: Any, annotation: str, where: str) -> Any:
    choices = _choices(_parsed(annotation))
    for convert in (False, True):
        for name, parts in choices:
            with suppress(ValueError):  # a ragged list is no array
                if _fits(candidate := _converted(value, name) if convert else value, name, parts):
                    return candidate
    shown = (
        f"{type(value).__name__} {reprlib.repr(value)}"
        if isinstance(value, str | int | float | list)
        else type(value).__name__
    )
    raise ArgumentError(f"{where} must be {annotation}, not {shown}.")


def by_name(spec: Spec, given: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """JSON has only names, so what Python takes by position is taken out by name."""
    args, rest, kinds = list[Any](), dict(given), {parameter.kind for parameter in spec.parameters}
    for parameter in spec.parameters:
        if parameter.name not in rest or parameter.kind in ("keyword", "kwargs") or not kinds & {"positional", "args"}:
            break
        value = rest.pop(parameter.name)
        args += value if parameter.kind == "args" and isinstance(value, list) else [value]
    return args, rest


def bind(spec: Spec, args: Sequence[Any], kwargs: Mapping[str, Any]) -> inspect.BoundArguments:
    """The arguments that were given, checked. Defaults are left to the function itself."""
    signature = signature_of(spec)
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError as error:
        raise ArgumentError(f"{spec.name}(): {error}. Its signature is {spec.name}{signature}.") from None
    # A library's annotations are hints that its own callers stretch, so a wrapped function is left to judge.
    for parameter in spec.parameters if spec.form != "wrap" else ():
        value = bound.arguments.get(parameter.name)
        unchecked = parameter.kind in ("args", "kwargs") or (value is None and parameter.default == "None")
        if parameter.name in bound.arguments and parameter.annotation and not unchecked:
            where = f"{spec.name}(): `{parameter.name}`"
            bound.arguments[parameter.name] = _as_declared(value, parameter.annotation, where)
    return bound
