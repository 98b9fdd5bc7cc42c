"""The tools of the toolbox that one solve may use."""

import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from itertools import zip_longest

from ..calling.runner import Runner
from ..core.options import Options
from ..core.record import Record
from ..core.render.card import headline
from ..core.settings import Toolmaker
from ..errors import ToolboxError
from ..making.agent.prompting import clipped
from ..toolbox.catalog import Listing
from ..toolbox.lookup import find, search
from ..toolbox.search.finder import finder_for

MATCHES = 8
_MOST_SENTENCES = 12


def as_stub(record: Record) -> str:
    """A tool as a stub, for the manager to read."""
    keys = "".join(
        f"\n{f.name} ({f.type}): {f.description}" for f in record.spec.fields if f.name not in record.spec.doc
    )
    doc = textwrap.indent(f'"""{clipped(record.spec.doc + keys, 2500)}\n"""', "    ")
    return f"{'' if record.spec.kind else 'def '}{headline(record)}:  # from {record.lock.source or 'no repository'}\n{doc}"


class AllowedTools:
    def __init__(self, settings: Toolmaker, options: Options) -> None:
        self._settings, self._options = settings, options
        self._open: dict[str, Runner] = {}

    def _usable(self, tool: Record | Listing) -> bool:
        """A tool with the network or granted variables may get the user's data only if this solve grants them too."""
        return not tool.options.beyond(self._options).grant_flags()

    def _found(self, references: Iterable[str]) -> list[Record]:
        """Find the usable tools as `load` would, so that this folder's toolmaker.lock counts."""
        records = []
        for reference in references:
            with suppress(ToolboxError):
                records.append(find(reference, self._settings))
        return list(filter(self._usable, records))

    def names(self) -> list[str]:
        return [listing.name for listing in finder_for(self._settings).search("") if self._usable(listing)]

    def taken(self, name: str) -> Record | None:
        try:
            return find(name, self._settings, calling=False)
        except ToolboxError:
            return None

    def matching(self, query: str) -> list[Record]:
        """The tools nearest to a query, beginning with those that it names. A small toolbox is returned whole."""
        names = self.names()
        called = [word for word in re.findall(r"\w+", query) if word in names]
        # A question may need several tools, and each of its sentences finds one better than the whole does.
        parts = [query, *re.split(r"(?<=[.?;:])\s+|\n", query)[:_MOST_SENTENCES]]
        rankings = [search(part, self._settings, MATCHES) for part in dict.fromkeys(parts) if part.strip()]
        ranked = [record.name for rank in zip_longest(*rankings) for record in rank if record]
        wanted = dict.fromkeys([*called, *ranked, *(names if len(names) <= MATCHES else ())])
        return self._found([name for name in wanted if name in names][:MATCHES])

    def open(self, references: Iterable[str]) -> dict[str, Runner]:
        """The usable tools among these names. They stay warm until `close`."""
        records = self._found(references)
        for record in records:
            if record.version not in self._open:
                self._open[record.version] = Runner(record, self._settings, self._options.sandbox)
        return {record.name: self._open[record.version] for record in records}

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()
