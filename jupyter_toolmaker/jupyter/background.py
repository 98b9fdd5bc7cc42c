"""`--background`: run a make in another process, show its progress, and define the tool in the kernel at the end."""

import pickle
import sys
import threading
from collections.abc import Callable, Mapping
from contextvars import copy_context
from typing import Any

from ..core.child_process import Child
from ..core.events import Entry
from ..display.live import LiveDisplay
from ..errors import ToolmakerError
from ..making.request import MakeRequest, Written
from ..tool import Tool
from . import background_process
from .progress_widget import Progress
from .variables import Variables


class BackgroundMake:
    def __init__(
        self,
        request: MakeRequest,
        written: Written,
        namespace: Mapping[str, Any],
        live: LiveDisplay,
        define: Callable[[Tool], Tool],
    ) -> None:
        self._request, self._live, self._define = request, live, define
        texts = (request.body.spec.text, request.body.code or "", *request.options.stand_in)
        variables = Variables.mentioned("\n".join(texts), namespace)
        message = written, variables, sys.path
        self._child = Child(background_process.main, pickle.dumps(message), request.settings)
        self._progress = Progress(self.stop)
        self.show_progress()
        live.draw()
        self.running = True
        threading.Thread(target=copy_context().run, args=(self._follow,), daemon=True).start()

    def show_progress(self) -> None:
        self._progress.show()

    def stop(self) -> None:
        self._child.stop()

    def _on_event(self, entry: Entry) -> None:
        self._live(entry)
        self._progress.follow(self._live.trajectory)

    def _follow(self) -> None:
        request, report, records = self._request, self._child.follow(self._on_event), []
        self.running = False
        outcome = f"{report.error} Run the cell again to resume." if report.stopped else report.error
        try:
            if report.result:
                records = [request.toolbox.read(version) for version in report.result]
                for record in records:
                    self._define(Tool(record, request.settings, request.options.sandbox))
                outcome = f"{', '.join(record.name for record in records)} {'are' if records[1:] else 'is'} ready."
        except ToolmakerError as error:
            outcome = str(error)
        self._live.close(*records)
        self._progress.end(outcome)
