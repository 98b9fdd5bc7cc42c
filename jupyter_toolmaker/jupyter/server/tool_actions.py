"""Calling and exporting a tool from the panel: the request forms, and the work that a child process does."""

import base64
import itertools
import os
import time
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from ...core.child_process import PRINTED_BYTES
from ...core.record import Record
from ...core.settings import Toolmaker
from ...core.texts import printable
from ...errors import ArgumentError

_ELSEWHERE = {
    "class": "\n\nThese are its attributes. To use its methods, insert the call into a notebook.",
    "module": "\n\nIt imports. To use it, insert it into a notebook.",
}


class Form(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    folder: str = ""  # relative paths start here, under the server's root


class CallForm(Form, frozen=True):
    values: dict[str, str] = {}


class ExportForm(Form, frozen=True):
    format: Literal["bundle", "notebook", "docker", "toolarena"] = "bundle"
    offline: bool = False
    with_data: bool = False


_Form = TypeVar("_Form", bound=Form)


def read_form(body: bytes, kind: type[_Form]) -> _Form:
    try:
        return msgspec.json.decode(body or b"{}", type=kind)
    except msgspec.DecodeError as error:
        fields = ", ".join(kind.__struct_fields__)
        raise ArgumentError(f"The form is malformed ({error}). Send an object with: {fields}.") from None


def call(record: Record, settings: Toolmaker, form: dict[str, Any]) -> dict[str, Any]:
    from ...core.render.summaries import summary
    from ...display.forms import arguments
    from ...tool import Tool

    tool, start = Tool(record, settings), time.monotonic()
    advice = _ELSEWHERE.get(record.spec.kind, "")
    try:
        outcome = tool.call_mounted(*arguments(record, form["values"]), None)
    finally:
        tool.close()
    return {
        "result": printable(summary(outcome.result, PRINTED_BYTES)) + advice,
        "seconds": time.monotonic() - start,
        "files": [os.path.relpath(path) for path in outcome.files[:100]],
        "figures": [base64.b64encode(figure).decode() for figure in outcome.figures[:10]],
    }


def export(record: Record, settings: Toolmaker, form: dict[str, Any]) -> dict[str, Any]:
    """Export under a file name that is not yet in use, since the panel does not ask the user for one."""
    from ...sharing.exports.writing import FORMATS
    from ...tool import Tool
    from ...toolbox.store import writable

    ending = FORMATS[form["format"]]
    names = (f"{record.name}-{n}{ending}" if n > 1 else record.name + ending for n in itertools.count(1))
    name, start = next(name for name in names if not os.path.lexists(name)), time.monotonic()
    with writable(settings):
        Tool(record, settings).export(Path(name), form["format"], offline=form["offline"], with_data=form["with_data"])
    return {"files": [name], "seconds": time.monotonic() - start}
