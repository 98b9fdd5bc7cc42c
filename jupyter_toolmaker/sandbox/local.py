"""What the back ends that run on this machine share: snapshots as folders, and child processes."""

import fcntl
import os
import platform
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO

from ..errors import SandboxError
from ..files import remove_tree
from .protocol import Access, Fill, Layout, Sandbox, Target

AREAS = ("env", "home", "workspace")
# What a slim Debian offers. The host's other programs stay off the PATH, or a recipe would work only on this machine.
_BASIC = """[ arch awk base64 basename bash cat chmod chown cksum cmp comm cp cut date dd df diff dirname du echo egrep
env expand expr false fgrep find fmt fold getconf grep gunzip gzip head hostname id install join kill ldd ln locale ls
md5sum mkdir mkfifo mktemp mv nice nl nohup nproc od paste printenv printf pwd readlink realpath rev rm rmdir sed seq sh
sha1sum sha256sum shuf sleep sort split stat stdbuf sync tac tail tar tee test timeout touch tr true truncate tty uname
uniq wc which whoami xargs yes zcat"""
_SUBDIRS = {"x86_64": "64", "aarch64": "aarch64", "arm64": "arm64", "ppc64le": "ppc64le"}
# Linux ends a `--die-with-parent` child with the thread that started it, so one thread that lasts starts them all.
_LAUNCHER = ThreadPoolExecutor(1, "toolmaker-launcher")


def conda_platform(system: str, machine: str) -> str:
    if machine not in _SUBDIRS:
        raise SandboxError(f"conda-forge has no packages for {machine}. Use Docker with TOOLMAKER_DOCKER_PLATFORM.")
    return f"{system}-{_SUBDIRS[machine]}"


def host_target() -> Target:
    if sys.platform == "darwin":
        return Target(conda_platform("osx", platform.machine()), platform.mac_ver()[0])
    return Target(conda_platform("linux", platform.machine()), platform.libc_ver()[1])


class Claim:
    """A folder in use. The lock is the kernel's, so it ends with the process however that ends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = (folder / "claim").open("a+")
        self.share()

    def share(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_SH)

    def alone(self) -> bool:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.share()  # a refused conversion drops the shared lock
            return False
        return True

    def release(self, remove: bool = False) -> bool:
        removed = remove and self.alone()
        if removed:
            remove_tree(self.folder)
        self._file.close()
        return removed


def _claim_new(parent: Path) -> Claim:
    folder = parent / uuid.uuid4().hex[:12]
    folder.mkdir(parents=True, mode=0o700)
    # A shared disk hands its own group down, and an overlay cannot copy up a file of a group that it has not mapped.
    os.chown(folder, -1, os.getgid())
    folder.chmod(0o700)
    return Claim(folder)


class LocalProcess:
    def __init__(self, command: Sequence[str], variables: Mapping[str, str], folder: Path) -> None:
        pipe = subprocess.PIPE
        self._child = _LAUNCHER.submit(
            lambda: subprocess.Popen(
                command, env=variables, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        ).result()
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self.stdin: IO[bytes] = self._child.stdin
        self.stdout: IO[bytes] = self._child.stdout
        self.stderr: IO[bytes] = self._child.stderr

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
        self._private = _claim_new(backend.root / "running")
        self._processes: list[LocalProcess] = []
        self._closed = False
        self._clear()

    def _clear(self) -> None:
        for name in ("scratch", "output"):
            remove_tree(self._private.folder / name)
            (self._private.folder / name).mkdir()

    def _command(self, command: Sequence[str]) -> Sequence[str]:
        raise NotImplementedError

    def spawn(self, command: Sequence[str], variables: Mapping[str, str], root: bool = False) -> LocalProcess:
        process = LocalProcess(self._command(command), variables, self._private.folder / "scratch")
        self._processes = [*(p for p in self._processes if p.running), process]
        return process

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

    def __init__(self, cache: Path) -> None:
        self.root = cache / "environments" / self.name

    def _sandbox(self, environment: Claim, access: Access, building: bool) -> Sandbox:
        raise NotImplementedError

    def _prepare(self) -> None:
        for name in ("keys", "commands"):
            (self.root / name).mkdir(parents=True, exist_ok=True)
        for command in _BASIC.split():
            found = next((path for b in ("/usr/bin", "/bin") if (path := Path(b, command)).exists()), None)
            if found and not (self.root / "commands" / command).is_symlink():
                with suppress(FileExistsError):
                    (self.root / "commands" / command).symlink_to(found)

    def build(self, base: str, fill: Fill, access: Access) -> Sandbox:
        environment = _claim_new(self.root / "built")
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
        for folder in (*self.root.glob("running/*"), *self.root.glob("built/*")):
            if (folder / "claim").exists():
                claim = Claim(folder)
                unused = claim.alone() and folder.resolve() not in {k.resolve() for k in self.root.glob("keys/*")}
                claim.release(remove=unused)
            elif time.time() - folder.stat().st_mtime > 3600:  # its removal was cut short
                remove_tree(folder)
