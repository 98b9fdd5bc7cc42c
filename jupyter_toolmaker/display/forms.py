"""A form made from a tool's signature, for the panel and for ipywidgets. What is typed is parsed, never run."""

import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from ..core import syntax
from ..core.record import Parameter, Record
from ..core.render.examples import example_arguments
from ..core.spec.annotations import members
from ..core.table_columns import Unclear
from ..core.tables import TableFile, frame_for, is_reading, named_table, takes_table, warn
from ..errors import ArgumentError
from . import typed_values

Control = Literal["text", "path", "integer", "number", "choice", "table", "list", "texts", "paths", "words", "options", "value"]  # fmt: skip
_CONTROLS: dict[str, Control] = {
    "str": "text", "path": "path", "int": "integer", "float": "number", "dataframe": "table",
    **dict.fromkeys(("list", "sequence", "ndarray", "series"), "list"),
}  # fmt: skip
_HELP: dict[Control, str] = {
    "text": "text",
    "path": "a path",
    "integer": "a whole number",
    "number": "a number",
    "choice": "one of its choices",
    "table": "a .csv or .tsv file, or columns such as {'x': [1, 2]}",
    "list": "a list, such as 1.5, 2, 4",
    "texts": "texts with commas between them",
    "paths": "paths with commas between them",
    "words": "words, as on a command line",
    "options": "further options, such as {'seed': 1}",
    "value": "a Python or JSON value, such as [1, 2]",
}
_TABLE_FILE = re.compile(r"(?i)\.([ct]sv|txt|tab|xls[xm]?|ods)(\.(gz|bz2|xz))?$")


class Field(Struct, frozen=True):
    name: str
    annotation: str
    control: Control
    required: bool
    initial: str
    placeholder: str
    choices: list[str]
    files: Literal["", "one", "several"]  # what a file picker may put into it


def _kinds(parameter: Parameter) -> list[tuple[str, list[str]]]:
    """The parameter's types, ignoring None, each with its arguments. With no annotation, the type of its default."""
    if parameter.annotation:
        return [member for member in members(parameter.annotation) if member[0] not in ("none", "any", "object")]
    with suppress(ValueError, SyntaxError):
        if (default := syntax.literal(parameter.default or "")) is not None:
            return [(type(default).__name__, [])]
    return []


def _choices(kind: str, parts: list[str]) -> list[str]:
    if kind == "literal":
        with suppress(ValueError):
            return [repr(syntax.literal(part)) for part in parts]
    return ["True", "False"] if kind == "bool" else []


def _is_textual(kinds: list[tuple[str, list[str]]]) -> bool:
    return bool(kinds) and all(kind in ("str", "path", "pathlike") for kind, _ in kinds)


def _control(parameter: Parameter) -> Control:
    kinds = _kinds(parameter)
    names = {kind for kind, _ in kinds}
    if parameter.kind == "kwargs":
        return "options"
    if parameter.kind == "args":
        return "words" if _is_textual(kinds) or parameter.role else "list"
    if _is_textual(kinds) or (parameter.role and not kinds):
        return "path" if parameter.role or names != {"str"} else "text"
    if names == {"int", "float"}:
        return "number"
    if len(kinds) != 1:
        return "table" if takes_table(parameter) else "value"
    kind, parts = kinds[0]
    if (control := _CONTROLS.get(kind, "value")) == "list" and kind != "ndarray":
        if parameter.role and kind != "series" and (not parts or _is_textual(members(parts[0]))):
            return "paths"
        return "texts" if parts and _is_textual(members(parts[0])) else "list"
    return "choice" if _choices(kind, parts) else control


def _field(parameter: Parameter, example: Mapping[str, Any]) -> Field:
    control, required = _control(parameter), parameter.default is None and parameter.kind not in ("args", "kwargs")
    choices = _choices(*_kinds(parameter)[0]) if control == "choice" else []
    show: Any = {"text": str, "path": str, "words": lambda words: shlex.join(map(str, words))}.get(control, repr)
    initial = show(example[parameter.name]) if example.get(parameter.name) is not None else ""
    initial = "" if choices and initial not in choices else initial
    placeholder = f"default: {parameter.default}" if parameter.default else "" if choices else _HELP[control]
    loose = control == "value" and all(kind in ("str", "path", "dataframe") for kind, _ in _kinds(parameter))
    one = control in ("path", "table") or loose or (control == "value" and parameter.role)
    files: Any = "several" if control in ("paths", "words") else "one" if one else ""
    return Field(parameter.name, parameter.annotation, control, required, initial, placeholder, choices, files)


def _example(record: Record) -> dict[str, Any]:
    """The arguments of the example call that are plain values."""
    values = {}
    for name, node in example_arguments(record).items():
        with suppress(ValueError, TypeError):
            values[name] = syntax.literal(node)
    return {name: value for name, value in values.items() if value is not ...}


