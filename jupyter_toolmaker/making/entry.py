"""Where every make begins: take the tool that exists, or else have a new one made."""

from collections.abc import Mapping
from typing import Any

from ..core.events import Confirm, Listener, ignore
from ..core.record import Record
from ..sandbox.environments.file_locks import request_lock, using_cache
from ..toolbox.pins import pins_here
from ..toolbox.store import writable
from .request import MakeRequest
from .reuse import existing, own_copy, shared_copy


def _make(request: MakeRequest, namespace: Mapping[str, Any], on_event: Listener, confirm: Confirm) -> Record:
    # These are slow to import, and a rerun of the cell never needs them.
    from .discovery.sourcing import make_by_search
    from .pipeline import make_new

    if request.source or request.body.code:
        return make_new(request, namespace, on_event)
    return make_by_search(request, namespace, on_event, confirm)


def find_or_make(
    request: MakeRequest, namespace: Mapping[str, Any], on_event: Listener, confirm: Confirm = ignore, pin: bool = False
) -> Record:
    """Return the request's tool, making it if none exists.

    `namespace` has the variables that examples may name. With `pin`, this folder's toolmaker.lock is used.
    """
    settings = request.settings
    pins = pins_here(settings) if pin else None
    with writable(settings), using_cache(settings):
        record = existing(request, pins) or shared_copy(request)
        if not record:
            # Another process may be making the same tool, and then this one waits and takes that.
            with request_lock(settings, request.identity):
                record = existing(request, pins) or _make(request, namespace, on_event, confirm)
        record = own_copy(request.toolbox, record)
        request.select(record)
        if pins:
            pins.pin(request.identity, record)
    return record
