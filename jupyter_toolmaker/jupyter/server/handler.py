"""What the routes share. The rest of the package is imported by the first request."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from tornado.iostream import StreamClosedError

from ...errors import ToolboxError, ToolmakerError

if TYPE_CHECKING:
    from ...core.settings import Toolmaker
    from .makes_view import Makes
    from .toolbox_view import ToolboxView


_Method = TypeVar("_Method")


def needs_execute(method: _Method) -> _Method:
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


class Handler(APIHandler):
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
