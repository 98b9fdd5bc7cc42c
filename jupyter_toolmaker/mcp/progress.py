"""Running long work in a thread, while sending progress to the client and passing on its cancellation."""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
from mcp.server.context import ServerRequestContext

from ..core.texts import printable, shortened
from ..errors import ToolError

_Result = TypeVar("_Result")
_TAIL = 4000
_INTERVAL = 0.25
# Clients give up on a request that is silent for a minute, and most count progress as a sign of life.
_HEARTBEAT = 5


class Progress:
    """The state that a request shares with its thread: the latest message, printed output, and the stop signal."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self.message, self._printed = "Waiting for other calls to end", ""

    def write(self, text: str) -> None:
        self._printed = (self._printed + text)[-_TAIL:]
        if lines := self._printed.strip().splitlines():
            self.message = lines[-1]

    @property
    def printed(self) -> str:
        """The end of what the tool has printed."""
        return printable(self._printed)


async def _report(context: ServerRequestContext[Any], progress: Progress) -> None:
    start, said, when = time.monotonic(), "", 0.0
    try:
        while True:
            await anyio.sleep(_INTERVAL)
            if progress.message != said or time.monotonic() - when > _HEARTBEAT:
                said, when = progress.message, time.monotonic()
                await context.session.report_progress(round(when - start, 2), None, shortened(printable(said), 300))
    finally:  # the request was cancelled, or is over
        progress.stop.set()


async def run_with_progress(
    context: ServerRequestContext[Any], progress: Progress, work: Callable[[], _Result], limiter: anyio.CapacityLimiter
) -> _Result:
    """Run `work` in a thread. A cancelled request waits for it, and so counts against the limit until its sandbox stops."""

    def run() -> _Result:
        progress.message = "Running"
        try:
            return work()
        except KeyboardInterrupt:  # how a stopped call ends; in the event loop it would end the server
            raise ToolError("Stopped.") from None

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_report, context, progress)
        try:
            return await anyio.to_thread.run_sync(run, limiter=limiter)
        except Exception as error:  # raised below, where no exception group wraps it
            problem = error
        finally:
            tasks.cancel_scope.cancel()
    raise problem
