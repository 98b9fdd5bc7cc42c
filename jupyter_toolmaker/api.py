"""Making, finding and using tools from Python."""

import logging
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from .core.options import parse_options
from .core.record import Record
from .core.settings import Toolmaker, settings_here
from .core.spelling import checks_keywords
from .display.consent import ask_the_user
from .display.live import ShowProgress
from .making.entry import find_or_make
from .making.request import as_modules, new_request
from .tool import Tool, modules_of
from .toolbox.lookup import find, search
from .toolbox.search.finder import finder_for

if TYPE_CHECKING:
    from .making.discovery.suggesting import Suggestion
    from .solving.solution import Solution

__all__ = ["list_tools", "load", "make", "module", "search_tools", "solve"]


def _callers_variables() -> dict[str, Any]:
    caller = sys._getframe(2)
    return {**caller.f_globals, **caller.f_locals}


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
    If it holds several tools, the last function's is returned, and `load` gives the others.
    With no source and no body, one is searched for. `suggest=True` lists the tools that the source could give.
    """
    implementation = options.pop("implementation", None)
    given, settings = parse_options(options), settings_here()
    with closing(ShowProgress()) as on_event:
        if given.suggest:
            from .making.discovery.suggesting import suggest

            return suggest(source, spec, given, settings, on_event)
        request = new_request(source, spec, given, settings, implementation)
        return Tool(find_or_make(request, _callers_variables(), on_event, ask_the_user), settings, given.sandbox)


def module(source: str | Path, name: str, examples: str = "", **options: Any) -> Any:
    """A module of `source`, to be used as if it were imported. It runs in a sandbox, and this needs no model.

    It is stored as a tool, with the options of `make`. `examples` are doctests that use it, by which it is checked.
    Several names with commas between them give a tuple of modules that share one environment.
    """
    names, settings = [one.strip() for one in name.split(",")], settings_here()
    given = as_modules(names, parse_options(options))
    with closing(ShowProgress()) as on_event:
        request = new_request(source, examples, given, settings)
        tool = Tool(find_or_make(request, _callers_variables(), on_event, ask_the_user), settings, given.sandbox)
    modules = modules_of(tool)
    return tuple(modules) if len(names) > 1 else modules[0]


def solve(question: str, **options: Any) -> "Solution":
    """Answer a question with the toolbox, making the tools that it lacks. The question may name the caller's variables.

    The options are those of `%%solve`, with `_` for `-`.
    """
    from .solving.solve import solve_options, solve_question  # slow to import

    with closing(ShowProgress()) as on_event:
        return solve_question(question, solve_options(options), _callers_variables(), on_event, ask_the_user)


@checks_keywords
def load(name: str, sandbox: str | None = None) -> Tool:
    """Load the stored tool NAME or NAME@VERSION. This needs no model."""
    settings = settings_here()
    return Tool(find(name, settings), settings, sandbox)


def _offer_spelling(query: str, settings: Toolmaker) -> None:
    if query.strip() and (guess := finder_for(settings).guess(query)):
        logging.getLogger(__name__).warning(guess)


@checks_keywords
def list_tools(query: str = "") -> list[Record]:
    """The current version of each tool whose name, docs or source contain every word of `query`.

    `search_tools` also finds tools that are only close in meaning.
    """
    records = search_tools()
    _offer_spelling(query, settings_here())
    return [
        r for r in records if all(w in f"{r.name} {r.spec.doc} {r.lock.source}".lower() for w in query.lower().split())
    ]


@checks_keywords
def search_tools(query: str = "", limit: int | None = None, settings: Toolmaker | None = None) -> list[Record]:
    """The tools that match `query` in words or meaning, best first. With no query, all tools, sorted by name."""
    settings = settings or settings_here()
    _offer_spelling(query, settings)
    return search(query, settings, limit)
