"""What the back ends that run on this machine share: snapshots as folders, and child processes."""

import fcntl
import os
import platform
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

from ..errors import SandboxError
from ..files import remove_tree
from .claims import Claim, claim_new, sweep_unclaimed
from .limits import Limits, Overrun
from .meter import Meter
from .protocol import Access, Fill, Layout, Mount, Sandbox, Target

AREAS = ("env", "home", "workspace")
# What a slim Debian offers. The host's other programs stay off the PATH, or a recipe would work only on this machine.
_BASIC = """[ arch awk base64 basename bash cat chmod chown cksum cmp comm cp cut date dd df diff dirname du echo egrep
env expand expr false fgrep find fmt fold getconf grep gunzip gzip head hostname id install join kill ldd ln locale ls
md5sum mkdir mkfifo mktemp mv nice nl nohup nproc od paste printenv printf pwd readlink realpath rev rm rmdir sed seq sh
sha1sum sha256sum shuf sleep sort split stat stdbuf sync tac tail tar tee test timeout touch tr true truncate tty uname
uniq wc which whoami xargs yes zcat"""
_SUBDIRS = {"x86_64": "64", "aarch64": "aarch64", "arm64": "arm64", "ppc64le": "ppc64le"}


@cache
def _launcher(process: int) -> ThreadPoolExecutor:
    """Linux ends a `--die-with-parent` child with the thread that started it, so one thread that lasts starts them all."""
    return ThreadPoolExecutor(1, "toolmaker-launcher")


def widen(*pipes: IO[bytes]) -> None:
    """A large array crosses a wide pipe in half the time."""
    for pipe in pipes:
        with suppress(OSError, AttributeError):  # only Linux can, and only up to a quota
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**18)


def conda_platform(system: str, machine: str) -> str:
    if machine not in _SUBDIRS:
        raise SandboxError(f"conda-forge has no packages for {machine}. Use Docker with TOOLMAKER_DOCKER_PLATFORM.")
    return f"{system}-{_SUBDIRS[machine]}"


def host_target() -> Target:
    if sys.platform == "darwin":
        return Target(conda_platform("osx", platform.machine()), platform.mac_ver()[0])
    return Target(conda_platform("linux", platform.machine()), platform.libc_ver()[1])


class LocalProcess:
    def __init__(self, command: Sequence[str], variables: Mapping[str, str], folder: Path) -> None:
        pipe = subprocess.PIPE
        self._child = (
            _launcher(os.getpid())
            .submit(
                lambda: subprocess.Popen(
                    command, env=variables, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
                )
            )
            .result()
        )
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self.stdin: IO[bytes] = self._child.stdin
        self.stdout: IO[bytes] = self._child.stdout
        self.stderr: IO[bytes] = self._child.stderr
        self.pid = self._child.pid
        widen(self.stdin, self.stdout)

    @property
    def running(self) -> bool:
        return self._child.returncode is None

    def kill(self) -> None:
        if self.running:  # once it is reaped, its id may be someone else's
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)

    def wait(self) -> int:
        status = self._child.wait()
        for stream in (self.stdin, self.stdout, self.stderr):
            with suppress(BrokenPipeError):
                stream.close()
        return 128 - status if status < 0 else status


class LocalSandbox:
    layout: Layout
    copies = False

    def __init__(self, backend: "LocalBackend", environment: Claim, access: Access, building: bool) -> None:
        self._backend, self._environment, self._access, self._building = backend, environment, access, building
        self._private = claim_new(backend.root / "running")
        self._processes: list[LocalProcess] = []
        self._closed = False
        self._clear()
        self._meter = Meter(self, backend.limits, backend.root)

    def _clear(self) -> None:
        for name in ("scratch", "output"):
            remove_tree(self._private.folder / name)
            (self._private.folder / name).mkdir()

    def _command(self, command: Sequence[str]) -> Sequence[str]:
        raise NotImplementedError

    def spawn(self, command: Sequence[str], variables: Mapping[str, str], root: bool = False) -> LocalProcess:
        process = LocalProcess(self._command(command), variables, self._private.folder / "scratch")
        self._processes = [*(p for p in self._processes if p.running), process]
        self._meter.start()
        return process

    def admit(self, mounts: Sequence[Mount]) -> dict[str, str] | None:
        return None

    def overrun(self) -> Overrun | None:
        return self._meter.overrun

    def leaders(self) -> list[int]:
        return [process.pid for process in self._processes if process.running]

    def writable(self) -> list[Path]:
        own = [path for path in self._private.folder.iterdir() if not path.name.endswith("linked")]
        return [*own, self._environment.folder] if self._building else own

    def files_in_memory(self, members: Sequence[int]) -> int:
        return 0

    def stop(self) -> None:
        for process in self._processes:
            process.kill()

    def reset(self) -> None:
        self.stop()
        self._clear()

    def snapshot(self, key: str) -> None:
        self.stop()
        with suppress(FileExistsError):  # another process built the same lock meanwhile
            (self._backend.root / "keys" / key).symlink_to(f"../built/{self._environment.folder.name}")
            self._building = False
        self.close()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._meter.close()
            self.stop()
            self._private.release(remove=True)
            if self._building:  # Removing a whole environment takes seconds, which an interrupt must not wait for.
                threading.Thread(target=self._environment.release, args=(True,)).start()
            else:
                self._environment.release()


class LocalBackend:
    """An environment never moves, since its path may be written into its files. A key is a link to it."""

    name: str
    has_root = False
    limits = Limits()

    def __init__(self, cache: Path) -> None:
        self.root = cache / "environments" / self.name

    def _sandbox(self, environment: Claim, access: Access, building: bool) -> Sandbox:
        raise NotImplementedError

    def _prepare(self) -> None:
        for name in ("keys", "commands"):
            (self.root / name).mkdir(parents=True, exist_ok=True)
        for command in set(_BASIC.split()) - set(os.listdir(self.root / "commands")):
            if found := next((path for b in ("/usr/bin", "/bin") if (path := Path(b, command)).exists()), None):
                with suppress(FileExistsError):
                    (self.root / "commands" / command).symlink_to(found)

    def build(self, base: str, fill: Fill, access: Access) -> Sandbox:
        environment = claim_new(self.root / "built")
        sandbox = self._sandbox(environment, access, building=True)
        try:
            for area in AREAS:
                (environment.folder / area).mkdir()
            fill(environment.folder / "env", sandbox.layout.prefix)
        except BaseException:
            sandbox.close()
            raise
        return sandbox

    def open(self, key: str, access: Access) -> Sandbox:
        return self._sandbox(Claim((self.root / "keys" / key).resolve()), access, building=False)

    def has(self, key: str) -> bool:
        link = self.root / "keys" / key
        if link.is_symlink() and not link.exists():
            link.unlink(missing_ok=True)
        return link.exists()

    def snapshots(self) -> list[str]:
        return [link.name for link in self.root.glob("keys/*")]

    def remove(self, key: str) -> bool:
        if not self.has(key):
            return True
        claim = Claim((self.root / "keys" / key).resolve())
        if alone := claim.alone():
            (self.root / "keys" / key).unlink(missing_ok=True)  # first, so that a half-removed one is never opened
        return claim.release(remove=alone)

    def sweep(self) -> None:
        sweep_unclaimed(
            (*self.root.glob("running/*"), *self.root.glob("built/*")),
            lambda folder: folder.resolve() in {key.resolve() for key in self.root.glob("keys/*")},
        )
