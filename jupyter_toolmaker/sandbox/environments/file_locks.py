"""File locks between the processes that share a cache. The system drops them when their process ends."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from filelock import FileLock

from ...core.lock import Lock
from ...core.settings import Toolmaker
from ..context import RunContext


def _cache_lock_file(settings: Toolmaker) -> IO[str]:
    (settings.cache_path / "locks").mkdir(parents=True, exist_ok=True)
    return (settings.cache_path / "locks/cache").open("a+")


@contextmanager
def using_cache(settings: Toolmaker) -> Iterator[None]:
    """Hold this while fetching or building what no stored tool may name yet, and `gc` leaves it alone."""
    with _cache_lock_file(settings) as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


@contextmanager
def alone_in_cache(settings: Toolmaker) -> Iterator[bool]:
    """Whether nobody is using the cache. If so, whoever comes waits until the end."""
    with _cache_lock_file(settings) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            alone = True
        except BlockingIOError:
            alone = False
        yield alone


@contextmanager
def building(context: RunContext, lock: Lock) -> Iterator[None]:
    """One process builds a lock's environment, and the others wait and then find it."""
    with (
        using_cache(context.settings),
        FileLock(context.settings.cache_path / "locks" / f"{context.backend.name}-{lock.key}"),
    ):
        yield


def request_lock(settings: Toolmaker, identity: str) -> FileLock:
    """One process carries a request out, and the others wait. The panel takes a journal for alive while this is held."""
    return FileLock(settings.cache_path / "locks" / identity[:32])
