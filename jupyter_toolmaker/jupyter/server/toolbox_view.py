"""The toolbox as the panel shows it."""

from itertools import islice
from typing import Any

import msgspec
import yaml

from ...core.journal import read_journal
from ...core.record import Record
from ...core.render.card import card, checks, facts, headline
from ...core.render.cells import story
from ...core.render.examples import example_call
from ...core.render.markdown import fenced
from ...core.render.text import check_text, revision_rows, versions_text
from ...core.render.trajectory import Trajectory
from ...core.settings import Toolmaker
from ...core.texts import printable
from ...display.example_files import example_files
from ...display.forms import fields
from ...errors import ArgumentError, ToolboxError
from ...toolbox.catalog import Listing
from ...toolbox.search.finder import Finder
from .disk import disk_use


def _row(listing: Listing) -> dict[str, Any]:
    return {
        "name": listing.name,
        "version": listing.version,
        "created": listing.created,
        "summary": listing.summary,
        "source": listing.source,
        "doc": printable(listing.doc[:2000]),
        "shared": listing.home if listing.shared else "",
        "number": listing.number,
    }


class ToolboxView:
    def __init__(self, settings: Toolmaker) -> None:
        self._settings, self._finder = settings, Finder(settings)
        self._catalog = self._finder.catalog

    def stamp(self) -> str:
        """A text that changes whenever the listing does. It is cheap to compute, however many tools there are."""
        return self._catalog.stamp()

    def listing(self, limit: int | None = None) -> list[dict[str, Any]]:
        return [_row(listing) for listing in islice(self._catalog.current().values(), limit)]

    def search(self, query: str) -> list[str]:
        """The matching tools' names, best first. The user is typing, so little time is spent indexing new tools."""
        return [listing.name for listing in self._finder.search(query, seconds=0.5)]

    def corrected(self, query: str) -> str:
        """The query to offer in place of a misspelt one, or ""."""
        return self._finder.corrected(query)

    def remove(self, reference: str) -> list[str]:
        listing = self._catalog.current().get(reference.partition("@")[0])
        if listing and listing.shared:
            raise ArgumentError(f"`{listing.name}` is in {listing.home}, which is shared. Ask its owner to remove it.")
        return self._catalog.own.remove(reference)

    def removed(self) -> list[dict[str, Any]]:
        own = self._catalog.own
        return [
            {
                "name": r.name,
                "version": r.version,
                "created": r.created,
                "number": own.numbers(r.name, ()).get(r.version, 0),
            }
            for r in own.removed()
        ]

    def restore(self, reference: str) -> list[str]:
        return [record.version for record in self._catalog.own.restore(reference)]

    def record(self, reference: str) -> Record:
        """The record of the tool to call or export."""
        return self._catalog.callable(reference)

    def detail(self, reference: str) -> dict[str, Any]:
        toolbox, record = self._catalog.get(reference)
        versions, named = self._catalog.versions(toolbox, record.name), self._catalog.current().get(record.name)
        if not (listing := next((other for other in versions if other.version == record.version), None)):
            raise ToolboxError(f"`{reference}` has just been removed.")
        current, source = named.version if named else "", record.lock.source
        journal = read_journal(toolbox.folder(record.version) / "journal.jsonl")
        recipe = yaml.safe_dump(msgspec.json.decode(msgspec.json.encode(record.recipe)), sort_keys=False)
        call, origin = example_call(record, (), example_files(record, self._settings)), {}
        if source:
            origin["Source"] = str(source) if source.kind == "pypi" else source.location
            origin |= revision_rows(source)
            if source.subdir:
                origin["Folder"] = source.subdir
        if listing.shared:
            origin["Shared from"] = str(toolbox.home)
        return _row(listing) | {
            "card": msgspec.to_builtins(card(record, listing.number)),
            "doc": printable(record.spec.doc),
            "signature": headline(record),
            "current": record.version == current,
            "facts": origin | {name: text for name, text in facts(record).items() if name not in origin},
            "evidence": [
                msgspec.to_builtins(c) | {"detail": check_text(c).replace("\n", ". ")} for c in checks(record)
            ],
            "versions": [
                {"version": v.version, "number": v.number, "created": v.created, "current": v.version == current}
                for v in reversed(versions)
            ],
            "code": "\n\n".join([fenced(record.code, "python"), fenced(record.patch[:50_000], "diff")]),
            "recipe": "\n\n".join([fenced(recipe, "yaml"), fenced(versions_text(record))]),
            "trajectory": story(Trajectory.of(journal))["cells"],
            "call": call.removeprefix(f"%usetool {record.name}\n"),  # the panel adds its own
            "fields": msgspec.to_builtins(fields(record)),
        }

    def disk(self, reference: str) -> list[dict[str, Any]]:
        toolbox, record = self._catalog.get(reference)
        key = record.lock.key
        users = {other.name for other in toolbox.records() if other.lock.key == key}
        return [vars(part) for part in disk_use(self._settings, record, len(users - {record.name}))]
