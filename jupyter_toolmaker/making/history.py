"""What earlier makes of the same tool have left that this one can use."""

import datetime
import time

from ..events import Attempt, Failed, ModelCall, Started
from ..record import Spec
from ..store.journal import read_journal
from .order import Order


def earlier_replies(order: Order) -> list[ModelCall]:
    """What the model said in the last make of this order, if that one was cut short and not refused."""
    journals = [] if order.options.rebuild else order.toolbox.unfinished(order.identity)
    events = [entry.event for entry in read_journal(journals[-1])] if journals else []
    if events and isinstance(events[-1], Failed) and not events[-1].resumable:
        return []
    return [event for event in events if isinstance(event, ModelCall)]


def previous_code(order: Order, spec: Spec) -> str:
    """With a hint, the model goes on from the last code written for this function."""
    if not order.options.hint:
        return ""
    written = [(record.created, record.code) for record in order.toolbox.versions() if record.spec.text == spec.text]
    for entries in map(read_journal, order.toolbox.unfinished()[-20:]):
        if entries and isinstance(started := entries[0].event, Started) and started.spec == order.request.spec.text:
            written += [(timestamp(e.time), e.event.code) for e in entries if isinstance(e.event, Attempt)]
    return max(written, default=("", ""))[1]


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.datetime.fromtimestamp(seconds or time.time(), datetime.UTC)
    return moment.isoformat(timespec="milliseconds")
