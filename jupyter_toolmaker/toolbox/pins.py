"""`toolmaker.lock`: a file to commit, which pins the exact tools that one folder's notebooks made, code included."""

import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from msgspec.structs import replace

from ..core.file_lock import FileLock
from ..core.files import write_atomically
from ..core.lock import digest
from ..core.record import FORMAT, Record
from ..core.settings import Toolmaker
from ..core.spec.documents import load_yaml, readable
from ..errors import ToolboxError
from .store import decode_record
from .versions import difference, for_sharing, version_of

_HEADER = "# The tools that %%maketool made in this folder. Commit it with your notebooks.\n"


def _seal(record: Record) -> str:
    """A checksum of all that decides a result. It omits the URLs of hashed files, which may be changed to a mirror."""
    lock = record.lock
    conda, pypi = (tuple(replace(p, url="") if p.sha256 else p for p in some) for some in (lock.conda, lock.pypi))
    source = lock.source and replace(lock.source, location="")
    without_addresses = replace(record, lock=replace(lock, conda=conda, pypi=pypi, source=source))
    return digest(record.version, version_of(without_addresses))[:16]


_loaded = lru_cache(1)(load_yaml)  # a cell's run looks at the file several times


class Pins:
    def __init__(self, folder: Path, locks: Path) -> None:
        self.path = folder / "toolmaker.lock"
        self._lock_file = locks / digest(str(folder))[:32]

    def _entries(self) -> dict[str, Any]:
        if not self.path.exists():
            return {}
        try:
            document = _loaded(self.path.read_bytes()) or {"format": FORMAT, "tools": {}}
            if document["format"] > FORMAT:
                raise ToolboxError(f"{self.path} was written by a newer jupyter-toolmaker. Upgrade it.")
            return {name: e | {"request": e["request"], "tool": {**e["tool"]}} for name, e in document["tools"].items()}
        except (yaml.YAMLError, LookupError, TypeError, AttributeError):
            raise ToolboxError(
                f"{self.path} is damaged, perhaps by a merge conflict. Restore it from git, or delete it to pin anew."
            ) from None

    def _record(self, entry: dict[str, Any]) -> Record:
        record = for_sharing(decode_record(entry["tool"], self.path))
        # The earliest files have no seal.
        if "seal" in entry and entry["seal"] != _seal(record):
            raise ToolboxError(
                f"`{record.name}` in {self.path} was edited or badly merged, and is no longer version {record.version}. "
                "Restore the file from git, or make the tool with --rebuild."
            )
        return record

    def named(self, name: str) -> Record | None:
        entry = self._entries().get(name)
        return self._record(entry) if entry else None

    def records(self) -> list[Record]:
        """The pinned tools. A damaged one is left out, so as not to hide the others."""
        found = []
        for entry in self._entries().values():
            with suppress(ToolboxError):
                found.append(self._record(entry))
        return found

    def made_for(self, request: str) -> Record | None:
        return next((self._record(entry) for entry in self._entries().values() if entry["request"] == request), None)

    def pin(self, request: str | None, record: Record) -> None:
        """Pin `record` for `request`. With no `request`, it replaces the pinned tool of the same name, for the same cell."""
        record = for_sharing(record)
        if self._is_pinned(self._entries(), request, record):
            return
        with FileLock(self._lock_file):
            entries = self._entries()
            old = entries.get(record.name)
            new = {"request": request or entries[record.name]["request"], "seal": _seal(record), "tool": record}
            document = {"format": FORMAT, "tools": dict(sorted((entries | {record.name: new}).items()))}
            write_atomically(self.path, (_HEADER + readable(document)).encode())
        if old and (was := old["tool"].get("version")) != record.version:
            try:
                why = f": {difference(decode_record(old['tool'], self.path), record)}"
            except ToolboxError:
                why = ""
            print(f"{self.path.name} now pins {record.name}@{record.version} in place of {was}{why}.", file=sys.stderr)

    def _is_pinned(self, entries: dict[str, Any], request: str | None, record: Record) -> bool:
        entry = entries.get(record.name)
        try:
            return bool(entry and entry["request"] == request and self._record(entry).version == record.version)
        except ToolboxError:  # --rebuild mends a damaged entry
            return False


def pins_here(settings: Toolmaker) -> Pins:
    return Pins(Path.cwd(), settings.cache_path / "locks")
