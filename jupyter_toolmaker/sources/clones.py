"""Reading a repository on this machine, whose config and index are untrusted."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from ..core.files import file_hash, leaves_its_folder
from .dating import date_of_clone
from .git_command import SUBMODULE, run_git, running, settings_in
from .lfs import pointer_to
from .submodules import is_empty

_LONGEST_TEXT = 2**26
_LONGEST_LISTING = 2**28  # a few nested trees can name a billion files
_SECONDS = 60
_git = partial(run_git, offline=True)


@dataclass(frozen=True)
class Clone:
    names: list[str]  # the files that git does not ignore
    head: str
    date: str
    tag: str
    empty: dict[str, str]  # the submodules that were never checked out, each with its commit
    origin: str


def read(folder: Path) -> Clone | None:
    """The clone whose top is `folder`, if it is one and has a commit."""
    if not (folder / ".git").exists() or not shutil.which("git"):
        return None
    last = _git(folder, "log", "-1", "--format=%H %D")
    if last.returncode:
        return None
    tracked = _git(folder, "ls-files", "-z", "--recurse-submodules").stdout
    new = _git(folder, "ls-files", "-z", "--others", "--exclude-standard").stdout
    tag = re.search(r"tag: ([^,\s]+)", last.stdout)
    # The index can name a file behind a link or outside the folder.
    root = os.path.realpath(folder)
    direct = cache(lambda inner: os.path.realpath(f"{root}/{inner}") == f"{root}/{inner}".rstrip("/"))
    names = [name for name in (tracked + new).split("\0") if name and direct(os.path.dirname(name))]
    staged = (entry.partition("\t") for entry in _git(folder, "ls-files", "--stage", "-z").stdout.split("\0"))
    empty = {
        path: about.split()[1]
        for about, _, path in staged
        if about.startswith(SUBMODULE) and not leaves_its_folder(path) and direct(path) and is_empty(folder / path)
    }
    origin = settings_in(folder / ".git/config").get("remote.origin.url", "") if empty else ""
    return Clone(names, last.stdout.split()[0], date_of_clone(folder, names), tag[1] if tag else "", empty, origin)


def _blobs(path: Path, algorithm: str) -> Iterator[str]:
    """The names that git may have for this file: as it is, as a Git LFS pointer, or with its line ends changed."""

    def blob(content: bytes) -> str:
        return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest()

    if path.is_symlink():
        yield blob(os.fsencode(os.readlink(path)))
        return
    size = path.stat().st_size
    with path.open("rb") as file:
        yield hashlib.file_digest(file, lambda: hashlib.new(algorithm, b"blob %d\0" % size)).hexdigest()
    yield blob(pointer_to(file_hash(path), size))
    if size <= _LONGEST_TEXT:
        yield blob(path.read_bytes().replace(b"\r\n", b"\n"))


def differs(folder: Path, names: list[str]) -> bool:
    """Whether the files `names` are not those of HEAD. `git status` would run the filters that the config names."""
    with running(folder, "ls-tree", "-r", "-z", "HEAD", seconds=_SECONDS, offline=True) as process:
        listed = process.stdout.read(_LONGEST_LISTING) if process.stdout else ""
    rest = set(names)
    for entry in listed.split("\0")[:-1]:
        about, _, name = entry.partition("\t")
        path, recorded = folder / name, about.split()[2]
        if entry.startswith(SUBMODULE):
            inner = {other for other in rest if other.startswith(f"{name}/")}
            rest -= inner
            if inner and (
                _git(path, "rev-parse", "HEAD").stdout.strip() != recorded
                or differs(path, [other.removeprefix(f"{name}/") for other in inner])
            ):
                return True
        elif name in rest:
            rest.remove(name)
            if recorded not in _blobs(path, "sha1" if len(recorded) == 40 else "sha256"):
                return True
        elif not os.path.lexists(path):  # one that exists is no part of the source, like `.env`
            return True
    return bool(rest)
