"""A form made from a tool's signature, for the panel and for ipywidgets. What is typed is parsed, never run."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from ..core import syntax
from ..core.record import Parameter, Record
from ..core.render.examples import example_arguments
from ..core.spec.annotations import members
from ..core.tables import read_table
from ..core.texts import shortened
from ..errors import ArgumentError

Control = Literal["text", "path", "integer", "number", "choice", "table", "value"]
_CONTROLS: dict[str, Control] = {"str": "text", "path": "path", "int": "integer", "float": "number", "dataframe": "table"}  # fmt: skip
_HELP = {
    "text": "text",
    "path": "a path",
    "integer": "a whole number",
    "number": "a number",
    "table": "a .csv or .tsv file, or columns such as {'x': [1, 2]}",
    "value": "a Python or JSON value, such as [1, 2]",
}


class Field(Struct, frozen=True):
    name: str
    annotation: str
    control: Control
    required: bool
    initial: str
    placeholder: str
    choices: list[str]


def _kind(parameter: Parameter) -> tuple[str, list[str]]:
    """The parameter's type, ignoring None, and that type's arguments. With no annotation, the type of its default."""
    if not parameter.annotation:
        with suppress(ValueError, SyntaxError):
            return type(syntax.literal(parameter.default or "")).__name__, []
        return "", []
    kinds = [member for member in members(parameter.annotation) if member[0] != "none"]
    return kinds[0] if len(kinds) == 1 else ("union", [])


def _choices(kind: str, parts: list[str]) -> list[str]:
    if kind == "literal":
        with suppress(ValueError):
            return [repr(syntax.literal(part)) for part in parts]
    return ["True", "False"] if kind == "bool" else []


def _field(parameter: Parameter, example: Mapping[str, Any]) -> Field:
    kind, parts = _kind(parameter)
    choices = _choices(kind, parts)
    control = "choice" if choices else _CONTROLS.get(kind, "value")
    control = "path" if parameter.role and (control == "text" or not kind) else control
    show = str if control in ("text", "path") else repr
    initial = show(example[parameter.name]) if example.get(parameter.name) is not None else ""
    placeholder = _HELP.get(control, "") if parameter.default is None else f"default: {parameter.default}"
    initial = "" if choices and initial not in choices else initial
    return Field(
        parameter.name, parameter.annotation, control, parameter.default is None, initial, placeholder, choices
    )


def _example(record: Record) -> dict[str, Any]:
    """The arguments of the example call that are plain values."""
    values = {}
    for name, node in example_arguments(record).items():
        with suppress(ValueError, TypeError):
            values[name] = syntax.literal(node)
    return {name: value for name, value in values.items() if value is not ...}


def fields(record: Record) -> list[Field]:
    example = _example(record)
    return [
        _field(parameter, example) for parameter in record.spec.parameters if parameter.kind not in ("args", "kwargs")
    ]


def _table(field: Field, path: Path) -> Any:
    try:
        return read_table(path)
    except (OSError, ValueError) as error:
        raise ArgumentError(f"`{field.name}`: {path} cannot be read as a table ({error}). Check the path.") from None


def _value(field: Field, text: str, variables: Mapping[str, Any]) -> Any:
    if field.control in ("text", "path"):
        return text
    text = text.strip()
    if text.isidentifier() and text in variables:
        return variables[text]
    if field.control == "table" and re.search(r"(?i)\.[ct]sv(\.gz)?$", text):
        return _table(field, Path(text).expanduser())
    for parse in (syntax.literal, json.loads):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    if not field.annotation:
        return text
    raise ArgumentError(
        f"`{field.name}` cannot be read from {shortened(text, 60)!r}. Give {_HELP.get(field.control, 'a choice')}."
    )


def parse_value(parameter: Parameter, text: str) -> Any:
    """Read `text` as if it were typed into this parameter's field."""
    return _value(_field(parameter, {}), text, {})


def arguments(
    record: Record, typed: Mapping[str, str], variables: Mapping[str, Any] | None = None
) -> tuple[list[Any], dict[str, Any]]:
    """Turn a filled form into (args, kwargs). An empty field takes its default; a field may name one of `variables`."""
    values = {}
    for field in fields(record):
        if text := typed.get(field.name, ""):
            values[field.name] = _value(field, text, variables or {})
        elif field.required:
            raise ArgumentError(f"`{field.name}` has no default. Give {_HELP.get(field.control, 'a choice')}.")
    positional = [p.name for p in record.spec.parameters if p.kind == "positional"]
    given = [name for name in positional if name in values]
    if given != positional[: len(given)]:
        raise ArgumentError(f"`{given[-1]}` goes by position. Fill in the fields above it too.")
    return [values.pop(name) for name in given], values
