"""All the processes that keep objects: freeing what the user has dropped, and holding their number down."""

import atexit
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from .handle_calls import Kept
from .handles import reference

MOST_RUNNING = 8  # beyond these, the objects that were used least lately wait as bytes
_CROWDED = 32


class Running(Protocol):
    kept: Kept
    shared: bool
    lock: threading.RLock

    def turn(self) -> AbstractContextManager[None]: ...
    def tidy(self) -> None: ...
    def park(self) -> str: ...
    def close(self, why: str) -> None: ...


_running: dict[Running, None] = {}  # the one that was used last comes last
_untidy = queue.SimpleQueue[Running]()  # nothing else may be touched from a finalizer
_tidier: list[threading.Thread] = []


def _forget_the_parents() -> None:
    _running.clear()
    _tidier.clear()


os.register_at_fork(after_in_child=_forget_the_parents)


def _tidy_for_ever() -> None:
    while True:
        waiting = {_untidy.get()}
        time.sleep(0.2)  # in a loop, each call frees what the one before has dropped
        waiting.update(_untidy.get() for _ in range(_untidy.qsize()))
        for session in waiting:
            if not _if_idle(session, session.tidy):
                _untidy.put(session)
        del waiting, session


def _if_idle(session: Running, work: Callable[[], object]) -> bool:
    if idle := session.lock.acquire(blocking=False):
        try:
            work()
        finally:
            session.lock.release()
    return idle


def _close_all() -> None:
    for session in list(_running):
        _if_idle(session, lambda: session.close("Python is ending"))  # noqa: B023


def used(session: Running) -> None:
    _running.pop(session, None)
    _running[session] = None
    if not _tidier:
        _tidier.append(threading.Thread(target=_tidy_for_ever, name="toolmaker handles", daemon=True))
        _tidier[-1].start()
        atexit.register(_close_all)


def ended(session: Running) -> None:
    _running.pop(session, None)


def tidy_soon(session: Running) -> None:
    _untidy.put(session)


def sessions() -> Iterator[Running]:
    return iter(list(_running))


def free_unused() -> None:
    """Give back the sessions whose handles are all gone, so that the next call finds a warm one."""
    for session in sessions():
        if not session.kept.holdings.handles:
            _if_idle(session, session.tidy)


def _give_up(session: Running) -> None:
    with session.turn():
        handles = session.kept.holdings.handles.values()
        if session in _running and session.park() and all(reference(one).attributes() is not None for one in handles):
            session.close("only the latest of the results that cannot be pickled keep their methods")


def make_room(kept: Running) -> str:
    """Park the objects of the processes that are too many, but not those of `kept`. Returns a warning, or ""."""
    for session in sessions() if len(_running) > MOST_RUNNING else ():
        if len(_running) > MOST_RUNNING and session is not kept and not session.shared:
            _if_idle(session, lambda: _give_up(session))  # noqa: B023
    if len(_running) <= _CROWDED:
        return ""
    return (
        f"{len(_running)} sandboxes are running, each for objects that cannot be pickled. Drop the handles that you no "
        "longer need, or make the tool with --keep-state, which keeps all its objects in one process."
    )
