"""A tool's signature as JSON Schema."""

import json
import re
from contextlib import suppress
from typing import Any

from ..core import syntax
from ..core.record import Parameter, Spec
from ..core.spec.annotations import members
from ..core.texts import shortened
from .json_arguments import client_name

Schema = dict[str, Any]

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


def _any_of(choices: list[Schema]) -> Schema:
    distinct = list({json.dumps(choice): choice for choice in choices}.values())
    return {} if {} in distinct else distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _or_null(schema: Schema) -> Schema:
    return _any_of([*schema.get("anyOf", [schema]), {"type": "null"}])


def _json_literal(source: str) -> Any:
    """The value of a Python literal that JSON can hold. Anything else raises ValueError."""
    try:
        return json.loads(json.dumps(syntax.literal(source), allow_nan=False))
    except (SyntaxError, TypeError, RecursionError) as error:
        raise ValueError(source) from error


def _member(name: str, parts: list[str], result: bool) -> Schema:
    if result and name in _SHAPELESS:
        return {}
    if name == "literal":
        with suppress(ValueError):
            values = [_json_literal(part) for part in parts]
            return {"enum": values} | ({"type": "string"} if all(isinstance(v, str) for v in values) else {})
    if name == "dataframe":
        return {"anyOf": [{"type": "array", "items": {"type": "object"}}, {"type": "object"}, {"type": "string"}]}
    schema: Schema = {"type": _TYPES[name]} if name in _TYPES else {}
    if schema.get("type") == "array":  # some clients refuse an array that has no `items`
        alike = name not in ("ndarray", "series") and (len(parts) == 1 or parts[1:] == ["..."])
        schema["items"] = _schema_of(parts[0], result) if alike else {}
    if schema.get("type") == "object" and len(parts) == 2:
        schema["additionalProperties"] = _schema_of(parts[1], result) or True
    # JSON has no NaN, so one arrives as null.
    return {"anyOf": [schema, {"type": "null"}]} if result and name == "float" else schema


def _schema_of(annotation: str, result: bool = False) -> Schema:
    """The schema of an annotation. A type that is unknown outside the sandbox accepts any value."""
    return _any_of([_member(name, parts, result) for name, parts in members(annotation)]) if annotation else {}


def _documented(name: str, doc: str) -> str:
    """What a docstring says of a parameter, in the style of Google, numpydoc or Sphinx."""
    word = re.escape(name)
    heads = (rf"\*{{0,2}}{word} :.*()", rf"\*{{0,2}}{word}(?: \(.*?\))?: (.*)", rf":param (?:\S+ )?{word}: (.*)")
    found = (re.search(rf"^( *){head}((?:\n\1 +\S.*)*)", doc, re.MULTILINE) for head in heads)
    return next((shortened(" ".join(f"{match[2]} {match[3]}".split()), 1000) for match in found if match), "")


def _parameter(parameter: Parameter, spec: Spec) -> Schema:
    schema = _schema_of(parameter.annotation)
    if parameter.default == "None" and schema and {"type": "null"} not in schema.get("anyOf", ()):
        schema = _or_null(schema)
    if parameter.kind == "args":
        schema = {"type": "array", "items": schema}
    notes = [_documented(parameter.name, spec.doc), _ROLES.get(parameter.role, "")]
    notes += [_NOTES.get(name, "") for name, _ in members(parameter.annotation)]
    if parameter.default is not None:
        try:
            schema["default"] = _json_literal(parameter.default)
        except ValueError:
            notes.append(f"By default {shortened(parameter.default, 200)}.")
    return schema | ({"description": text} if (text := " ".join(filter(None, notes))) else {})


def input_schema(spec: Spec) -> Schema:
    named = [parameter for parameter in spec.parameters if parameter.kind != "kwargs"]
    return {
        "type": "object",
        "properties": {client_name(parameter.name): _parameter(parameter, spec) for parameter in named},
        "required": [client_name(p.name) for p in named if p.default is None and p.kind != "args"],
        "additionalProperties": len(named) < len(spec.parameters),
    }


def returns_an_object(spec: Spec) -> bool:
    """True if the result is a JSON object. Any other result goes under the key `result`, as in the SDK's own servers."""
    return spec.form != "wrap" and _schema_of(spec.returns).get("type") == "object"


def output_schema(spec: Spec) -> Schema:
    """The schema of the result. No key is required, since a result that is too long is replaced by `result_file`."""
    # A library's annotations are hints, which no make has checked.
    declared = {} if spec.form == "wrap" else _schema_of(spec.returns, result=True)
    if not returns_an_object(spec):
        declared = {"type": "object", "properties": {"result": declared}}
    fields = {f.name: _or_null(_schema_of(f.type, result=True)) | {"description": f.description} for f in spec.fields}
    elsewhere = {"result_file": {"description": "In place of a result that is too long: the JSON file that holds it."}}
    return declared | {"properties": elsewhere | declared.get("properties", {}) | fields}
