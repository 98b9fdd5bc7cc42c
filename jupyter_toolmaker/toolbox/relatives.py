"""The stored tools that belong with one: those of the same cell, and what a repair has made of it."""

from msgspec.structs import replace

from ..core.record import Record
from ..core.spec.functions import tool_names
from .pins import Pins
from .store import Toolbox

REPAIRED = "repaired"  # the check that a repair adds


def _cell(record: Record) -> object:
    source = record.lock.source
    return record.spec.text, replace(record.options, name=None), source and (source.revision, source.subdir)


def _stored(record: Record, toolbox: Toolbox) -> Record:
    """The toolbox's copy if there is one, since a pin lacks the evidence's details."""
    return toolbox.read(record.version) if toolbox.has(record.version) else record


def _current(key: str, name: str, toolbox: Toolbox, pins: Pins) -> Record | None:
    """The version that its cell gives now."""
    pinned = pins.named(name)
    if not pinned or pinned.key != key:
        return toolbox.made_for(key)
    return _stored(pinned, toolbox)


def with_earlier_repairs(record: Record, toolbox: Toolbox, pins: Pins) -> Record:
    """The repaired version that has taken this one's place, if any, so that a second repair keeps the first."""
    new = _current(record.key, record.name, toolbox, pins)
    same = new and (new.spec, new.code, new.options) == (record.spec, record.code, record.options)
    return new if new and same and any(check.name == REPAIRED for check in new.evidence) else record


def cell_mates(record: Record, toolbox: Toolbox, pins: Pins) -> list[Record]:
    """The other tools that the same cell made in the same environment."""
    if record.spec.form not in ("function", "stub") or len(tool_names(record.spec.text)) == 1:
        return []
    found = {
        other.key: other
        for other in (*toolbox.versions(), *pins.records())
        if other.spec.name != record.spec.name and _cell(other) == _cell(record) and other.lock.key == record.lock.key
    }
    return [_stored(other, toolbox) for other in found.values()]
