"""The Apptainer or Singularity that a cluster has installed. It needs no image: the root is a folder of mount points.

It uses no overlay either, which a setuid install, an old kernel or a parallel file system may each refuse.
"""

import base64
import csv
import io
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from shlex import join, quote

from ...core.files import ancestors, remove_tree
from ...errors import SandboxError
from ..commands import run
from ..host.claims import Claim
from ..host.local import AREAS, LocalBackend, account_files
from ..host.local_process import LocalProcess
from ..host.mounting import ETC, SYSTEM, Bind, MountingSandbox
from ..host.seccomp import profile_without_keyrings
from ..host.working_copy import working_copy
from ..platforms import host_target
from ..protocol import Access, Target

_OPTIONS = (
    "--containall --no-mount home,cwd,tmp,sys,hostfs,bind-paths --no-eval --no-privs --no-nv --no-rocm --writable"
)
_NEEDS = (
    "It must be Apptainer 1.2 or later, or a SingularityCE as recent, installed setuid or with user namespaces allowed, "
    "and apptainer.conf must allow `container dir` and `user bind control`."
)
# Root may change the kernel's settings here by its id alone.
_KERNEL = ("/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus")
_NOT_THE_SITES = {"/proc", "/dev", "/usr/local", "/.singularity.d/libs"}  # its own, or hidden by one of ours
_ORIGINALS = "/opt/originals"
_NAMESPACES = {"net": "network", "pid": "processes", "ipc": "shared memory"}
# Apptainer obeys variables, adds its own, and expands values. So ours cross as one, and never as an argument, which
# the machine's other users can read.
_UNPACK = 'script=$(base64 -d <<<"$TOOLMAKER_START") && unset $(compgen -e) && eval "$script"'
# Apptainer outlives its parent. So a shell beside it waits for the end of a pipe that we hold, and then ends both.
_WITH_US = '(exec 8<>"$0" <"$0" 8>&- >&- 2>&-; read -r _; kill -9 0) & "$@"; status=$?; kill $!; exit $status'


def _mount_points(table: bytes) -> list[str]:
    """The mount points in a `mountinfo` file."""
    escaped = (line.split(b" ")[4] for line in table.split(b"\n") if line)
    return [os.fsdecode(re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), path)) for path in escaped]


def _filters(status: str) -> int:
    """How many seccomp filters a process has. Before Linux 5.9, only whether it has any."""
    fields = dict(re.findall(r"^(Seccomp\w*):\s+(\d+)", status, re.M))
    return int(fields.get("Seccomp_filters", fields.get("Seccomp", 0)))


def _with_inner_mounts(binds: Sequence[Bind]) -> Iterator[Bind]:
    """Apptainer makes a folder read-only, but not the disks that are mounted inside it."""
    points = dict.fromkeys(_mount_points(Path("/proc/self/mountinfo").read_bytes()))
    for bind in binds:
        yield bind
        if bind.kind in ("needed", "optional") and bind.host.is_dir():
            top = f"{bind.host.resolve()}/".replace("//", "/")
            inner = (point for point in points if point.startswith(top) and os.path.exists(point))
            yield from (Bind(Path(point), f"{bind.inside}/{point.removeprefix(top)}") for point in inner)


def _option(bind: Bind) -> str:
    fields = ["type=bind", f"source={bind.host}", f"destination={bind.inside}"]
    csv.writer(line := io.StringIO()).writerow(fields if bind.kind in ("writable", "device") else [*fields, "ro"])
    return f"--mount={line.getvalue()[:-2]}"


