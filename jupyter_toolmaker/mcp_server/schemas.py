"""A tool's signature as JSON Schema, and JSON arguments as the values that the signature asks for."""

import ast
import base64
import datetime
import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..errors import ArgumentError
from ..lock import digest
from ..record import Parameter, Spec
from ..runtime import confinement
from ..runtime.paths import transformed
from ..runtime.signature import by_name, members

Schema = dict[str, Any]

# Clients allow 64 characters, and count a prefix of their own such as `mcp__toolmaker__` among them.
_NAME = 48
_TYPES = {
    **dict.fromkeys(("str", "path", "pathlike", "purepath", "bytes", "date", "datetime"), "string"),
    **dict.fromkeys(("list", "tuple", "set", "frozenset", "sequence", "iterable", "ndarray", "series"), "array"),
    **dict.fromkeys(("dict", "mapping"), "object"),
    "int": "integer", "float": "number", "bool": "boolean", "none": "null",
}  # fmt: skip
_NOTES = {
    "bytes": "Base64.",
    "date": "A day, as YYYY-MM-DD.",
    "datetime": "A time, in ISO 8601.",
    "complex": 'A number, or {"real": x, "imag": y}.',
    "dataframe": "A table: a list of rows as objects, an object of columns, or the path of a .csv or .tsv file.",
}
_ROLES = {"path": "A path on the server.", "output": "A path on the server, which is written."}
# As results, these become one JSON type or another according to their value.
_SHAPELESS = ("tuple", "ndarray", "series", "dataframe", "iterable", "sequence", "complex")


def fitted(name: str, taken: Collection[str] = ()) -> str:
    """A name that every client accepts. One that has to change gains a hash, so that two never become one."""
    plain = re.sub(r"\W", "_", name, flags=re.ASCII)
    return name if plain == name and len(name) <= _NAME and name not in taken else f"{plain[: _NAME - 7]}_{digest(name)[:6]}"  # fmt: skip


def _any_of(choices: list[Schema]) -> Schema:
    distinct = list({json.dumps(choice): choice for choice in choices}.values())
    return {} if {} in distinct else distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _plain(source: str) -> Any:
    """The value of a literal that JSON can hold. Anything else is a ValueError."""
    try:
        return json.loads(json.dumps(ast.literal_eval(source), allow_nan=False))
    except (SyntaxError, TypeError, RecursionError) as error:
        raise ValueError(source) from error


def _member(name: str, parts: list[str], result: bool) -> Schema:
    if result and name in _SHAPELESS:
        return {}
    if name == "literal":
        with suppress(ValueError):
            values = [_plain(part) for part in parts]
            return {"enum": values} | ({"type": "string"} if all(isinstance(v, str) for v in values) else {})
    if name == "dataframe":
        return {"anyOf": [{"type": "array", "items": {"type": "object"}}, {"type": "object"}, {"type": "string"}]}
    schema: Schema = {"type": _TYPES[name]} if name in _TYPES else {}
    if schema.get("type") == "array":  # some clients refuse an array that has no `items`
        alike = name not in ("ndarray", "series") and (len(parts) == 1 or parts[1:] == ["..."])
        schema["items"] = _typed(parts[0], result) if alike else {}
    if schema.get("type") == "object" and len(parts) == 2:
        schema["additionalProperties"] = _typed(parts[1], result) or True
    # JSON has no NaN, so one arrives as null.
    return {"anyOf": [schema, {"type": "null"}]} if result and name == "float" else schema


def _typed(annotation: str, result: bool = False) -> Schema:
    """A type that only the sandbox knows accepts anything."""
    return _any_of([_member(name, parts, result) for name, parts in members(annotation)]) if annotation else {}


def _documented(name: str, doc: str) -> str:
    """What a docstring says of a parameter, in the style of Google, numpydoc or Sphinx."""
    word = re.escape(name)
    heads = (rf"\*{{0,2}}{word} :.*()", rf"\*{{0,2}}{word}(?: \(.*?\))?: (.*)", rf":param (?:\S+ )?{word}: (.*)")
    found = (re.search(rf"^( *){head}((?:\n\1 +\S.*)*)", doc, re.MULTILINE) for head in heads)
    return next((" ".join(f"{match[2]} {match[3]}".split())[:1000] for match in found if match), "")


