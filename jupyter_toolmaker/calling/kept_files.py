"""The files of a process that keeps objects. An object may open a path long after it was given it, or keep a file open."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

from ..sandbox.protocol import Mount
from ..sandbox.session import Session
from .copies import Copies, Stamp, stamp, stamp_of
from .delivery import Delivery
from .file_view import NO_FILES, FileView

_REMEMBERED = 300  # paths of each kind, beyond those of the call at hand
_Value = TypeVar("_Value")


def _joined(earlier: dict[str, _Value], now: dict[str, _Value]) -> dict[str, _Value]:
    others = [pair for pair in earlier.items() if pair[0] not in now]
    return dict(islice(others, max(len(others) - _REMEMBERED, 0), None)) | now


class KeptFiles:
    def __init__(self) -> None:
        self.view = NO_FILES  # all that the calls so far have named
        self.mounts: list[Mount] = []
        self.given_folder: Path | None = None  # the last call's `output_dir`
        self.rest: Path | None = None  # the folder for the files that no argument names
        self.copies: Copies | None = None  # how the files are laid out, if the last call left them so
        self._stamps: dict[str, Stamp] = {}

    def with_earlier(self, now: FileView) -> FileView:
        """A view of the call's own files, and of those that earlier calls named."""
        if not (now.cwd and self.view.cwd):
            return now
        earlier, view = self.view, FileView(now.cwd)
        view.whole, view.notes, view.words = list(dict.fromkeys(earlier.whole + now.whole)), now.notes, now.words
        present = {path: is_folder for path, is_folder in earlier.inputs.items() if os.path.exists(path)}
        view.inputs = _joined(present, now.inputs | {path: True for path in view.whole if os.path.isdir(path)})
        view.outputs, view.links = _joined(earlier.outputs, now.outputs), _joined(earlier.links, now.links)
        view.spelled = _joined(earlier.spelled if now.cwd == earlier.cwd else {}, now.spelled)
        view.named = (earlier.named | now.named) & view.inputs.keys()
        view.passed, view.searched = earlier.passed | now.passed, earlier.searched | now.searched
        return view

    def expect(self, view: FileView, mounts: list[Mount]) -> None:
        """Take in the files of a call that is about to be laid out."""
        self.view, self.copies = self.with_earlier(view), None
        self.mounts = mounts if self.view is view else self.view.mounts

    def are_laid_out_for(self, view: FileView) -> bool:
        """Tell whether a call with this view can find the files as they are."""
        same_place = (
            self.copies and view.cwd and view.cwd == self.view.cwd and not (view.spelled or view.inputs or view.words)
        )
        return bool(same_place) and all(stamp(path) == then for path, then in self._stamps.items())

    def note(self, session: Session, copies: Copies, delivery: Delivery, changed: list[str]) -> None:
        """Note a call's files. The sandbox's copies must count as current, or one that is open would be replaced."""
        self.copies = None if changed else copies
        self._stamps = copies.before | {path: stamp(path) for path in copies.view.inputs}
        if delivery.has_unnamed:
            self.rest = delivery.rest
        held = {name: (copies.shown[name], status) for name, status in copies.files.items() if name not in changed}
        for name in delivery.written:
            with suppress(FileNotFoundError):
                held[name] = delivery.places[name], os.lstat(delivery.places[name])
        session.copies = {
            name: (path, stamp_of(status), status.st_ctime_ns, name in copies.placeholders and name not in changed)
            for name, (path, status) in held.items()
        }
