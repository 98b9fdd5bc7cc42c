"""Running a model's code in a sandbox with the user's data and no network. The host carries out its calls of tools."""

import os
import re
import sys
import time
import uuid
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..calling.calls import Outcome, prepare
from ..calling.handles import Handle, reference
from ..calling.mount_paths import paths_for_sandbox, transformed
from ..calling.object_session import ObjectSession
from ..calling.options import CallOptions
from ..calling.runner import Runner
from ..core.events import Listener
from ..core.files import leaves_its_folder, remove_tree, staging, write_atomically
from ..core.lock import Lock, digest
from ..core.recipe import Recipe
from ..core.record import has_grants
from ..errors import ArgumentError, InstallError, ToolCrashed, ToolError, ToolOverLimit, ToolTimeout
from ..installing.timeline import PYTHONS
from ..sandbox.context import RunContext
from ..sandbox.environments.builder import EnvironmentBuilder, Failed
from ..sandbox.environments.file_locks import using_cache
from ..sandbox.guest.codec import Decoder
from ..sandbox.messages import RunScript, offering
from ..sandbox.protocol import Mount
from ..sandbox.session import Session
from .data import Data

LIBRARIES = ("numpy", "pandas")
_LONGEST_OUTPUT = 20_000
_LARGEST_FILES = 2**30  # bytes for one call, since its files pass through memory


@dataclass
class Result:
    printed: str = ""
    error: str = ""
    kind: str = ""  # the exception's class name
    answered: bool = False
    answer: Any = None
    called: list[str] = field(default_factory=list)
    figures: list[bytes] = field(default_factory=list)


def script_lock(context: RunContext) -> Lock:
    """Build or recall an environment with the kernel's Python, numpy and pandas, so the code also works as a cell."""
    python = f"3.{sys.version_info.minor}"
    pins = tuple(f"{name}=={'.'.join(version(name).split('.')[:2])}.*" for name in LIBRARIES)
    recipe = Recipe(python if python in PYTHONS else PYTHONS[-1], requirements=pins, wheels_only=LIBRARIES)
    memo = context.settings.cache_path / "desks" / digest(recipe, context.target.platform)
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(memo.read_bytes(), type=Lock)
    with using_cache(context.settings), closing(EnvironmentBuilder(context, None, None)) as builder:
        built = builder.build(recipe)
    if isinstance(built, Failed):
        raise InstallError(f"No environment with {' and '.join(pins)} could be built: {built.failure}")
    write_atomically(memo, msgspec.json.encode(built.lock))
    return built.lock


