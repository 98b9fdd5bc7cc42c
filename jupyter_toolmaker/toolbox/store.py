"""The toolbox: immutable versions, and small files that point at them.

versions/VERSION/   tool.json, journal.jsonl, and data/ for what its examples captured
names/NAME          the version that the name stands for
keys/KEY            the version last made for this spec, options and resolved source
numbers/NAME        its versions in the order of their numbers, once one has been replaced or removed
removed/VERSION/    a removed version, until `gc`; its file `successor` has the version that took its name, if it had it
sources/ADDRESS     what a branch or an unpinned release was resolved to
makes/RUN.jsonl     journals of makes that are running or have failed
solutions/          the code that answered each question
mcp/, mcp-token     the MCP server's default folder, and its token
"""

import difflib
import json
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from ..core.files import discard, publish, staging, write_atomically
from ..core.lock import Source, digest
from ..core.record import FORMAT, Record
from ..core.settings import Toolmaker
from ..errors import ToolboxError


def encode_record(record: Record) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=1)


def decode_record(fields: object, where: object) -> Record:
    if isinstance(fields, dict) and isinstance(fields.get("format"), int) and fields["format"] > FORMAT:
        raise ToolboxError(f"{where} was written by a newer jupyter-toolmaker. Upgrade it to use this tool.")
    try:
        return msgspec.convert(fields, Record)
    except msgspec.ValidationError as error:
        raise ToolboxError(f"{where} is damaged ({error}). Restore it, or make the tool with --rebuild.") from None


class _Named(msgspec.Struct):
    name: str


def _version_at(pointer: Path | str) -> str:
    try:
        with open(pointer, "rb", buffering=0) as file:
            version = file.read(200).decode("ascii", "replace").strip()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""
    return version if re.fullmatch("[0-9a-f]+", version) else ""


def _entries(folder: Path) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if not name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def read_record(folder: Path) -> Record:
    path = folder / "tool.json"
    try:
        return decode_record(json.loads(path.read_bytes()), path)
    except (OSError, ValueError) as error:
        raise ToolboxError(f"{path} is damaged ({error}). Restore it, or make the tool with --rebuild.") from None


def is_meant(wanted: str, version: str, numbers: Mapping[str, int]) -> bool:
    """Whether what follows the @ of a reference means this version: the start of its hash, or v and its number."""
    return version.startswith(wanted) or wanted.lower() == f"v{numbers.get(version)}"


