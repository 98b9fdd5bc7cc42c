"""The progress bar and Stop button of a background make."""

from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets
from IPython.display import display

from ..core.render.html import NO_MATH
from ..core.render.trajectory import Trajectory
from ..core.texts import printable, shortened

# How far along each phase is. Attempts share what is left, since nobody knows how many there will be.
_PHASE_PROGRESS = {"Starting": 0.03, "Fetching": 0.1, "Installing": 0.3, "Exploring and planning": 0.55}


class Progress:
    def __init__(self, stop: Callable[[], None]) -> None:
        self._stop = stop
        self._handles: list[Any] = []
        self._bar = ipywidgets.FloatProgress(
            _PHASE_PROGRESS["Starting"], max=1, layout={"width": "10em", "flex": "none"}
        )
        self._label = ipywidgets.HTML("Starting")
        self._button = ipywidgets.Button(description="Stop", icon="stop", layout={"width": "6.5em", "flex": "none"})
        self._button.on_click(self._clicked)
        self._box = ipywidgets.HBox([self._button, self._bar, self._label], layout={"grid_gap": "8px"})

    def _clicked(self, _: object) -> None:
        self._button.disabled = True
        self._stop()

    def show(self) -> None:
        self._handles.append(display(self._box, display_id=True))

    def follow(self, trajectory: Trajectory) -> None:
        attempts = sum(step.kind == "attempt" for step in trajectory.steps)
        share = 1 - 0.3 / attempts if attempts else _PHASE_PROGRESS.get(trajectory.phase, 0)
        self._bar.value = max(self._bar.value, share)
        doing = next((step.title for step in trajectory.steps[-1:] if step.state == "running"), "")
        text = escape(": ".join(filter(None, (trajectory.phase, shortened(doing, 100)))))
        self._label.value = f"<span {NO_MATH}>{text}</span>"

    def end(self, outcome: str) -> None:
        """Replace the widget with text, since a widget stops working when its kernel ends."""
        for handle in self._handles:
            handle.update({"text/plain": printable(outcome).strip()}, raw=True)
        for widget in (self._box, *self._box.children):
            widget.close()
