"""Running work in a child process, which unlike a thread can be stopped at any point.

The child reads one message from its input, and writes a line for each event and one for its end. It is interrupted when
its input closes: by `stop`, or by the system when the parent dies.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import msgspec

from ..errors import ToolmakerError
from .events import Entry, Listener
from .settings import Toolmaker, child_variables

PRINTED_BYTES = 8000

# A function at a module's top level. It gets the message, and returns what JSON can hold.
Work = Callable[[bytes, Listener], Any]


class Report(msgspec.Struct, frozen=True, omit_defaults=True):
    entry: Entry | None = None
    result: Any = None
    error: str = ""
    stopped: bool = False
    printed: str = ""  # the end of what the child printed


class Child:
    def __init__(self, work: Work, message: bytes, settings: Toolmaker, folder: Path | None = None) -> None:
        program = f"from {__name__} import serve; from {work.__module__} import {work.__name__} as work; serve(work)"
        self._message, self._sent, self._stopping = message, False, False
        self._printed = tempfile.TemporaryFile()  # noqa: SIM115 (`follow` closes it)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", program, str(len(message))], cwd=folder, env=child_variables(settings),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._printed,
            start_new_session=True,  # an interrupt that is meant for other work must not stop it
        )  # fmt: skip
        assert self._process.stdin and self._process.stdout
        self._input: IO[bytes] = self._process.stdin
        self._output: IO[bytes] = self._process.stdout

    def stop(self) -> None:
        """Ask the child to stop, without waiting for it. Any thread may call this."""
        self._stopping = True
        if self._sent:
            with suppress(BrokenPipeError):
                self._input.close()

    def kill(self) -> None:
        self._process.kill()

    def _last_report(self, listener: Listener) -> Report:
        with suppress(BrokenPipeError):
            self._input.write(self._message)
            self._input.flush()
        self._message, self._sent = b"", True
        if self._stopping:
            self.stop()
        for line in self._output:
            with suppress(msgspec.DecodeError):  # half a line, from a process that was killed
                if not (report := msgspec.json.decode(line, type=Report)).entry:
                    return report
                listener(report.entry)
        status = self._process.wait()
        return Report(
            error=f"Its process ended with status {status}. Run it again.\n{self._last_printed(2000)}".strip()
        )

    def _last_printed(self, size: int) -> str:
        file = self._printed.fileno()
        return os.pread(file, size, max(os.fstat(file).st_size - size, 0)).decode(errors="replace")

    def follow(self, listener: Listener = lambda _: None) -> Report:
        """Start the child's work, pass its events to `listener`, and return how it ended."""
        with self._printed, self._output:
            try:
                report = self._last_report(listener)
            finally:
                self.stop()
                threading.Thread(target=self._process.wait, daemon=True).start()  # it may still be tidying up
            return msgspec.structs.replace(report, printed=self._last_printed(PRINTED_BYTES))


def serve(work: Work) -> None:
    """Run `work` inside the child, and report its events and its result to the parent."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Whatever else prints must not get between the reports.
    channel = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    finished = threading.Event()

    def send(report: Report) -> None:
        with suppress(BrokenPipeError):
            channel.write(msgspec.json.encode(report) + b"\n")
            channel.flush()

    def stop_with_the_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        if not finished.is_set():
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    try:
        message = sys.stdin.buffer.read(int(sys.argv[1]))
        threading.Thread(target=stop_with_the_parent, daemon=True).start()
        report = Report(result=work(message, lambda entry: send(Report(entry))))
    except ToolmakerError as error:
        report = Report(error=str(error))
    except KeyboardInterrupt:
        report = Report(error="Stopped.", stopped=True)
    finished.set()
    send(report)
