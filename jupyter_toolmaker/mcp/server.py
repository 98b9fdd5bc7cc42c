"""The MCP requests and notifications. This uses the SDK's low-level server, since the list of tools can change."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from ..calling.confinement import Folders
from ..core.settings import Toolmaker
from ..errors import ToolmakerError
from ..toolbox.store import writable
from .offered_tools import SEARCH, OfferedTools
from .policy import Policy
from .progress import Progress, run_with_progress
from .results import failure

Context = ServerRequestContext[Any]
_POLL = 0.5  # seconds; polling, since a shared toolbox is often on a file system that sends no events


def _instructions(folders: Folders) -> str:
    readable = f" Files may also be read under {', '.join(map(str, folders.read_only))}." if folders.read_only else ""
    return (
        "Each tool runs published research code in a sandbox on the user's machine. If search_tools is listed, find a "
        "tool with it and run that with call_tool. Files are passed by their paths on that machine, and must lie under "
        f"{', '.join(map(str, folders.writable))}.{readable} A relative path starts at {folders.writable[0]}. "
        "What a tool writes comes back as resources."
    )


class ToolboxServer(Server[None]):
    def __init__(self, settings: Toolmaker, policy: Policy, folders: Folders) -> None:
        self._settings, self._tools, self._jobs = settings, OfferedTools(settings, policy, folders), policy.jobs
        self._bus = InMemorySubscriptionBus()
        self._change: anyio.Event
        self.listeners = ListenHandler(self._bus)
        super().__init__(
            "toolmaker",
            version=version("jupyter-toolmaker"),
            instructions=_instructions(folders),
            lifespan=self._running,
            get_tool_input_schema=lambda _: None,  # or the SDK lists the tools again for each call
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            on_subscriptions_listen=self.listeners,
        )
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._tell_of_changes)

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        """Announce that the list of tools can change. The HTTP transport offers no other way to set this."""
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    @asynccontextmanager
    async def _running(self, _: Server[None]) -> AsyncIterator[None]:
        self._limiter, self._change = anyio.CapacityLimiter(self._jobs), anyio.Event()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._watch)
                yield
                tasks.cancel_scope.cancel()
        finally:
            self._tools.close()

    async def _watch(self) -> None:
        catalog = self._tools.finder.catalog
        known, listed = await run_sync(catalog.current), None
        while True:
            await anyio.sleep(_POLL)
            with suppress(OSError):  # a network file system may come back
                if (now := await run_sync(catalog.current)) is not known:
                    known, before, listed = now, listed, await run_sync(self._tools.listed)
                    if listed != before:
                        change, self._change = self._change, anyio.Event()
                        change.set()
                        await self._bus.publish(ToolsListChanged())

    async def _tell_of_changes(self, context: Context, _: types.NotificationParams) -> None:
        """Notify a client of changes while it is connected. Clients of the protocol before 2026-07-28 do not subscribe."""
        change = self._change
        while True:
            await change.wait()
            change = self._change
            await context.session.send_tool_list_changed()

    async def _list_tools(self, _: Context, __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await run_sync(self._tools.listed))

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        progress = Progress()
        work = partial(self._tools.call, params.name, params.arguments or {}, progress)
        # A search does not wait behind long calls.
        limiter = anyio.to_thread.current_default_thread_limiter() if params.name == SEARCH.name else self._limiter
        try:
            with writable(self._settings):
                return await run_with_progress(context, progress, work, limiter)
        except ToolmakerError as error:
            return failure(f"{error}\n\nIt printed:\n{progress.printed}" if progress.printed.strip() else str(error))

    async def _list_resources(
        self, _: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        return await run_sync(self._tools.results.listed, params.cursor if params else None)

    async def _list_templates(
        self, _: Context, __: types.PaginatedRequestParams | None
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def _read_resource(self, _: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        return await run_sync(self._tools.results.read, str(params.uri))
