"""Reading and clearing the folders in which a call works."""

import contextlib
import os
import stat
import time
from typing import Any, Callable, Container, Dict, Iterator, List, Tuple

_DEEPEST = 100
_scandir = os.scandir  # as it is before `os_hooks` wraps it
Entries = Dict[str, os.stat_result]
Times = List[Tuple[str, float]]


def walk(top: str, enter: Callable[[str], bool]) -> Iterator[Tuple[str, os.stat_result]]:
    """Yield each name under `top` with its status. A folder is yielded first, and then read if `enter` allows."""
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        if prefix.count("/") > _DEEPEST:
            raise OSError("The tool's output has folders more than {} deep. Make it write fewer.".format(_DEEPEST))
        for entry in list(_scandir(top + "/" + prefix)):
            name, status = prefix + entry.name, entry.stat(follow_symlinks=False)
            yield name, status
            if stat.S_ISDIR(status.st_mode) and enter(name):
                if status.st_mode & 0o700 != 0o700:
                    os.chmod(entry.path, status.st_mode | 0o700)
                waiting.append(name + "/")


def entries(top: str, without: Container[str] = ()) -> Entries:
    return {name: status for name, status in walk(top, lambda name: name not in without) if name not in without}


def stamp(status: Any) -> Any:
    """A value that changes when a file is written to or replaced. For a folder it never changes."""
    if stat.S_ISDIR(status.st_mode):
        return ()
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def times(found: Entries) -> Times:
    """When each path last changed. It is empty if that was so lately that another change might leave no trace."""
    latest = max(status.st_ctime for status in found.values())
    tick = 0.02 if latest % 1 else 2.0  # some file systems of clusters count in seconds
    return [] if latest > time.time() - tick else [(path, status.st_ctime) for path, status in found.items()]


def are_unchanged(noted: Times) -> bool:
    try:
        for path, then in noted:
            if os.stat(path).st_ctime != then:
                return False
    except OSError:
        return False
    return bool(noted)


def remove(path: str, status: os.stat_result) -> None:
    if not stat.S_ISDIR(status.st_mode):
        os.unlink(path)
        return
    try:
        os.rmdir(path)
    except OSError:
        with contextlib.suppress(OSError):
            os.chmod(path, 0o700)
            inside = list(walk(path, lambda _: True))
            for name, held in reversed(inside):
                (os.rmdir if stat.S_ISDIR(held.st_mode) else os.unlink)(path + "/" + name)
        try:
            os.rmdir(path)
        except OSError:  # it is deeper than a path can be long
            import subprocess

            subprocess.run(["rm", "-rf", path])


def clear(top: str, stays: Callable[[str, os.stat_result], bool], enter: Container[str] = ()) -> None:
    """Remove everything for which `stays` is false, from `top` and from the subfolders named in `enter`."""
    kept = set()
    for name, status in walk(top, lambda name: name in kept and name in enter):
        if stays(name, status):
            kept.add(name)
        else:
            remove(top + "/" + name, status)
