"""Where a model's code runs: a sandbox with her data and no network, whose calls of tools the host carries out."""

import os
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from shlex import quote
from typing import Any

import msgspec

from ..calling.calls import prepare
from ..calling.mount_paths import promised, transformed
from ..calling.runner import CallOptions, Runner
from ..core.events import Listener
from ..core.files import leaves_its_folder, remove_tree, staging, write_atomically
from ..core.lock import Lock, digest
from ..core.recipe import Recipe
from ..errors import ArgumentError, InstallError, ToolError
from ..installing.timeline import PYTHONS
from ..sandbox.commands import base_variables
from ..sandbox.context import RunContext
from ..sandbox.environments.activation import OURS, activation
from ..sandbox.environments.builder import EnvironmentBuilder
from ..sandbox.environments.environment import open_environment
from ..sandbox.environments.failure import Failure
from ..sandbox.environments.file_locks import building, using_cache
from ..sandbox.guest import codec
from ..sandbox.protocol import Mount, Process, Sandbox
from ..sandbox.transfer import get, put
from .data import Data

LIBRARIES = ("numpy", "pandas")
_GUEST = Path(__file__).parent / "guest/compose.py"
_SHARED = list(Path(codec.__file__).parent.glob("*.py"))
_LARGEST_FILES = 2**30  # of one call, since they cross in memory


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
    """The kernel's Python, numpy and pandas, so that the code means the same when it becomes her cell."""
    python = f"3.{sys.version_info.minor}"
    pins = tuple(f"{name}=={'.'.join(version(name).split('.')[:2])}.*" for name in LIBRARIES)
    recipe = Recipe(python if python in PYTHONS else PYTHONS[-1], requirements=pins, wheels_only=LIBRARIES)
    memo = context.settings.cache_path / "desks" / digest(recipe, context.target.platform)
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(memo.read_bytes(), type=Lock)
    try:
        with using_cache(context.settings), closing(EnvironmentBuilder(context, None, None)) as builder:
            lock = builder.resolve(recipe)
            with building(context, lock):
                builder.build(lock)
    except Failure as failure:
        raise InstallError(f"No environment with {' and '.join(pins)} could be built: {failure}") from None
    write_atomically(memo, msgspec.json.encode(lock))
    return lock


