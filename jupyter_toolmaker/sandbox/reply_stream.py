"""Waiting for a worker's reply."""

import io
import os
import selectors
import threading
import time
from typing import Any

from .guest.channel import END_OF_OUTPUT
from .output import Log, hold_back
from .protocol import Process


class ReplyStream(io.RawIOBase):
    """The worker's reply as a stream. Waiting on it also passes on what the tool prints, and keeps the time limit."""

    def __init__(self, process: Process, log: Log, deadline: float, stop: threading.Event | None) -> None:
        self._stop = stop
        self._process, self._log, self._deadline = process, log, deadline
        self._selector, self._held, self._printing = selectors.PollSelector(), b"", True
        for stream in (process.stdout, process.stderr):
            self._selector.register(stream, selectors.EVENT_READ)

    def _wait(self) -> bool:
        """Wait briefly, passing on any printed output. Returns True if a part of the reply is ready."""
        if time.monotonic() > self._deadline:
            raise TimeoutError
        if self._stop and self._stop.is_set():
            raise KeyboardInterrupt
        ready = [key.fileobj for key, _ in self._selector.select(0.1)]
        if self._process.stderr in ready:
            chunk = os.read(self._process.stderr.fileno(), 2**16)
            text, end, _ = (self._held + chunk).partition(END_OF_OUTPUT)
            text, self._held = (text, b"") if end else hold_back(text, [END_OF_OUTPUT])
            self._log.feed(text)
            if end or not chunk:
                self._printing = False
                self._selector.unregister(self._process.stderr)
        return self._process.stdout in ready

    def readinto(self, buffer: Any) -> int:
        while not self._wait():
            continue
        return os.readv(self._process.stdout.fileno(), [buffer])

    def drain(self) -> None:
        self._selector.unregister(self._process.stdout)
        until = time.monotonic() + 1  # the tool may have closed its own end
        while self._printing and time.monotonic() < until:
            self._wait()
