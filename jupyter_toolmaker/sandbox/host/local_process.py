"""A process on this machine, in a session of its own."""

import fcntl
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO


@cache
def _launcher(process: int) -> ThreadPoolExecutor:
    """One lasting thread starts all processes, since Linux ends a `--die-with-parent` child with its thread."""
    return ThreadPoolExecutor(1, "toolmaker-launcher")


def enlarge_pipes(*pipes: IO[bytes]) -> None:
    """Enlarge the pipes' buffers, which halves the time to send a large array."""
    for pipe in pipes:
        with suppress(OSError, AttributeError):  # only Linux can, and only up to a quota
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**18)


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
        enlarge_pipes(self.stdin, self.stdout)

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
