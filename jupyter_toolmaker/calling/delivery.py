"""Making a call's changes to its files in the user's own folders. Nothing that the sandbox says is taken on trust."""

import itertools
import os
import shutil
import stat
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ..core.files import ancestors, can_write_in, leaves_its_folder
from ..errors import ToolError
from ..sandbox.guest.workspace import HOST, PLACEHOLDER
from . import confinement
from .copies import LARGEST_COPY, Copies, stamp
from .file_view import looks_like_a_path

_Time = Annotated[int, msgspec.Meta(ge=-(2**63), lt=2**63 - 1)]


class Changes(msgspec.Struct):
    """What a call says that it wrote and removed, by name in the output area."""

    files: dict[str, tuple[int, _Time, bool]] = {}  # its mode, its time, and whether it is the file that was there
    folders: list[str] = []
    links: dict[str, str] = {}
    removed: list[str] = []
    special: list[str] = []

    @classmethod
    def read(cls, fields: Any) -> "Changes":
        with suppress(msgspec.ValidationError):
            changes = msgspec.convert(fields, cls)
            if all(
                name == os.path.normpath(name) and name != "." and not leaves_its_folder(name) for name in changes.names
            ):
                return changes
        raise ToolError("The tool's list of its files cannot be read, so none was delivered.")

    @property
    def names(self) -> list[str]:
        return [*self.files, *self.folders, *self.links, *self.removed]


def _begins_with(file: Path, start: str) -> bool:
    with open(file, "rb") as longer, open(start, "rb") as shorter:
        while chunk := shorter.read(2**20):
            if longer.read(len(chunk)) != chunk:
                return False
    return True