def fields(record: Record) -> list[Field]:
    example = _example(record)
    return [_field(parameter, example) for parameter in record.spec.parameters]


def _parsed(control: Control, text: str) -> Any:
    if control == "words":
        return shlex.split(text)
    if control in ("texts", "paths"):
        return None if text == "None" else typed_values.texts(text)
    if control in ("integer", "number"):
        with suppress(ValueError):
            return typed_values.one_number(text)
    if control == "list":
        with suppress(ValueError):
            value = typed_values.any_value(text)
            return [value] if type(value) in (int, float) else list(value) if isinstance(value, tuple) else value
        words = typed_values.texts(text)
        if words[1:] and not any(re.match(r"[-+.]?\d", word) for word in words):  # or a slip would turn numbers to text
            return words
        raise ValueError(text)
    value = typed_values.any_value(text)
    if control == "options" and not (isinstance(value, dict) and all(str(key).isidentifier() for key in value)):
        raise ValueError(text)
    return value


def typed_value(parameter: Parameter, text: str) -> Any:
    """The value that is meant by `text` in this parameter's field. A table's file is named, and not yet read."""
    control, name = _control(parameter), parameter.name
    if control == "text":
        return text
    text = text.strip()
    if control == "path":
        return text
    if is_reading(text) and parameter.kind not in ("args", "kwargs"):
        return named_table(text)
    try:
        value = _parsed(control, text)
        if parameter.kind == "args" and not isinstance(value, list):
            raise ValueError(text)
    except Unclear as error:
        raise Unclear(f"`{name}`: {error.cause}", error.choices) from None
    except ValueError:
        kinds = {kind for kind, _ in _kinds(parameter)}
        if control == "table" and (_TABLE_FILE.search(text) or "/" in text):
            return TableFile(text)
        may_be_text = not parameter.annotation or (control == "value" and (not kinds or kinds & {"str", "path"}))
        if may_be_text and parameter.kind not in ("args", "kwargs"):
            return text
        variable = " No variable has that name here." * text.isidentifier()
        raise ArgumentError(f"`{name}` cannot be read from {text[:60]!r}.{variable} Give {_HELP[control]}.") from None
    if control == "integer" and parameter.annotation and isinstance(value, float) and value.is_integer():
        return int(value)  # such as 1e6
    return TableFile(value) if control == "table" and isinstance(value, str) else value


def names_variable(parameter: Parameter, text: str, variables: Mapping[str, Any]) -> bool:
    plain = _control(parameter) in ("text", "path", "words") or parameter.kind in ("args", "kwargs")
    return not plain and text.strip().isidentifier() and text.strip() in variables


def missing(parameter: Parameter) -> ArgumentError:
    return ArgumentError(f"`{parameter.name}` has no default. Give {_HELP[_control(parameter)]}.")


def parse_value(parameter: Parameter, text: str, on_note: Callable[[str], None] = warn) -> Any:
    """Read `text` as if it were typed into this parameter's field."""
    value = typed_value(parameter, text)
    return frame_for(parameter.name, value, on_note) if isinstance(value, TableFile) else value


def placed(record: Record, values: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Split the values of a form's fields into (args, kwargs)."""
    parameters, rest = record.spec.parameters, dict(values)
    collected = next((rest.pop(p.name, ()) for p in parameters if p.kind == "args"), ())
    options: dict[str, Any] = next((rest.pop(p.name, {}) for p in parameters if p.kind == "kwargs"), {})
    ordered = [p.name for p in parameters if p.kind == "positional" or (collected and p.kind == "either")]
    given = [name for name in ordered if name in rest]
    if given != (ordered if collected else ordered[: len(given)]):
        gap = next(name for name in ordered if name not in rest)
        raise ArgumentError(f"The values after `{gap}` go by position. Fill in `{gap}` too.")
    if twice := [name for name in options if name in values]:
        raise ArgumentError(f"`{twice[0]}` is given twice. Leave it out of the further options.")
    return [*(rest.pop(name) for name in given), *collected], rest | options


def arguments(
    record: Record,
    typed: Mapping[str, str],
    variables: Mapping[str, Any] | None = None,
    on_note: Callable[[str], None] = warn,
) -> tuple[list[Any], dict[str, Any]]:
    """Turn a filled form into (args, kwargs). An empty field takes its default; a field may name one of `variables`."""
    values, variables = {}, variables or {}
    for parameter, field in zip(record.spec.parameters, fields(record), strict=True):
        if text := typed.get(field.name, ""):
            named = names_variable(parameter, text, variables)
            values[field.name] = variables[text.strip()] if named else parse_value(parameter, text, on_note)
        elif field.required:
            raise missing(parameter)
    return placed(record, values)
