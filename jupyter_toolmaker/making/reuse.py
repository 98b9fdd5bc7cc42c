"""Finding a tool that already exists for a request: pinned, in the user's toolbox, or in a shared one."""

import copy
import dataclasses
import difflib
import os
from contextlib import suppress

from msgspec.structs import replace

from ..core.events import ignore
from ..core.lock import Source
from ..core.record import Record
from ..errors import ModelError, SourceError, ToolboxError
from ..models.setting_up import lines_to_paste
from ..sources.address import Address
from ..toolbox.catalog import Catalog
from ..toolbox.pins import Pins
from ..toolbox.store import Toolbox
from ..toolbox.versions import for_sharing
from .request import MakeRequest


def _fetch_from_here(request: MakeRequest, address: Address, source: Source) -> None:
    """Fetch a pinned repository from the local path that the cell gives, since the pin has its maker's path."""
    if address.kind == "git" and address.location.startswith("/") and address.location != source.location:
        from ..sources.fetch import Sources

        Sources.of(request.settings, ignore).tree(replace(source, location=address.location))


def _pinned(request: MakeRequest, pins: Pins) -> Record | None:
    record = pins.made_for(request.identity)
    try:
        address = request.address
    except SourceError:  # a folder on the colleague's machine; the cache may still have its files
        address = None
    # A task's source is a path beside it, which differs from machine to machine. Its content is compared below.
    moved = not record and address and address.editable
    record = pins.named(request.name) if moved else record
    # The file may come from someone else, and must not grant what the cell does not.
    if not record or record.options != request.options.defining():
        return None
    if address and address.editable:
        now = request.resolve(ignore)
        same = now and record.lock.source and now.revision == record.lock.source.revision
        return record if same and (not moved or request.key(now) == record.key) else None
    if address and record.lock.source:
        _fetch_from_here(request, address, record.lock.source)
    return record


def _refuse_without_a_model(request: MakeRequest, pins: Pins) -> None:
    """If the cell no longer matches its pin and no model is set, raise an error that says what changed."""
    needs_one = request.body.code is None and not request.options.wrap and not request.settings.model
    if not (needs_one and (pinned := pins.named(request.name))):
        return
    old, new = pinned.spec.text.splitlines(), request.body.spec.text.splitlines()
    lines = [line for line in difflib.ndiff(old, new) if line[0] in "+-"] if len(old + new) < 400 else []
    what = "body" if old != new else "options" if pinned.options != request.options.defining() else "source or example"
    raise ModelError(
        "\n".join([
            f"The cell's {what} changed since {pins.path.name} pinned `{pinned.name}`, so that tool is not the one asked for.",
            *lines[:20],
            f"Undo the change, take the pinned tool with `%usetool {pinned.name}`, or set an AI model to make a new one.",
            lines_to_paste(),
        ]),
        passing=False,
    )  # fmt: skip


def existing(request: MakeRequest, pins: Pins | None) -> Record | None:
    """The tool already made for this request: the project's own pin first, then the toolbox's. Needs no network."""
    if request.options.rebuild:
        return None
    readings = [request, request.alone()] if request.body.tools else [request]
    for reading in readings:
        if record := pins and _pinned(reading, pins):
            return record
    source = request.resolve(ignore, offline=True)
    for reading in readings if source or not request.source else ():
        record = request.toolbox.made_for(reading.key(source))
        # An imported or shared tool may claim any key, and must not grant what the request does not.
        if record and record.options == request.options.defining():
            return record
    if pins:
        _refuse_without_a_model(request, pins)
    return None


def _copy(record: Record, shared: Toolbox, own: Toolbox) -> None:
    journal = shared.folder(record.version) / "journal.jsonl"
    own.add(record, journal if os.access(journal, os.R_OK) else None)


def made_with(last: Record, request: MakeRequest, pins: Pins | None) -> Record | None:
    """The tool for `request` that shares the environment of `last`, the last tool of the same cell."""
    key = request.key(last.lock.source)

    def fits(record: Record | None) -> bool:
        wanted = key, request.name, request.options.defining(), for_sharing(last).lock.key
        return bool(record and (record.key, record.name, record.options, for_sharing(record).lock.key) == wanted)

    if fits(record := pins.named(request.name) if pins else None) or fits(record := request.toolbox.made_for(key)):
        return record
    if record := next(filter(fits, reversed(request.toolbox.versions(request.name))), None):
        return record
    for shared in Catalog(request.settings).shared:
        with suppress(ToolboxError, OSError):
            if (record := shared.made_for(key)) and fits(record):
                _copy(record, shared, request.toolbox)
                return record
    return None


def shared_copy(request: MakeRequest) -> Record | None:
    """A shared toolbox's tool for the same request, which is copied into the user's own."""
    for shared in Catalog(request.settings).shared:
        settings = copy.copy(request.settings)
        settings.home = str(shared.home)
        record = None
        with suppress(ToolboxError, OSError):  # then a new one is made
            record = existing(dataclasses.replace(request, settings=settings), None)
        if record:
            _copy(record, shared, request.toolbox)
            request.remember(record.lock.source)
            return record
    return None


def own_copy(toolbox: Toolbox, record: Record) -> Record:
    """The toolbox's own copy of a tool, which may so far be only in a project's pins."""
    if not toolbox.has(record.version):
        toolbox.add(record)
    return toolbox.read(record.version)
