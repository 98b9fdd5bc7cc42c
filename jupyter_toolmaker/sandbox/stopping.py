"""When to stop waiting for a guest: at the time limit, on an interrupt, or when another thread says so."""

import _signal as signal  # type: ignore[import-not-found]  # `signal` spends a tenth of a short call on its enums
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from .guest import channel
from .output import Log
from .protocol import Process

_GRACE_SECONDS = 3
_STILL_RUNNING = b"\nThe call has not stopped yet. Interrupt again to end its sandbox, and the objects in it.\n"


class Limit:
    """It raises, and the session then ends the guest."""

    reason: BaseException | None = None  # for which the guest was asked to stop

    def __init__(self, seconds: float, stop: threading.Event | None) -> None:
        self._deadline, self._stop = time.monotonic() + seconds, stop

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def check(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError
        if self._stop and self._stop.is_set():
            raise KeyboardInterrupt

    def answer(self, run_callback: Callable[[], list[Any]]) -> list[Any]:
        return run_callback()


class GentleLimit(Limit):
    """For a guest that keeps the user's objects. It is asked to stop the call first, and ended only if it does not."""

    def __init__(self, seconds: float, stop: threading.Event | None, process: Process, log: Log) -> None:
        super().__init__(seconds, stop)
        self._process, self._log = process, log
        self._handler: Any = None
        self._interrupts, self._in_callback, self._asked_at = 0, False, 0.0

    def __enter__(self) -> Self:
        # An interrupt in the middle of a message would leave the stream unreadable, so the first one waits.
        if threading.current_thread() is threading.main_thread():
            self._handler = signal.signal(signal.SIGINT, self._on_interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        if self._handler is not None:
            signal.signal(signal.SIGINT, self._handler)
        if self._interrupts and not self.reason:
            self.reason = KeyboardInterrupt()

    def _on_interrupt(self, *_: object) -> None:
        self._interrupts += 1
        if self._in_callback or self._interrupts > 1:
            raise KeyboardInterrupt

    def check(self) -> None:
        if not self.reason:
            try:
                super().check()
                if not self._interrupts:
                    return
                raise KeyboardInterrupt
            except (TimeoutError, KeyboardInterrupt) as reason:
                self.reason, self._asked_at = reason.with_traceback(None), time.monotonic()
            with suppress(BrokenPipeError):
                self._process.stdin.writelines(channel.message("interrupt", {}))
                self._process.stdin.flush()
        elif time.monotonic() > self._asked_at + _GRACE_SECONDS:
            if not self._interrupts:
                raise self.reason
            self._log.feed(_STILL_RUNNING)  # as natively, compiled code finishes first
            self._asked_at = float("inf")

    def answer(self, run_callback: Callable[[], list[Any]]) -> list[Any]:
        try:
            self._in_callback = True
            if not (self.reason or self._interrupts):
                return run_callback()
        except KeyboardInterrupt:
            pass
        finally:
            self._in_callback = False
        if not self.reason:
            self.reason, self._asked_at = KeyboardInterrupt(), time.monotonic()
        return channel.reply({"error": {"kind": "KeyboardInterrupt", "message": ""}})
