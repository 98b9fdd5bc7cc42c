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
    """Keep `gc` away while fetching or building something that no stored tool refers to yet."""
    with _cache_lock_file(settings) as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


@contextmanager
def alone_in_cache(settings: Toolmaker) -> Iterator[bool]:
    """Yield True if no other process is using the cache, and in that case keep others out until the block ends."""
    with _cache_lock_file(settings) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            alone = True
        except BlockingIOError:
            alone = False
        yield alone


@contextmanager
def building(context: RunContext, lock: Lock) -> Iterator[None]:
    """Let one process at a time build a lock's environment. The others wait, and then find it built."""
    with (
        using_cache(context.settings),
        FileLock(context.settings.cache_path / "locks" / f"{context.backend.name}-{lock.key}"),
    ):
        yield


def request_lock(settings: Toolmaker, identity: str) -> FileLock:
    """A lock that lets one process at a time make a request. While it is held, the panel shows the make running."""
    return FileLock(settings.cache_path / "locks" / identity[:32])