class Delivery:
    """Decides where each of a call's files goes in the user's folders, and puts it there."""

    def __init__(self, copies: Copies, changes: Changes, rest: Path, aside: bool = False) -> None:
        """Files that no argument named go to `rest`, a real path; with `aside`, all do."""
        self._copies, self._view, self._changes, self._rest = copies, copies.view, changes, str(rest)
        self._aside, self.written = aside, list(changes.files)
        self.notes: list[str] = []
        self.owners: set[str] = set()  # the outputs that it changes
        self._beside: dict[str, list[str]] = {}
        for path in self._view.outputs:
            self._beside.setdefault(os.path.dirname(path), []).append(path)
        self._folders = set(changes.folders)
        self._on_the_way = {up for path in self._view.outputs if not aside for up in ancestors(os.path.dirname(path))}
        self.places = {name: self._destination(name) for name in (*changes.files, *changes.links, *changes.folders)}
        self._removed: set[str] = set()
        if not aside:
            for name in changes.removed:
                self._plan_removal(name)
        for name in changes.special:
            self._note(f"Its `{os.path.basename(name)}` is a pipe, a socket or a device, and was not delivered.")

    def _plan_removal(self, name: str) -> None:
        """Allow a removal only within the named outputs, since code may clear its working folder as if it were its own."""
        path = self._copies.shown.get(name, "")
        owner = self._owner(path) if name == HOST + path else ""
        if path and (owner or name in self.places) and confinement.allows(Path(path), writing=True):
            self._removed.add(path)
            self.owners.add(owner or self._rest)
        elif (path or name in self._copies.inputs) and name not in self.places:
            self._note(
                f"It removed {path or name.removeprefix(HOST)}, which is no output of this call and so was kept."
            )

    @property
    def files(self) -> list[Path]:
        return sorted(Path(self.places[name]) for name in self._changes.files)

    @property
    def rest(self) -> Path:
        return Path(self._rest)

    @property
    def has_unnamed(self) -> bool:
        return self._rest in self.owners

    def _note(self, text: str) -> None:
        if len(self.notes) < 5:
            self.notes.append(text)

    def _owner(self, path: str) -> str:
        """The output that a path lies at or under, or else that its name begins with."""
        if named := next((up for up in ancestors(path) if up in self._view.outputs), ""):
            return named
        prefixes = (output for up in ancestors(path) for output in self._beside.get(os.path.dirname(up), ()))
        return next((output for output in prefixes if path.startswith(output)), "")

    def _may_write(self, path: str, owner: str) -> bool:
        """The tool may not replace an input or a file that it was not shown, or write into an output's neighbour."""
        if any(HOST + up in self._copies.inputs for up in ancestors(path)):
            return False
        if path in self._view.outputs or path in self._copies.before:
            return True
        top = next(up for up in ancestors(path) if os.path.dirname(up) == os.path.dirname(owner))
        return top == owner or not (
            top in self._copies.neighbours if self._view.outputs[owner] else os.path.lexists(top)
        )

    def _destination(self, name: str) -> str:
        path = name.removeprefix(HOST) if name.startswith(f"{HOST}/") and self._view.cwd else ""
        if path in self._on_the_way and name in self._folders and confinement.allows(Path(path), writing=True):
            return path
        owner = "" if self._aside else self._owner(path)
        if owner and self._may_write(path, owner) and confinement.allows(Path(path), writing=True):
            self.owners.add(owner)
            return path
        self.owners.add(self._rest)
        if not path:
            return f"{self._rest}/{name}"
        inside = path.startswith(self._view.cwd.rstrip("/") + "/")
        base = self._view.cwd if inside else os.path.commonpath([self._view.cwd, os.path.dirname(path)])
        place = os.path.join(self._rest, os.path.relpath(path, base))
        if self._view.inputs.get(place) is False:  # the inputs may lie in the folder for other files
            place += ".new"
        if (owner or name in self._copies.inputs) and name not in self._folders:
            self._note(f"It may not change {path}, so what it wrote there is in {place}.")
        return place

    def conflict(self) -> str:
        """A file that the call changes and that something else has changed since the call began, or ""."""
        paths = [*(self.places[name] for name in (*self._changes.files, *self._changes.links)), *self._removed]
        return next((path for path in paths if stamp(path) != self._copies.before.get(path)), "")

    def commit(self, staged: Path) -> None:
        """Make the changes. Files are first put beside their places, so that a full disk leaves the old ones whole."""
        changes = self._changes
        for name in changes.files:
            self._check_whole(name, staged / name)
        try:
            with ExitStack() as leftovers:
                steps = [self._prepare(name, staged / name, leftovers) for name in changes.files]
                for path in sorted(self._removed, reverse=True):
                    if stamp(path) == ():
                        with suppress(OSError):  # a folder may hold what was not shown
                            os.rmdir(path)
                    else:
                        Path(path).unlink(missing_ok=True)
                for name in changes.folders:
                    self._make_folder(self.places[name])
                for step in steps:
                    step()
                for name, target in changes.links.items():
                    self._link(self.places[name], target)
        except OSError as error:
            raise ToolError(
                f"Its files cannot be delivered ({error}). Check the permissions and the free space."
            ) from None

    def _check_whole(self, name: str, file: Path) -> None:
        if not file.is_file():
            raise ToolError(f"The tool's file {name.removeprefix(HOST)} went missing, so none was delivered.")
        with file.open("rb") as content:
            if self._copies.placeholders and content.read(len(PLACEHOLDER)) == PLACEHOLDER:
                raise ToolError(
                    f"The tool added to or moved {self.places[name]}, which it may only replace, since a file of over "
                    f"{LARGEST_COPY // 2**20} MB in an output folder is not copied for it. Nothing was changed. "
                    "Name that file itself as the output."
                )

    def _make_folder(self, path: str) -> None:
        if os.path.realpath(path) != path:
            raise OSError(f"{path} lies behind a link")
        os.makedirs(path, exist_ok=True)

    def _prepare(self, name: str, file: Path, leftovers: ExitStack) -> Callable[[], None]:
        (mode, modified, same), path = self._changes.files[name], self.places[name]
        old = os.lstat(path) if same and self._copies.shown.get(name) == path else None
        old = old if old and stat.S_ISREG(old.st_mode) else None
        mode = stat.S_IMODE(old.st_mode) if old and name in self._copies.placeholders else mode & 0o777
        appended = old and old.st_size and name not in self._copies.placeholders and _begins_with(file, path)
        # As natively, an open handle, another name of the file and its owner stay good.
        if old and (appended or old.st_nlink > 1 or old.st_uid != os.getuid() or not can_write_in(Path(path).parent)):
            return lambda: _write_into(file, path, old.st_size if appended else 0, mode, modified)
        near = next(
            up for up in (*ancestors(os.path.dirname(path)), "/") if stamp(up) == () and up not in self._removed
        )
        if os.path.realpath(near) != near:
            raise OSError(f"{near} lies behind a link")
        partial = Path(near, f".{uuid.uuid4().hex}.partial")
        leftovers.callback(partial.unlink, missing_ok=True)
        shutil.move(file, partial)
        partial.chmod(mode)
        os.utime(partial, ns=(modified, modified))

        def put_in_place() -> None:
            self._make_folder(os.path.dirname(path))
            partial.replace(path)

        return put_in_place

    def _link(self, path: str, target: str) -> None:
        """Make a link, but only to the call's own files: any other could lead the next reader to any file of the user's."""
        self._make_folder(os.path.dirname(path))
        spelled = os.path.join(self._view.cwd, os.path.dirname(path.removeprefix(self._rest + "/")), target)
        if self._view.cwd and path.startswith(self._rest + "/"):  # it has moved, and its target may have too
            meant = self.places.get(HOST + os.path.normpath(spelled), os.path.normpath(spelled))
            stays = os.path.normpath(os.path.join(os.path.dirname(path), target))
            target = target if meant == stays or stays in self._copies.before else meant
        real = os.path.realpath(os.path.join(os.path.dirname(path), target))
        own = any(up in self._view.inputs or up in self._view.outputs or up == self._rest for up in ancestors(real))
        # A name that it climbs out of again could later become a link.
        climbs_late = ".." in itertools.dropwhile(lambda part: part in ("", ".", ".."), target.split("/"))
        if climbs_late or not (own or real in self.places.values()):
            self._note(f"Its link {path} leads outside the call's own files, to {target}, and was not made.")
            return
        with suppress(FileNotFoundError):
            os.unlink(path)
        os.symlink(target, path)

    def as_path(self, value: str | os.PathLike[str], output: str) -> Any:
        """Turn a text in the result into the user's path, if it names a written file. `output` is the sandbox's area."""
        text, view = os.fspath(value), self._view
        if text in view.spelled:
            path = os.path.normpath(view.spelled[text][0])
            return Path(path) if os.path.realpath(path) in view.outputs and os.path.lexists(path) else value
        if isinstance(value, str) and not looks_like_a_path(text):
            return value
        name = os.path.normpath(os.path.join(view.cwd, text))
        if name in (view.cwd, output):
            return Path(self._rest) if self.has_unnamed and os.path.isabs(text) else value
        name = name.removeprefix(f"{output}/") if name.startswith(f"{output}/") else HOST + name
        return Path(self.places[name]) if name in self.places else value


def _write_into(file: Path, path: str, start: int, mode: int, modified: int) -> None:
    with file.open("rb") as source, open(path, "r+b") as target:
        source.seek(start)
        target.seek(start)
        shutil.copyfileobj(source, target)
        target.truncate()
    with suppress(PermissionError):  # it is someone else's, and so would have refused the tool too
        if stat.S_IMODE(os.stat(path).st_mode) & 0o777 != mode:
            os.chmod(path, mode)
        os.utime(path, ns=(modified, modified))
