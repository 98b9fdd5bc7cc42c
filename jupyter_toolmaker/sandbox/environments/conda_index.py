"""Reading the conda channels' index once for several solves. That takes most of a second, and a solve a few hundredths."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import rattler

from ...core.settings import Toolmaker

_read: ContextVar[dict[Path, rattler.Gateway] | None] = ContextVar("conda_index", default=None)


@contextmanager
def one_index() -> Iterator[None]:
    """In this block, each channel stays as it was first read. Afterwards its memory is freed."""
    outer = _read.get()
    token = _read.set({} if outer is None else outer)
    try:
        yield
    finally:
        _read.reset(token)


def gateway(settings: Toolmaker) -> rattler.Gateway:
    folder, read = settings.cache_path / "conda/index", _read.get()
    if read is None:
        return rattler.Gateway(folder)
    if folder not in read:
        read[folder] = rattler.Gateway(folder)
    return read[folder]
