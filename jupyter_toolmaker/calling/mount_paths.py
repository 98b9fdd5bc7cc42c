"""Paths under /mount, which task files and stored examples use whatever the sandbox's own paths are."""

import copy
import datetime
import glob
import operator
import os
import re
import uuid
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ..core.lock import digest
from ..core.record import Invocation, Role
from ..errors import ArgumentError
from ..sandbox.guest.values import Attributes, Place, named_tuple
from ..sandbox.messages import Raised
from ..sandbox.protocol import Mount
from . import confinement
from .file_sets import companions, entries, files_of_prefix
from .file_view import FileView, existing, looks_like_a_path, may_be_a_path
from .links import links_leaving

_MOUNT_PATH = re.compile(r"/mount/(input|output)(?:/(.*))?", re.DOTALL)
_MAPPINGS = (dict, Attributes, OrderedDict, defaultdict)


def transformed(value: Any, change: Callable[[str | os.PathLike[str]], Any]) -> Any:
    """`value` with `change` applied to every string and path in it. A container with no change stays the same object."""
    done: dict[int, Any] = {}

    def visit(value: Any) -> Any:
        if isinstance(value, str | os.PathLike):
            return change(value)
        named = isinstance(value, tuple) and hasattr(value, "_fields")
        if not (named or type(value) in (*_MAPPINGS, list, tuple, set, frozenset, deque)):
            return value
        if id(value) not in done:
            done[id(value)] = value
            old = list(value.values() if isinstance(value, dict) else value)
            if any(map(operator.is_not, new := list(map(visit, old)), old)):
                done[id(value)] = (
                    named_tuple(type(value).__name__, value._fields, tuple(new)) if named else _like(value, new)
                )
        return done[id(value)]

    return visit(value)


def _like(container: Any, items: list[Any]) -> Any:
    if isinstance(container, dict):
        changed = copy.copy(container)
        changed.update(zip(container, items, strict=True))
        return changed
    return deque(items, container.maxlen) if isinstance(container, deque) else type(container)(items)


def for_sandbox(value: Any) -> Any:
    """Mark a string or a path under /mount, so that the sandbox turns it into its own path."""
    found = _MOUNT_PATH.fullmatch(os.fsdecode(value))
    return Place(found[1], found[2] or "", not isinstance(value, str)) if found else value


def paths_for_sandbox(value: Any) -> Any:
    """`value` with every path under /mount marked for the sandbox."""
    return transformed(value, for_sandbox)


def as_mount_path(value: str | os.PathLike[str], inputs: str, outputs: str) -> str:
    """Turn the sandbox's own folders `inputs` and `outputs` in a text into those under /mount."""
    text = os.fspath(value)
    return text.replace(inputs, "/mount/input").replace(outputs, "/mount/output") if "/" in text else text


@lru_cache(64)
def changes_its_folder(code: str) -> bool:
    """Tell whether the code changes its working folder, after which relative paths lead to the wrong place."""
    return bool(re.search(r"\bchdir\(|[(,]\s*cwd\s*=", code))


def fails_on_relative(error: Raised, relative: Mapping[str, bool]) -> bool:
    """Tell whether absolute paths would mend the error: the code took a bare name's folder, or missed an existing file."""
    text = f"{error.message}\n{error.traceback[-2000:]}"
    if not (relative and re.search(r"(?i)no such file|not exist|not found|(cannot|could not|unable to) open", text)):
        return False
    names = (re.escape(name) for name, exists in relative.items() if exists)
    return "directory: ''" in text or any(re.search(rf"(?<![\w/.-]){name}(?![\w/]|\.\w)", text) for name in names)


def new_output_folder(cwd: Path, name: str) -> Path:
    """Name a new folder for the files that no argument names. It is not made until there is such a file."""
    return cwd / "toolmaker-output" / name / f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"


def task_mounts(invocation: Invocation, data: Path) -> list[Mount]:
    for source, _ in invocation.mounts:
        if not (data / source).exists():
            raise ArgumentError(f"The task mounts `{source}`, but {data / source} does not exist. Put the file there.")
    return [Mount((data / source).resolve(), "input", target.strip("/")) for source, target in invocation.mounts]