class Toolbox:
    def __init__(self, home: Path) -> None:
        self.home = home

    def folder(self, version: str) -> Path:
        return self.home / "versions" / version

    def read(self, version: str) -> Record:
        return read_record(self.folder(version))

    def _follow(self, pointer: Path) -> Record | None:
        version = _version_at(pointer)
        return self.read(version) if version and self.has(version) else None

    def has(self, version: str) -> bool:
        return self.folder(version).is_dir()

    def version_named(self, name: str) -> str:
        """The version that a name points at, or "" if there is none."""
        return _version_at(f"{self.home}/names/{name}") if name.isidentifier() else ""

    def names(self) -> list[str]:
        return sorted(_entries(self.home / "names"))

    def stored(self) -> list[str]:
        """Every version, even one that cannot be read."""
        return [name for name in _entries(self.home / "versions") if name.isalnum()]

    def records(self, name: str | None = None) -> Iterator[Record]:
        """Yield the stored versions in no order. A damaged one is left out, so as not to hide the others."""
        for version in self.stored():
            with suppress(ToolboxError, OSError, msgspec.DecodeError):
                # Most versions are another tool's, and the name alone is much quicker to decode.
                path = self.folder(version) / "tool.json"
                if name is None or msgspec.json.decode(path.read_bytes(), type=_Named).name == name:
                    yield self.read(version)

    def versions(self, name: str | None = None) -> list[Record]:
        """The stored versions, oldest first."""
        return sorted(self.records(name), key=lambda record: record.created)

    def numbered(self) -> set[str]:
        """The names whose versions' numbers are on file."""
        return set(_entries(self.home / "numbers"))

    def numbers(self, name: str, versions: Iterable[str]) -> dict[str, int]:
        """The number of each version that the name has had, given its stored `versions`, oldest first."""
        listed = []
        with suppress(OSError):
            listed = (self.home / "numbers" / name).read_text("ascii", "replace").split() if name.isidentifier() else []
        return {version: number for number, version in enumerate(dict.fromkeys([*listed, *versions]), 1)}

    def _keep_numbers(self, name: str, stored: list[Record]) -> None:
        """File the numbers, which the dates alone would no longer give once a version is removed or an older one added."""
        numbers = self.numbers(name, (record.version for record in stored))
        write_atomically(self.home / "numbers" / name, "\n".join(numbers).encode())

    def get(self, reference: str) -> Record:
        """The tool for NAME or NAME@VERSION, where the version is the start of its hash, or a number such as v2."""
        name, _, version = reference.partition("@")
        current = self._follow(self.home / "names" / name) if name.isidentifier() and not version else None
        if current:
            return current
        known = self.versions(name) if version else []
        numbers = self.numbers(name, (record.version for record in known))
        matching = [record for record in known if is_meant(version, record.version, numbers)]
        if len(matching) == 1:
            return matching[0]
        if known:
            choices = ", ".join(f"v{numbers[record.version]} ({record.version})" for record in known)
            raise ToolboxError(f"`{version}` does not name one version of `{name}`. Choose from: {choices}.")
        if any(record.name == name for record in self.removed()):
            raise ToolboxError(
                f"The toolbox at {self.home} has no tool `{name}`, since it was removed. "
                f"`jupyter-toolmaker restore {name}` brings it back."
            )
        near = difflib.get_close_matches(name, self.names(), 3)
        advice = (
            f"Did you mean {' or '.join(near)}?" if near else "`%tools` and `jupyter-toolmaker list` show them all."
        )
        raise ToolboxError(f"The toolbox at {self.home} has no tool `{name}`. {advice}")

    def made_for(self, key: str) -> Record | None:
        return self._follow(self.home / "keys" / key)

    def add(self, record: Record, journal: Path | None = None, data: Mapping[str, bytes] | None = None) -> None:
        """Store a version. It appears whole or not at all."""
        if self.has(record.version):
            try:
                self.read(record.version)
            except ToolboxError:  # a damaged copy gives way
                discard(self.folder(record.version))
        elif self.version_named(record.name):
            self._keep_numbers(record.name, self.versions(record.name))
        with staging(self.home / "versions") as folder:
            write_atomically(folder / "tool.json", encode_record(record))
            if journal:
                shutil.copyfile(journal, folder / "journal.jsonl")
            for name, content in (data or {}).items():
                write_atomically(folder / "data" / name, content)
                (folder / "data").chmod(0o700)
            publish(folder, self.folder(record.version))

    def select(self, record: Record) -> None:
        """Point the tool's name, and its key, at this version."""
        taken = self.version_named(record.name) not in ("", record.version)
        if taken and record.name not in self.names():  # as on a Mac
            raise ToolboxError(
                f"This disk takes `{record.name}` for another tool's name, which differs only in letter case. "
                "Give another with --name, or remove that tool."
            )
        for pointer in (self.home / "keys" / record.key, self.home / "names" / record.name):
            if _version_at(pointer) != record.version:
                write_atomically(pointer, record.version.encode())

    def supersede(self, old: Record, new: Record) -> None:
        """Select `new`, also for every other request that gave `old`, such as one whose source was searched for."""
        for pointer in self.home.glob("keys/[!.]*"):
            if _version_at(pointer) == old.version:
                write_atomically(pointer, new.version.encode())
        self.select(new)

    def remove(self, reference: str) -> list[str]:
        """Remove one version, or with a bare name all of them. Returns the versions removed, which `gc` deletes."""
        name, _, version = reference.partition("@")
        pointer, known = self.home / "names" / name, self.versions(name)
        current = self.version_named(name)
        if version or not (current or known):
            removing = [self.get(reference).version]
        else:
            # The current one goes last, so that the name works for as long as any version is left.
            removing = [*(record.version for record in known if record.version != current), *filter(None, [current])]
        rest = [record for record in known if record.version not in removing]
        self._keep_numbers(name, known)
        (self.home / "removed").mkdir(exist_ok=True)
        if current in removing and rest:
            self.select(rest[-1])
        for found in filter(self.has, removing):
            if found == current:
                write_atomically(self.folder(found) / "successor", rest[-1].version.encode() if rest else b"")
            discard(self.home / "removed" / found)
            with suppress(FileNotFoundError):  # another process was quicker
                os.utime(self.folder(found).rename(self.home / "removed" / found))
        if current in removing and not rest:
            pointer.unlink(missing_ok=True)
        return sorted(removing)

    def removed(self) -> list[Record]:
        """The versions that can be restored, the last removed first."""
        found = []
        for version in _entries(self.home / "removed"):
            with suppress(ToolboxError, OSError):
                folder = self.home / "removed" / version
                found += [] if self.has(version) else [(folder.stat().st_mtime_ns, read_record(folder))]
        return [record for _, record in sorted(found, key=lambda pair: pair[0], reverse=True)]

    def restore(self, reference: str) -> list[Record]:
        """Undo `remove`. A version gets its name back unless another has been given it since."""
        name, _, version = reference.partition("@")
        numbers = self.numbers(name, ())
        records = [r for r in self.removed() if r.name == name and is_meant(version, r.version, numbers)]
        if not records:
            raise ToolboxError(
                f"There is no removed `{reference}` to restore; `gc` deletes those for good. "
                "Run its %%maketool cell again, or import an export of it."
            )
        successors = {}
        for record in records:
            with suppress(FileNotFoundError):
                (self.home / "removed" / record.version).rename(self.folder(record.version))
            if (marker := self.folder(record.version) / "successor").exists():
                successors[record.version] = _version_at(marker)
                marker.unlink(missing_ok=True)
        for record in records:
            if successors.get(record.version) == self.version_named(name):
                self.select(record)
        if not self.version_named(name):
            self.select(max(records, key=lambda record: record.created))
        return records

    def leftovers(self) -> Iterator[Path]:
        """The partial files that killed processes left, and what points to versions that are gone."""
        yield from (self.home / "numbers" / name for name in self.numbered() - set(self.names()))
        for kind in ("versions", "names", "keys", "sources", "numbers"):
            yield from self.home.glob(f"{kind}/.*.partial")
        for pointer in (*self.home.glob("names/[!.]*"), *self.home.glob("keys/[!.]*")):
            if (version := _version_at(pointer)) and not self.has(version):
                yield pointer

    def resolved(self, address: str) -> Source | None:
        try:
            return msgspec.json.decode((self.home / "sources" / digest(address)).read_bytes(), type=Source)
        except (FileNotFoundError, msgspec.DecodeError):  # it is then resolved anew
            return None

    def remember(self, address: str, source: Source) -> None:
        write_atomically(self.home / "sources" / digest(address), msgspec.json.encode(source))

    def new_journal(self, request: str) -> Path:
        (self.home / "makes").mkdir(parents=True, exist_ok=True)
        return self.home / "makes" / f"{request[:12]}-{time.time_ns():x}.jsonl"

    def unfinished(self, request: str = "") -> list[Path]:
        """The journals of makes that gave no tool, oldest first."""
        return sorted(self.home.glob(f"makes/{request[:12]}*.jsonl"), key=lambda path: path.stem.partition("-")[2])


def holder(version: str, settings: Toolmaker) -> Toolbox:
    """The toolbox with this version's journal and data: a shared one if only that has it, and else the user's own."""
    toolboxes = [Toolbox(home) for home in (settings.home_path, *settings.shared_paths)]
    return next((toolbox for toolbox in toolboxes if os.path.isdir(toolbox.folder(version))), toolboxes[0])


@contextmanager
def writable(settings: Toolmaker) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ToolboxError(
            f"{error.strerror or error}: {error.filename or settings.cache_path}. Check that folder's permissions and "
            "free space, or point TOOLMAKER_HOME and TOOLMAKER_CACHE at others."
        ) from error
