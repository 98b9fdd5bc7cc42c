"""Linux namespaces through bubblewrap: no daemon and no root."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...core.files import write_atomically
from ...errors import SandboxError
from ..environments.programs import program
from ..host.hard_links import add_inputs, link_inputs
from ..host.local import AREAS, LocalBackend, LocalSandbox, account_files
from ..host.seccomp import MACHINES, without_keyrings
from ..host.usage import used_space
from ..platforms import host_target
from ..protocol import Layout, Mount, Target

_LAYOUT = Layout(commands="/opt/commands", nests=True)
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_ETC = ("alternatives", "ld.so.cache", "localtime", "nsswitch.conf", "hosts", "os-release", "protocols", "services")
_REFUSED = (
    "This system forbids the user namespaces that it needs, as Ubuntu 24.04 and many containers do. "
    "An administrator can allow them: `sysctl kernel.apparmor_restrict_unprivileged_userns=0` on Ubuntu, "
    "or `sysctl user.max_user_namespaces=15000`."
)


def _user() -> int:
    """The user id inside the sandbox. Never root, who would need a capability to create a nested namespace."""
    return os.getuid() or 1000


def _isolation() -> list[str]:
    arguments = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
    for path in _SYSTEM:
        arguments += ["--symlink", os.readlink(path), path] if os.path.islink(path) else ["--ro-bind-try", path, path]
    for name in _ETC:
        arguments += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
    return [*arguments, "--tmpfs", "/usr/local", "--proc", "/proc", "--dev", "/dev"]


class BubblewrapSandbox(LocalSandbox):
    layout = _LAYOUT
    _backend: "Bubblewrap"

    def _command(self, command: Sequence[str]) -> Sequence[str]:
        layout, private, access = self.layout, self._private.folder, self._access
        arguments = [str(self._backend.program), *_isolation()]
        for area, inside in zip(AREAS, (layout.prefix, layout.home, layout.workspace), strict=True):
            host = str(self._environment.folder / area)
            arguments += (
                ["--bind", host, inside] if self._building else ["--overlay-src", host, "--tmp-overlay", inside]
            )
        for name, inside in (("scratch", layout.scratch), ("output", layout.output)):
            arguments += ["--bind", str(private / name), inside]
        arguments += ["--ro-bind", str(self._backend.root / "commands"), layout.commands, "--dir", layout.input]
        (private / "linked").mkdir(exist_ok=True)
        arguments += ["--ro-bind", str(private / "linked"), layout.linked]
        arguments += ["--uid", str(_user())]
        for name in ("passwd", "group"):
            arguments += ["--ro-bind", str(self._backend.root / f"{name}.{os.getuid()}.{_user()}"), f"/etc/{name}"]
        for mount in access.mounts:
            # An earlier call's input may be gone by the time that a later call's files are copied out.
            bind = "--ro-bind-try" if mount.area == "input" else "--ro-bind"
            arguments += [bind, str(mount.host), mount.inside(layout)]
        if access.network:
            arguments += ["--share-net", "--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf"]
        hardware = "/sys" if access.gpu else "/sys/devices/system/cpu"
        arguments += ["--ro-bind-try", hardware, hardware]
        for device in Path("/dev").glob("nvidia*") if access.gpu else ():
            arguments += ["--dev-bind", str(device), str(device)]
        # Code can fork faster than the meter checks. This limit is per namespace, counts threads, and exempts root.
        capped = ["bash", "-c", f'ulimit -u {4 * self._meter.limits.processes + 1024} 2>/dev/null; exec "$@"', "bash"]
        if self._backend.filter:  # bubblewrap reads it from a descriptor
            arguments = ["/bin/sh", "-c", 'exec "$@" 9<"$0"', str(self._backend.filter), *arguments, "--seccomp", "9"]
        return [*arguments, "--chdir", layout.scratch, "--", *capped, *command]

    def admit(self, mounts: Sequence[Mount]) -> dict[str, str] | None:
        return link_inputs(self._private.folder / "linked", mounts, self.layout)

    def add_inputs(self, mounts: Sequence[Mount]) -> bool:
        return add_inputs(self._private.folder / "linked", mounts)

    def files_in_memory(self, members: Sequence[int]) -> int:
        """The bytes in the sandbox's two tmpfs mounts: its root, which takes writes to the environment, and /dev."""
        for pid in members:
            with suppress(OSError):
                if os.path.samefile(f"/proc/{pid}/root{self.layout.scratch}", self._private.folder / "scratch"):
                    return used_space(f"/proc/{pid}/root") + used_space(f"/proc/{pid}/root/dev")
        return 0


class Bubblewrap(LocalBackend):
    name = "bubblewrap"
    sandbox_class = BubblewrapSandbox
    program: Path
    filter: Path | None = None

    def start(self) -> Target:
        if sys.platform != "linux":
            raise SandboxError("bubblewrap runs only on Linux.")
        target = host_target()
        self._prepare()
        found = shutil.which("bwrap")
        if found and b"--tmp-overlay" in subprocess.run([found, "--help"], capture_output=True).stdout:
            self.program = Path(found)
        else:  # the host has no bwrap that can make overlays
            self.program = program(self._settings, target, "bubblewrap >=0.11") / "bin/bwrap"
        overlay = ["--overlay-src", str(self.root / "commands"), "--tmp-overlay", _LAYOUT.commands]
        tried = subprocess.run([self.program, *_isolation(), *overlay, "/bin/true"], capture_output=True, text=True)
        if tried.returncode:
            remedy = "It needs Linux 5.11 or later, and TOOLMAKER_CACHE on a disk that can lie under an overlay."
            reason = tried.stderr.strip()
            raise SandboxError(f"bubblewrap does not start ({reason}). {remedy if 'overlay' in reason else _REFUSED}")
        for name, text in account_files(_LAYOUT.home, _user()).items():
            if not (path := self.root / f"{name}.{os.getuid()}.{_user()}").exists():
                write_atomically(path, text.encode())
        if platform.machine() in MACHINES:
            self.filter = self.root / f"without-keyrings.{platform.machine()}"
            if not self.filter.exists() or self.filter.read_bytes() != without_keyrings():
                write_atomically(self.filter, without_keyrings())
        return target


create = Bubblewrap
