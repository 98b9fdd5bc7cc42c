"""What a back end provides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, Protocol

from .limits import Limits, Overrun


@dataclass(frozen=True)
class Layout:
    """Where things are, as the code inside sees them. The defaults hold wherever the back end can mount."""

    prefix: str = "/opt/env"
    home: str = "/opt/home"
    workspace: str = "/workspace"
    scratch: str = "/tmp"
    input: str = "/mount/input"
    output: str = "/mount/output"
    assets: str = "/opt/assets"
    commands: str = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
    nests: bool = False  # a process inside may make namespaces of its own, and mount in them

    @property
    def linked(self) -> str:
        """The folder that holds the inputs which were added to a running sandbox."""
        return f"{self.input}.linked"


@dataclass(frozen=True)
class Mount:
    """A file or folder of the host, seen read-only at `name` in one area; with no name, it is that area."""

    host: Path
    area: Literal["input", "assets"]
    name: str = ""

    def inside(self, layout: Layout) -> str:
        return f"{getattr(layout, self.area)}/{self.name}".rstrip("/")


@dataclass(frozen=True)
class Access:
    """All that a sandbox may reach. It is fixed when the sandbox opens."""

    mounts: tuple[Mount, ...] = ()
    network: bool = False
    gpu: bool = False


@dataclass(frozen=True)
class Target:
    """The platform inside the sandbox, which need not be the host's."""

    platform: str  # as conda names it: linux-64
    system: str  # the version of glibc, or of macOS
    emulated: bool = False  # the processor is of another kind


class Process(Protocol):
    @property
    def stdin(self) -> IO[bytes]: ...
    @property
    def stdout(self) -> IO[bytes]: ...
    @property
    def stderr(self) -> IO[bytes]: ...

    def wait(self) -> int:
        """The exit status, as a shell gives it: 128 plus the signal for a killed process. Closes the streams."""


class Sandbox(Protocol):
    """An isolated place to run processes.

    Scratch and output last until `reset`. Outside a build, other writes may vanish with their process.
    """

    layout: Layout
    copies: bool  # mounts are copies here, so they do not follow later changes on the host

    def spawn(self, command: Sequence[str], variables: Mapping[str, str], root: bool = False) -> Process: ...

    def admit(self, mounts: Sequence[Mount]) -> dict[str, str] | None:
        """Add inputs without a restart, replacing those added before. Returns None if that is impossible.

        Returns the symbolic links that a process inside still has to make, each with its target.
        """

    def add_inputs(self, mounts: Sequence[Mount]) -> bool:
        """Put files and folders under `layout.linked`, beside those there. False if that is impossible or too much."""

    def overrun(self) -> Overrun | None:
        """After a process was killed: the limit that it was killed for, if any."""

    def stop(self) -> None:
        """End every process inside."""

    def reset(self) -> None:
        """Return to the snapshot that it was opened from."""

    def snapshot(self, key: str) -> None:
        """Keep this build under `key`, all but scratch, and close."""

    def close(self) -> None: ...


# Fills a folder on the host with the base of an environment, given the path that it will have inside.
Fill = Callable[[Path, str], None]


class Backend(Protocol):
    name: str
    has_root: bool
    limits: Limits  # of each sandbox that it opens

    def start(self) -> Target:
        """Check that a sandbox really starts, or raise `SandboxError` with the remedy."""

    def build(self, base: str, fill: Fill, access: Access) -> Sandbox:
        """Open a writable sandbox, whose environment `fill` provides. Equal `base` keys mean equal content."""

    def open(self, key: str, access: Access) -> Sandbox: ...

    def has(self, key: str) -> bool: ...

    def snapshots(self) -> list[str]: ...

    def remove(self, key: str) -> bool:
        """Remove a snapshot unless it is in use, and say whether it is gone."""

    def sweep(self) -> None:
        """Remove what killed processes and removed snapshots left behind."""
