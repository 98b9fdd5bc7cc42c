"""The routes that call and export a tool, under tools/REFERENCE."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tornado.web import authenticated

from ...errors import ArgumentError
from .handler import Handler, needs_execute

if TYPE_CHECKING:
    from .action_process import Work
    from .tool_actions import Form


class _InChild(Handler):
    _abandoned: asyncio.Event | None = None

    async def in_child(self, reference: str, work: "Work", kind: "type[Form]") -> dict[str, Any]:
        from .action_process import in_child
        from .tool_actions import read_form

        self._abandoned = asyncio.Event()
        form = read_form(self.request.body, kind)
        folder = self.state.root / form.folder
        if Path(form.folder).is_absolute() or ".." in folder.parts or not folder.is_dir():
            raise ArgumentError(f"`{form.folder}` is not a folder of this server. Open a notebook in one that is.")
        record = await asyncio.to_thread(lambda: self.state.toolbox.record(reference))
        return await in_child(work, self.state.settings, record, form, folder, self._abandoned)

    def on_connection_close(self) -> None:
        if self._abandoned:
            self._abandoned.set()


class Call(_InChild):
    @authenticated
    @needs_execute
    async def post(self, reference: str) -> None:
        from .tool_actions import CallForm, call

        await self.reply(self.in_child(reference, call, CallForm))


class Export(_InChild):
    @authenticated
    @needs_execute
    async def post(self, reference: str) -> None:
        from .tool_actions import ExportForm, export

        await self.reply(self.in_child(reference, export, ExportForm))


ROUTES: dict[str, type[Handler]] = {"call": Call, "export": Export}
