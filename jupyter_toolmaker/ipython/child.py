"""The process of a background make. It reads its order from stdin, and writes a line for each event and its end."""

import os
import pickle
import signal
import sys
import threading
from contextlib import suppress

import msgspec

from ..api import make_tool
from ..errors import ToolmakerError
from ..events import Entry
from ..notebooks.live import reporting_to


class Report(msgspec.Struct, frozen=True, omit_defaults=True):
    entry: Entry | None = None
    version: str = ""
    error: str = ""


def _stop_with_the_kernel() -> None:
    """The kernel closes the pipe for Stop, and the system does when the kernel dies."""
    os.read(sys.stdin.fileno(), 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Whatever else prints must not get between the reports.
    channel = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(report: Report) -> None:
        with suppress(BrokenPipeError):
            channel.write(msgspec.json.encode(report) + b"\n")
            channel.flush()

    try:
        wish, variables, path = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_stop_with_the_kernel, daemon=True).start()
        sys.path += path  # for the notebook's own modules
        with reporting_to(lambda entry: send(Report(entry))):
            tool = make_tool(wish.source, wish.body, wish.options, variables.namespace(), wish.implementation, pin=True)
        send(Report(version=tool.record.version))
    except ToolmakerError as error:
        send(Report(error=str(error)))
    except KeyboardInterrupt:
        send(Report(error="Stopped. Run the cell again to resume."))
