"""Running commands and moving files, the same way in every back end."""

import io
import os
import selectors
import shutil
import tarfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..errors import SandboxError, ToolError, ToolOverLimit
from .limits import Limits, Overrun
from .output import Log, hold_back
from .protocol import Layout, Sandbox

# A scheduler sets these to share a node, and an administrator because old OpenBLAS is wrong on some new processors.
_ABOUT_THE_MACHINE = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENBLAS_CORETYPE",
                      "OPENBLAS_L2_SIZE", "CUDA_VISIBLE_DEVICES")  # fmt: skip
_KILLED = 137
_DEEPEST = 100


@dataclass(frozen=True)
class Result:
    code: int
    output: str
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out


def base_variables(layout: Layout) -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in _ABOUT_THE_MACHINE if name in os.environ},
        "PATH": f"{layout.prefix}/bin:{layout.commands}",
        "HOME": layout.home,
        "TMPDIR": layout.scratch,
        "USER": "toolmaker",
        "LOGNAME": "toolmaker",
        "LANG": "C.UTF-8",
        "TOOLMAKER_INPUT": layout.input,
        "TOOLMAKER_OUTPUT": layout.output,
        "TOOLMAKER_ASSETS": layout.assets,
    }


def _chunks(stream: IO[bytes], seconds: float) -> Iterator[bytes]:
    deadline = time.monotonic() + seconds
    with selectors.DefaultSelector() as selector:
        selector.register(stream, selectors.EVENT_READ)
        while time.monotonic() < deadline:
            if selector.select(0.1):
                if not (chunk := os.read(stream.fileno(), 2**16)):
                    return
                yield chunk
    raise TimeoutError


def run(
    sandbox: Sandbox,
    script: str,
    timeout: float = 600,
    variables: Mapping[str, str] | None = None,
    log: Log | None = None,
    root: bool = False,
) -> Result:
    """Run a bash script to its end or its time-out. Nothing that it started outlives it."""
    log, timed_out = log or Log(), False
    # The script's end is marked, since a process that it left in the background may hold the pipe open.
    end = os.urandom(16).hex()
    wrapper = f'bash -c "$0" 2>&1 </dev/null; printf "{end}%03d" $?'
    process = sandbox.spawn(
        ["bash", "-c", wrapper, script], base_variables(sandbox.layout) | dict(variables or {}), root
    )
    pending, mark, code = b"", end.encode(), None
    try:
        for chunk in _chunks(process.stdout, timeout):
            before, found, after = (pending + chunk).partition(mark)
            if len(after) >= 3:
                pending, code = before, int(after[:3]) if after[:3].isdigit() else 1
                break
            before, pending = (before, found + after) if found else hold_back(before, [mark])
            log.feed(before)
    except TimeoutError:
        timed_out = True
    finally:
        sandbox.stop()
        complaint = process.stderr.read(2000).decode(errors="replace").strip() if code is None else ""
        status = process.wait()
    log.feed(pending)
    if not timed_out and _KILLED in (code, status if code is None else 0) and (overrun := sandbox.overrun()):
        log.feed(f"\nThe command {overrun}.".encode())
    if code is None and not timed_out and status < 128:
        raise SandboxError(f"The sandbox died ({complaint or f'status {status}'}). Run `jupyter-toolmaker doctor`.")
    return Result(status if code is None else code, log.finish(), timed_out)


def _ending(stream: IO[bytes]) -> bytes:
    """Read a stream of any length, and keep its last bytes."""
    last = b""
    while chunk := stream.read(2**16):
        last = (last + chunk)[-500:]
    return last


def _transfer(sandbox: Sandbox, script: str, folder: str, work: Callable[[IO[bytes], IO[bytes]], None]) -> None:
    # tar runs inside, so a link that sandboxed code has planted leads only to places that it could reach anyway.
    # It is the system's tar, and none that the build put in the environment.
    process = sandbox.spawn(["bash", "-c", script, folder], {"PATH": sandbox.layout.commands, "LANG": "C.UTF-8"})
    complaint: list[bytes] = []
    listener = threading.Thread(target=lambda: complaint.append(_ending(process.stderr)), daemon=True)
    listener.start()
    try:
        with suppress(BrokenPipeError, tarfile.ReadError):  # the status below says why
            work(process.stdin, process.stdout)
            process.stdin.close()
        _ending(process.stdout)
    except BaseException:
        sandbox.stop()
        raise
    finally:
        listener.join()
        status = process.wait()
    if status:
        reason = b"".join(complaint).decode(errors="replace").strip()
        raise SandboxError(f"Could not copy files at {folder} in the sandbox ({reason}). Check the free disk space.")


def put(sandbox: Sandbox, folder: str, entries: Mapping[str, Path | bytes]) -> None:
    """Copy files, folders or bytes to their names in `folder`."""

    def write(stream: IO[bytes], _: IO[bytes]) -> None:
        with tarfile.open(fileobj=stream, mode="w|", format=tarfile.GNU_FORMAT, bufsize=2**16) as tar:
            for name, content in entries.items():
                if isinstance(content, Path):
                    tar.add(content.resolve(), name)
                else:
                    member = tarfile.TarInfo(name)
                    member.size, member.mtime = len(content), int(time.time()) - 1
                    tar.addfile(member, io.BytesIO(content))

    _transfer(sandbox, 'mkdir -p "$0" && tar -x -i -f - --no-same-owner -C "$0"', folder, write)


def get(sandbox: Sandbox, folder: str, destination: Path, most: int = 0) -> None:
    """Copy the files under `folder` to the host, up to `most` bytes or a full disk. Links and devices are left behind."""
    destination.mkdir(parents=True, exist_ok=True)
    limit, size = Limits(disk=most).within(0, shutil.disk_usage(destination).free).disk, 0

    def plain(member: tarfile.TarInfo, path: str) -> tarfile.TarInfo | None:
        nonlocal size
        size += member.size  # A sparse file takes no room inside, and all of its length here.
        if size > limit:
            raise ToolOverLimit(f"The tool {Overrun('disk', limit)}.", "ToolOverLimit")
        if member.name.count("/") > _DEEPEST:
            raise ToolError(f"The tool's output has folders more than {_DEEPEST} deep. Make it write fewer.")
        return tarfile.data_filter(member, path) if member.isfile() or member.isdir() or member.islnk() else None

    def read(_: IO[bytes], stream: IO[bytes]) -> None:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as tar:
            tar.extractall(destination, filter=plain)

    _transfer(sandbox, 'chmod -R u+rX "$0"; tar -c -f - -C "$0" .', folder, read)