@dataclass
class ScriptRunner:
    context: RunContext
    tools: Mapping[str, Runner]
    data: Data
    on_event: Listener  # a tool may have to build its environment again

    def run(self, code: str, outputs: Path | None = None) -> Result:
        """The files that the code leaves take the place of any in `outputs`."""
        lock, result = script_lock(self.context), Result()
        seconds = min(self.context.settings.example_seconds, self.context.seconds_left())
        with closing(open_environment(self.context, lock, self.data.cases.mounts, network=False)) as sandbox:
            layout = sandbox.layout
            ours = f"{layout.scratch}/{OURS}"
            put(sandbox, ours, {"compose.py": _GUEST} | {f"_toolmaker/{path.name}": path for path in _SHARED})
            script = f"{activation(lock, layout, network=False)}exec python {quote(ours)}/compose.py"
            process, deadline = (
                sandbox.spawn(["bash", "-c", script], base_variables(layout)),
                time.monotonic() + seconds,
            )
            alarm = threading.Timer(seconds, sandbox.stop)
            alarm.daemon = True
            alarm.start()
            try:
                self._converse(process, code, result, deadline)
            except (EOFError, BrokenPipeError):
                late = time.monotonic() >= deadline
                result.kind = "TimeoutError" if late else "SystemExit"
                cause = f"did not finish within {seconds:g} s" if late else sandbox.overrun() or "died"
                result.error = f"The code {cause}."
            finally:
                alarm.cancel()
                sandbox.stop()
                with suppress(BrokenPipeError):
                    process.wait()
            if outputs and not result.error:
                _collect(sandbox, outputs, result, self.context.backend.limits.disk)

        def as_written(value: str | os.PathLike[str]) -> Any:
            text = self.data.in_users_terms(os.fspath(value), layout.input).replace(f"{layout.output}/", "")
            return text if isinstance(value, str) else Path(text)

        result.printed, result.error, result.answer = transformed(
            [result.printed, result.error, result.answer], as_written
        )
        return result

    def _converse(self, process: Process, code: str, result: Result, deadline: float) -> None:
        roles = {name: {p.name: p.role for p in tool.record.spec.parameters} for name, tool in self.tools.items()}
        given = promised({"variables": self.data.cases.variables, "files": self.data.files})
        message = {"code": code, "tools": roles, **given}
        while True:
            process.stdin.writelines(codec.pack(message, encoder=codec.Encoder(exact=True)))
            process.stdin.flush()
            # The code can write to this stream itself, so nothing in a message is taken on trust.
            try:
                heard = codec.unpack(*codec.receive(process.stdout))
                call = msgspec.convert(heard, _Call) if "tool" in heard else None
            except EOFError:
                raise
            except Exception as error:
                result.error = f"Its reply cannot be read: {error}"
                return
            if not call:
                result.printed, result.error, result.kind = (
                    str(heard.get(key, "")) for key in ("printed", "error", "kind")
                )
                result.answered, result.answer = "answer" in heard, heard.get("answer")
                return
            try:
                message = self._call(call, result, deadline - time.monotonic())
            except (ToolError, ArgumentError) as error:
                message = {"error": str(error)}

    def _call(self, call: "_Call", result: Result, seconds: float) -> dict[str, Any]:
        """Paths stay under /mount, so the code can make the host neither read nor write a file of its choice."""
        if call.tool not in self.tools:
            raise ArgumentError(f"There is no tool `{call.tool}`.")
        with staging(self.context.settings.cache_path / "outputs") as folder:
            work, outputs = folder / "work", folder / "outputs"
            for name, content in call.files.items():
                if leaves_its_folder(name):
                    raise ArgumentError(f"{name} is outside the working folder.")
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                (work / name).write_bytes(content)
            mounts = [*self.data.cases.mounts, *([Mount(work, "input", "work")] if call.files else [])]
            tool = self.tools[call.tool]
            options = CallOptions(max(seconds, 0.1), outputs, keep_state=tool.record.options.keep_state)
            prepared = prepare(tool.record.spec, call.args, call.kwargs, mounts)
            outcome = tool.run(options, Path.cwd(), self.on_event, prepared)
            if sum(file.stat().st_size for file in outcome.files) > _LARGEST_FILES:
                raise ToolError(f"{call.tool} wrote more than {_LARGEST_FILES // 2**30} GB, which a solve cannot hold.")
            files = {str(file.relative_to(outputs)): file.read_bytes() for file in outcome.files}
        result.called += [call.tool] * (call.tool not in result.called)
        result.figures += outcome.figures[: 20 - len(result.figures)]
        changed = {"args": call.args, "kwargs": call.kwargs} if outcome.changed else {}
        returned = transformed({"result": outcome.result, **changed}, _in_the_working_folder)
        return {**promised(returned), "files": files, "notes": outcome.notes}


class _Call(msgspec.Struct):
    tool: str
    args: list[Any]
    kwargs: dict[str, Any]
    files: dict[str, bytes]


def _collect(sandbox: Sandbox, outputs: Path, result: Result, most: int) -> None:
    """Files that cannot be taken out are a fault of the code, which the model can mend."""
    remove_tree(outputs)
    try:
        get(sandbox, sandbox.layout.output, outputs, most)
    except ToolError as error:
        result.error, result.kind, result.answered = str(error), "ToolError", False
    for scratch in outputs.glob(".scratch*"):
        remove_tree(scratch)


def _in_the_working_folder(value: str | os.PathLike[str]) -> Any:
    """A file that a tool wrote comes back as a Path, as it does in the kernel."""
    text = os.fspath(value).replace("/mount/input/work/", "/mount/output/", 1)
    return Path(text) if text.startswith("/mount/output/") else value
