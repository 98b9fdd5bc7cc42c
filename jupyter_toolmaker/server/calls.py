"""Trying a tool from the panel. A process of its own holds the sandbox and the result, so the server holds neither."""

import asyncio
import base64
import json
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ..errors import ArgumentError, ToolmakerError
from ..notebooks.trajectory import printable
from ..settings import Toolmaker

_PRINTED = 8000
_PATIENCE = 5  # seconds for a stopped call to close its sandbox


class Form(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    values: dict[str, str] = {}
    folder: str = ""  # relative paths start here, under the server's root


def read_form(body: bytes) -> Form:
    try:
        return msgspec.json.decode(body or b"{}", type=Form)
    except msgspec.DecodeError as error:
        raise ArgumentError(f'The form is malformed ({error}). Send {{"values": {{NAME: TEXT}}}}.') from None


async def call_in_child(
    settings: Toolmaker, version: str, values: dict[str, str], folder: Path, abandoned: asyncio.Event
) -> dict[str, Any]:
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-c", f"from {__name__} import main; main()",
        stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder,
    )  # fmt: skip
    traits = {name: getattr(settings, name) for name in settings.trait_names(config=True)}
    traits |= {"home": str(settings.home_path), "cache": str(settings.cache_path)}
    talk = asyncio.ensure_future(child.communicate(json.dumps([traits, version, values]).encode()))
    gone = asyncio.ensure_future(abandoned.wait())
    await asyncio.wait([talk, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    for end in (child.terminate, child.kill):
        if not talk.done():
            with suppress(ProcessLookupError):
                end()
            await asyncio.wait([talk], timeout=_PATIENCE)
    reply, printed = await talk
    outcome = (
        json.loads(reply) if child.returncode == 0 else {"error": f"The call ended with status {child.returncode}."}
    )
    return dict(outcome, printed=printable(printed[-_PRINTED:].decode(errors="replace")))


def _call(traits: dict[str, Any], version: str, values: dict[str, str]) -> dict[str, Any]:
    from ..notebooks.forms import arguments
    from ..runtime.plain import summary
    from ..store.toolbox import Toolbox
    from ..tool import Tool

    settings = Toolmaker(**traits)
    tool, start = Tool(Toolbox(settings.home_path).read(version), settings), time.monotonic()
    try:
        outcome = tool.call_mounted(*arguments(tool.record, values), None)
    finally:
        tool.close()
    return {
        "result": printable(summary(outcome.result, _PRINTED)),
        "seconds": time.monotonic() - start,
        "files": [os.path.relpath(path) for path in outcome.files[:100]],
        "figures": [base64.b64encode(figure).decode() for figure in outcome.figures[:10]],
    }


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        reply = _call(*json.load(sys.stdin))
    except ToolmakerError as error:
        reply = {"error": printable(str(error))[:_PRINTED]}
    except KeyboardInterrupt:
        reply = {"error": "Stopped."}
    print(json.dumps(reply))