@dataclass
class ScriptRunner:
    context: RunContext
    tools: Mapping[str, Runner]
    data: Data
    on_event: Listener  # a tool may have to build its environment again

    def run(self, code: str, outputs: Path | None = None) -> Result:
        """Run the code. The files that it writes replace any in `outputs`."""
        result = Result()
        with closing(Session(self.context, script_lock(self.context))) as session:
            session.grant(self.data.cases.mounts)
            layout = session.layout
            self._execute(session, code, result)
            if outputs and not result.error:
                _collect(session, outputs, result)

        def as_written(value: str | os.PathLike[str]) -> Any:
            text = self.data.in_users_terms(os.fspath(value), layout.input).replace(f"{layout.output}/", "")
            return text if isinstance(value, str) else Path(text)

        result.printed, result.error, result.answer = transformed(
            [result.printed, result.error, result.answer], as_written
        )
        return result

    def _execute(self, session: Session, code: str, result: Result) -> None:
        roles = {name: {p.name: str(p.role) for p in tool.record.spec.parameters} for name, tool in self.tools.items()}
        variables, files = paths_for_sandbox([self.data.cases.variables, self.data.files])
        named, handles = set(re.findall(r"\w+", code)), _Handles()
        modules = [name for name, tool in self.tools.items() if tool.record.spec.kind == "module" and name in named]
        request = RunScript(code, roles, variables, files, modules)
        seconds = min(self.context.settings.example_seconds, self.context.seconds_left())
        call_tool = partial(self._call_tool, result, uuid.uuid4().hex, time.monotonic() + seconds)
        try:
            callbacks = offering({"tool": call_tool}, handles.refer)
            reply = session.call(request, seconds=seconds, callbacks=callbacks, receiver=handles.receive)
        except ToolTimeout:
            result.kind, result.error = "TimeoutError", f"The code did not finish within {seconds:g} s."
        except ToolOverLimit as error:
            result.kind, result.error = "SystemExit", error.args[0].partition(" The next")[0].replace("tool", "code", 1)
        except ToolCrashed:
            result.kind, result.error = "SystemExit", "The code died."
        except ToolError as error:
            result.error = str(error)
        else:
            result.printed, result.answered, result.answer = reply.log[:_LONGEST_OUTPUT], reply.answered, reply.answer
            if reply.error:
                result.kind, result.error = reply.error.kind, reply.error.traceback or reply.error.kind

    def _call_tool(self, result: Result, run: str, deadline: float, asked: Any) -> dict[str, Any]:
        """Call a tool for the code. Paths stay under /mount, so the code cannot reach other files through the host."""
        try:
            call, seconds = msgspec.convert(asked, _Call), deadline - time.monotonic()
        except msgspec.ValidationError as error:
            raise ArgumentError(f"The call of a tool cannot be read: {error}") from None
        if not call.action and call.tool not in self.tools:
            raise ArgumentError(f"There is no tool `{call.tool}`.")
        # A sparse file takes no room in the sandbox, and all of its length here.
        if 0 < (most := self.context.backend.limits.disk) < sum(map(len, call.files.values())):
            raise ToolError(f"The call's files take more than {most / 1e9:.3g} GB. TOOLMAKER_MAX_DISK sets that limit.")
        with staging(self.context.settings.cache_path / "outputs") as folder:
            work, outputs = folder / "work", folder / "outputs"
            for name, content in call.files.items():
                if leaves_its_folder(name):
                    raise ArgumentError(f"{name} is outside the working folder.")
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                (work / name).write_bytes(content)
            mounts = [*self.data.cases.mounts, *([Mount(work, "input", "work")] if call.files else [])]
            outcome = self._run(call, mounts, CallOptions(max(seconds, 0.1), outputs, apart=run))
            if sum(file.stat().st_size for file in outcome.files) > _LARGEST_FILES:
                raise ToolError(f"{call.tool} wrote more than {_LARGEST_FILES // 2**30} GB, which a solve cannot hold.")
            files = {str(file.relative_to(outputs)): file.read_bytes() for file in outcome.files}
        if call.tool and call.tool not in result.called:
            result.called.append(call.tool)
        result.figures += outcome.figures[: 20 - len(result.figures)]
        changed = {"args": call.args, "kwargs": call.kwargs} if outcome.changed else {}
        returned = transformed({"result": outcome.result, **changed}, _in_the_working_folder)
        return {**paths_for_sandbox(returned), "files": files, "notes": outcome.notes}

    def _run(self, call: "_Call", mounts: list[Mount], options: CallOptions) -> Outcome:
        if call.action:
            keeper = next((reference(value).keeper for value in call.args if isinstance(value, Handle)), None)
            if not isinstance(keeper, ObjectSession):
                raise ArgumentError("An action needs a handle.")
            return keeper.perform("The object", call.action, call.args, call.kwargs, options, mounts=mounts)
        tool = self.tools[call.tool]
        options = replace(options, keep_state=tool.record.options.keep_state, handles=not has_grants(tool.record))
        prepared = prepare(tool.record.spec, call.args, call.kwargs, mounts, environment=tool.environment)
        return tool.run(options, Path.cwd(), self.on_event, prepared)


class _Call(msgspec.Struct):
    args: list[Any]
    kwargs: dict[str, Any]
    files: dict[str, bytes]
    tool: str = ""
    action: Literal["", "attribute", "call", "builtin", "operate"] = ""


class _Handles:
    """The handles that one run of the code has been given, by the numbers under which it knows them."""

    def __init__(self) -> None:
        self._given: dict[int, Handle] = {}
        self._numbers: dict[int, int] = {}

    def refer(self, value: Any) -> Any:
        if not isinstance(value, Handle):
            return None
        number = self._numbers.setdefault(id(value), len(self._numbers))
        self._given[number] = value
        return {"handle": [number]}

    def receive(self, decoder: Decoder, _: object) -> None:
        decoder.handle = self._given.__getitem__


def _collect(session: Session, outputs: Path, result: Result) -> None:
    """Copy out the code's files. A failure counts as a fault of the code, which the model can mend."""
    remove_tree(outputs)
    try:
        session.collect(outputs)
    except ToolError as error:
        remove_tree(outputs)
        result.error, result.kind, result.answered = str(error).replace("tool", "code", 1), "ToolError", False
    for scratch in outputs.glob(".scratch*"):
        remove_tree(scratch)


def _in_the_working_folder(value: str | os.PathLike[str]) -> Any:
    """Turn the name of a file that a tool wrote into a Path, as a call in the kernel does."""
    text = os.fspath(value).replace("/mount/input/work/", "/mount/output/", 1)
    return Path(text) if text.startswith("/mount/output/") else value
