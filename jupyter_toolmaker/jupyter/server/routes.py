"""The routes under BASE_URL/toolmaker/api."""

from functools import partial
from typing import TYPE_CHECKING, Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado.web import Application, authenticated

from . import call_routes
from .handler import Handler, ServerState, needs_execute

if TYPE_CHECKING:
    pass


class Tools(Handler):
    @authenticated
    @authorized
    async def get(self) -> None:
        limit = self.get_query_argument("limit", "")
        await self.answer(lambda: self.state.toolbox.listing(int(limit[:9]) if limit.isdecimal() else None))


class Search(Handler):
    @authenticated
    @authorized
    async def get(self) -> None:
        query = self.get_query_argument("query", "")
        await self.answer(lambda: self.state.toolbox.search(query))


class Spelling(Handler):
    @authenticated
    @authorized
    async def get(self) -> None:
        query = self.get_query_argument("query", "")
        await self.answer(lambda: {"corrected": self.state.toolbox.corrected(query)})


class OneTool(Handler):
    @authenticated
    @authorized
    async def get(self, reference: str) -> None:
        await self.answer(lambda: self.state.toolbox.detail(reference))

    @authenticated
    @authorized
    async def delete(self, reference: str) -> None:
        await self.answer(lambda: {"removed": self.state.toolbox.remove(reference)})


class Removed(Handler):
    @authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(lambda: self.state.toolbox.removed())


class Restore(Handler):
    @authenticated
    @authorized
    async def post(self, reference: str) -> None:
        await self.answer(lambda: {"restored": self.state.toolbox.restore(reference)})


class Import(Handler):
    @authenticated
    @needs_execute
    async def post(self) -> None:
        from .import_action import import_file

        await self.answer(lambda: import_file(self.request.body, self.state.root, self.state.settings))


class Disk(Handler):
    @authenticated
    @authorized
    async def get(self, reference: str) -> None:
        await self.answer(lambda: self.state.toolbox.disk(reference))


class Unfinished(Handler):
    @authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(lambda: {"makes": self.state.makes.recent(), "stamp": self.state.toolbox.stamp()})


class OneMake(Handler):
    @authenticated
    @authorized
    async def get(self, run: str) -> None:
        await self.answer(lambda: self.state.makes.story(run))


def _examine(state: ServerState, ask_model: bool) -> list[dict[str, Any]]:
    from ...installing.doctor import examine

    return [vars(finding) for finding in examine(state.settings, ask_model)]


class Doctor(Handler):
    @authenticated
    @needs_execute
    async def post(self) -> None:
        await self.answer(partial(_examine, self.state, self.get_query_argument("ask_model", "") != "false"))


def add_routes(server: ServerApp) -> None:
    tool = r"tools/([^/]+)"
    routes = {
        "tools": Tools,
        "search": Search,
        "spelling": Spelling,
        tool: OneTool,
        f"{tool}/disk": Disk,
        **{f"{tool}/{path}": handler for path, handler in call_routes.ROUTES.items()},
        f"{tool}/restore": Restore,
        "removed": Removed,
        "import": Import,
        "makes": Unfinished,
        r"makes/([0-9a-f]+-[0-9a-f]+)": OneMake,
        "doctor": Doctor,
    }
    base, state = url_path_join(server.base_url, "toolmaker/api"), {"state": ServerState(server)}
    application: Application = server.web_app
    application.add_handlers(".*$", [(f"{base}/{path}", handler, state) for path, handler in routes.items()])
