"""Where every make begins: take the tool that exists, or else have a new one made."""

import sys
from collections.abc import Mapping
from typing import Any

from ..core.events import Confirm, Listener, ignore
from ..core.record import Record
from ..sandbox.environments.file_locks import request_lock, using_cache
from ..toolbox.pins import Pins, pins_here
from ..toolbox.store import writable
from .request import MakeRequest
from .reuse import existing, made_with, own_copy, shared_copy


def _make(request: MakeRequest, namespace: Mapping[str, Any], on_event: Listener, confirm: Confirm) -> Record:
    # These are slow to import, and a rerun of the cell never needs them.
    from .discovery.sourcing import make_by_search
    from .pipeline import make_new

    if request.source or request.body.code:
        return make_new(request, namespace, on_event)
    return make_by_search(request, namespace, on_event, confirm)


def _cell_of(last: Record | None, request: MakeRequest, pins: Pins | None) -> list[tuple[MakeRequest, Record]]:
    """Each tool of the cell with its request, given the last one. The list is empty if any is missing."""
    if not last:
        return []
    if request.body.tools and last.key == request.alone().key(last.lock.source):
        return [(request.alone(), last)]
    others = [(other, record) for other in request.others() if (record := made_with(last, other, pins))]
    return [*others, (request, last)] if len(others) == len(request.body.tools[:-1]) else []


def existing_cell(request: MakeRequest, pins: Pins | None) -> list[tuple[MakeRequest, Record]]:
    return _cell_of(existing(request, pins), request, pins)


def find_or_make_all(
    request: MakeRequest, namespace: Mapping[str, Any], on_event: Listener, confirm: Confirm = ignore, pin: bool = False
) -> list[Record]:
    """Return the request's tools, with the last function's last. They are made unless they all exist.

    `namespace` has the variables that examples may name. With `pin`, this folder's toolmaker.lock is used.
    """
    settings, records = request.settings, []
    pins = pins_here(settings) if pin else None
    with writable(settings), using_cache(settings):
        last = existing(request, pins) or shared_copy(request)
        if not (cell := _cell_of(last, request, pins)):
            # Another process may be making the same tool, and then this one waits and takes that.
            with request_lock(settings, request.identity):
                if not (cell := existing_cell(request, pins)):
                    last = _make(request, namespace, on_event, confirm)
                    cell = _cell_of(last, request, None) or [(request, last)]
        for asked, found in cell:
            records.append(record := own_copy(request.toolbox, found))
            asked.select(record)
            if pins:
                pins.pin(asked.identity, record)
    if left := [f"`{name}`" for name in request.body.tools if all(name != r.spec.name for r in records)]:
        print(f"{record.name} was stored without {', '.join(left)}. --rebuild makes them all.", file=sys.stderr)
    return records


def find_or_make(
    request: MakeRequest, namespace: Mapping[str, Any], on_event: Listener, confirm: Confirm = ignore, pin: bool = False
) -> Record:
    """Like `find_or_make_all`, but return only the last function's tool."""
    return find_or_make_all(request, namespace, on_event, confirm, pin)[-1]
