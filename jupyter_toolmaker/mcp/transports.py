"""Standard input and output, and streamable HTTP on loopback."""

import os
import secrets
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

import anyio
import uvicorn
from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend
from mcp.server.auth.provider import AccessToken
from mcp.server.stdio import stdio_server
from starlette.middleware.authentication import AuthenticationMiddleware

from ..errors import SpecError
from .server import ToolboxServer

_VARIABLE = "TOOLMAKER_MCP_TOKEN"
_SHORTEST = 16


async def _cancel_on_signal(scope: anyio.CancelScope) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async for _ in signals:
            scope.cancel()


async def _over_stdio(server: ToolboxServer) -> None:
    # While it is open, the SDK points descriptor 1 at stderr, so that nothing else reaches the client.
    async with stdio_server() as (reading, writing), anyio.create_task_group() as tasks:
        with anyio.CancelScope() as serving:
            tasks.start_soon(_cancel_on_signal, serving)
            await server.run(reading, writing, server.create_initialization_options())
        if serving.cancel_called:
            os._exit(0)  # The sandboxes are closed, and the SDK would now wait for a line of input that may never come.
        tasks.cancel_scope.cancel()


def serve_stdio(server: ToolboxServer) -> None:
    anyio.run(_over_stdio, server)


class _Token:
    def __init__(self, home: Path) -> None:
        """Take the token from the environment, or else create one and keep it, so that a client's settings stay valid."""
        self.where, self._token = f"${_VARIABLE}", os.environ.get(_VARIABLE, "").strip()
        if not self._token:
            path = home / "mcp-token"
            home.mkdir(parents=True, exist_ok=True)
            with open(path, "a+", encoding="utf-8-sig", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                if os.fstat(file.fileno()).st_mode & 0o077:
                    raise SpecError(f"Other users can read {path}. Delete it, and a new token is made.")
                if not file.tell():
                    os.write(file.fileno(), secrets.token_urlsafe(32).encode())
                file.seek(0)
                self.where, self._token = str(path), file.read().strip()
        if len(self._token) < _SHORTEST or not self._token.isascii():
            raise SpecError(f"The token in {self.where} is weak. Give it {_SHORTEST} or more ASCII characters.")

    async def verify_token(self, token: str) -> AccessToken | None:
        right = secrets.compare_digest(token.encode(), self._token.encode())
        return AccessToken(token=token, client_id="user", scopes=[]) if right else None


def serve_http(server: ToolboxServer, home: Path, port: int) -> None:
    token = _Token(home)
    try:
        listening = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise SpecError(f"Port {port} cannot be used ({error}). Give another with --port, or 0 for any.") from None
    # With a verifier and no OAuth settings the SDK demands a user, but leaves finding one to us.
    application = server.streamable_http_app(host="127.0.0.1", token_verifier=token)
    application.add_middleware(AuthenticationMiddleware, backend=BearerAuthBackend(token))
    print(f"The bearer token is in {token.where}.", file=sys.stderr)
    print(f"http://127.0.0.1:{listening.getsockname()[1]}/mcp", flush=True)
    config = uvicorn.Config(application, log_level="warning", timeout_graceful_shutdown=1)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listening])
