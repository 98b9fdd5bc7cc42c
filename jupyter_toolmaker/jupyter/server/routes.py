"""The routes under BASE_URL/toolmaker/api. The rest of the package is imported by the first request."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado.iostream import StreamClosedError
from tornado.web import Application, authenticated

from ...errors import ArgumentError, ToolboxError, ToolmakerError

if TYPE_CHECKING:
    from ...core.settings import Toolmaker
    from .action_process import Work
    from .makes_view import Makes
    from .tool_actions import Form
    from .toolbox_view import ToolboxView


_Method = TypeVar("_Method")


def _needs_execute(method: _Method) -> _Method:
    """Require permission to execute, and not only to write, since starting a sandbox runs code."""
    return cast(_Method, cast(Any, authorized)(action="execute")(method))


class ServerState:
    """What the handlers keep between requests."""

    def __init__(self, server: ServerApp) -> None:
        self._config, self.root = server.config, Path(server.root_dir)

    @cached_property
    def settings(self) -> "Toolmaker":
        from ...core.settings import current_settings

        return current_settings(self._config)

    @cached_property
    def toolbox(self) -> "ToolboxView":
        from .toolbox_view import ToolboxView

        return ToolboxView(self.settings)

    @cached_property
    def makes(self) -> "Makes":
        from .makes_view import Makes

        return Makes(self.settings)


class _Handler(APIHandler):
    auth_resource = "toolmaker"

    def initialize(self, state: ServerState) -> None:
        self.state = state

    async def reply(self, work: Awaitable[Any]) -> None:
        try:
            body = await work
        except ToolmakerError as error:
            self.set_status(404 if isinstance(error, ToolboxError) else 400)
            body = {"message": str(error)}
        except OSError as error:
            self.set_status(500)
            body = {"message": f"{error.strerror}: {error.filename}. Check that folder's permissions and free space."}
        with suppress(StreamClosedError):  # the user pressed Stop, or closed the page
            await self.finish(json.dumps(body))

    async def answer(self, work: Callable[[], Any]) -> None:
        """Run `work` in a thread and send its result. The event loop must stay free for the kernels' messages."""
        await self.reply(asyncio.to_thread(work))


class Tools(_Handler):
    @authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(lambda: self.state.toolbox.listing())


class Search(_Handler):
    @authenticated
    @authorized
    async def get(self) -> None:
        query = self.get_query_argument("query", "")
        await self.answer(lambda: self.state.toolbox.search(query))


class OneTool(_Handler):
    @authenticated
    @authorized
    async def get(self, reference: str) -> None:
        await self.answer(lambda: self.state.toolbox.detail(reference))

    @authenticated
    @authorized
    async def delete(self, reference: str) -> None:
        await self.answer(lambda: {"removed": self.state.toolbox.remove(reference)})


class Disk(_Handler):
    @authenticated
    @authorized
    async def get(self, reference: str) -> None:
        await self.answer(lambda: self.state.toolbox.disk(reference))


class _InChild(_Handler):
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
    @_needs_execute
    async def post(self, reference: str) -> None:
        from .tool_actions import CallForm, call

        await self.reply(self.in_child(reference, call, CallForm))


class Export(_InChild):
    @authenticated
    @_needs_execute
    async def post(self, reference: str) -> None:
        from .tool_actions import ExportForm, export

        await self.reply(self.in_child(reference, export, ExportForm))


class Unfinished(_Handler):
    @authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(lambda: {"makes": self.state.makes.recent(), "stamp": self.state.toolbox.stamp()})


class OneMake(_Handler):
    @authenticated
    @authorized
    async def get(self, run: str) -> None:
        await self.answer(lambda: self.state.makes.story(run))


def _examine(state: ServerState) -> list[dict[str, Any]]:
    from ...installing.doctor import examine

    return [vars(finding) for finding in examine(state.settings)]


class Doctor(_Handler):
    @authenticated
    @_needs_execute
    async def post(self) -> None:
        await self.answer(partial(_examine, self.state))


def add_routes(server: ServerApp) -> None:
    tool = r"tools/([^/]+)"
    routes = {
        "tools": Tools,
        "search": Search,
        tool: OneTool,
        f"{tool}/disk": Disk,
        f"{tool}/call": Call,
        f"{tool}/export": Export,
        "makes": Unfinished,
        r"makes/([0-9a-f]+-[0-9a-f]+)": OneMake,
        "doctor": Doctor,
    }
    base, state = url_path_join(server.base_url, "toolmaker/api"), {"state": ServerState(server)}
    application: Application = server.web_app
    application.add_handlers(".*$", [(f"{base}/{path}", handler, state) for path, handler in routes.items()])
