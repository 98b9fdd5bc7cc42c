"""Finding and ending the broker's descendants. The broker adopts orphans, so none can escape."""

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
    """True if the group is in the sandbox. The command has its own session, so no group is only partly inside."""
    return any(_parent_and_group(process)[1] == group and is_descendant(process) for process in _processes())


def end_descendants() -> None:
    """Kill all descendants. Forks cannot escape: a group dies at once, and leaving one needs the broker's answer."""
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