class NamedFiles:
    """Collects the files that examples or a question name, and turns the user's paths into paths under /mount."""

    def __init__(self) -> None:
        self.mounts: list[Mount] = []
        self.folders: list[str] = []  # to make under the output area
        self.spelled: dict[str, str] = {}  # the relative paths that inputs under /mount were given by
        self._entries = cache(entries)

    def translate(self, value: Any, role: Role = "") -> Any:
        return transformed(value, lambda text: self._translate(text, role))

    def _translate(self, value: str | os.PathLike[str], role: Role) -> Any:
        text, typed = os.fspath(value), not isinstance(value, str)
        if not may_be_a_path(text):
            return value
        path, meant = Path(os.path.abspath(os.path.expanduser(text))), role or typed or looks_like_a_path(text)
        if role != "output" and (files := self._of_prefix(text, path)):
            inside = self._grant(text, path, files)
            return (Path if typed else str)(inside) if meant else value  # a mere word may be a label too
        if not meant:
            return value
        if not (role or typed or path.suffix or confinement.allows(path)):
            return value  # it may be only text, and whether it exists is not the caller's to learn
        confinement.check(path)
        if role != "output" and (found := existing(text, os.getcwd(), bool(role or typed))):
            return (Path if typed else str)(self._grant(text, path, [Path(os.path.abspath(match)) for match in found]))
        if role or typed or (path.suffix and text.startswith(("/", "../", "~/"))):
            return (Path if typed else str)(f"/mount/output/{self._expect(path)}")
        if "/" in text and not text.startswith(("/", "../", "~")) and path.suffix and os.path.isdir(path.parent):
            self.folders.append(os.path.dirname(text))  # it may be only a word, so it arrives unchanged
        return value

    def _of_prefix(self, text: str, path: Path) -> list[Path]:
        files = [] if text.endswith(("/", ".")) else files_of_prefix(str(path), self._entries)
        return (
            [Path(file) for file in files if confinement.allows(Path(file))]
            if files and not os.path.exists(path)
            else []
        )

    def _grant(self, text: str, path: Path, found: list[Path]) -> str:
        """Mount the files under one name for their folder, so an index stays beside its file. The folder is not exposed."""
        base = path.parent if found == [path] else next(up for up in path.parents if not glob.has_magic(str(up)))
        view, top = FileView(os.getcwd()), f"/mount/input/{digest(os.fsencode(base))[:8]}"
        relative = not text.startswith(("/", "~")) and ".." not in Path(text).parts and path != Path.cwd()
        mounted = set[Mount]()  # the files of a set are each other's companions

        def mount(file: Path, name: Path, around: tuple[Path, ...] = ()) -> None:
            real = file.resolve()
            if real.is_dir() and any(links_leaving(str(real))):  # they would lead nowhere, so their targets are mounted
                for entry in (entry for entry in sorted(file.iterdir()) if entry.exists() and real not in around):
                    mount(entry, name / entry.name, (*around, real))
                return
            if (new := Mount(real, "input", f"{top}/{name}".removeprefix("/mount/input/"))) not in mounted:
                mounted.add(new)
                self.mounts.append(new)
            if relative:
                self.spelled.setdefault(f"{top}/{name}", os.path.relpath(base / name))

        for match in found:
            view.read(str(match))
        view.follow_links(remedy="Copy its target into the folder, or name the file itself.")
        matched = set(found)
        for match in (match for match in found if matched.isdisjoint(match.parents)):
            name = match.relative_to(base) if match.name else Path("root")
            mount(match, name)
            for beside in map(Path, companions(str(match), self._entries) if match.is_file() else ()):
                under = beside.is_relative_to(match.parent)  # a journal lies beside the target of a link
                mount(beside, name.parent / (beside.relative_to(match.parent) if under else beside.name))
        inside = f"{top}/{path.relative_to(base) if path.name else 'root'}"
        if relative:
            self.spelled[inside] = text
        return inside

    def _expect(self, path: Path) -> str:
        confinement.check(path, writing=True)
        folder = f".to-{digest(os.fsencode(path.parent))[:8]}"
        self.folders.append(f"{folder}/{path.name}" if os.path.isdir(path) else folder)
        return f"{folder}/{path.name}"
