"""Moving files into and out of a sandbox, the same way in every back end."""

import io
import os
import shutil
import tarfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from ..core.letter_case import REMEDY, Spellings
from ..errors import SandboxError, ToolError, ToolOverLimit
from .limits import KILLED, Limits, Overrun
from .protocol import Sandbox

_DEEPEST = 100


def _read_tail(stream: IO[bytes]) -> bytes:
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
    listener = threading.Thread(target=lambda: complaint.append(_read_tail(process.stderr)), daemon=True)
    listener.start()
    try:
        with suppress(BrokenPipeError, tarfile.ReadError):  # the status below says why
            work(process.stdin, process.stdout)
            process.stdin.close()
        _read_tail(process.stdout)
    except BaseException:
        sandbox.stop()
        raise
    finally:
        listener.join()
        status = process.wait()
    if status == KILLED and (overrun := sandbox.overrun()):
        raise ToolOverLimit(f"While files were copied, the sandbox {overrun}.", "ToolOverLimit")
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


def get(sandbox: Sandbox, folder: str, destination: Path, most: int = 0, names: Sequence[str] | None = None) -> None:
    """Copy the files under `folder`, or just `names`, to the host, up to `most` bytes or a full disk.

    Links and devices are left behind.
    """
    destination.mkdir(parents=True, exist_ok=True)
    limit, size = Limits(disk=most).within(0, shutil.disk_usage(destination).free).disk, 0
    spellings = Spellings(destination)

    def plain(member: tarfile.TarInfo, path: str) -> tarfile.TarInfo | None:
        nonlocal size
        size += member.size  # A sparse file takes no room inside, and all of its length here.
        if size > limit:
            raise ToolOverLimit(f"The tool {Overrun('disk', limit)}.", "ToolOverLimit")
        if member.name.count("/") > _DEEPEST:
            raise ToolError(f"The tool's output has folders more than {_DEEPEST} deep. Make it write fewer.")
        if (member.isfile() or member.islnk()) and (first := spellings.overwritten_by(member.name)):
            both = f"{first} and {os.path.normpath(member.name)}"
            raise ToolError(f"The tool wrote both {both}, which this disk takes for one file. {REMEDY}")
        return tarfile.data_filter(member, path) if member.isfile() or member.isdir() or member.islnk() else None

    def read(asking: IO[bytes], stream: IO[bytes]) -> None:
        if names:
            asking.write(b"".join(os.fsencode(f"./{name}\0") for name in names))
            asking.close()
        with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as tar:
            tar.extractall(destination, filter=plain)

    # `sort` takes all the names before tar writes, so that neither side waits for the other.
    some = 'LC_ALL=C sort -z | tar -c -f - -C "$0" --no-recursion --null -T -'
    _transfer(sandbox, some if names else 'chmod -R u+rX "$0"; tar -c -f - -C "$0" .', folder, read)
