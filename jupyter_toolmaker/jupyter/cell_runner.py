"""Running what a `%%maketool` or `%%solve` cell asks for, and defining the result in the kernel."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import Image, display

from ..core.events import Listener, Offer
from ..core.options import Options
from ..core.render.text import offer_text
from ..core.settings import settings_here
from ..core.shell import in_kernel
from ..core.spec.bodies import normalised
from ..display.consent import ask_the_user
from ..display.live import LiveDisplay, ShowProgress
from ..errors import MakeError
from ..making.entry import existing_cell, find_or_make_all
from ..making.request import MakeRequest, Written, as_modules, new_request
from ..tool import Tool, modules_of
from ..toolbox.pins import pins_here
from ..toolbox.store import writable
from .definitions import Definitions

if TYPE_CHECKING:
    from .background import BackgroundMake


_MOST_FIGURES = 6


@contextmanager
def _interrupt_hint() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        # IPython prints this in place of our frames.
        vars(interrupt)["_render_traceback_"] = lambda: ["KeyboardInterrupt: run the cell again to resume."]
        raise


def _with_aliases(examples: str, aliases: dict[str, str | None]) -> str:
    """Examples are stored and run without the magic's line, so an alias that they use is set in them."""
    lines = [
        f">>> import {name} as {alias}" if place else f">>> {alias} = {name.replace('.', '_')}"
        for place, (name, alias) in enumerate(aliases.items())
        if alias and alias != name and re.search(rf"(?<![\w.]){alias}\.", examples)
    ]
    return "\n".join([*lines, normalised(examples)]) if lines else examples


class CellRunner:
    def __init__(self, shell: InteractiveShell, definitions: Definitions) -> None:
        self._shell, self._definitions = shell, definitions
        self._running: dict[str, BackgroundMake] = {}
        self._anchored = ""  # the id of the last kernel message whose make was shown as cells

    def _display(self) -> LiveDisplay:
        """A new live output. Only a cell's first make is also shown as cells below it, since there is room for one."""
        identity = self._definitions.message().get("header", {}).get("msg_id", "")
        first, self._anchored = identity != self._anchored, identity
        return LiveDisplay(self._definitions.cell if first else "")

    def define(self, tool: Tool, cell: str = "") -> Tool:
        self._definitions.define({tool.record.name: tool() if tool.record.spec.kind == "module" else tool}, cell)
        return tool

    def _define_modules(self, aliases: dict[str, str | None], tool: Tool) -> Tool:
        """Bind the names as `import` does: `a.b` with no alias binds `a`."""
        for (name, alias), module in zip(aliases.items(), modules_of(tool), strict=True):
            top = name.partition(".")[0]
            bound = {alias: module} if alias else {top: tool._runner.look_up(top, tool._options)}
            self._definitions.define(bound, self._definitions.cell)
        return tool

    def _make(self, request: MakeRequest, on_event: Listener, define: Callable[[Tool], Tool]) -> list[Tool]:
        records = find_or_make_all(request, self._shell.user_ns, on_event, ask_the_user, pin=True)
        return [define(Tool(record, request.settings, request.options.sandbox)) for record in records]

    def import_modules(self, source: str, aliases: dict[str, str | None], examples: str, options: Options) -> None:
        request = new_request(
            source, _with_aliases(examples, aliases), as_modules(list(aliases), options), settings_here()
        )
        self._make_and_show(request, partial(self._define_modules, aliases))

    def make(
        self, source: str | None, body: str | Path, options: Options, implementation: str | None, background: bool
    ) -> None:
        request = new_request(source, body, options, settings_here(), implementation)
        # papermill and nbclient allow no input, and there the next cell needs the tool.
        attended = in_kernel() and self._definitions.message().get("content", {}).get("allow_stdin")
        if not (
            background and attended and self._start_in_background(request, (source, body, options, implementation))
        ):
            self._make_and_show(request, partial(self.define, cell=self._definitions.cell))

    def _make_and_show(self, request: MakeRequest, define: Callable[[Tool], Tool]) -> None:
        if not in_kernel():
            display(*self._make(request, ShowProgress(), define))
            return
        live, tools = self._display(), []
        try:
            with _interrupt_hint():
                tools = self._make(request, live, define)
        finally:
            live.close(*(tool.record for tool in tools))

    def suggest(self, source: str | None, focus: str | Path, options: Options) -> None:
        from ..making.discovery.suggesting import suggest

        self._offer(lambda on_event: [s.offer for s in suggest(source, focus, options, settings_here(), on_event)])

    def _offer(self, work: Callable[[Listener], list[Offer]]) -> None:
        if not in_kernel():
            print("\n".join(map(offer_text, work(ShowProgress()))), end="")
            return
        live, offers = self._display(), []
        try:
            with _interrupt_hint():
                offers = work(live)
        finally:
            live.close(offers=offers)

    def solve(self, question: str, options: Options, variable: str | None) -> None:
        from ..solving.solve import solve_question

        def work(on_event: Listener) -> list[Offer]:
            solution = solve_question(question, options, self._shell.user_ns, on_event, ask_the_user, pin=True)
            if variable:
                self._definitions.define({variable: solution}, self._definitions.cell)
            if in_kernel():
                for figure in [file for file in solution.files if file.suffix == ".png"][:_MOST_FIGURES]:
                    display(Image(figure.read_bytes(), format="png"))
            return [solution.offer]

        self._offer(work)

    def _start_in_background(self, request: MakeRequest, written: Written) -> bool:
        """Start a background make. Returns False if the tool exists, since Run All then needs it before the next cell."""
        settings = request.settings
        self._running = {identity: make for identity, make in self._running.items() if make.running}
        if request.identity in self._running:
            self._running[request.identity].show_progress()
            return True
        with writable(settings):
            if existing_cell(request, pins_here(settings)):
                return False
        from .background import BackgroundMake  # ipywidgets is slow to import, and Run All never needs it

        try:
            self._running[request.identity] = BackgroundMake(
                request,
                written,
                self._shell.user_ns,
                self._display(),
                partial(self.define, cell=self._definitions.cell),
            )
        except OSError as error:
            raise MakeError(f"No process could be started ({error}). Run the cell without --background.") from None
        return True
