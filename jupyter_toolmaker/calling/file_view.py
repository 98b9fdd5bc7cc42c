"""Which of the user's files a call's arguments name: what it may read, and where it may write.

Every path here is real, and each link on the way to one is kept as a link, so two spellings of a file are one file.
"""

import glob
import itertools
import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.files import ancestors
from ..core.record import Role
from ..errors import ArgumentError
from ..sandbox.guest.values import Place
from ..sandbox.guest.workspace import HOST
from ..sandbox.protocol import Mount
from . import confinement
from .file_sets import JOURNALS, companions, entries, files_of_prefix
from .links import links_leaving

MAX_FILES = 100_000
_SUFFIX = re.compile(r"[\w*?\]]\.[A-Za-z]\w{0,15}$|\w\.[a-z]{2,3}-[a-z]{2,3}$")  # or a pair of languages
_NEVER_A_PATH = re.compile(r"[\n\0]|://|^/(dev/(?!shm/)|proc/)")
_OUTPUT_FLAG = re.compile(r"--?(o|out[\w-]*|prefix)")
_WORDS_TRIED, _LINKS_FOLLOWED = 100, 40
_GUESSES = 2000  # the most files to grant for texts that only look like paths


def looks_like_a_path(text: str) -> bool:
    name = os.path.basename(text.rstrip("/"))
    return name not in ("", ".", "..") and ("/" in text or bool(_SUFFIX.search(name)))


def may_be_a_path(text: str) -> bool:
    return 0 < len(text) <= 1024 and not _NEVER_A_PATH.search(text)


