"""What old Pythons lack of the standard library's files, processes and clocks."""

from __future__ import absolute_import, division

import contextlib
import fcntl
import io
import os
import sys
from typing import Any, List

from . import texts
from .library import missing
from .paths import Path

_listdir, _lstat = os.listdir, os.lstat  # as they are before the worker wraps them


class _Status(object):
    def __init__(self, status: Any) -> None:
        self._status = status
        self.st_mtime_ns, self.st_ctime_ns = int(status.st_mtime * 10**9), int(status.st_ctime * 10**9)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._status, name)


class _Entry(object):
    def __init__(self, folder: str, name: str) -> None:
        self.name, self.path = texts.native(name), os.path.join(folder, name)

    def stat(self, follow_symlinks: bool = True) -> Any:
        status = os.stat(self.path) if follow_symlinks else _lstat(self.path)
        return _Status(status) if texts.PYTHON2 else status


def _private(descriptor: int) -> int:
    fcntl.fcntl(descriptor, fcntl.F_SETFD, fcntl.FD_CLOEXEC)
    return descriptor


def _set_blocking(descriptor: int, blocking: bool) -> None:
    flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
    fcntl.fcntl(descriptor, fcntl.F_SETFL, flags & ~os.O_NONBLOCK if blocking else flags | os.O_NONBLOCK)


def _makedirs(name: str, mode: int = 0o777, exist_ok: bool = False) -> None:
    if not (exist_ok and os.path.isdir(name)):
        os.makedirs(name, mode)


def _utime(file: Any, times: Any = None, ns: Any = None) -> None:
    descriptors = "/proc/self/fd" if sys.platform.startswith("linux") else "/dev/fd"
    path = "{}/{}".format(descriptors, file) if isinstance(file, int) else file
    os.utime(path, (ns[0] / 10**9, ns[1] / 10**9) if ns else times)


def for_os(real: Any) -> Any:
    added = missing(
        real, PathLike=Path, supports_fd=set(), supports_dir_fd=set(), set_blocking=_set_blocking, replace=os.rename,
        fspath=lambda path: texts.native(str(path)), fsencode=str, fsdecode=lambda path: texts.native(str(path)),
        scandir=lambda folder: [_Entry(folder, name) for name in _listdir(folder)],
        cpu_count=lambda: os.sysconf("SC_NPROCESSORS_ONLN"),
    )  # fmt: skip
    if texts.PYTHON2:
        added.update(
            makedirs=_makedirs, utime=_utime, fdopen=io.open, readlink=lambda path: texts.native(os.readlink(path)),
            chmod=lambda file, mode: (os.fchmod if isinstance(file, int) else os.chmod)(file, mode),
            dup=lambda descriptor: _private(os.dup(descriptor)), pipe=lambda: tuple(map(_private, os.pipe())),
        )  # fmt: skip
    return added


def for_time(real: Any) -> Any:
    return missing(real, monotonic=real.time, perf_counter=real.time)


def for_shutil(real: Any) -> Any:
    def which(name: str) -> Any:
        folders = [""] if "/" in name else os.environ["PATH"].split(os.pathsep)
        paths = (os.path.join(folder, name) for folder in folders)
        return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)

    return missing(real, which=which)


def for_tempfile(real: Any) -> Any:
    @contextlib.contextmanager
    def folder(**options: Any) -> Any:
        name = real.mkdtemp(**options)
        try:
            yield name
        finally:
            __import__("shutil").rmtree(name)

    def named(*args: Any, **options: Any) -> Any:
        return real.NamedTemporaryFile(*args, **{k: v for k, v in options.items() if k not in ("encoding", "newline")})

    return {"TemporaryDirectory": folder, "NamedTemporaryFile": named} if texts.PYTHON2 else {}


class _Completed(object):
    def __init__(self, args: Any, returncode: int, outputs: List[Any]) -> None:
        self.args, self.returncode, (self.stdout, self.stderr) = args, returncode, outputs

    def check_returncode(self) -> None:
        if self.returncode:
            error = __import__("subprocess").CalledProcessError(self.returncode, self.args, self.stdout)
            error.stdout, error.stderr = self.stdout, self.stderr
            raise error


def for_subprocess(real: Any) -> Any:
    def run(args: Any, **options: Any) -> _Completed:
        given, check = options.pop("input", None), options.pop("check", False)
        encoding, errors = options.pop("encoding", None), options.pop("errors", "strict")
        if any([options.pop("text", False), options.pop("universal_newlines", False)]):
            encoding = encoding or "utf-8"
        if options.pop("capture_output", False):
            options.update(stdout=real.PIPE, stderr=real.PIPE)
        if given is not None:
            given, options["stdin"] = given.encode(encoding) if encoding else given, real.PIPE
        process = real.Popen(args, **options)
        outputs = [
            output if output is None or not encoding else texts.native(output.decode(encoding, errors))
            for output in process.communicate(given)
        ]
        done = _Completed(args, process.returncode, outputs)
        if check:
            done.check_returncode()
        return done

    def check_output(args: Any, **options: Any) -> Any:
        return run(args, stdout=real.PIPE, check=True, **options).stdout

    return dict(missing(real, DEVNULL=os.open(os.devnull, os.O_RDWR)), run=run, check_output=check_output)
