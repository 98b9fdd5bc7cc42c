"""The toolbox as the panel shows it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import yaml

from ..errors import ToolboxError
from ..notebooks.cells import story
from ..notebooks.examples import example_call
from ..notebooks.forms import fields
from ..notebooks.markdown import fenced
from ..notebooks.text import facts, first_sentence, headline
from ..notebooks.trajectory import Trajectory, printable
from ..record import Record
from ..settings import Toolmaker
from ..store.journal import read_journal
from ..store.toolbox import Toolbox
from .disk import disk_use


@dataclass(frozen=True)
class _Known:
    row: dict[str, str]
    environment: str


def _row(record: Record) -> dict[str, str]:
    return {
        "name": record.name,
        "version": record.version,
        "created": record.created,
        "summary": first_sentence(record),
        "source": str(record.lock.source or ""),
        "doc": printable(record.spec.doc[:2000]),
    }


class Catalogue:
    def __init__(self, settings: Toolmaker) -> None:
        self._settings, self.toolbox = settings, Toolbox(settings.home_path)
        self._known: dict[str, _Known] = {}

    def _versions(self) -> dict[str, _Known]:
        """A version never changes, so each is read once. A damaged one must not hide the others."""
        folder, known = self.toolbox.home / "versions", {}
        for version in (name for name in (os.listdir(folder) if folder.is_dir() else ()) if name[0] != "."):
            if version in self._known:
                known[version] = self._known[version]
                continue
            with suppress(ToolboxError):
                record = self.toolbox.read(version)
                known[version] = _Known(_row(record), record.lock.key)
        self._known = known
        return known

    def _current(self, name: str) -> str:
        try:
            return Path(self.toolbox.home, "names", name).read_text().strip()
        except FileNotFoundError:  # removed meanwhile, or only ever pinned
            return ""

    def stamp(self) -> str:
        """Changes whenever the listing would, and costs the same however many tools there are."""
        folders = (self.toolbox.home / name for name in ("names", "versions"))
        return "-".join(str(folder.stat().st_mtime_ns) for folder in folders if folder.is_dir())

    def listing(self) -> list[dict[str, str]]:
        known = self._versions()
        return [known[version].row for version in map(self._current, self.toolbox.names()) if version in known]

    def record(self, reference: str) -> Record:
        name, _, version = reference.partition("@")
        known = self._versions().get(version) if version else None
        # Toolbox.get would read every record to find one version.
        return self.toolbox.read(version) if known and known.row["name"] == name else self.toolbox.get(reference)

    def detail(self, reference: str) -> dict[str, Any]:
        record = self.record(reference)
        current, source = self._current(record.name), record.lock.source
        versions = [known.row for known in self._versions().values() if known.row["name"] == record.name]
        journal = read_journal(self.toolbox.folder(record.version) / "journal.jsonl")
        recipe = yaml.safe_dump(msgspec.json.decode(msgspec.json.encode(record.recipe)), sort_keys=False)
        packages = "\n".join(f"{package.name}=={package.version}" for package in record.lock.pypi)
        origin = {"Source": source.location, "Commit" if source.kind == "git" else "SHA-256": source.revision} if source else {}  # fmt: skip
        origin |= {"Source": str(source)} if source and source.kind == "pypi" else {}
        origin |= {"Folder": source.subdir} if source and source.subdir else {}
        return _row(record) | {
            "doc": printable(record.spec.doc),
            "signature": headline(record),
            "current": record.version == current,
            "facts": origin | {name: text for name, text in facts(record).items() if name not in origin},
            "evidence": msgspec.to_builtins(record.evidence),
            "versions": [
                {"version": row["version"], "created": row["created"], "current": row["version"] == current}
                for row in sorted(versions, key=lambda row: row["created"], reverse=True)
            ],
            "code": "\n\n".join([fenced(record.code, "python"), fenced(record.patch[:50_000], "diff")]),
            "recipe": "\n\n".join([fenced(recipe, "yaml"), fenced(packages)]),
            "trajectory": story(Trajectory.of(journal))["cells"],
            "call": example_call(record),
            "fields": msgspec.to_builtins(fields(record)),
        }

    def disk(self, reference: str) -> list[dict[str, Any]]:
        record = self.record(reference)
        users = {known.row["name"] for known in self._versions().values() if known.environment == record.lock.key}
        return [vars(part) for part in disk_use(self._settings, record, len(users - {record.name}))]
