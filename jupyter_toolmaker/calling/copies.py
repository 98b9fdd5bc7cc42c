"""What a call finds in its sandbox: its inputs, and copies of the outputs that already exist.

The request's `view` gives each by its name in the output area (see `guest/workspace.py`):

    cwd      the user's working folder, or nothing for a task
    places   the folders that hold all the rest
    folders  to make
    inputs   each one's read-only source, and whether it is a folder
    links    each one's target
    kept     the copies that the worker has from before; all else is removed
    pieces   further content: name, bytes and, with the last, size, mode and time
    spelled  the paths as the arguments give them
    partial  the folders of which only a part is shown
"""

import os
import re
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ..core.files import ancestors, may_change_unseen
from ..errors import ArgumentError
from ..sandbox.guest.codec import Encoded, Encoder
from ..sandbox.guest.workspace import HOST, PLACEHOLDER
from ..sandbox.protocol import Layout, Mount
from .file_view import MAX_FILES, FileView

# Limits on copying the files that merely lie in or beside an output. A file beyond them can be replaced but not read.
LARGEST_COPY, ALL_COPIES = 64 * 2**20, 512 * 2**20
_SMALL, _BATCH, _MOST_PARTIAL_FOLDERS = 4096, 32 * 2**20, 50
_BEING_DELIVERED = re.compile(r"\.[0-9a-f]{32}\.partial$")  # a file that another call is delivering
Stamp = tuple[int, ...] | None
View = dict[str, Any] | Encoded


def stamp_of(status: os.stat_result) -> Stamp:
    """What shows that a file has changed. It is () for any folder."""
    if stat.S_ISDIR(status.st_mode):
        return ()
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns


def stamp(path: str) -> Stamp:
    """The stamp of a path, or None if nothing is there."""
    try:
        return stamp_of(os.lstat(path))
    except (FileNotFoundError, NotADirectoryError):
        return None


def aliased(aliases: Mapping[str, Mount], layout: Layout) -> dict[str, Any]:
    """The view in which mounts under /mount/input also have these names in the working folder."""
    inputs = {name: (mount.inside(layout), mount.host.is_dir()) for name, mount in aliases.items()}
    return {"inputs": inputs, "folders": sorted({up for name in aliases for up in ancestors(os.path.dirname(name))})}


