"""What processes on this machine use. Without root there are no control groups, so it is measured from outside."""

import os
import stat
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PAGE = os.sysconf("SC_PAGE_SIZE")


class Running(NamedTuple):
    pid: int
    resident: int


ProcessTree = Mapping[int, list[Running]]


def _from_proc() -> Iterator[tuple[Running, set[int]]]:
    for name in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb", 0) as file:
            fields = file.read(1024).rpartition(b")")[2].split()
            yield Running(int(name), int(fields[21]) * _PAGE), {int(fields[1]), int(fields[3])}


def _from_psutil() -> Iterator[tuple[Running, set[int]]]:
    """For a Mac. On Linux it takes several times as long as reading /proc."""
    import psutil

    for pid in psutil.pids():
        with suppress(OSError, psutil.Error), (process := psutil.Process(pid)).oneshot():
            yield Running(pid, process.memory_info().rss), {process.ppid(), os.getsid(pid)}


def process_tree() -> ProcessTree:
    """Map each process id to its children and the members of its session, which include its orphans."""
    found = defaultdict[int, list[Running]](list)
    for process, heads in _from_psutil() if sys.platform == "darwin" else _from_proc():
        for head in heads:
            found[head].append(process)
    return dict(found)


def members(leaders: Iterable[int], seen: ProcessTree) -> list[Running]:
    found: dict[int, Running] = {}
    heads = list(leaders)
    while heads:
        for process in seen.get(heads.pop(), ()):
            if process.pid not in found:
                found[process.pid] = process
                heads.append(process.pid)
    return list(found.values())


def own_memory(process: Running) -> int:
    """A process's share of the memory that it uses, without pages mapped from files. This is slow to measure."""
    if sys.platform == "darwin":
        return process.resident
    try:
        lines = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:]
    except PermissionError:
        return process.resident
    except OSError:
        return 0
    sizes = {line.split()[0]: int(line.split()[1]) * 1024 for line in lines}
    return sizes.get("Pss:", 0) - sizes.get("Pss_File:", 0)


def machine_memory() -> int:
    return _PAGE * os.sysconf("SC_PHYS_PAGES")


def used_space(path: str | Path) -> int:
    """The bytes in use on the whole file system that holds `path`."""
    status = os.statvfs(path)
    return (status.f_blocks - status.f_bfree) * status.f_frsize


def written(folders: Iterable[Path], pids: Iterable[int]) -> int | None:
    """The space that the folders take, and the deleted files that the processes still hold open.

    None if a part is hidden, by its permissions or by a path too long to follow.
    """
    sizes, waiting = {}, list(map(str, folders))
    while waiting:
        path = waiting.pop()
        try:
            status = os.lstat(path)
            sizes[status.st_dev, status.st_ino] = max(status.st_blocks * 512, 512)
            waiting += [f"{path}/{name}" for name in os.listdir(path)] if stat.S_ISDIR(status.st_mode) else []
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return None
    for pid in pids:
        with suppress(OSError):
            for descriptor in os.listdir(f"/proc/{pid}/fd"):
                with suppress(OSError):
                    status = os.stat(f"/proc/{pid}/fd/{descriptor}")
                    if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                        sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())
