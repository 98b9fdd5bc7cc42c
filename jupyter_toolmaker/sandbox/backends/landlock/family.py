"""The processes under the broker. It adopts their orphans, so none can leave."""

import os

_KILL = 9


def _parent_and_group(process: int) -> tuple[int, int]:
    try:
        with open(f"/proc/{process}/stat", "rb", 0) as file:
            fields = file.read().rpartition(b")")[2].split()
        return int(fields[1]), int(fields[2])
    except (OSError, IndexError):  # it has ended
        return 0, 0


def _processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def is_descendant(process: int) -> bool:
    while process > 1:
        process = _parent_and_group(process)[0]
        if process == os.getpid():
            return True
    return False


def is_own_group(group: int) -> bool:
    """The command has a session of its own, so a group is wholly inside or wholly outside."""
    return any(_parent_and_group(process)[1] == group and is_descendant(process) for process in _processes())


def end_descendants() -> None:
    """Forking cannot outrun this: a group is killed at once, and changing groups waits for the broker's answer."""
    while True:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return
        found = ((process, *_parent_and_group(process)) for process in _processes())
        # The id and group of a child that has not been waited for cannot be someone else's.
        children = {process: group for process, parent, group in found if parent == os.getpid()}
        for process, group in children.items():
            os.kill(process if group == os.getpgrp() else -group, _KILL)
        for process in children:
            os.waitpid(process, 0)
