"""One call of a stored tool: check, grant, run, and bring the result and its files back."""

import math
import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import ArgumentError, ToolError
from ..files import staging
from ..record import Record, Spec
from ..sandbox.output import OnOutput
from ..sandbox.protocol import Layout, Mount
from .guest.codec import CodecError, Encoder
from .paths import Files, promised, transformed
from .signature import bind
from .worker import Worker

_ADVICE = {
    "Read-only file system": "A path that exists is an input, and read-only. If it is meant as an output, delete it "
    "first, or put `output` in the parameter's name.",
    "Permission denied": "Inputs are read-only, and under Landlock so are the packages and /tmp: see docs/sandboxes.md.",
    "No module named": "Make the tool again with this call as an example, or with --with PACKAGE.",
    "name resolution": "Calls have no network. Make the tool again with this call as an example, or with --network.",
}


@dataclass(frozen=True)
class Call:
    """A checked call, with its paths translated."""

    args: list[Any]
    kwargs: dict[str, Any]
    files: Files
    as_promised: bool = False  # paths under /mount stay as they are, in the result too


@dataclass(frozen=True)
class Outcome:
    result: Any
    files: list[Path] = field(default_factory=list)
    figures: list[bytes] = field(default_factory=list)


def prepare(
    spec: Spec,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    mounts: Sequence[Mount] | None = None,
    whole: Sequence[Path] = (),
) -> Call:
    """With `mounts`, the arguments name those under /mount/input; without, they name the caller's own files.

    A file in one of the folders `whole` brings that whole folder.
    """
    files, bound = Files(whole), bind(spec, args, kwargs)
    given = bound.signature.bind(*args, **kwargs).arguments
    files.mounts += mounts or ()
    for parameter in (parameter for parameter in spec.parameters if parameter.name in bound.arguments):
        value = bound.arguments[parameter.name]
        # Whatever was given as a Path is a path, even if the signature then turned it into text.
        role = parameter.role or ("path" if isinstance(given.get(parameter.name), os.PathLike) else "")
        bound.arguments[parameter.name] = promised(files.translate(value, role) if mounts is None else value)
    return Call(list(bound.args), bound.kwargs, files, as_promised=mounts is not None)


def _unsendable(spec: Spec, call: Call) -> ArgumentError:
    """The codec's complaint again, with the parameter's name in it."""
    named = dict(zip((parameter.name for parameter in spec.parameters), call.args, strict=False)) | call.kwargs
    for name, value in (named | {"args": call.args}).items():
        try:
            Encoder().encode(value, name)
        except CodecError as error:
            return ArgumentError(f"{spec.name}(): {error}")
    raise AssertionError("the arguments could be encoded after all")


def call_request(
    spec: Spec, code: str, args: Sequence[Any], kwargs: dict[str, Any], folders: list[str]
) -> dict[str, Any]:
    return {
        "operation": "call", "code": code, "name": spec.name, "loose": spec.form == "wrap",
        "args": list(args), "kwargs": kwargs, "folders": folders,
    }  # fmt: skip


def perform(
    worker: Worker, record: Record, call: Call, folder: Path, on_output: OnOutput | None,
    seconds: float = math.inf, keep_state: bool = False,
) -> Outcome:  # fmt: skip
    """Run the call. Files that no argument named go to `folder`."""
    try:
        worker.grant(call.files.mounts, keep_running=True)
    except FileNotFoundError as error:
        raise ArgumentError(f"{error.filename} is not on {platform.node()}. Put it on a disk that it sees.") from None
    request = call_request(record.spec, record.code, call.args, call.kwargs, call.files.folders)
    try:
        reply = worker.ask(request | {"keep_state": keep_state}, on_output, seconds)
    except CodecError:
        raise _unsendable(record.spec, call) from None
    try:
        return _outcome(worker, record, call, folder, reply)
    finally:
        if not reply.get("tidy"):  # it left processes that the worker could not end
            worker.close()


def _outcome(worker: Worker, record: Record, call: Call, folder: Path, reply: dict[str, Any]) -> Outcome:
    layout = worker.layout
    if "error" in reply:
        error = worker.error(reply["error"])
        advice = "".join(f"\n{text}" for symptom, text in _ADVICE.items() if symptom in error.args[0])
        message, trace = (call.files.in_host_terms(text, layout) for text in (error.args[0], error.traceback))
        raise ToolError(f"{record.name} raised {message}{advice}", error.kind, trace)
    delivered = {}
    if reply.get("wrote"):
        with staging(worker.site.settings.cache_path / "outputs") as staged:
            worker.collect(staged)
            delivered = call.files.deliver(staged, folder)
    if call.as_promised:
        result = promised_result(reply, layout)
    else:
        result = call.files.restore(reply["result"], layout, folder, delivered)
    return Outcome(result, list(delivered.values()), [image for image in reply["figures"] if isinstance(image, bytes)])


def as_promised(value: str | os.PathLike[str], inputs: str, outputs: str) -> str:
    return os.fspath(value).replace(inputs, "/mount/input").replace(outputs, "/mount/output")


def promised_result(reply: dict[str, Any], layout: Layout) -> Any:
    return transformed(reply["result"], lambda text: as_promised(text, layout.input, layout.output))
