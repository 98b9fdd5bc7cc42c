"""Calling and exporting a tool from the panel: the request forms, and the work that a child process does."""

import base64
import dataclasses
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
from .action_process import OnText

_ELSEWHERE = {
    "class": "\n\nThese are its attributes. To use its methods, insert the call into a notebook.",
    "module": "\n\nIt imports. To use it, insert it into a notebook.",
}


class Form(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    folder: str = ""  # relative paths start here, under the server's root


class CallForm(Form, frozen=True):
    values: dict[str, str] = {}


class RunForm(CallForm, frozen=True):
    replace: list[str] = []  # what the user has agreed that it may write over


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


def call(record: Record, settings: Toolmaker, form: dict[str, Any], _: OnText) -> dict[str, Any]:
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


def run(record: Record, settings: Toolmaker, form: dict[str, Any], on_text: OnText) -> dict[str, Any]:
    """Like `call`, with its progress and its whole result. It does not begin if it might replace a file unasked."""
    from ...display.form_calls import make_call
    from ...display.form_code import result_code
    from ...display.form_inputs import read_inputs
    from ...display.form_results import Text, file_name, holds_state
    from ...tool import Tool

    if not set(replaces := read_inputs(record, form["values"], Path.cwd()).replaces) <= set(form["replace"]):
        return {"replaces": replaces}
    tool = Tool(record, settings)
    tool._options = dataclasses.replace(tool._options, handles=False)  # no object could outlive this process
    try:
        done = make_call(tool, form["values"], lambda text: on_text(printable(text)))
    finally:
        tool.close()
    is_module = record.spec.kind == "module"
    parts = [Text("", _ELSEWHERE["module"].strip())] if is_module else done.parts
    return {
        "reading": done.reading,
        "parts": parts,
        "names": [file_name(record.name, part) for part in parts],
        "code": "" if is_module else result_code(record, done.reading.call, done.result),
        "advice": _ELSEWHERE["class"].strip() if holds_state(done.result) and not is_module else "",
        "figures": done.figures,
        "files": done.files,
        "notes": done.notes,
        "seconds": done.seconds,
    }


def export(record: Record, settings: Toolmaker, form: dict[str, Any], _: OnText) -> dict[str, Any]:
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
