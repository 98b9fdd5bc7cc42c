"""Waiting for a worker's reply."""

import io
import os
import select
import time
from typing import Any

from .guest.channel import END_OF_OUTPUT
from .output import Log, hold_back
from .protocol import Process
from .stopping import Limit


class ReplyStream(io.RawIOBase):
    """The worker's reply as a stream. Waiting on it also passes on what the tool prints, and keeps the time limit."""

    def __init__(self, process: Process, log: Log, limit: Limit) -> None:
        self._log, self._limit = log, limit
        self._replies, self._printed = process.stdout.fileno(), process.stderr.fileno()
        self._poller, self._held, self._printing = select.poll(), b"", True
        self._ahead = memoryview(b"")  # a short reply is read at once
        for descriptor in (self._replies, self._printed):
            self._poller.register(descriptor, select.POLLIN)

    def _wait(self) -> bool:
        """Wait briefly, passing on any printed output. Returns True if a part of the reply is ready."""
        self._limit.check()
        ready = [descriptor for descriptor, _ in self._poller.poll(100)]
        if self._printed in ready:
            chunk = os.read(self._printed, 2**16)
            text, end, _ = (self._held + chunk).partition(END_OF_OUTPUT)
            text, self._held = (text, b"") if end else hold_back(text, [END_OF_OUTPUT])
            if text:
                self._log.feed(text)
            if end or not chunk:
                self._printing = False
                self._poller.unregister(self._printed)
        return self._replies in ready

    def readinto(self, buffer: Any) -> int:
        if not self._ahead:
            while not self._wait():
                continue
            if len(buffer) > 8:
                return os.readv(self._replies, [buffer])
            self._ahead = memoryview(os.read(self._replies, 4096))
        count = min(len(buffer), len(self._ahead))
        buffer[:count], self._ahead = self._ahead[:count], self._ahead[count:]
        return count

    def drain(self) -> None:
        self._poller.unregister(self._replies)
        until = time.monotonic() + 1  # the tool may have closed its own end
        while self._printing and time.monotonic() < until:
            self._wait()