class Copies:
    """The inputs and existing outputs that one call is shown, and their state before it."""

    def __init__(self, view: FileView, rest: Path | None, layout: Layout, copy_all: bool = False) -> None:
        """`rest` is a folder whose content is shown as the working folder's."""
        self.view, self._layout, self._copy_all = view, layout, copy_all
        self.working = HOST + view.cwd.rstrip("/") if view.cwd else ""
        self.shown: dict[str, str] = {}  # the user's path for each name that the call may change
        self.before: dict[str, Stamp] = {}  # the state of those paths before the call
        self.inputs: dict[str, tuple[str, bool]] = {}
        self.files: dict[str, os.stat_result] = {}
        self.placeholders: set[str] = set()
        self.neighbours: set[str] = set()  # what already lies beside an output and begins with its name
        self._folders, self._links = set[str](), {HOST + path: target for path, target in view.links.items()}
        self._room, self._listdir = ALL_COPIES, cache(os.listdir)
        for path, certain in view.outputs.items():
            self._show_output(path, certain)
        self._show_inputs()
        if rest and rest.is_dir():
            self._show_within(self.working, str(rest), hidden=False)

    def _show_output(self, path: str, certain: bool) -> None:
        parent, name = os.path.split(path)
        if not os.path.isdir(path):
            holder = parent if certain else next(filter(os.path.isdir, ancestors(parent)), "")
            self._folders.add(HOST + holder.rstrip("/"))
        if os.path.lexists(path):
            self._show(HOST + path, path, named=True)
        if certain and os.path.isdir(parent) and os.access(parent, os.R_OK) and not os.path.isdir(path):
            # An output may be a prefix: `run` of `run.log` and `run2.csv`, though not of `runners.csv`.
            for other in (other for other in self._listdir(parent) if other.startswith(name) and other != name):
                self.neighbours.add(beside := os.path.join(parent, other))
                same_word = re.match(r"[^\W_][^\W\d_]", other[len(name) - 1 :])
                if os.path.isfile(beside) and not os.path.islink(beside) and not same_word:
                    self._show(HOST + beside, beside)

    def _show(self, name: str, path: str, named: bool = False) -> None:
        if (
            name in self.shown
            or _BEING_DELIVERED.search(name)
            or (not named and (path in self.view.named or path in self.view.outputs))
        ):
            return
        try:
            status = os.lstat(path)
        except FileNotFoundError:
            return
        if len(self.before) >= MAX_FILES:
            raise ArgumentError(
                f"The outputs already hold more than {MAX_FILES:,} files, such as {path}. Give a new folder."
            )
        if stat.S_ISREG(status.st_mode):
            fits = named or self._copy_all or status.st_size <= max(min(LARGEST_COPY, self._room), _SMALL)
            if not fits and any(up in self.view.inputs for up in ancestors(path)):
                return  # it is shown as an input
            if fits and not named:
                self._room -= status.st_size
            self.files[name] = status
            if not fits or not os.access(path, os.R_OK):
                self.placeholders.add(name)
        elif stat.S_ISLNK(status.st_mode):
            self._links[name] = os.readlink(path)
        elif not stat.S_ISDIR(status.st_mode):
            return
        self.shown[name], self.before[path] = path, stamp_of(status)
        if stat.S_ISDIR(status.st_mode):
            self._folders.add(name)
            for entry in os.listdir(path) if os.access(path, os.R_OK | os.X_OK) else ():
                self._show(f"{name}/{entry}", f"{path}/{entry}")

    def _show_within(self, name: str, folder: str, hidden: bool) -> None:
        """Show a folder's entries under `name`. Where an argument has the same name, the argument's file is shown."""
        for entry in os.listdir(folder):
            inner, path = f"{name}/{entry}".lstrip("/"), f"{folder}/{entry}"
            own = inner.removeprefix(HOST) if self.view.cwd else ""
            taken = inner in self.inputs or inner in self._links or inner in self.shown or own in self.view.outputs
            if (taken or inner in self._folders) and os.path.isdir(path) and not os.path.islink(path):
                self._show_within(inner, path, hidden or taken)
            elif taken or hidden or inner in self._folders or inner == HOST:
                self.before.setdefault(path, stamp(path))
            else:
                self._show(inner, path)

    def _show_inputs(self) -> None:
        """Show each input folder whole, or entry by entry if something in it must be written or a link leads out."""
        view = self.view
        self._folders.update(HOST + path for path in (*view.passed, *view.words) if os.path.isdir(path))
        needed = [view.cwd, *view.outputs, *map(os.path.dirname, view.links)]
        opened = {up for path in needed for up in ancestors(path)} | {"/"}
        complete = set[str]()

        def show(path: str, is_folder: bool) -> None:
            name = HOST + path.rstrip("/")
            if not is_folder or (path not in opened and name not in self.shown):
                if name not in self.shown:
                    self.inputs[name] = (f"{self._layout.input}/{name}", is_folder)
                return
            self._folders.add(name)
            complete.add(name)
            with os.scandir(path) as entries:
                for entry in entries:
                    if entry.is_symlink():
                        self._links[HOST + entry.path] = os.readlink(entry)
                    else:
                        show(entry.path, entry.is_dir())

        for path in view.outermost:
            show(path, view.inputs[path])
        folders = {name for name in self._folders if not any(up in self.inputs for up in ancestors(name))}
        holders = {self.working, *folders, *(n.rpartition("/")[0] for n in (*self.inputs, *self._links))}
        complete.update(self.shown)
        searched = {name for name in holders if not view.searched.isdisjoint(ancestors(name.removeprefix(HOST)))}
        partial = sorted(
            holders - complete - searched, key=lambda name: (name.removeprefix(HOST) not in view.words, name)
        )
        self.partial = partial[:_MOST_PARTIAL_FOLDERS] if view.cwd else []
        self._folders = {up for name in holders for up in ancestors(name)}
        whole = {name for name, (_, is_folder) in self.inputs.items() if is_folder}
        others = (name.rpartition("/")[0] for name in (*self.inputs.keys() - whole, *self._links))
        self._places = [name.removeprefix(HOST) for name in sorted({self.working, *folders, *whole, *others})]

    def show_aliases(self, aliases: Mapping[str, Mount]) -> None:
        view = aliased(aliases, self._layout)
        self.inputs |= view["inputs"]
        self._folders.update(view["folders"])

    def visible(self, name: str) -> bool:
        return name in self.inputs or name in self.shown or name in self._links or name in self._folders

    def _pieces(self, name: str) -> Iterator[tuple[Any, ...]]:
        status = self.files[name]
        if name in self.placeholders:
            yield name, PLACEHOLDER, max(status.st_size, len(PLACEHOLDER)), 0o200, status.st_mtime_ns
            return
        with suppress(FileNotFoundError), open(self.shown[name], "rb") as file:  # another call may have just removed it
            while len(content := file.read(_BATCH)) == _BATCH:
                yield name, content, 0, None, 0
            yield name, content, file.tell(), stat.S_IMODE(status.st_mode) & 0o777, status.st_mtime_ns

    def requests(self, held: dict[str, Any]) -> Iterator[tuple[View, bool]]:
        """Yield the views to send, and whether each is the last. `held` lists the sandbox's copies, and is updated."""
        view = {
            "cwd": self.view.cwd, "places": self._places, "folders": sorted(self._folders), "inputs": self.inputs,
            "links": self._links, "spelled": self.view.spelled, "partial": self.partial,
        }  # fmt: skip
        wanted = {
            name: (self.shown[name], stamp_of(status), status.st_ctime_ns, name in self.placeholders)
            for name, status in self.files.items()
        }
        kept, recent = {name for name in wanted if held.get(name) == wanted[name]}, time.time() - 0.02
        held.clear()
        pieces, size = list[tuple[Any, ...]](), 0
        for piece in (piece for name in wanted.keys() - kept for piece in self._pieces(name)):
            pieces.append(piece)
            if (size := size + len(piece[1])) >= _BATCH:
                yield view | {"kept": list(kept), "pieces": pieces}, False
                kept.update(piece[0] for piece in pieces)
                pieces, size = [], 0
        # A file that was written within one tick of the clock could change again and keep its stamp.
        settled = (n for n, status in self.files.items() if status.st_ctime < recent and not may_change_unseen(status))
        held.update((name, wanted[name]) for name in settled)
        yield view | {"kept": list(kept), "pieces": pieces}, True


class _Bare(Copies):
    def __init__(self, cwd: str, layout: Layout) -> None:
        super().__init__(FileView(cwd), None, layout)
        ((view, _),) = super().requests({})
        self._encoded = Encoded(Encoder().encode(view, "view"))

    def requests(self, held: dict[str, Any]) -> Iterator[tuple[View, bool]]:
        held.clear()
        yield self._encoded, True


@lru_cache(16)
def bare_copies(cwd: str, layout: Layout) -> Copies:
    """What a call finds if it names no file. That depends on nothing on the disk, so it is worked out once."""
    return _Bare(cwd, layout)
