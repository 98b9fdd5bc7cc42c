"""Files as arguments and results: what a call may read, where it may write, and the paths that stand for them."""

import datetime
import os
import re
import shutil
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import ArgumentError
from ..lock import digest
from ..record import Invocation, Role
from ..sandbox.protocol import Layout, Mount
from . import confinement
from .guest.codec import Attributes, Place, named_tuple

# The paths that task files and `call --input` promise, whatever the sandbox's own are.
_PROMISED = re.compile(r"/mount/(input|output)(?:/(.*))?", re.DOTALL)
_SIDECARS = (".bai", ".crai", ".csi", ".tbi", ".fai", ".gzi", ".idx", ".dict", ".shx", ".dbf", ".prj", ".hdr")


def transformed(value: Any, change: Callable[[str | os.PathLike[str]], Any]) -> Any:
    """`value` with `change` applied to every string and path in its lists, tuples and dictionaries."""
    if isinstance(value, str | os.PathLike):
        return change(value)
    if type(value) in (dict, Attributes):
        return type(value)({key: transformed(item, change) for key, item in value.items()})
    if type(value) in (list, tuple):
        return type(value)(transformed(item, change) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return named_tuple(type(value).__name__, value._fields, transformed(tuple(value), change))
    return value


def promised(value: Any) -> Any:
    """`value` with its paths under /mount ready to become the sandbox's own."""

    def place(text: str | os.PathLike[str]) -> Any:
        found = _PROMISED.fullmatch(os.fspath(text))
        return Place(found[1], found[2] or "", not isinstance(text, str)) if found else text

    return transformed(value, place)


def new_output_folder(cwd: Path, name: str) -> Path:
    """For the files that no argument names. It is not made until there is one."""
    return cwd / "toolmaker-output" / name / f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"


def task_mounts(invocation: Invocation, data: Path) -> list[Mount]:
    for source, _ in invocation.mounts:
        if not (data / source).exists():
            raise ArgumentError(f"The task mounts `{source}`, but {data / source} does not exist. Put the file there.")
    return [Mount((data / source).resolve(), "input", target.strip("/")) for source, target in invocation.mounts]


def _looks_like_a_path(text: str) -> bool:
    name = PurePosixPath(text).name
    return name not in ("", "..") and ("/" in text or bool(re.search(r"\w\.[A-Za-z]\w{0,7}$", name)))


class Files:
    """The files of one call. It turns the caller's paths into paths under /mount."""

    def __init__(self, whole: Sequence[Path] = ()) -> None:
        self._whole = whole
        self.mounts: list[Mount] = []
        self.read: list[Path] = []  # what the arguments name, with the indexes beside it
        self.folders: list[str] = []  # to make under the output area before the call
        self._really_read: set[Path] = set()
        self._inputs: dict[str, Path] = {}
        self.outputs: dict[str, Path] = {}
        self._begun: set[Path] = set()  # folders that delivering has made

    def translate(self, value: Any, role: Role = "") -> Any:
        return transformed(value, lambda text: self._translate(text, role))

    def _translate(self, value: str | os.PathLike[str], role: Role) -> Any:
        text, typed = os.fspath(value), not isinstance(value, str)
        if not text or len(text) > 1024 or re.search(r"[\n\0]|://", text):
            return value
        if not (role or typed or _looks_like_a_path(text)):
            return value
        path = Path(os.path.abspath(os.path.expanduser(text)))
        if not (role or typed or path.suffix or confinement.allows(path)):
            return value  # it may be only text, and whether it exists is not the caller's to learn
        confinement.check(path)
        if role != "output" and (os.path.isfile(path) or os.path.isdir(path)):
            return (Path if typed else str)(f"/mount/input/{self._grant(path)}")
        if role or typed or (_looks_like_a_path(text) and path.suffix and text.startswith(("/", "../", "~/"))):
            return (Path if typed else str)(f"/mount/output/{self._expect(path)}")
        if not text.startswith(("/", "../", "~")) and path.suffix and os.path.isdir(path.parent):
            # It may be only a word, so it arrives unchanged; the call's working folder is the output area.
            self.outputs[os.path.normpath(text)] = path
            self.folders += [os.path.dirname(text)] if "/" in text else []
        return value

    def _grant(self, path: Path) -> str:
        # Neighbours stay neighbours, so that an index is found beside its file. The folder itself is not exposed.
        name = f"{digest(os.fsencode(path.parent))[:8]}/{path.name or 'root'}"
        bases = (path, path.with_name(path.stem or "_")) if path.is_file() else ()
        beside = filter(os.path.isfile, (f"{base}{suffix}" for suffix in _SIDECARS for base in bases))
        files = [path, *map(Path, beside)]
        for file in files:
            confinement.check(file)
            if not os.access(file, os.R_OK):
                raise ArgumentError(f"{file} cannot be read. Check its permissions.")
        if whole := next((folder for folder in self._whole if path.resolve().is_relative_to(folder)), None):
            self.mounts.append(Mount(whole, "input", f"in-{digest(os.fsencode(whole))[:8]}"))
            name = str(PurePosixPath(self.mounts[-1].name, path.resolve().relative_to(whole)))
        else:
            self.mounts += [
                Mount(f.resolve(), "input", str(PurePosixPath(name).with_name(f.name or "root"))) for f in files
            ]
        self.read += files
        self._really_read.update(file.resolve() for file in files)
        self._inputs[name] = path
        return name

    def _expect(self, path: Path) -> str:
        confinement.check(path, writing=True)
        folder = f".to-{digest(os.fsencode(path.parent))[:8]}"
        self.outputs[f"{folder}/{path.name}"] = path
        self.folders.append(f"{folder}/{path.name}" if os.path.isdir(path) else folder)
        return f"{folder}/{path.name}"

    def destination(self, name: str, rest: Path) -> Path:
        """Where a file of the output area belongs: at or beside a path that the caller gave, or else under `rest`."""
        for given, path in sorted(self.outputs.items(), reverse=True):
            if name == given or (given.startswith(".to-") and name.startswith(given)):
                place = Path(f"{path}{name[len(given) :]}")
                if confinement.allows(place, writing=True) and (name == given or self._may_add(place, path)):
                    return place
        return rest / re.sub(r"^\.to-\w+/", "", name)

    def _may_add(self, place: Path, given: Path) -> bool:
        """The tool chose this name. It may not replace an input, or enter a folder that merely begins like `given`."""
        if place.resolve() in self._really_read:
            return False
        beside = given.parent / place.relative_to(given.parent).parts[0]
        return beside == given or not beside.is_dir() or beside in self._begun

    def deliver(self, staged: Path, rest: Path) -> dict[str, Path]:
        """Move the outputs to where they belong, and return each one's name and new place."""
        delivered = {}
        for file in sorted(path for path in staged.rglob("*") if path.is_file()):
            name = str(file.relative_to(staged))
            delivered[name] = self.destination(name, rest)
            self._begun.update(folder for folder in delivered[name].parents if not folder.exists())
            delivered[name].parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, delivered[name])
        return delivered

    def restore(self, result: Any, layout: Layout, rest: Path, delivered: Mapping[str, Path]) -> Any:
        """The result with the sandbox's paths turned into the caller's."""

        def host(value: str | os.PathLike[str]) -> Any:
            text = os.fspath(value)
            if text == layout.output or text.startswith(f"{layout.output}/"):
                name = os.path.normpath(text[len(layout.output) + 1 :])
                return value if name.startswith("..") else self.destination(name, rest)
            if text in delivered and (not isinstance(value, str) or _looks_like_a_path(text)):
                return delivered[text]
            return type(value)(self.in_host_terms(text, layout)) if text.startswith(layout.input) else value  # type: ignore[call-arg]

        return transformed(result, host)

    def in_host_terms(self, text: str, layout: Layout) -> str:
        for area, names in ((layout.input, self._inputs), (layout.linked, self._inputs), (layout.output, self.outputs)):
            for name, path in names.items():
                text = text.replace(f"{area}/{name}", str(path))
        return text
