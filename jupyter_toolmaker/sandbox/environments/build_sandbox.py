"""A writable sandbox with the network and none of the user's inputs, in which one environment is put together."""

import difflib
import json
import math
import posixpath
from collections.abc import Mapping
from pathlib import Path
from shlex import quote

from ...core.events import Output, Patched, reported
from ...core.lock import Lock, digest
from ...errors import InstallError
from ..commands import Result, run
from ..context import RunContext
from ..output import Log
from ..protocol import Access
from ..transfer import put
from . import conda
from .activation import OURS, activation, connect
from .assets import asset_mount
from .failure import Failure, Stage
from .programs import program
from .steps import StepRunner

GUEST = Path(__file__).parent / "guest"
BUILD_TOOLS = ("setuptools", "wheel")
# Older setuptools has no build backend that runs an arbitrary setup.py.
BUILD_TOOLS_SINCE = "2020-01-01"
_STEP_SECONDS = 3600
UV = "uv >=0.12,<0.13"  # the repair rules read its messages, which change between minor versions


def uv_dates(date: str | None, undated: tuple[str, ...] = ()) -> str:
    """Lines of uv's config that show it the index as it was on `date`."""
    if not date:
        return ""
    dates: dict[str, object] = dict.fromkeys(BUILD_TOOLS, f"{max(date, BUILD_TOOLS_SINCE)}T23:59:59Z")
    dates |= dict.fromkeys(undated, False)
    pairs = ", ".join(f"{json.dumps(name)} = {json.dumps(value)}" for name, value in dates.items())
    return f'exclude-newer = "{date}T23:59:59Z"\nexclude-newer-package = {{ {pairs} }}\n'


class BuildSandbox(StepRunner):
    def __init__(self, context: RunContext, lock: Lock, tree: Path | None, network: bool = True) -> None:
        """The lock's Python packages, and the steps that follow them, may still change after this."""
        if lock.apt and not context.backend.has_root:
            raise InstallError(f"The recipe needs Docker, for apt's {', '.join(lock.apt)}. Use --sandbox docker.")
        self.context, self.patch = context, ""
        mounts = tuple(asset_mount(context.settings, asset, context.secrets) for asset in lock.assets if lock.steps)
        with reported(context.emit, f"Setting up Python {lock.python} and {len(lock.conda) - 1} conda packages"):
            uv = program(context.settings, context.target, UV)
            self.sandbox = context.backend.build(
                digest(lock.conda),
                lambda folder, prefix: conda.install(context.settings, context.target, lock.conda, folder, prefix),
                Access(mounts, network=network),
            )
            layout = self.sandbox.layout
            super().__init__(
                context.settings, context.emit, context.secrets, layout, f"{layout.scratch}/{OURS}", lock, tree
            )
            try:
                put(self.sandbox, self.ours, {"uv/bin": uv / "bin", "uv/lib": uv / "lib", "uv.toml": b"", "begun": b""})
                put(self.sandbox, f"{layout.workspace}/{lock.workspace}", {".": tree} if tree else {})
                self._variables = connect(context, self.sandbox) | self.tool_variables() | dict(context.secrets)
            except BaseException:
                self.close()
                raise

    def put(self, files: Mapping[str, Path | bytes]) -> None:
        put(self.sandbox, self.ours, files)

    def shell(self, script: str, log: Log | None = None, seconds: float = math.inf, root: bool = False) -> Result:
        """Run a script in the project's folder, inside the environment."""
        prelude = (
            f"{activation(self.lock, self.layout, network=True)}OURS={quote(self.ours)}\ncd {quote(self.folder)}\n"
        )
        seconds = min(seconds, _STEP_SECONDS, self.context.seconds_left())
        return run(
            self.sandbox, prelude + script, seconds, self._variables, log or Log(None, self.context.secrets), root
        )

    def step(
        self, stage: Stage, title: str, script: str, shown: str = "", package: str = "", root: bool = False
    ) -> None:
        """Run a step of the build where the user sees it, and raise `Failure` if it fails."""
        emit = self.context.emit
        with reported(emit, title, shown):
            result = self.shell(script, Log(lambda text: emit(Output(text)), self.context.secrets), root=root)
            if not result.ok:
                self.context.seconds_left()
                late = f"It did not finish within {_STEP_SECONDS} s." if result.timed_out else ""
                raise Failure(stage, result.output, package, late)

    def quietly(self, script: str, needed: bool = False, seconds: float = _STEP_SECONDS) -> None:
        if not (result := self.shell(script, seconds=seconds)).ok and needed:
            raise Failure("setup", result.output)

    def read(self, path: str) -> str:
        """Read a text file in the sandbox. `path` must be quoted for the shell."""
        return self.shell(f"cat {path}", Log(cap=2**26)).output

    def run_steps(self, when: str) -> None:
        if not any(step.when == when for step in self.lock.steps):
            return
        # Until the disk's clock has moved on, which takes a second on Lustre.
        self.shell('cd "$OURS"; touch stamp; while touch now && ! [ now -nt stamp ]; do sleep 0.02; done')
        super().run_steps(when)
        if diff := self._changes():
            self.patch += diff
            self.context.emit(Patched(diff))

    def _changes(self) -> str:
        """A diff of the edits that the steps made to the source's text files."""
        root = quote(f"{self.sandbox.layout.workspace}/{self.lock.workspace}")
        listed = self.shell(f'cd {root} && find . -type f -cnewer "$OURS/stamp" -size -1024k').output
        lines: list[str] = []
        for name in sorted(posixpath.normpath(line) for line in listed.splitlines()):
            original = self.tree and self.tree / name
            if original and original.is_file() and original.resolve().is_relative_to(self.tree or ""):
                before, after = original.read_bytes().decode(errors="replace"), self.read(f"{root}/{quote(name)}")
                if "\0" not in before:
                    lines += difflib.unified_diff(
                        before.splitlines(), after.splitlines(), f"a/{name}", f"b/{name}", lineterm=""
                    )
        return "".join(f"{line}\n" for line in lines)

    def close(self) -> None:
        self.sandbox.close()
