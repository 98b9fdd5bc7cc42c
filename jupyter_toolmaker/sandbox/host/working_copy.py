"""A call's own copy of a folder, where no overlay can take its writes."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

_LARGEST, _DEEPEST = 16 * 2**20, 50


def working_copy(original: Path, copy: Path, seen_at: Path | None = None, depth: int = 0) -> None:
    """A large file becomes a link to the original, which the sandbox has at `seen_at`, and so stays read-only."""
    copy.mkdir()
    for entry in list(os.scandir(original)):
        path, seen = copy / entry.name, (seen_at or original) / entry.name
        with suppress(PermissionError):  # what the build made unreadable is of no use to a call either
            status = entry.stat(follow_symlinks=False)
            if stat.S_ISDIR(status.st_mode) and depth < _DEEPEST:
                working_copy(Path(entry.path), path, seen, depth + 1)
            elif stat.S_ISDIR(status.st_mode) or status.st_size > _LARGEST:
                path.symlink_to(seen)
            elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                shutil.copy2(entry.path, path, follow_symlinks=False)
