"""The locks between the processes that share a cache."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...core.file_lock import REMOVING_SECONDS, FileLock
from ...core.lock import Lock
from ...core.settings import Toolmaker
from ..context import RunContext


def using_cache(settings: Toolmaker) -> FileLock:
    """Keep `gc` away while fetching or building something that no stored tool refers to yet."""
    return FileLock(settings.cache_path / "locks/cache", shared=True)


@contextmanager
def alone_in_cache(settings: Toolmaker) -> Iterator[bool]:
    """Yield True if no other process is using the cache, and in that case keep others out until the block ends."""
    lock = FileLock(settings.cache_path / "locks/cache", patience=REMOVING_SECONDS)
    (settings.cache_path / "locks").mkdir(parents=True, exist_ok=True)
    try:
        yield lock.take()
    finally:
        lock.release()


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
