"""Finding the links in a folder that do not work where only that folder is shown."""

import os
import time
from collections.abc import Iterator
from functools import lru_cache


def _read(folder: str) -> tuple[list[str], list[str]]:
    with os.scandir(folder) as entries:
        listed = list(entries)
    folders = [entry.path for entry in listed if entry.is_dir(follow_symlinks=False)]
    return folders, [entry.path for entry in listed if entry.is_symlink()]


@lru_cache(2**16)
def _read_cached(folder: str, stamp: tuple[int, ...]) -> tuple[list[str], list[str]]:
    return _read(folder)


def _folders_and_links(folder: str) -> tuple[list[str], list[str]]:
    try:
        status = os.stat(folder)
        settled = time.time() - status.st_ctime > 2  # or a further change might leave its time as it is
        return _read_cached(folder, (status.st_ino, status.st_ctime_ns)) if settled else _read(folder)
    except OSError:  # the tool could not list it either
        return [], []


def links_leaving(top: str) -> Iterator[str]:
    """Yield the links under `top` that are absolute or climb out. A broken one is skipped: it is broken anywhere."""
    waiting = [top]
    while waiting:
        folders, links = _folders_and_links(folder := waiting.pop())
        waiting += folders
        for link in links:
            target = os.readlink(link)
            climbed = os.path.normpath(os.path.join(folder, *(part for part in target.split("/") if part == "..")))
            if (target.startswith("/") or not f"{climbed}/".startswith(top.rstrip("/") + "/")) and os.path.exists(link):
                yield link