def _parameter(parameter: Parameter, spec: Spec) -> Schema:
    schema = _typed(parameter.annotation)
    if parameter.default == "None" and schema and {"type": "null"} not in schema.get("anyOf", ()):
        schema = _any_of([*schema.get("anyOf", [schema]), {"type": "null"}])
    if parameter.kind == "args":
        schema = {"type": "array", "items": schema}
    notes = [_documented(parameter.name, spec.doc), _ROLES.get(parameter.role, "")]
    notes += [_NOTES.get(name, "") for name, _ in members(parameter.annotation)]
    if parameter.default is not None:
        try:
            schema["default"] = _plain(parameter.default)
        except ValueError:
            notes.append(f"By default {parameter.default[:200]}.")
    return schema | ({"description": text} if (text := " ".join(filter(None, notes))) else {})


def input_schema(spec: Spec) -> Schema:
    named = [parameter for parameter in spec.parameters if parameter.kind != "kwargs"]
    return {
        "type": "object",
        "properties": {fitted(parameter.name): _parameter(parameter, spec) for parameter in named},
        "required": [fitted(p.name) for p in named if p.default is None and p.kind != "args"],
        "additionalProperties": len(named) < len(spec.parameters),
    }


def returns_an_object(spec: Spec) -> bool:
    """Structured content is an object, so any other result goes under the key `result`, as the SDK's own servers do."""
    return spec.form != "wrap" and _typed(spec.returns).get("type") == "object"


def output_schema(spec: Spec) -> Schema:
    """No key is required: a result that is too long is replaced by `result_file`."""
    # A library's annotations are hints, which no make has checked.
    declared = {} if spec.form == "wrap" else _typed(spec.returns, result=True)
    if not returns_an_object(spec):
        declared = {"type": "object", "properties": {"result": declared}}
    fields = {}
    for field in spec.fields:
        kind = _typed(field.type, result=True)
        fields[field.name] = _any_of([*kind.get("anyOf", [kind]), {"type": "null"}]) | {
            "description": field.description
        }
    elsewhere = {"result_file": {"description": "In place of a result that is too long: the JSON file that holds it."}}
    return declared | {"properties": elsewhere | declared.get("properties", {}) | fields}


def _path(text: Any) -> Any:
    """A result links to its files by URI, and a client may hand one of those to the next tool."""
    return unquote(urlsplit(text).path) if text.startswith("file:///") else text


def _table(text: str) -> Any:
    import pandas

    path = Path(os.path.abspath(os.path.expanduser(text)))
    confinement.check(path)
    return pandas.read_csv(path, sep="\t" if ".tsv" in path.name.lower() else ",")


def _value(value: Any, kinds: set[str]) -> Any:
    """What JSON cannot say by itself. `bind` converts the rest."""
    if isinstance(value, str) and not kinds & {"str", "path"}:
        if "dataframe" in kinds:
            return _table(value)
        if "bytes" in kinds:
            return base64.b64decode(value, validate=True)
        if kinds & {"date", "datetime"}:
            return (datetime.datetime if "datetime" in kinds else datetime.date).fromisoformat(value)
    if isinstance(value, list) and kinds & {"set", "frozenset"} and "list" not in kinds:
        return set(value)
    if isinstance(value, dict) and "complex" in kinds and "dict" not in kinds:
        return complex(**value)
    if isinstance(value, float) and value.is_integer() and kinds - {"none"} == {"int"}:
        return int(value)
    return value


def arguments(spec: Spec, given: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    parameters = {fitted(parameter.name): parameter for parameter in spec.parameters}
    values = {}
    for name, value in given.items():
        parameter = parameters.get(name, Parameter(name))
        try:
            kinds = {kind for kind, _ in members(parameter.annotation)} if parameter.kind != "args" else set()
            values[parameter.name] = _value(transformed(value, _path), kinds)
        except ArgumentError:
            raise
        except (OSError, ValueError, TypeError) as error:
            raise ArgumentError(
                f"`{name}` cannot be read as {parameter.annotation or 'a value'} ({error}). See its schema."
            ) from None
    return by_name(spec, values)
