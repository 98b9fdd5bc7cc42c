"""`--background`: the make runs in a process of its own, which unlike a thread can be stopped wherever it is."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import copy_context
from typing import Any

import msgspec

from ..errors import ToolmakerError
from ..making.order import Order
from ..notebooks.live import LiveDisplay
from ..settings import Toolmaker
from ..tool import Tool
from .child import Report
from .progress import Progress
from .wish import Variables, Wish


def _as_variables(settings: Toolmaker) -> dict[str, str]:
    """The kernel's settings may come from IPython's config, which the child does not read."""
    traits: dict[str, Any] = settings.traits(config=True)
    return {
        trait.metadata.get("variable", f"TOOLMAKER_{name.upper()}"): str(value)
        for name, trait in traits.items()
        if (value := getattr(settings, name)) != trait.default()
    }


class BackgroundMake:
    def __init__(
        self, wish: Wish, order: Order, namespace: Mapping[str, Any], live: LiveDisplay, define: Callable[[Tool], Tool]
    ) -> None:
        self._order, self._live, self._define = order, live, define
        texts = (order.request.spec.text, order.request.code or "", *wish.options.stand_in)
        variables = Variables.mentioned("\n".join(texts), namespace)
        self._message = pickle.dumps((wish, variables, sys.path))
        self._sent, self._stopping = threading.Event(), False
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 (closed by the thread that follows the child)
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__package__}.child import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            env=os.environ | _as_variables(order.settings),
            start_new_session=True,  # interrupting another cell must not stop it
        )
        self._progress = Progress(self.stop)
        self.show_progress()
        live.draw()
        self.running = True
        threading.Thread(target=copy_context().run, args=(self._follow,), daemon=True).start()

    def show_progress(self) -> None:
        self._progress.show()

    def stop(self) -> None:
        self._stopping = True
        if self._sent.is_set():
            self._hang_up()

    def _hang_up(self) -> None:
        assert self._child.stdin
        with suppress(BrokenPipeError):
            self._child.stdin.close()

    def _last_report(self) -> Report:
        assert self._child.stdin and self._child.stdout
        with suppress(BrokenPipeError):
            self._child.stdin.write(self._message)
            self._child.stdin.flush()
        self._message = b""
        self._sent.set()
        if self._stopping:
            self._hang_up()
        for line in self._child.stdout:
            with suppress(msgspec.DecodeError):  # half a line, from a process that was killed
                if not (report := msgspec.json.decode(line, type=Report)).entry:
                    return report
                self._live(report.entry)
                self._progress.follow(self._live.trajectory)
        status = self._child.wait()
        self._complaints.seek(0)
        said = self._complaints.read().decode(errors="replace")[-2000:]
        return Report(error=f"The make's process ended with status {status}. Run the cell again to resume.\n{said}")

    def _follow(self) -> None:
        order, tool = self._order, None
        with self._complaints, self._child:
            report = self._last_report()
            self.running, outcome = False, report.error
            try:
                if report.version:
                    tool = self._define(Tool(order.toolbox.read(report.version), order.settings, order.options.sandbox))
                    outcome = f"{tool.record.name} is ready."
            except ToolmakerError as error:
                outcome = str(error)
            self._live.close(tool.record if tool else None)
            self._progress.end(outcome)
