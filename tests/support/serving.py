"""`jupyter-toolmaker mcp` as a real process, and the official clients."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from msgspec.structs import replace

from jupyter_toolmaker.core.lock import digest
from jupyter_toolmaker.core.spec.functions import function_spec

TYPESCRIPT = Path(__file__).parents[1] / "mcp/typescript"


def shelve(toolbox, like, code, **options):
    """Store a function as a tool that has the environment of `like`, with no make."""
    spec = function_spec(code)
    record = replace(
        like, name=spec.name, spec=spec, code=code, version=digest(code)[:12], key=digest(code),
        options=replace(like.options, **options),
    )  # fmt: skip
    toolbox.add(record)
    toolbox.select(record)
    return record


def launch(*flags):
    return {"command": sys.executable, "args": ["-m", "jupyter_toolmaker", "mcp", *map(str, flags)]}


@contextmanager
def listening(*flags):
    """The address and the token of a server on a free port."""
    command = launch("--http", "--port", 0, *flags)
    with subprocess.Popen([command["command"], *command["args"]], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            yield url, Path(os.environ["TOOLMAKER_HOME"], "mcp-token").read_text()
        finally:
            server.terminate()
            assert server.wait(120) == 0


@asynccontextmanager
async def connected(*flags, transport="stdio", **options):
    if transport == "stdio":
        async with Client(StdioServerParameters(**launch(*flags), env=dict(os.environ)), **options) as client:
            yield client
        return
    with listening(*flags) as (url, token):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=600, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), **options) as client,
        ):
            yield client


def install_typescript():
    if not (TYPESCRIPT / "node_modules").is_dir():
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--ignore-scripts"], cwd=TYPESCRIPT, check=True)


def from_typescript(major, server, calls):
    """What that major version of the TypeScript SDK's client gets. `server` is `launch()`, or a URL and a token."""
    order = json.dumps({"major": major, "server": server, "calls": calls})
    done = subprocess.run(["node", TYPESCRIPT / "client.js", order], stdout=subprocess.PIPE, check=True, timeout=1200)
    return json.loads(done.stdout)
