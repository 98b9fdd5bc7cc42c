"""Running what a `%%maketool` or `%%solve` cell asks for, and defining the result in the kernel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import Image, display

from ..api import make_tool, pins_here, settings_here, writable
from ..errors import MakeError
from ..events import Offer
from ..making.order import place_order
from ..making.reuse import existing
from ..notebooks.live import LiveDisplay, in_kernel, reporting_to
from ..notebooks.text import offer_text
from ..options import Options
from ..spec.bodies import read_request
from ..tool import Tool
from .wish import Wish

if TYPE_CHECKING:
    from .background import BackgroundMake


_MOST_FIGURES = 6


@contextmanager
def _shown_by(live: LiveDisplay) -> Iterator[None]:
    try:
        with reporting_to(live):
            yield
    except KeyboardInterrupt as interrupt:
        # IPython prints this in place of our frames.
        vars(interrupt)["_render_traceback_"] = lambda: ["KeyboardInterrupt: run the cell again to resume."]
        raise


class Makes:
    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._running: dict[str, BackgroundMake] = {}
        self._anchored = ""  # the last request whose make was offered as cells

    def _request(self) -> dict[str, Any]:
        kernel = getattr(self._shell, "kernel", None)
        return dict(kernel.get_parent("shell")) if kernel else {}

    def _display(self) -> LiveDisplay:
        """A cell has one section below it, so its further makes show in its output."""
        request = self._request()
        identity, cell = request.get("header", {}).get("msg_id", ""), request.get("metadata", {}).get("cellId", "")
        first, self._anchored = identity != self._anchored, identity
        return LiveDisplay(str(cell) if first else "")

    def _define(self, tool: Tool) -> Tool:
        self._shell.push({tool.record.name: tool})
        return tool

    def _make(self, wish: Wish) -> Tool:
        namespace = self._shell.user_ns
        return self._define(make_tool(wish.source, wish.body, wish.options, namespace, wish.implementation, pin=True))

    def start(self, wish: Wish, background: bool) -> None:
        if wish.options.suggest:
            from ..discovery.suggesting import suggest

            self._offer(lambda: [s.offer for s in suggest(wish.source, wish.body, wish.options, settings_here())])
            return
        if not in_kernel():
            display(self._make(wish))
            return
        # papermill and nbclient allow no input, and there the next cell needs the tool.
        if background and self._request().get("content", {}).get("allow_stdin") and self._sent_off(wish):
            return
        live, tool = self._display(), None
        try:
            with _shown_by(live):
                tool = self._make(wish)
        finally:
            live.close(tool.record if tool else None)

    def _offer(self, work: Callable[[], list[Offer]]) -> None:
        if not in_kernel():
            print("\n".join(map(offer_text, work())), end="")
            return
        live, offers = self._display(), []
        try:
            with _shown_by(live):
                offers = work()
        finally:
            live.close(offers=offers)

    def solve(self, question: str, options: Options, variable: str | None) -> None:
        from ..solving.solve import solve_question

        def work() -> list[Offer]:
            solution = solve_question(question, options, self._shell.user_ns, pin=True)
            self._shell.push({variable: solution} if variable else {})
            for figure in [file for file in solution.files if file.suffix == ".png" and in_kernel()][:_MOST_FIGURES]:
                display(Image(figure.read_bytes(), format="png"))
            return [solution.offer]

        self._offer(work)

    def _sent_off(self, wish: Wish) -> bool:
        """False if the tool is already made, since Run All then needs it before the next cell."""
        settings, request = settings_here(), read_request(wish.body, wish.options, wish.implementation)
        order = place_order(wish.source, request, wish.options, settings)
        self._running = {identity: make for identity, make in self._running.items() if make.running}
        if order.identity in self._running:
            self._running[order.identity].show_progress()
            return True
        with writable(settings):
            if existing(order, pins_here(settings)):
                return False
        from .background import BackgroundMake  # ipywidgets is slow to import, and Run All never needs it

        try:
            self._running[order.identity] = BackgroundMake(
                wish, order, self._shell.user_ns, self._display(), self._define
            )
        except OSError as error:
            raise MakeError(f"No process could be started ({error}). Run the cell without --background.") from None
        return True
