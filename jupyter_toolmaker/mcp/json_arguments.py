"""Converting a client's JSON arguments to the Python values that a tool's signature asks for."""

import base64
import datetime
import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..calling import confinement
from ..calling.mount_paths import transformed
from ..core.events import ignore
from ..core.lock import digest
from ..core.record import Parameter, Spec
from ..core.spec.annotations import members
from ..core.spec.signature import by_name
from ..core.tables import frame_for, named_table, takes_table
from ..errors import ArgumentError

# Clients allow 64 characters, and count a prefix of their own such as `mcp__toolmaker__` among them.
_MAX_NAME = 48


def client_name(name: str, taken: Collection[str] = ()) -> str:
    """Shorten or clean a name so that every client accepts it. A changed name gains a hash, to keep it unique."""
    plain = re.sub(r"\W", "_", name, flags=re.ASCII)
    return name if plain == name and len(name) <= _MAX_NAME and name not in taken else f"{plain[: _MAX_NAME - 7]}_{digest(name)[:6]}"  # fmt: skip


def _path(text: Any) -> Any:
    """Turn a file:/// URI into a path, since a client may pass a link from one result to the next tool."""
    return unquote(urlsplit(text).path) if text.startswith("file:///") else text


def with_paths(value: Any) -> Any:
    return transformed(value, _path)


def _table(name: str, text: str, on_note: Callable[[str], None]) -> Any:
    file = named_table(text)
    path = Path(os.path.abspath(os.path.expanduser(_path(file.path))))
    confinement.check(path)
    return frame_for(name, file.changed({"path": str(path)}), on_note)


def _value(value: Any, kinds: set[str]) -> Any:
    """Convert to the types that JSON lacks, such as bytes and dates. The call itself converts the rest."""
    if isinstance(value, str) and not kinds & {"str", "path"}:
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


def arguments(
    spec: Spec, given: Mapping[str, Any], on_note: Callable[[str], None] = ignore
) -> tuple[list[Any], dict[str, Any]]:
    """`on_note` is told what is doubtful in a table that was read from a file."""
    parameters = {client_name(parameter.name): parameter for parameter in spec.parameters}
    values = {}
    for name, value in given.items():
        parameter = parameters.get(name, Parameter(name))
        try:
            kinds = {kind for kind, _ in members(parameter.annotation)} if parameter.kind != "args" else set()
            is_file = isinstance(value, str) and takes_table(parameter)
            values[parameter.name] = _table(name, value, on_note) if is_file else _value(with_paths(value), kinds)
        except ArgumentError:
            raise
        except (OSError, ValueError, TypeError) as error:
            raise ArgumentError(
                f"`{name}` cannot be read as {parameter.annotation or 'a value'} ({error}). See its schema."
            ) from None
    return by_name(spec, values)
