"""Turn a repository into a checked, sandboxed Python function."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core import old_imports as _old_imports
from .core import windows as _windows
from .errors import ToolError, ToolmakerError

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell
    from jupyter_server.serverapp import ServerApp

    from .api import load, make, module, search_tools, solve
    from .core.tables import read_table
    from .sharing.sweeping import sweep
    from .tool import Tool

__all__ = [
    "Tool",
    "ToolError",
    "ToolmakerError",
    "load",
    "make",
    "module",
    "read_table",
    "search_tools",
    "solve",
    "sweep",
]

# Imported on first use, so that `%load_ext` and the Jupyter server start at once.
_HOMES = dict.fromkeys(("load", "make", "module", "search_tools", "solve"), "api") | {
    "Tool": "tool",
    "read_table": "core.tables",
    "sweep": "sharing.sweeping",
}

# Here, since every way in passes through this file before it reaches a module that Windows lacks.
if sys.platform == "win32":
    _windows.refuse()
_old_imports.install()


def __getattr__(name: str) -> Any:
    if name == "handles":
        return import_module(".handles", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def load_ipython_extension(shell: InteractiveShell) -> None:
    from .jupyter.magics import register

    register(shell)


def _jupyter_labextension_paths() -> list[dict[str, str]]:
    return [{"src": "labextension", "dest": "jupyter-toolmaker"}]


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    from .jupyter.server.routes import add_routes

    add_routes(server)
