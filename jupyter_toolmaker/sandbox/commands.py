"""Running a command, the same way in every back end."""

import os
import selectors
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO

from ..errors import SandboxError
from .limits import KILLED
from .output import Log, hold_back
from .protocol import Layout, Sandbox
from .time_zone import time_zone

THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
# A scheduler sets these to share a node, and an administrator because old OpenBLAS is wrong on some new processors.
_ABOUT_THE_MACHINE = (*THREAD_COUNTS, "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "CUDA_VISIBLE_DEVICES")


@dataclass(frozen=True)
class Result:
    code: int
    output: str
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out


def layout_variables(layout: Layout) -> dict[str, str]:
    """The environment variables that are the same on any machine, and so in an exported image too."""
    return {
        "PATH": f"{layout.prefix}/bin:{layout.commands}",
        "HOME": layout.home,
        "USER": "toolmaker",
        "LOGNAME": "toolmaker",
        "LANG": "C.UTF-8",
        "TOOLMAKER_INPUT": layout.input,
        "TOOLMAKER_OUTPUT": layout.output,
        "TOOLMAKER_ASSETS": layout.assets,
    }


def base_variables(layout: Layout) -> dict[str, str]:
    machine = {name: os.environ[name] for name in _ABOUT_THE_MACHINE if name in os.environ}
    return machine | layout_variables(layout) | {"TMPDIR": layout.scratch, "TZ": time_zone()}


def _chunks(stream: IO[bytes], seconds: float, stop: threading.Event | None) -> Iterator[bytes]:
    deadline = time.monotonic() + seconds
    with selectors.DefaultSelector() as selector:
        selector.register(stream, selectors.EVENT_READ)
        while time.monotonic() < deadline:
            if stop and stop.is_set():
                raise KeyboardInterrupt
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
    stop: threading.Event | None = None,
) -> Result:
    """Run a bash script to its end or its time-out. Nothing that it started outlives it.

    Another thread interrupts it by setting `stop`.
    """
    log, timed_out = log or Log(), False
    # The script's end is marked, since a process that it left in the background may hold the pipe open.
    end = os.urandom(16).hex()
    wrapper = f'bash -c "$0" 2>&1 </dev/null; printf "{end}%03d" $?'
    process = sandbox.spawn(
        ["bash", "-c", wrapper, script], base_variables(sandbox.layout) | dict(variables or {}), root
    )
    pending, mark, code = b"", end.encode(), None
    try:
        for chunk in _chunks(process.stdout, timeout, stop):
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
    if not timed_out and KILLED in (code, status if code is None else 0) and (overrun := sandbox.overrun()):
        log.feed(f"\nThe command {overrun}.".encode())
    if code is None and not timed_out and status < 128:
        raise SandboxError(f"The sandbox died ({complaint or f'status {status}'}). Run `jupyter-toolmaker doctor`.")
    return Result(status if code is None else code, log.finish(), timed_out)