def existing(text: str, folder: str, certain: bool) -> list[str]:
    """The file that the text names, or else those that it matches as a pattern."""
    text = os.path.expanduser(text)
    if os.path.exists(path := os.path.join(folder, text)):
        return [path]
    if not (glob.has_magic(text) and (certain or re.search(r"\w", text))):  # `/*` may begin a comment
        return []
    found = list(itertools.islice(glob.iglob(text, root_dir=folder, recursive=True), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise ArgumentError(f"{text} matches more than {MAX_FILES:,} files. Pass their folder instead.")
    return [path for name in found if os.path.exists(path := os.path.join(folder, name))]


def _not_followed(link: str, target: str, remedy: str) -> str:
    if not confinement.allows(Path(target)):  # where it leads is not the caller's to learn
        return f"{link} is a link that leaves the server's folders. The user can start it with --folder for that place."
    folder = target if os.path.isdir(target) else os.path.dirname(target)
    remedy = remedy or f"To allow it, call tool.with_options(folders=[{folder!r}])."
    return f"{link} is a link to {target}, which is outside the folders that the tool may read. {remedy}"


class FileView:
    """The files that one call may read and write."""

    def __init__(self, cwd: str = "", whole: Sequence[Path] = (), of_program: bool = False) -> None:
        """With no `cwd` this is the view of a task, whose paths are under /mount and are not the user's."""
        self.cwd, self.whole = cwd, [str(folder) for folder in whole] if cwd else []
        self.inputs = dict.fromkeys(self.whole, True)  # and whether each is a folder
        self.named: set[str] = set()  # the inputs that arguments name
        self.outputs: dict[str, bool] = {}  # and whether each is certainly a path, rather than text that looks like one
        self.links: dict[str, str] = {}
        self.passed: set[str] = set()  # folders that a path goes into and out of again
        self.searched: set[str] = set()  # folders in which a pattern was matched
        self.words: set[str] = set()  # folders whose name was given as a mere word
        self.spelled: dict[str, tuple[str, str, bool]] = {}  # absolute path; real one if certain; whether an input
        self.notes: list[str] = []
        self._real: dict[str, str] = {}
        self._words_tried, self._stems_tried, self._crowded = 0, 0, False
        self._prefixes = set[str]()
        self._listings: dict[str, list[str]] = {}
        self._last, self._of_program = "", of_program

    def _entries(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = entries(folder)
        return self._listings[folder]

    def see(self, value: Any, role: Role, in_table: bool) -> Any:
        """Take note of a string or a path among the arguments, and return what is to be sent for it."""
        text, typed = (value, False) if isinstance(value, str) else (os.fsdecode(value), True)
        last, self._last = self._last, text[:40]
        if not (in_table or role == "output" or _OUTPUT_FLAG.fullmatch(last)):
            self._see_prefix(text, certain=typed or bool(role))
            if self._of_program and not (typed or role or looks_like_a_path(text)):
                self._see_file_name(text)
        if not (typed or role or "." in text or "/" in text):
            if not in_table and text:
                self._see_word(text)
            return value
        if in_table and not typed and not self._is_cell_a_path(text, role):
            return value
        certain = typed or bool(role)
        if not may_be_a_path(text) or not (certain or looks_like_a_path(text)):
            return value
        path, has_suffix = os.path.join(self.cwd, os.path.expanduser(text)), bool(os.path.splitext(text)[1])
        if not (certain or (has_suffix and not in_table) or confinement.allows(Path(path))):
            return value  # it may be only text, and whether it exists is not the caller's to learn
        confinement.check(Path(path))
        if found := [] if role == "output" else existing(text, self.cwd, certain):
            if in_table and not certain and not self._has_room_for(path):
                return value
            for match in found:
                self.read(match)
            if found != [path]:
                self.searched.add(os.path.realpath(next((up for up in ancestors(path) if not glob.has_magic(up)), "/")))
        elif certain or self._may_be_written(text, path, has_suffix, in_table):
            self._write(path, certain)
        elif text not in self._prefixes:
            return value
        is_input = bool(found) or text in self._prefixes
        self.spelled[text] = (path.rstrip("/") or "/", self.trace(path) if certain else "", is_input)
        return Place("user", text, typed)

    @cached_property
    def _here(self) -> set[str]:
        return {"", ".", "..", "~", *(os.listdir(self.cwd) if os.access(self.cwd, os.R_OK) else ())}

    def _is_cell_a_path(self, text: str, role: Role) -> bool:
        """Guess whether a table's cell is a path. There may be millions, so most are ruled out without the disk."""
        return bool(text) and (text.partition("/")[0] in self._here or bool(role and looks_like_a_path(text)))

    def _has_room_for(self, path: str) -> bool:
        """Tell whether one more file of a table may be granted. Too many never stop a call: they may be only labels."""
        if len(self.inputs) < _GUESSES or any(up in self.inputs for up in ancestors(os.path.realpath(path))):
            return True
        if not self._crowded:
            self._crowded = True
            self.notes.append(
                f"A table names more than {_GUESSES:,} files, and it may not read the others, such as {path}. "
                "If it needs them, grant their folder with tool.with_options(folders=...)."
            )
        return False

    def _see_prefix(self, text: str, certain: bool) -> None:
        """Grant the files of a data set that is given by their common stem, as PLINK and BLAST take it."""
        if not (certain or "/" in text):
            self._stems_tried += 1
        if not ((certain or "/" in text or self._stems_tried <= _WORDS_TRIED) and may_be_a_path(text)):
            return
        path = os.path.join(self.cwd, os.path.expanduser(text))
        files = files_of_prefix(path, self._entries) if self.cwd else []
        if not files:
            return
        named = set(self.named)
        for file in (file for file in files if confinement.allows(Path(file))):
            self.read(file)
        if certain:  # it is an output too, so the files that are small enough to copy can be written
            self.named = named
        else:
            self._prefixes.add(text)

    def _see_file_name(self, text: str) -> None:
        """To a program, a word such as `POSCAR` or `run.01` means the file of that name in the working folder."""
        path = os.path.join(self.cwd, text)
        if self.cwd and re.fullmatch(r"\w[\w.+-]*", text) and confinement.allows(Path(path)) and os.path.isfile(path):
            self.read(path)

    def _see_word(self, text: str) -> None:
        self._words_tried += 1
        if self._words_tried <= _WORDS_TRIED and may_be_a_path(text) and os.path.isdir(path := f"{self.cwd}/{text}"):
            self.words.add(os.path.normpath(path))

    def _may_be_written(self, text: str, path: str, has_suffix: bool, in_table: bool) -> bool:
        """Guess whether text that names no file yet is an output. Without a suffix, `/group/data` is as likely a key."""
        anywhere = text.startswith(("/", "../", "~"))
        if len(self.outputs) >= _GUESSES or (not has_suffix and (anywhere or in_table)):
            return False
        if anywhere and not os.path.isdir("/" + os.path.normpath(path).split("/")[1]):
            return False
        return (anywhere and not in_table) or confinement.allows(Path(path), writing=True)

    def trace(self, path: str, followed: int = 0) -> str:
        """Return the real path, and note the links on the way to it."""
        parent, _, name = path.rstrip("/").rpartition("/")
        if not name or path in self._real:
            return self._real.get(path, "/")
        parent = self.trace(parent, followed)
        real = os.path.normpath(os.path.join(parent, name))
        if name == "..":
            self.passed.add(parent)
        elif name != "." and os.path.islink(real):
            if followed > _LINKS_FOLLOWED:
                raise ArgumentError(f"{real} is a link that leads in a circle. Mend or remove it.")
            self.links[real] = os.readlink(real)
            real = self.trace(os.path.join(parent, self.links[real]), followed + 1)
        self._real[path] = real
        return real

    def read(self, path: str) -> None:
        is_folder = os.path.isdir(path)
        if not (is_folder or os.path.isfile(path)):
            raise ArgumentError(f"{path} is a pipe, a socket or a device, which a tool cannot use. Give it a file.")
        for file in (path, *(() if is_folder else companions(path, self._entries))):
            confinement.check(Path(file))
            if not os.access(file, os.R_OK):
                raise ArgumentError(f"{file} cannot be read. Check its permissions.")
            self.inputs[real := self.trace(file)] = is_folder
            self.named.add(real)

    def _write(self, path: str, certain: bool) -> None:
        confinement.check(Path(path), writing=True)
        real, (parent, _, name) = self.trace(path), path.rstrip("/").rpartition("/")
        if os.path.exists(real) and not (os.path.isfile(real) or os.path.isdir(real)):
            raise ArgumentError(f"{path} is a pipe, a socket or a device, which a tool cannot use. Give it a file.")
        if os.path.isfile(f"{real}-shm") and os.path.isfile(f"{real}-wal"):
            raise ArgumentError(
                f"{path} is a database that a program has open, and the tool would change a copy of it. Close it first."
            )
        link = os.path.join(self.trace(parent), name)
        for place in (real, link) if link in self.links else (real,):
            self.outputs[place] = certain or self.outputs.get(place, False)

    def follow_links(self, remedy: str = "") -> None:
        """Once all arguments are seen, grant the targets of the links in their folders, where the user must mean that."""
        folders = [path for path in (*self.inputs, *self.outputs) if self.inputs.get(path) or os.path.isdir(path)]
        seen = set[str]()
        for folder in folders:
            if folder in seen or folder in self.links:
                continue
            seen.add(folder)
            for link in links_leaving(folder):
                target = os.path.realpath(link)
                granted = any(path in self.inputs or path in self.outputs for path in ancestors(target))
                if granted or self._may_follow_link_to(target):
                    self.trace(link)
                    if not granted:
                        self.read(target)
                        if os.path.isdir(target):
                            folders.append(target)
                    continue
                problem = _not_followed(link, target, remedy)
                if folder in self.named:
                    raise ArgumentError(problem)
                if len(self.notes) < 3:
                    self.notes.append(problem)

    def _may_follow_link_to(self, target: str) -> bool:
        """Allow a link's target if it is in the working folder and not hidden, unless that folder holds the whole home."""
        if not (os.path.isfile(target) or os.path.isdir(target)):
            return False
        if confinement.applies():  # the caller could name it outright
            return confinement.allows(Path(target))
        inside = target.startswith(f"{self.cwd}/") and "/." not in target[len(self.cwd) :]
        return inside and not Path.home().is_relative_to(self.cwd)

    @property
    def is_bare(self) -> bool:
        """Whether the arguments name no file or folder."""
        return not (self.inputs or self.outputs or self.spelled or self.links or self.words or self.passed)

    @property
    def relative(self) -> dict[str, bool]:
        """The paths that were given as relative, and whether each exists."""
        return {text: os.path.exists(path) for text, (path, *_) in self.spelled.items() if text[0] not in "/~"}

    @property
    def outermost(self) -> list[str]:
        """The inputs that lie in no other."""
        return [path for path in self.inputs if not any(up in self.inputs for up in list(ancestors(path))[1:])]

    @property
    def mounts(self) -> list[Mount]:
        return [Mount(Path(path), "input", HOST + path.rstrip("/")) for path in self.outermost]

    @property
    def has_journal(self) -> bool:
        return any(path.endswith(JOURNALS) for path in self.named)


NO_FILES = FileView()  # it is shared, so nothing may be added to it
