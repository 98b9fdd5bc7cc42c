"""`--background`: a make in a process of its own, shown and defined in the kernel as it goes."""

import pickle
import sys
import threading
from collections.abc import Callable, Mapping
from contextvars import copy_context
from typing import Any

from ..children import Child
from ..errors import ToolmakerError
from ..events import Entry
from ..making.order import Order
from ..notebooks.live import LiveDisplay
from ..tool import Tool
from . import child
from .progress import Progress
from .wish import Variables, Wish


class BackgroundMake:
    def __init__(
        self, wish: Wish, order: Order, namespace: Mapping[str, Any], live: LiveDisplay, define: Callable[[Tool], Tool]
    ) -> None:
        self._order, self._live, self._define = order, live, define
        texts = (order.request.spec.text, order.request.code or "", *wish.options.stand_in)
        variables = Variables.mentioned("\n".join(texts), namespace)
        self._child = Child(child.main, pickle.dumps((wish, variables, sys.path)), order.settings)
        self._progress = Progress(self.stop)
        self.show_progress()
        live.draw()
        self.running = True
        threading.Thread(target=copy_context().run, args=(self._follow,), daemon=True).start()

    def show_progress(self) -> None:
        self._progress.show()

    def stop(self) -> None:
        self._child.stop()

    def _hear(self, entry: Entry) -> None:
        self._live(entry)
        self._progress.follow(self._live.trajectory)

    def _follow(self) -> None:
        order, report, tool = self._order, self._child.follow(self._hear), None
        self.running = False
        outcome = report.error + " Run the cell again to resume." * report.stopped
        try:
            if report.result:
                tool = self._define(Tool(order.toolbox.read(report.result), order.settings, order.options.sandbox))
                outcome = f"{tool.record.name} is ready."
        except ToolmakerError as error:
            outcome = str(error)
        self._live.close(tool.record if tool else None)
        self._progress.end(outcome)
