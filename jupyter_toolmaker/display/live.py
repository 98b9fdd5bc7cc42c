"""Showing a make as it happens, wherever it runs."""

import sys
import threading
import time
from collections.abc import Sequence
from contextvars import copy_context
from typing import Any

from ..core.events import Entry, Failed, Finished, Listener, Offer, Output, Started
from ..core.record import Record
from ..core.render.text import Printer, card_text, offer_text, trajectory_text
from ..core.render.trajectory import Trajectory
from ..core.settings import settings_here
from ..core.shell import current_shell, in_kernel
from ..toolbox.catalog import Catalog
from .example_files import files_elsewhere

# The server drops output that comes much faster than this. A log can wait longer than a new step.
_STEP_INTERVAL, _LOG_INTERVAL = 0.08, 0.2
# A redraw closes the sections that the user has expanded, so the elapsed time alone is updated seldom.
_CLOCK_INTERVAL = 3.0


class LiveDisplay:
    """A notebook output that is redrawn as events arrive.

    `anchor` is the id of a cell, below which the JupyterLab extension then shows the steps as cells.
    """

    def __init__(self, anchor: str = "") -> None:
        from ..core.render.html import code_html

        code_html("pass")  # The highlighter is slow the first time, which would hold up the first attempt.
        self.trajectory = Trajectory()
        self._anchor, self._changes = anchor, threading.Condition()
        self._handle: Any = None
        self._records: Sequence[Record] = ()
        self._numbers: dict[str, int] = {}
        self._files: dict[str, str] = {}
        self._offers: Sequence[Offer] = ()
        self._interval, self._closed = _CLOCK_INTERVAL, False
        # ipykernel finds in the context which cell a thread's output belongs to.
        self._ticker = threading.Thread(target=copy_context().run, args=(self._tick,), daemon=True)

    def __call__(self, entry: Entry) -> None:
        with self._changes:
            self.trajectory.add(entry)
            self._interval = min(self._interval, _LOG_INTERVAL if isinstance(entry.event, Output) else _STEP_INTERVAL)
            self._changes.notify()
        if not self._ticker.ident:
            self.draw()
            self._ticker.start()

    def _bundle(self) -> dict[str, Any]:
        from ..core.render.cells import MIME_TYPE, story
        from ..core.render.html import card_html, offer_html, trajectory_html

        trajectory, records, now = self.trajectory, self._records, time.time()
        texts = [trajectory_text(trajectory)] if trajectory.heard else []
        pages = [trajectory_html(trajectory, now)] if trajectory.heard else []
        texts += (card_text(record, number=self._numbers[record.version]) for record in records)
        pages += (card_html(record, self._numbers[record.version]) for record in records)
        texts += map(offer_text, self._offers)
        pages += map(offer_html, self._offers)
        cells = {}
        if self._anchor:
            last, defined = records[-1] if records else None, current_shell().user_ns if in_kernel() else ()
            told = story(trajectory, last, now, self._offers, records[:-1], defined, self._numbers, self._files)
            cells[MIME_TYPE] = told | {"anchor": self._anchor}
        return {"text/plain": "\n".join(texts), "text/html": "".join(pages)} | cells

    def draw(self) -> None:
        """Draw or redraw the output. The first call creates it, and so must happen while its cell is running."""
        from IPython.display import display

        with self._changes:
            self._interval, bundle = _CLOCK_INTERVAL, self._bundle()
        if self._handle:
            self._handle.update(bundle, raw=True)
        else:
            self._handle = display(bundle, raw=True, display_id=True)

    def _tick(self) -> None:
        while True:
            drawn = time.monotonic()
            with self._changes:
                while not self._closed and (left := drawn + self._interval - time.monotonic()) > 0:
                    self._changes.wait(left)
                if self._closed:
                    return
            self.draw()

    def close(self, *records: Record, offers: Sequence[Offer] = ()) -> None:
        """Draw for the last time, with the cards of the tools or the offers if there are any."""
        if records:
            catalog = Catalog(settings := settings_here())
            self._numbers = {record.version: catalog.number(record) for record in records}
            for record in records if self._anchor else ():
                self._files |= files_elsewhere(record, settings)
        with self._changes:
            self._closed, self._records, self._offers = True, records, offers
            self._changes.notify()
            if self.trajectory.heard and self.trajectory.state == "running":
                self.trajectory.cut_off()
        if self._ticker.is_alive():
            self._ticker.join()
        if self._handle or records or offers:
            self.draw()


class ShowProgress:
    """A listener that shows each run where the user is: in a live output in a kernel, and otherwise on stderr."""

    def __init__(self) -> None:
        self._shown: Listener | None = None

    def __call__(self, entry: Entry) -> None:
        # A run keeps its display after `Finished`, since storing the tool may still fail.
        if not self._shown or isinstance(entry.event, Started):
            self._shown = LiveDisplay() if in_kernel() else Printer(sys.stderr)
        self._shown(entry)
        if isinstance(entry.event, Finished | Failed):
            self.close()

    def close(self) -> None:
        if isinstance(self._shown, LiveDisplay):
            self._shown.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return ShowProgress, ()  # Dask may copy it to another worker in the middle of a run
