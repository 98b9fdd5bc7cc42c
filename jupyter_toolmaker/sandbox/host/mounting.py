"""What the back ends with namespaces share: the host's system read-only, and all else at the same fixed paths."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ..protocol import Layout, Mount
from .hard_links import add_inputs, link_inputs
from .local import AREAS, LocalSandbox
from .usage import used_space

LAYOUT = Layout(commands="/opt/commands", nests=True)
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
ETC = ("alternatives", "ld.so.cache", "localtime", "nsswitch.conf", "hosts", "os-release", "protocols", "services")


class Bind(NamedTuple):
    host: Path
    inside: str
    kind: Literal["writable", "needed", "optional", "device"] = "optional"  # the middle two are read-only


class MountingSandbox(LocalSandbox):
    layout = LAYOUT
    _in_memory: tuple[str, ...]  # its tmpfs mounts

    def _areas(self) -> Iterator[tuple[Path, str]]:
        """The environment's folders, each with its place inside."""
        places = (self.layout.prefix, self.layout.home, self.layout.workspace)
        return zip((self._environment.folder / area for area in AREAS), places, strict=True)

    def _binds(self) -> Iterator[Bind]:
        """All that the sandbox sees beside the system and the environment."""
        layout, private, access = self.layout, self._private.folder, self._access
        (private / "linked").mkdir(exist_ok=True)
        yield Bind(private / "scratch", layout.scratch, "writable")
        yield Bind(private / "output", layout.output, "writable")
        yield Bind(self._backend.root / "commands", layout.commands, "needed")
        yield Bind(private / "linked", layout.linked, "needed")
        for mount in access.mounts:
            # An earlier call's input may be gone by the time that a later call's files are copied out.
            yield Bind(mount.host, mount.inside(layout), "optional" if mount.area == "input" else "needed")
        if access.network:
            yield Bind(Path("/etc/resolv.conf"), "/etc/resolv.conf")
        hardware = "/sys" if access.gpu else "/sys/devices/system/cpu"
        yield Bind(Path(hardware), hardware)
        for device in Path("/dev").glob("nvidia*") if access.gpu else ():
            yield Bind(device, str(device), "device")

    def _capped(self) -> str:
        """A script that runs its arguments under a cap on processes, since code can fork faster than the meter checks."""
        # The cap is per user namespace, counts threads, and exempts root.
        return f'ulimit -u {4 * self._meter.limits.processes + 1024} 2>/dev/null; exec "$@"'

    def admit(self, mounts: Sequence[Mount]) -> dict[str, str] | None:
        return link_inputs(self._private.folder / "linked", mounts, self.layout)

    def add_inputs(self, mounts: Sequence[Mount]) -> bool:
        return add_inputs(self._private.folder / "linked", mounts)

    def files_in_memory(self, members: Sequence[int]) -> int:
        for pid in members:
            with suppress(OSError):
                if os.path.samefile(f"/proc/{pid}/root{self.layout.scratch}", self._private.folder / "scratch"):
                    return sum(used_space(f"/proc/{pid}/root{path}") for path in self._in_memory)
        return 0
