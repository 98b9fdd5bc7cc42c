"""Whether a tool for an order already exists: pinned, in her toolbox, or in a shared one."""

import copy
import dataclasses
import difflib
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..errors import ModelError, SourceError, ToolboxError
from ..lock import Source
from ..record import Record
from ..search.shelves import Shelves
from ..sources.address import Address
from ..store.pins import Pins
from ..store.toolbox import Toolbox

if TYPE_CHECKING:
    from .order import Order


def _name(order: "Order") -> str:
    return order.options.name or order.request.spec.name


def _fetch_from_here(order: "Order", address: Address, source: Source) -> None:
    """The pin names a repository where its maker had it, and the cell names where it is on this machine."""
    if address.kind == "git" and address.location.startswith("/") and address.location != source.location:
        from ..sources.fetch import Sources

        here = replace(source, location=address.location)
        Sources.of(order.settings, lambda _: None).tree(here)


def _pinned(order: "Order", pins: Pins) -> Record | None:
    record = pins.made_for(order.identity)
    try:
        address = order.address
    except SourceError:  # a folder on the colleague's machine; the cache may still have its files
        address = None
    # A task's source is a path beside it, which differs from machine to machine. Its content is compared below.
    moved = not record and address and address.editable
    record = pins.named(_name(order)) if moved else record
    # The file may come from someone else, and must not grant what the cell does not.
    if not record or record.options != order.options.defining():
        return None
    if address and address.editable:
        now = order.resolve(lambda _: None)
        same = now and record.lock.source and now.revision == record.lock.source.revision
        return record if same and (not moved or order.key(now) == record.key) else None
    if address and record.lock.source:
        _fetch_from_here(order, address, record.lock.source)
    return record


def _refuse_without_a_model(order: "Order", pins: Pins) -> None:
    """Whoever reruns a colleague's notebook would only be told to set a model, and not why one is needed."""
    needs_one = order.request.code is None and not order.options.wrap and not order.settings.model
    if not (needs_one and (pinned := pins.named(_name(order)))):
        return
    old, new = pinned.spec.text.splitlines(), order.request.spec.text.splitlines()
    lines = [line for line in difflib.ndiff(old, new) if line[0] in "+-"] if len(old + new) < 400 else []
    what = "body" if old != new else "options" if pinned.options != order.options.defining() else "source or example"
    raise ModelError(
        "\n".join([
            f"The cell's {what} changed since {pins.path.name} pinned `{pinned.name}`, so that tool is not the one asked for.",
            *lines[:20],
            f"Undo the change, take the pinned tool with `%usetool {pinned.name}`, or set TOOLMAKER_MODEL to make a new one.",
        ]),
        passing=False,
    )  # fmt: skip


def existing(order: "Order", pins: Pins | None) -> Record | None:
    """The tool already made for this order: the project's own pin first, then the toolbox's. Needs no network."""
    if order.options.rebuild:
        return None
    if record := pins and _pinned(order, pins):
        return record
    source = order.resolve(lambda _: None, offline=True)
    record = order.toolbox.made_for(order.key(source)) if source or not order.source else None
    # An imported or shared tool may claim any key, and must not grant what the order does not.
    if record and record.options == order.options.defining():
        return record
    if pins:
        _refuse_without_a_model(order, pins)
    return None


def shared_copy(order: "Order") -> Record | None:
    """A shared toolbox's tool for the same order, which becomes hers too."""
    for shared in Shelves(order.settings).shared:
        settings = copy.copy(order.settings)
        settings.home = str(shared.home)
        record = None
        with suppress(ToolboxError, OSError):  # then she makes her own
            record = existing(dataclasses.replace(order, settings=settings), None)
        if record:
            journal = shared.folder(record.version) / "journal.jsonl"
            order.toolbox.add(record, journal if os.access(journal, os.R_OK) else None)
            order.remember(record.lock.source)
            return record
    return None


def adopted(toolbox: Toolbox, record: Record) -> Record:
    """The toolbox's own copy of a tool, which may so far be only in a project's pins."""
    if not toolbox.has(record.version):
        toolbox.add(record)
    return toolbox.read(record.version)
