"""Running what a `%%maketool` cell asks for, now or in the background, and defining the tool in the kernel."""

from typing import TYPE_CHECKING, Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from ..api import make_tool, pins_here, settings_here, writable
from ..errors import MakeError
from ..making.order import existing, place_order
from ..notebooks.live import LiveDisplay, in_kernel, reporting_to
from ..spec.bodies import read_request
from ..tool import Tool
from .wish import Wish

if TYPE_CHECKING:
    from .background import BackgroundMake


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
        if not in_kernel():
            display(self._make(wish))
            return
        # papermill and nbclient allow no input, and there the next cell needs the tool.
        if background and self._request().get("content", {}).get("allow_stdin") and self._sent_off(wish):
            return
        live, tool = self._display(), None
        try:
            with reporting_to(live):
                tool = self._make(wish)
        except KeyboardInterrupt as interrupt:
            # IPython prints this in place of our frames.
            vars(interrupt)["_render_traceback_"] = lambda: ["KeyboardInterrupt: run the cell again to resume."]
            raise
        finally:
            live.close(tool.record if tool else None)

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
