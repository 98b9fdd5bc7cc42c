"""Running commands and moving files, the same way in every back end."""

import codecs
import io
import json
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
from urllib.parse import quote

from ..errors import SandboxError, ToolError, ToolOverLimit
from .limits import Limits, Overrun
from .protocol import Layout, Sandbox

OUTPUT_CAP = 400_000
# A scheduler sets these to share a node, and an administrator because old OpenBLAS is wrong on some new processors.
_ABOUT_THE_MACHINE = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENBLAS_CORETYPE",
                      "OPENBLAS_L2_SIZE", "CUDA_VISIBLE_DEVICES")  # fmt: skip
_KILLED = 137
_DEEPEST = 100
OnOutput = Callable[[str], None]


class Log:
    """Output as text. Of a flood it keeps only the beginning and the end, and passes on glimpses between."""

    def __init__(
        self, on_output: OnOutput | None = None, secrets: Mapping[str, str] | None = None, cap: int = OUTPUT_CAP
    ) -> None:
        self._on_output, self._secrets, self._half = on_output, secrets or {}, cap // 2
        self._spellings = list(_spellings(self._secrets))
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head = self._tail = self._held = ""
        self._skipped, self._glimpsed = 0, time.monotonic()

    def feed(self, chunk: bytes) -> None:
        text = masked(self._held + self._decoder.decode(chunk), self._secrets)
        # A secret may be split between two chunks, so an ending that could begin one waits for the next.
        starts = (n for v in self._spellings for n in range(1, len(v)) if text.endswith(v[:n]))
        cut = len(text) - max(starts, default=0)
        self._held = text[cut:]
        self._add(text[:cut])

    def _add(self, text: str) -> None:
        room = self._half - len(self._head)
        self._head += text[:room]
        self._pass_on(text[:room])
        tail = self._tail + text[room:]
        self._tail = tail[-self._half :]
        self._skipped += len(tail) - len(self._tail)
        if not tail:
            self._glimpsed = time.monotonic()
        elif time.monotonic() - self._glimpsed > 2:  # or a long build would look frozen
            self._glimpsed, line = time.monotonic(), tail[-300:].rstrip().rpartition("\n")[2]
            self._pass_on(f"\n… {line}")

    def _pass_on(self, text: str) -> None:
        if text and self._on_output:
            self._on_output(text)

    def finish(self) -> str:
        self._add(self._held + self._decoder.decode(b"", final=True))
        rest = (f"\n[{self._skipped:,} characters left out]\n" if self._skipped else "") + self._tail
        self._pass_on(rest)
        return self._head + rest


def _spellings(secrets: Mapping[str, str]) -> dict[str, str]:
    """Each value as code commonly prints it, with its name. The longest come first, since one may hold another."""
    found: dict[str, str] = {}
    for name, value in secrets.items():
        value = value.strip()
        if len(value) >= 4:  # A granted flag such as "1" is no secret, and masking it would ruin every log.
            escaped = (repr(value)[1:-1], json.dumps(value)[1:-1], quote(os.fsencode(value), safe=""))
            found |= dict.fromkeys((value, *escaped), name)
    return dict(sorted(found.items(), key=lambda item: -len(item[0])))


def masked(text: str, secrets: Mapping[str, str]) -> str:
    for spelling, name in _spellings(secrets).items():
        text = text.replace(spelling, f"[{name}]")
    return text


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
            held = next((n for n in range(len(mark) - 1, 0, -1) if not found and before.endswith(mark[:n])), 0)
            log.feed(before[: len(before) - held])
            pending = before[len(before) - held :] + found + after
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
