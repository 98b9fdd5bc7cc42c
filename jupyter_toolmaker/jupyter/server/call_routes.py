"""The routes that call and export a tool, under tools/REFERENCE."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tornado.iostream import StreamClosedError
from tornado.web import authenticated

from ...errors import ArgumentError
from .handler import Handler, needs_execute

if TYPE_CHECKING:
    from .action_process import Work
    from .tool_actions import Form

_EVERY, _QUIET = 0.2, 15.0  # seconds between lines of progress; and without one, after which a proxy might hang up


class _InFolder(Handler):
    def folder(self, form: "Form") -> Path:
        folder = self.state.root / form.folder
        if Path(form.folder).is_absolute() or ".." in folder.parts or not folder.is_dir():
            raise ArgumentError(f"`{form.folder}` is not a folder of this server. Open a notebook in one that is.")
        return folder


class _InChild(_InFolder):
    _abandoned: asyncio.Event | None = None

    async def in_child(
        self, reference: str, work: "Work", kind: "type[Form]", on_text: Callable[[str], None] = lambda _: None
    ) -> dict[str, Any]:
        from .action_process import in_child
        from .tool_actions import read_form

        self._abandoned = asyncio.Event()
        folder = self.folder(form := read_form(self.request.body, kind))
        record = await asyncio.to_thread(lambda: self.state.toolbox.record(reference))
        return await in_child(work, self.state.settings, record, form, folder, self._abandoned, on_text)

    def on_connection_close(self) -> None:
        if self._abandoned:
            self._abandoned.set()


class Inputs(_InFolder):
    def _read(self, reference: str) -> Any:
        from msgspec import to_builtins

        from ...display.form_inputs import read_inputs
        from .tool_actions import CallForm, read_form

        form = read_form(self.request.body, CallForm)
        reading = read_inputs(self.state.toolbox.record(reference), form.values, self.folder(form).resolve())
        return to_builtins(reading) | {"root": str(self.state.root)}

    @authenticated
    @needs_execute  # it reads any file that a call could
    async def post(self, reference: str) -> None:
        await self.answer(lambda: self._read(reference))


class Call(_InChild):
    @authenticated
    @needs_execute
    async def post(self, reference: str) -> None:
        from .tool_actions import CallForm, call

        await self.reply(self.in_child(reference, call, CallForm))


class Run(_InChild):
    """It answers in lines of JSON: `{"progress": TEXT}` while the call runs, and at last the outcome."""

    async def _with_progress(self, reference: str) -> dict[str, Any]:
        from .tool_actions import RunForm, run

        texts: list[str] = []
        running, quiet = asyncio.ensure_future(self.in_child(reference, run, RunForm, texts.append)), 0.0
        while not running.done():
            await asyncio.wait([running], timeout=_EVERY)
            text, quiet = "".join(texts.pop(0) for _ in range(len(texts))), quiet + _EVERY
            if text or quiet > _QUIET:
                quiet = 0.0
                self.set_header("X-Accel-Buffering", "no")  # or nginx would hold the lines back
                self.write(json.dumps({"progress": text}) + "\n")
                with suppress(StreamClosedError):
                    await self.flush()
        return running.result()

    @authenticated
    @needs_execute
    async def post(self, reference: str) -> None:
        await self.reply(self._with_progress(reference))


class Export(_InChild):
    @authenticated
    @needs_execute
    async def post(self, reference: str) -> None:
        from .tool_actions import ExportForm, export

        await self.reply(self.in_child(reference, export, ExportForm))


ROUTES: dict[str, type[Handler]] = {"inputs": Inputs, "call": Call, "run": Run, "export": Export}
