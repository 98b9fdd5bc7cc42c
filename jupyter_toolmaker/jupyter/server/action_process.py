"""Running the panel's calls and exports in a child process, so that the server holds no sandbox or large result."""

import asyncio
import pkgutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from anyio.to_thread import run_sync

from ...core.child_process import PRINTED_BYTES, Child
from ...core.events import Entry, Listener, Output, ignore
from ...core.record import Record
from ...core.settings import Toolmaker, current_settings
from ...core.texts import printable

_STOP_SECONDS = 5  # seconds for a stopped child to close its sandbox

OnText = Callable[[str], None]
Work = Callable[[Record, Toolmaker, Any, OnText], dict[str, Any]]


async def in_child(
    work: Work,
    settings: Toolmaker,
    record: Record,
    form: object,
    folder: Path,
    abandoned: asyncio.Event,
    on_text: OnText = ignore,
) -> dict[str, Any]:
    """Run `work` in a child process and return its reply. Setting `abandoned` stops the process.

    `on_text` gets the work's progress, in another thread.
    """

    def follow(entry: Entry) -> None:
        if isinstance(entry.event, Output):
            on_text(entry.event.text)

    child = Child(main, msgspec.json.encode([f"{work.__module__}:{work.__name__}", record, form]), settings, folder)
    # Not in one of the loop's own few threads, which the panel's other requests need.
    ended, gone = asyncio.ensure_future(run_sync(child.follow, follow)), asyncio.ensure_future(abandoned.wait())
    await asyncio.wait([ended, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    for end in (child.stop, child.kill):
        if not ended.done():
            end()
            await asyncio.wait([ended], timeout=_STOP_SECONDS)
    report = await ended
    return dict(report.result or {"error": printable(report.error)[:PRINTED_BYTES]}, printed=printable(report.printed))


def main(message: bytes, listener: Listener) -> dict[str, Any]:
    name, record, form = msgspec.json.decode(message, type=tuple[str, Record, Any])
    work: Work = pkgutil.resolve_name(name)
    return work(record, current_settings(), form, lambda text: listener(Entry(0, time.time(), Output(text))))
