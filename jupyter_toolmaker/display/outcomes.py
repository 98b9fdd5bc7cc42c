"""Showing a call as it runs: what it prints, its warnings and its figures."""

import sys
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from ..calling.calls import Outcome
from ..core.shell import current_shell, in_kernel
from ..errors import ToolmakerError, ToolWarning
from ..sandbox.output import OnOutput

_PACKAGE = __name__.partition(".")[0]
_at_the_cells_end: dict[Callable[[], list[bytes]], None] = {}


def show_output(text: str) -> None:
    # A kernel sends its output five times a second by itself, and the server would drop more.
    print(text, end="", flush=not in_kernel())


def warn(name: str, notes: Iterable[str]) -> None:
    for note in notes:
        caller = sys._getframe(1)
        while caller.f_back and caller.f_globals.get("__name__", "").partition(".")[0] == _PACKAGE:
            caller = caller.f_back
        # Unlike `warnings.warn`, this warns on every call, and not only on the first from that line.
        warnings.warn_explicit(f"{name}: {note}", ToolWarning, caller.f_code.co_filename, caller.f_lineno)


def _show_figures(figures: list[bytes]) -> None:
    from IPython.display import Image, display

    for figure in figures:
        display(Image(figure, format="png"))


def _show_open_figures() -> None:
    while _at_the_cells_end:
        try:
            _show_figures(_at_the_cells_end.popitem()[0]())
        except ToolmakerError as error:
            print(f"A figure cannot be shown: {error}", file=sys.stderr)


def show_outcome(name: str, outcome: Outcome) -> Any:
    """Show a call's warnings and figures, and return its result."""
    warn(name, outcome.notes)
    if (outcome.figures or outcome.more_figures) and in_kernel():
        _show_figures(outcome.figures)
        if outcome.more_figures:
            _at_the_cells_end[outcome.more_figures] = None
            current_shell().events.register("post_execute", _show_open_figures)  # only the first time counts
    return outcome.result


def present(name: str, call: Callable[[OnOutput | None], Outcome]) -> Any:
    return show_outcome(name, call(show_output))
