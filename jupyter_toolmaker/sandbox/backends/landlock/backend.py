"""`landlock`: the host's own files, of which the kernel lets a process open only those listed here."""

import marshal
import os
import platform
import selectors
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....core.files import remove_tree, staging
from ....errors import SandboxError
from ...host.claims import Claim
from ...host.hard_links import link_inputs
from ...host.local import AREAS, LocalBackend, account_files
from ...host.mountless import MountlessBackend, MountlessSandbox
from ...host.seccomp import MACHINES, numbers
from ...host.working_copy import working_copy
from ...platforms import host_target
from ...protocol import Access, Mount, Target
from . import ruleset
from .filter import landlock_filter

# Version 1 cannot let a file move between two folders, which installers do all the time.
_OLDEST = 2
_NEEDS = "It needs Linux 5.19 or later with `landlock` among the security modules (the `lsm=` boot option)."
_BOOT = "import sys; sys.path.append(sys.argv[1]); from landlock.launcher import main; main(sys.argv[2], sys.argv[3:])"
_SYSTEM = ("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm")
# Landlock cannot hide a file, and libraries fail on one that exists and will not open. None of these holds a secret.
_ETC = """alternatives debian_version fonts gai.conf host.conf hosts ld.so.cache ld.so.conf ld.so.conf.d localtime
lsb-release mime.types nsswitch.conf os-release protocols redhat-release resolv.conf services ssl/certs ssl/openssl.cnf
system-release timezone"""
_PROC = "cpuinfo filesystems loadavg meminfo stat sys/kernel/osrelease sys/kernel/random sys/vm uptime version vmstat"
_DEVICES = (b"/dev/null", b"/dev/zero", b"/dev/full", b"/dev/random", b"/dev/urandom")


def _launcher(policy: Path) -> list[str]:
    # A cluster's `module load python` gives a Python that does not start without this.
    libraries = os.environ.get("LD_LIBRARY_PATH")
    before = ["/usr/bin/env", f"LD_LIBRARY_PATH={libraries}"] if libraries else []
    return [*before, sys.executable, "-I", "-S", "-c", _BOOT, str(Path(__file__).parent.parent), str(policy)]


class LandlockSandbox(MountlessSandbox):
    _backend: "Landlock"

    def __init__(self, backend: LocalBackend, environment: Claim, access: Access, building: bool) -> None:
        super().__init__(backend, environment, access, building)
        self._admitted: list[Path] = []
        lasting, private = environment.folder, self._private.folder
        if not building:
            self.layout = replace(self.layout, home=str(private / "home"), workspace=str(private / "workspace"))
        own = [private / "scratch", private / "output"]
        own += [lasting / area for area in AREAS] if building else [private / "home", private / "workspace"]
        given = [*(lasting / area for area in AREAS), *(private / name for name in ("input", "input.linked", "assets"))]
        (private / "input.linked").mkdir()
        given += [mount.host for mount in access.mounts]
        self._backend.write_policy(private, given, own, access, self.layout.home)

    def _clear(self) -> None:
        super()._clear()
        remove_tree(self._private.folder / "shm")
        (self._private.folder / "shm").mkdir()
        for area in () if self._building else ("home", "workspace"):
            remove_tree(self._private.folder / area)
            working_copy(self._environment.folder / area, self._private.folder / area)

    def _command(self, command: Sequence[str]) -> Sequence[str]:
        return [*_launcher(self._private.folder / "policy"), *super()._command(command)]

    def admit(self, mounts: Sequence[Mount]) -> dict[str, str] | None:
        links = link_inputs(Path(self.layout.linked), mounts, self.layout)
        if links is None:
            return None
        for old in self._admitted:
            old.unlink()
        self._admitted = list(map(Path, links))
        for link in self._admitted:  # here, since nothing inside may write among the inputs
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(links[str(link)])
        return {}

    def stop(self) -> None:
        super().stop()
        # Each broker keeps this pipe open until it has ended every process under it. A shared disk may have no locks.
        with suppress(FileNotFoundError):
            pipe = os.open(self._private.folder / "policy.brokers", os.O_RDONLY | os.O_NONBLOCK)
            with open(pipe, "rb", 0) as brokers, selectors.DefaultSelector() as selector:
                if brokers.read(1) is None:
                    selector.register(brokers, selectors.EVENT_READ)
                    selector.select(10)


class Landlock(MountlessBackend):
    name = "landlock"
    sandbox_class = LandlockSandbox
    version: int

    def start(self) -> Target:
        if sys.platform != "linux" or platform.machine() not in MACHINES:
            raise SandboxError("Landlock runs only on Linux, on x86-64 and Arm.")
        self.version = ruleset.version()
        if self.version < _OLDEST:
            raise SandboxError(f"This kernel's Landlock is {'too old' if self.version else 'off or missing'}. {_NEEDS}")
        self._prepare()
        with staging(self.root) as folder:
            (folder / "shm").mkdir()
            self.write_policy(folder, [], [folder / "shm"], Access(), "/")
            # `chmod` works only if the broker may read the memory of the process that asks for it.
            command = [*_launcher(folder / "policy"), "chmod", "700", str(folder / "shm")]
            tried = subprocess.run(command, env={"PATH": str(self.root / "commands")}, capture_output=True, text=True)
        if tried.returncode:
            raise SandboxError(
                f"Landlock does not start ({tried.stderr.strip().rpartition(chr(10))[2]}). "
                "It needs seccomp's user notifications, and kernel.yama.ptrace_scope at 1 or less."
            )
        return host_target()

    def write_policy(self, private: Path, given: list[Path], own: list[Path], access: Access, home: str) -> None:
        """Write the launcher's policy: system files and `given` may be read, and `own` may be changed."""
        readable = [*_SYSTEM, *(f"/usr/{name}" for name in os.listdir("/usr") if name != "local")]
        readable += [*(f"/etc/{name}" for name in _ETC.split()), *(f"/proc/{name}" for name in _PROC.split())]
        readable += ["/sys", "/proc/driver", "/proc/devices", "/proc/modules"] if access.gpu else []
        stand_ins = account_files(home) | {"gitconfig": ""}
        for name, text in stand_ins.items():
            (private / name).write_text(text)
        policy: dict[str, Any] = {
            "version": self.version,
            "readable": [*map(os.fsencode, readable), *map(bytes, (self.root / "commands", *given))],
            "writable": [bytes(path.resolve()) for path in own],
            "devices": [*_DEVICES, *map(bytes, Path("/dev").glob("nvidia*") if access.gpu else ())],
            "shm": os.fsencode(private.resolve() / "shm"),
            "stand-ins": {f"/etc/{name}".encode(): os.fsencode(private / name) for name in stand_ins},
            "processes": self.limits.processes,
            "numbers": numbers(),
            "filter": landlock_filter(self.version, access.network),
        }
        os.mkfifo(private / "policy.brokers", 0o600)
        (private / "policy").write_bytes(marshal.dumps(policy))
