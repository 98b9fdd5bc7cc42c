"""Where the steps of a lock are carried out: in a sandbox now, or written down as a script for later."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from shlex import join

from ...core.events import Emit
from ...core.lock import Lock, Package
from ...core.settings import Toolmaker
from ..protocol import Layout
from .activation import repository
from .failure import Stage


@dataclass
class StepRunner(ABC):
    """Runs scripts in the project's folder, inside the environment. `$OURS` is the folder that `put` writes to."""

    settings: Toolmaker
    emit: Emit
    granted: Collection[str]
    layout: Layout
    ours: str
    lock: Lock
    tree: Path | None

    @abstractmethod
    def put(self, files: Mapping[str, Path | bytes]) -> None: ...

    @abstractmethod
    def step(
        self, stage: Stage, title: str, script: str, shown: str = "", package: str = "", root: bool = False
    ) -> None: ...

    @abstractmethod
    def quietly(self, script: str, needed: bool = False, seconds: float = 3600) -> None:
        """Run a step without showing it. Its failure is ignored unless it is `needed`."""

    def put_packages(self, files: Mapping[Package, Path]) -> None:
        self.put({f"files/{path.name}": path for path in files.values()})

    @property
    def folder(self) -> str:
        return posixpath.join(repository(self.lock, self.layout), self.lock.folder)

    def tool_variables(self) -> dict[str, str]:
        layout = self.layout
        return {
            "PATH": f"{layout.prefix}/bin:{self.ours}/uv/bin:{layout.commands}",
            "UV_PYTHON": f"{layout.prefix}/bin/python",
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_CONFIG_FILE": f"{self.ours}/uv.toml",
            # The repository's code can write here, so this cache is private to the build and ends with it.
            "UV_CACHE_DIR": f"{self.ours}/cache",
            "UV_LINK_MODE": "copy",
            "UV_HTTP_TIMEOUT": "180",
            "PIP_NO_CACHE_DIR": "off",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "NO_COLOR": "1",
            "DEBIAN_FRONTEND": "noninteractive",
        }

    def prepare(self) -> None:
        if self.lock.apt:
            command = apt_command(self.lock)
            self.step("setup", "Installing Debian packages", f"apt-get update -q && {command}", command, root=True)
        self.run_steps("before")

    def run_steps(self, when: str) -> None:
        for step in (step for step in self.lock.steps if step.when == when):
            self.step("setup", "Running a set-up command", f"set -e\n{step.command}", step.command, step.command)


def apt_command(lock: Lock) -> str:
    return join(["apt-get", "install", "-y", "--no-install-recommends", "--", *lock.apt])
