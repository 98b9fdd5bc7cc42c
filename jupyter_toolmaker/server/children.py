"""The panel's long work. A process of its own holds the sandbox and the result, so the server holds neither."""

import asyncio
import json
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ..errors import ToolmakerError
from ..notebooks.trajectory import printable
from ..record import Record
from ..settings import Toolmaker

PRINTED = 8000
_PATIENCE = 5  # seconds for a stopped child to close its sandbox
Work = Callable[[Record, Toolmaker, Any], dict[str, Any]]


async def in_child(
    work: Work, settings: Toolmaker, record: Record, form: object, folder: Path, abandoned: asyncio.Event
) -> dict[str, Any]:
    pipe = asyncio.subprocess.PIPE
    program = f"from {__name__} import main; from {work.__module__} import {work.__name__} as work; main(work)"
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-c", program, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder
    )
    traits = {name: getattr(settings, name) for name in settings.trait_names(config=True)} | settings.absolute_folders
    talk = asyncio.ensure_future(child.communicate(msgspec.json.encode([traits, record, form])))
    gone = asyncio.ensure_future(abandoned.wait())
    await asyncio.wait([talk, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    for end in (child.terminate, child.kill):
        if not talk.done():
            with suppress(ProcessLookupError):
                end()
            await asyncio.wait([talk], timeout=_PATIENCE)
    reply, printed = await talk
    outcome = json.loads(reply) if child.returncode == 0 else {"error": f"It ended with status {child.returncode}."}
    return dict(outcome, printed=printable(printed[-PRINTED:].decode(errors="replace")))


def main(work: Work) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    traits, record, form = msgspec.json.decode(sys.stdin.buffer.read(), type=tuple[dict[str, Any], Record, Any])
    try:
        reply = work(record, Toolmaker(**traits), form)
    except ToolmakerError as error:
        reply = {"error": printable(str(error))[:PRINTED]}
    except KeyboardInterrupt:
        reply = {"error": "Stopped."}
    print(json.dumps(reply))
