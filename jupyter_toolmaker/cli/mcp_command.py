"""The command that serves the toolbox over MCP."""

import argparse
from pathlib import Path

from ..core.settings import settings_here
from ..errors import SpecError
from ..mcp.policy import Policy, enforce
from .registry import Commands

_PORT = 8765


def _mcp(given: argparse.Namespace) -> int:
    if given.jobs < 1 or given.max_listed < 0 or not (given.timeout is None or given.timeout > 0):
        raise SpecError("--jobs and --timeout must be above 0, and --max-listed not below it. Correct the number.")
    settings = settings_here()
    policy = Policy(
        tuple(given.folder), tuple(given.read_only), given.allow_make, given.max_listed, given.timeout, given.jobs
    )
    folders = enforce(policy, settings)
    from ..mcp.server import ToolboxServer  # slow to import, and no other command needs it
    from ..mcp.transports import serve_http, serve_stdio

    server = ToolboxServer(settings, policy, folders)
    if given.http or given.port is not None:
        serve_http(server, settings.home_path, _PORT if given.port is None else given.port)
    else:
        serve_stdio(server)
    return 0


def add_commands(commands: Commands) -> None:
    add = commands.add(_mcp, "serve the toolbox to an agent over MCP").add_argument
    for flag, use in (("--folder", "read and write"), ("--read-only", "read")):
        add(flag, action="append", default=[], type=Path, metavar="DIR", help=f"a client's calls may {use} under it")
    add(
        "--allow-make", action="store_true", help="a client may install sources and make tools, at your AI model's cost"
    )
    add("--http", action="store_true", help="streamable HTTP on loopback, with a token, in place of stdio")
    add("--port", type=int, help=f"for HTTP; by default {_PORT}, and 0 for any that is free")
    add("--max-listed", type=int, default=Policy.max_listed, metavar="N", help="more tools are searched, not listed")
    add("--timeout", type=float, metavar="SECONDS", help="the most that a call may take")
    add("--jobs", type=int, default=Policy.jobs, metavar="N", help="calls that run at once")
