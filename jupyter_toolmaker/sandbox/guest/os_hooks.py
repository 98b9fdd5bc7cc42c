"""Wrappers for functions of `os`, which the worker installs before any other code imports them."""

import contextlib
import os
import stat
from typing import Any, Callable, Set, Tuple

listed: Set[Tuple[int, int]] = set()  # the device and number of each folder that was listed


class _Wrapper:
    """Replaces a function of `os`. Like the original, it is pickled by name and never becomes a method."""

    def __init__(self, name: str, around: Callable[..., Any]) -> None:
        self.__wrapped__, self._around = getattr(os, name), around
        self.__name__ = self.__qualname__ = name
        self.__module__ = "os"
        for able in (os.supports_fd, os.supports_dir_fd):
            if self.__wrapped__ in able:
                able.add(self)
        setattr(os, name, self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._around(self.__wrapped__, *args, **kwargs)

    def __reduce__(self) -> str:
        return self.__name__


def _noting(original: Callable[..., Any], path: Any = None) -> Any:
    with contextlib.suppress(OSError, TypeError, ValueError):
        status = os.stat("." if path is None else path)
        listed.add((status.st_dev, status.st_ino))
    return original(path)


def note_listings() -> None:
    """Record which folders are listed. `glob`, `pathlib` and `os.walk` use these two functions; imports do not."""
    for name in ("listdir", "scandir"):
        _Wrapper(name, _noting)


def hide_links(inputs: str) -> None:
    """Make links to input files look like regular files, or `tarfile` and `shutil` would copy only the link."""

    def through_inputs(original: Callable[..., Any], path: Any, **options: Any) -> Any:
        status = original(path, **options)
        if stat.S_ISLNK(status.st_mode) and os.fsdecode(os.readlink(path, **options)).startswith(inputs):
            with contextlib.suppress(OSError):
                target = os.stat(path, **options)
                return target if stat.S_ISREG(target.st_mode) else status
        return status

    _Wrapper("lstat", through_inputs)
