"""Choosing one of the kernel's files in ipywidgets."""

import os
from collections.abc import Callable
from html import escape
from pathlib import Path

import ipywidgets

from ..calling.file_sets import entries
from ..core.render.html import NO_MATH

_MOST_ENTRIES = 2000


class FilePicker(ipywidgets.VBox):  # type: ignore[misc]
    """A list of one folder, hidden until `toggle`. `on_pick` gets a path, relative if it is in the working folder."""

    def __init__(self, on_pick: Callable[[str], None]) -> None:
        self._on_pick, self._folder = on_pick, Path()
        self._place, self.list = ipywidgets.HTML(), ipywidgets.Select(rows=8, layout={"width": "auto"})
        choose = ipywidgets.Button(description="Choose", layout={"width": "auto", "flex": "none"})
        self.list.observe(self._selected, "value")
        choose.on_click(lambda _: self._pick(self.list.value or self._folder))
        self.choose = choose
        super().__init__([self._place, self.list, ipywidgets.HBox([choose])], layout={"display": "none"})

    def toggle(self) -> None:
        if self.layout.display == "none":
            self._show(Path.cwd())
            self.layout.display = None
        else:
            self.layout.display = "none"

    def _show(self, folder: Path) -> None:
        shown = [folder / name for name in entries(str(folder)) if not name.startswith(".")][:_MOST_ENTRIES]
        listed = sorted((not os.path.isdir(path), path.name.lower(), path) for path in shown)
        self._folder, self._place.value = folder, f"<span {NO_MATH}>{escape(str(folder))}</span>"
        # The first entry is the one that is selected, so that any other can be clicked.
        self.list.options = [
            ("(this folder)", folder),
            *[("../", folder.parent)] * (folder.parent != folder),
            *((path.name + "/" * (not is_file), path) for is_file, _, path in listed),
        ]
        self.list.index = 0

    def _selected(self, _: object) -> None:
        if (path := self.list.value) and path != self._folder and os.path.isdir(path):
            self._show(path)

    def _pick(self, path: Path) -> None:
        self.layout.display = "none"
        self._on_pick(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
