"""`toolmaker.lock`: the exact tools that the notebooks of one folder made, code included, fit for git."""

from pathlib import Path
from typing import Any

import msgspec
import yaml
from filelock import FileLock

from ..errors import ToolboxError
from ..files import write_atomically
from ..lock import digest
from ..record import FORMAT, Record
from .toolbox import decode_record

_HEADER = "# The tools that %%maketool made in this folder. Commit it with your notebooks.\n"


class _Dumper(yaml.SafeDumper):
    """Code as blocks and each package on a line of its own, so that a change reads well in a diff."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)


class Pins:
    def __init__(self, folder: Path, locks: Path) -> None:
        self.path = folder / "toolmaker.lock"
        self._guard = locks / digest(str(folder))[:32]

    def _entries(self) -> dict[str, Any]:
        if not self.path.exists():
            return {}
        try:
            document = yaml.load(self.path.read_bytes(), yaml.CSafeLoader) or {"format": FORMAT, "tools": {}}
            if document["format"] > FORMAT:
                raise ToolboxError(f"{self.path} was written by a newer jupyter-toolmaker. Upgrade it.")
            return {name: {"request": e["request"], "tool": e["tool"]} for name, e in document["tools"].items()}
        except (yaml.YAMLError, LookupError, TypeError, AttributeError):
            raise ToolboxError(
                f"{self.path} is damaged, perhaps by a merge conflict. Restore it from git, or delete it to pin anew."
            ) from None

    def named(self, name: str) -> Record | None:
        entry = self._entries().get(name)
        return decode_record(entry["tool"], self.path) if entry else None

    def made_for(self, request: str) -> Record | None:
        found = (entry["tool"] for entry in self._entries().values() if entry["request"] == request)
        return next((decode_record(tool, self.path) for tool in found), None)

    def pin(self, request: str, record: Record) -> None:
        if (pinned := self.made_for(request)) and pinned.version == record.version:
            return
        # The evidence may quote results from her data, and this file is meant to be shared.
        checks = tuple(msgspec.structs.replace(check, detail="", items=()) for check in record.evidence)
        tool = msgspec.json.decode(msgspec.json.encode(msgspec.structs.replace(record, evidence=checks)))
        with FileLock(self._guard):
            entries = self._entries() | {record.name: {"request": request, "tool": tool}}
            document = {"format": FORMAT, "tools": dict(sorted(entries.items()))}
            text = yaml.dump(
                document, None, _Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=2**20
            )
            write_atomically(self.path, (_HEADER + text).encode())