class ApptainerSandbox(MountingSandbox):
    _backend: "Apptainer"
    _in_memory = ("/dev/shm",)

    def __init__(self, backend: LocalBackend, environment: Claim, access: Access, building: bool) -> None:
        super().__init__(backend, environment, access, building)
        self._roots: dict[Path, LocalProcess] = {}
        os.mkfifo(self._private.folder / "lifeline", 0o600)
        self._lifeline = (self._private.folder / "lifeline").open("r+b", 0)
        for name, text in account_files(self.layout.home).items():
            (self._private.folder / name).write_text(text)

    def close(self) -> None:
        self._lifeline.close()
        super().close()

    def _clear(self) -> None:
        super()._clear()
        for area in () if self._building else AREAS[1:]:
            remove_tree(self._private.folder / area)
            working_copy(self._environment.folder / area, self._private.folder / area, Path(_ORIGINALS, area))

    def binds(self) -> list[Bind]:
        binds = [Bind(Path(path), path) for path in SYSTEM if not os.path.islink(path)]
        binds += [Bind(Path("/etc", name), f"/etc/{name}") for name in ETC]
        binds += [Bind(self._private.folder / name, f"/etc/{name}") for name in ("passwd", "group")]
        binds += [Bind(Path(path), path) for path in _KERNEL if not os.getuid()]
        for host, inside in self._areas():
            if self._building or host.name == "env":
                binds.append(Bind(host, inside, "writable" if self._building else "needed"))
            else:
                binds += [Bind(self._private.folder / host.name, inside, "writable")]
                binds += [Bind(host, f"{_ORIGINALS}/{host.name}", "needed")]
        wanted = [bind for bind in (*binds, *self._binds()) if bind.kind != "optional" or bind.host.exists()]
        shown = {b.inside: b for b in _with_inner_mounts(wanted) if "/usr/local" not in ancestors(b.inside)}
        return [*shown.values(), Bind(self._backend.root / "empty", "/usr/local")]

    def _new_root(self, binds: Sequence[Bind]) -> Path:
        """Each process has its own, since code may have left links in an earlier one."""
        for ended in [root for root, process in self._roots.items() if not process.running]:
            remove_tree(ended)
            self._roots.pop(ended, None)
        root = self._private.folder / "roots" / uuid.uuid4().hex[:8]
        for folder in ("/proc", "/dev", self.layout.input):
            (root / folder[1:]).mkdir(parents=True)
        for bind in binds:
            point = root / bind.inside[1:]
            (point if bind.host.is_dir() else point.parent).mkdir(parents=True, exist_ok=True)
            point.touch()
        for path in filter(os.path.islink, SYSTEM):
            (root / path[1:]).symlink_to(os.readlink(path))
        return root

    def _apptainer(self, root: Path, binds: Sequence[Bind]) -> list[str]:
        options = [*_OPTIONS.split(), "--pwd", self.layout.scratch, f"--security=seccomp:{self._backend.filter}"]
        options += [] if self._access.network else ["--net", "--network", "none"]
        return [self._backend.program, "--silent", "exec", *options, *map(_option, binds), str(root)]

    def _command(self, command: Sequence[str]) -> Sequence[str]:
        return ["/bin/sh", "-c", _WITH_US, str(self._lifeline.name), *command]

    def spawn(self, command: Sequence[str], variables: Mapping[str, str], root: bool = False) -> LocalProcess:
        exports = "".join(f"export {quote(f'{name}={value}')}\n" for name, value in variables.items())
        start = base64.b64encode(os.fsencode(exports + self._capped())).decode()
        # The user's APPTAINER_BIND and its like stay out. A cluster's module may need these two to start it at all.
        outer = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
        outer |= {f"{name}ENV_TOOLMAKER_START": start for name in ("APPTAINER", "SINGULARITY")}
        folder = self._new_root(binds := self.binds())
        # In a session of its own, the code cannot signal the shell outside.
        inner = ["setsid", "/bin/bash", "-c", _UNPACK, "bash", *command]
        self._roots[folder] = process = super().spawn([*self._apptainer(folder, binds), *inner], outer)
        return process


class Apptainer(LocalBackend):
    name = "apptainer"
    sandbox_class = ApptainerSandbox
    alike = ("bubblewrap",)
    program: str
    filter: Path

    def start(self) -> Target:
        found = shutil.which("apptainer") or shutil.which("singularity")
        if sys.platform != "linux" or not found:
            raise SandboxError(
                "Neither `apptainer` nor `singularity` is on the PATH. On a cluster, try `module load apptainer` "
                "before you start Jupyter."
            )
        self.program, self.filter = os.path.abspath(found), profile_without_keyrings(self.root)
        self._prepare()
        (self.root / "empty").mkdir(exist_ok=True)
        if faults := list(self._faults()):
            raise SandboxError(
                f"{self.program} does not isolate here: {'; '.join(faults)}. Ask your administrator about "
                "apptainer.conf and any script that wraps the program, or choose another sandbox."
            )
        return host_target()

    def _look(self) -> tuple[dict[str, int], str]:
        """The inode that a sandbox should have at each mount point, and what one says of itself."""
        with closing(self.build("", lambda *_: None, Access())) as sandbox:
            assert isinstance(sandbox, ApptainerSandbox)
            asked = {bind.inside: bind.host.stat().st_ino for bind in sandbox.binds()}
            script = f"""cd /proc/self; readlink {join(f"ns/{name}" for name in _NAMESPACES)}; cat status
                stat -c '%n %i' {join(asked)}; echo mounts:; cat mountinfo"""
            try:
                if (seen := run(sandbox, script, timeout=60)).ok:
                    return asked, seen.output
                reason = seen.output or "it hangs"
            except SandboxError as error:
                reason = str(error).partition("(")[2].rpartition(")")[0]
        raise SandboxError(f"{self.program} does not start ({' '.join(reason.split())}). {_NEEDS}")

    def _faults(self) -> Iterator[str]:
        """Where a site forbids an option, Apptainer only warns, and runs without it."""
        asked, seen = self._look()
        about, _, table = seen.partition("mounts:\n")
        for name, what in _NAMESPACES.items():
            if os.readlink(f"/proc/self/ns/{name}") in about:
                yield f"it shares the machine's {what}"
        if not (re.search(r"^CapEff:\s+0+$", about, re.M) and re.search(r"^NoNewPrivs:\s+1$", about, re.M)):
            yield "it leaves the code privileges"
        if _filters(about) <= _filters(Path("/proc/self/status").read_text()):
            yield "it has no seccomp, so your keyrings could be read"
        ours = {"/", *(place for place, inode in asked.items() if f"\n{place} {inode}\n" in about)}
        added = [point for point in dict.fromkeys(_mount_points(table.encode())) if point not in ours]
        if added := [point for point in added if _NOT_THE_SITES.isdisjoint(ancestors(point))]:
            yield f"it mounts files of the machine at {', '.join(added)}"


create = Apptainer
