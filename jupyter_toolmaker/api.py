"""Making and finding tools from Python."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from .environments.turns import ordering, using_cache
from .errors import SpecError, ToolboxError
from .making.order import place_order
from .making.reuse import adopted, existing, shared_copy
from .notebooks.live import current_shell, watching
from .options import Options, parse_options
from .record import Record
from .search.finder import finder_for
from .search.shelves import Shelves, records_of
from .settings import Toolmaker, current_settings
from .spec.bodies import read_request
from .store.pins import Pins
from .store.toolbox import Toolbox
from .tool import Tool

if TYPE_CHECKING:
    from .discovery.suggesting import Suggestion


def settings_here() -> Toolmaker:
    shell = current_shell()
    return current_settings(shell.config if shell else None)


def pins_here(settings: Toolmaker) -> Pins:
    return Pins(Path.cwd(), settings.cache_path / "locks")


def make_tool(
    source: str | Path | None,
    spec: str | Path,
    options: Options,
    namespace: Mapping[str, Any],
    implementation: str | Path | None = None,
    pin: bool = False,
    replacing: bool = True,
) -> Tool:
    """`make`, for the front doors: with the variables that examples may name, and the choice to pin.

    Unless `replacing`, a name that is in use keeps its tool, and the new one is reached as NAME@VERSION.
    """
    settings = settings_here()
    if options.suggest:
        raise SpecError("--suggest makes no tool. Use it with %%maketool, `make()` or the `make` command.")
    order = place_order(str(source or ""), read_request(spec, options, implementation), options, settings)
    order = replace(order, replacing=replacing)
    pins = pins_here(settings) if pin else None
    with writable(settings), using_cache(settings):
        record = existing(order, pins) or shared_copy(order)
        if not record:
            # These are slow to import, and a rerun of the cell never needs them.
            from .discovery.sourcing import make_by_search
            from .making.make import make_new

            new = make_new if order.source or order.request.code else make_by_search
            # Another process may be making the same tool, and then this one waits and takes that.
            with ordering(settings, order.identity), watching() as listener:
                record = existing(order, pins) or new(order, namespace, listener)
        record = adopted(order.toolbox, record)
        order.select(record)
        if pins:
            pins.pin(order.identity, record)
    return Tool(record, settings, options.sandbox)


@contextmanager
def writable(settings: Toolmaker) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ToolboxError(
            f"{error.strerror or error}: {error.filename or settings.cache_path}. Check that folder's permissions and "
            "free space, or point TOOLMAKER_HOME and TOOLMAKER_CACHE at others."
        ) from error


@overload
def make(source: str | Path, spec: str = "", *, suggest: Literal[True], **options: Any) -> "list[Suggestion]": ...
@overload
def make(
    source: str | Path | None, spec: str | Path = "", *, suggest: Literal[False] = False, **options: Any
) -> Tool: ...
def make(source: str | Path | None, spec: str | Path = "", **options: Any) -> "Tool | list[Suggestion]":
    """Make a tool from `source`, or return the one already made for the same request.

    `spec` is what the body of a `%%maketool` cell would hold, or the path of a task file. The options are the magic's,
    with `_` for `-` and `with_` for `--with`, plus `implementation`. Examples may name the caller's variables.
    With no source and no body, one is searched for. `suggest=True` lists the tools that the source could give.
    """
    caller = sys._getframe(1)
    implementation = options.pop("implementation", None)
    if (given := parse_options(options)).suggest:
        from .discovery.suggesting import suggest

        return suggest(source, spec, given, settings_here())
    return make_tool(source, spec, given, {**caller.f_globals, **caller.f_locals}, implementation)


def find(name: str, settings: Toolmaker, calling: bool = True) -> Record:
    """NAME or NAME@VERSION: as this folder's `toolmaker.lock` pins it, or else from the toolbox or a shared one.

    Unless it is only to be looked at, a tool with grants that are not hers is refused.
    """
    toolbox, (bare, _, version) = Toolbox(settings.home_path), name.strip().partition("@")
    pinned = pins_here(settings).named(bare)
    if not pinned or not pinned.version.startswith(version):
        shelves = Shelves(settings)
        return shelves.callable(name.strip()) if calling else shelves.get(name.strip())[1]
    if toolbox.has(pinned.version):
        return toolbox.read(pinned.version)
    if calling and pinned.options.grant_flags():
        raise ToolboxError(
            f"toolmaker.lock pins a `{bare}` that uses the network or your variables, which only you can grant. "
            "Run its %%maketool cell."
        )
    return pinned


def load(name: str, sandbox: str | None = None) -> Tool:
    """The stored tool NAME or NAME@VERSION. Needs no model."""
    settings = settings_here()
    return Tool(find(name, settings), settings, sandbox)


def list_tools(query: str = "") -> list[Record]:
    """The current version of each tool whose name, docs or source hold all the words of `query`.

    Only released programs call it: `search_tools` finds these and more.
    """
    records = search_tools()
    return [
        r for r in records if all(w in f"{r.name} {r.spec.doc} {r.lock.source}".lower() for w in query.lower().split())
    ]


def search_tools(query: str = "", limit: int | None = None, settings: Toolmaker | None = None) -> list[Record]:
    """The tools that hold the words of `query` or are near to it in meaning, best first. With no query, all by name."""
    return records_of(finder_for(settings or settings_here()).search(query)[:limit])
