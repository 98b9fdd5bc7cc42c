"""`toolmaker.lock`: the exact tools that the notebooks of one folder made, code included, fit for git."""

import re
import sys
from pathlib import Path
from typing import Any

import msgspec
import yaml
from filelock import FileLock
from msgspec.structs import replace

from ..errors import ToolboxError
from ..files import write_atomically
from ..lock import digest
from ..record import FORMAT, Record
from ..spec.documents import load_yaml
from .toolbox import decode_record

_HEADER = "# The tools that %%maketool made in this folder. Commit it with your notebooks.\n"


class _Dumper(yaml.SafeDumper):
    """Code as blocks and each package on a line of its own, so that a change reads well in a diff."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # YAML takes these for line breaks or drops them, unless they are escaped.
    style = '"' if re.search("[\x85\u2028\u2029\ufeff]", text) else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def readable(document: object) -> str:
    plain = msgspec.json.decode(msgspec.json.encode(document))
    return str(
        yaml.dump(plain, None, _Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=2**20)
    )


def for_sharing(record: Record, details: bool = False) -> Record:
    """Without what holds only on this machine, nor the evidence's details, which may quote results from her data."""
    checks = record.evidence if details else tuple(replace(check, detail="", items=()) for check in record.evidence)
    return replace(record, evidence=checks, lock=replace(record.lock, carried=""))


def version_of(record: Record) -> str:
    return digest(record.key, record.spec, record.code, replace(record.lock, carried=""))[:12]


def _seal(record: Record) -> str:
    """Of all that decides a result. A file with a hash may be pointed at a mirror."""
    lock = record.lock
    conda, pypi = (tuple(replace(p, url="") if p.sha256 else p for p in some) for some in (lock.conda, lock.pypi))
    source = lock.source and replace(lock.source, location="")
    return digest(
        record.version, version_of(replace(record, lock=replace(lock, conda=conda, pypi=pypi, source=source)))
    )[:16]


def difference(old: Record, new: Record) -> str:
    """Why two versions of a tool are not the same, as the end of a sentence."""
    revisions = {record.lock.source and record.lock.source.revision for record in (old, new)}
    changed = {
        "its source": len(revisions) > 1,
        "the cell's body": old.spec.text != new.spec.text or old.spec.invocation != new.spec.invocation,
        "its options": old.options != new.options,
        "its platform": old.lock.platform != new.lock.platform,
    }
    causes = " and ".join(cause for cause, differs in changed.items() if differs)
    return f"{causes or ('its code' if old.code != new.code else 'its packages')} changed"


class Pins:
    def __init__(self, folder: Path, locks: Path) -> None:
        self.path = folder / "toolmaker.lock"
        self._guard = locks / digest(str(folder))[:32]

    def _entries(self) -> dict[str, Any]:
        if not self.path.exists():
            return {}
        try:
            document = load_yaml(self.path.read_bytes()) or {"format": FORMAT, "tools": {}}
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

    def made_for(self, request: str) -> Record | None:
        return next((self._record(entry) for entry in self._entries().values() if entry["request"] == request), None)

    def pin(self, request: str | None, record: Record) -> None:
        """With no `request`, the tool takes the place of its namesake, for the same cell."""
        record = for_sharing(record)
        if self._holds(self._entries(), request, record):
            return
        with FileLock(self._guard):
            entries = self._entries()
            old = entries.get(record.name)
            new = {"request": request or entries[record.name]["request"], "seal": _seal(record), "tool": record}
            document = {"format": FORMAT, "tools": dict(sorted((entries | {record.name: new}).items()))}
            write_atomically(self.path, (_HEADER + readable(document)).encode())
        if old and old["tool"].get("version") != record.version:
            try:
                why = f": {difference(decode_record(old['tool'], self.path), record)}"
            except ToolboxError:
                why = ""
            was = old["tool"].get("version")
            print(f"{self.path.name} now pins {record.name}@{record.version} in place of {was}{why}.", file=sys.stderr)

    def _holds(self, entries: dict[str, Any], request: str | None, record: Record) -> bool:
        entry = entries.get(record.name)
        try:
            return bool(entry and entry["request"] == request and self._record(entry).version == record.version)
        except ToolboxError:  # --rebuild mends a damaged entry
            return False
