"""Linux namespaces through bubblewrap: no daemon and no root."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ...core.files import write_atomically
from ...errors import SandboxError
from ..environments.programs import program
from ..host.local import LocalBackend, account_files
from ..host.mounting import ETC, LAYOUT, SYSTEM, MountingSandbox
from ..host.seccomp import MACHINES, without_keyrings
from ..platforms import host_target
from ..protocol import Target

_OPTIONS = {"writable": "--bind", "needed": "--ro-bind", "optional": "--ro-bind-try", "device": "--dev-bind"}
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
    for path in SYSTEM:
        arguments += ["--symlink", os.readlink(path), path] if os.path.islink(path) else ["--ro-bind-try", path, path]
    for name in ETC:
        arguments += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
    return [*arguments, "--tmpfs", "/usr/local", "--proc", "/proc", "--dev", "/dev"]


class BubblewrapSandbox(MountingSandbox):
    _backend: "Bubblewrap"
    _in_memory = ("/", "/dev")  # its root takes the writes to the environment

    def _command(self, command: Sequence[str]) -> Sequence[str]:
        layout = self.layout
        arguments = [str(self._backend.program), *_isolation(), "--uid", str(_user()), "--dir", layout.input]
        for host, inside in self._areas():
            arguments += (
                ["--bind", str(host), inside]
                if self._building
                else ["--overlay-src", str(host), "--tmp-overlay", inside]
            )
        for name in ("passwd", "group"):
            arguments += ["--ro-bind", str(self._backend.root / f"{name}.{os.getuid()}.{_user()}"), f"/etc/{name}"]
        for bind in self._binds():
            arguments += [_OPTIONS[bind.kind], str(bind.host), bind.inside]
        if self._access.network:
            arguments += ["--share-net"]
        if self._backend.filter:  # bubblewrap reads it from a descriptor
            arguments = ["/bin/sh", "-c", 'exec "$@" 9<"$0"', str(self._backend.filter), *arguments, "--seccomp", "9"]
        return [*arguments, "--chdir", layout.scratch, "--", "bash", "-c", self._capped(), "bash", *command]


class Bubblewrap(LocalBackend):
    name = "bubblewrap"
    sandbox_class = BubblewrapSandbox
    alike = ("apptainer",)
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
        overlay = ["--overlay-src", str(self.root / "commands"), "--tmp-overlay", LAYOUT.commands]
        tried = subprocess.run([self.program, *_isolation(), *overlay, "/bin/true"], capture_output=True, text=True)
        if tried.returncode:
            remedy = "It needs Linux 5.11 or later, and TOOLMAKER_CACHE on a disk that can lie under an overlay."
            reason = tried.stderr.strip()
            raise SandboxError(f"bubblewrap does not start ({reason}). {remedy if 'overlay' in reason else _REFUSED}")
        for name, text in account_files(LAYOUT.home, _user()).items():
            if not (path := self.root / f"{name}.{os.getuid()}.{_user()}").exists():
                write_atomically(path, text.encode())
        if platform.machine() in MACHINES:
            self.filter = self.root / f"without-keyrings.{platform.machine()}"
            if not self.filter.exists() or self.filter.read_bytes() != without_keyrings():
                write_atomically(self.filter, without_keyrings())
        return target


create = Bubblewrap
