"""A client's names and JSON arguments, as the values that a tool's signature asks for."""

import base64
import datetime
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..calling import confinement
from ..calling.mount_paths import transformed
from ..core.lock import digest
from ..core.record import Parameter, Spec
from ..core.spec.annotations import members
from ..core.spec.signature import by_name
from ..core.tables import read_table
from ..errors import ArgumentError

# Clients allow 64 characters, and count a prefix of their own such as `mcp__toolmaker__` among them.
_NAME = 48


def fitted(name: str, taken: Collection[str] = ()) -> str:
    """A name that every client accepts. One that has to change gains a hash, so that two never become one."""
    plain = re.sub(r"\W", "_", name, flags=re.ASCII)
    return name if plain == name and len(name) <= _NAME and name not in taken else f"{plain[: _NAME - 7]}_{digest(name)[:6]}"  # fmt: skip


def _path(text: Any) -> Any:
    """A result links to its files by URI, and a client may hand one of those to the next tool."""
    return unquote(urlsplit(text).path) if text.startswith("file:///") else text


def _table(text: str) -> Any:
    path = Path(os.path.abspath(os.path.expanduser(text)))
    confinement.check(path)
    return read_table(path)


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
