"""Adding inputs to a running sandbox. It cannot gain a mount, but a mounted folder can gain a hard link."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...core.files import remove_tree
from ..protocol import Layout, Mount

_MOST_FILES, _MOST_COPIED = 50_000, 2**30


def link_inputs(folder: Path, mounts: Sequence[Mount], layout: Layout) -> dict[str, str] | None:
    """`Sandbox.admit`, for a sandbox that sees `folder` as `layout.linked`."""
    for old in folder.iterdir():
        remove_tree(old)
    try:
        for mount in mounts:
            (folder / mount.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / mount.name).hardlink_to(mount.host)
    except OSError:  # a folder, a file on another disk, or someone else's file
        return None
    return {mount.inside(layout): f"{layout.linked}/{mount.name}" for mount in mounts}


def _entries(mount: Mount) -> Iterator[Path]:
    yield mount.host
    for parent, folders, files in os.walk(mount.host):
        yield from (Path(parent, name) for name in folders + files)


def add_inputs(folder: Path, mounts: Sequence[Mount]) -> bool:
    """`Sandbox.add_inputs`, likewise. What cannot be linked, such as a file on another disk, is copied."""
    room = _MOST_COPIED
    try:
        for mount in mounts:
            entries, top = list(islice(_entries(mount), _MOST_FILES + 1)), folder / mount.name
            # An earlier folder may have had a link on the way, which leads to the user's own files.
            behind_a_link = top.parent.resolve() != folder.resolve() / Path(mount.name).parent
            if len(entries) > _MOST_FILES or behind_a_link or folder.is_relative_to(mount.host):
                return False
            remove_tree(top)
            top.unlink(missing_ok=True)
            top.parent.mkdir(parents=True, exist_ok=True)
            for entry in entries:
                place = top / entry.relative_to(mount.host)
                if entry.is_symlink():
                    place.symlink_to(entry.readlink())
                elif entry.is_dir():
                    place.mkdir()
                elif entry.is_file() and os.access(entry, os.R_OK) and not _linked(entry, place):
                    if (room := room - entry.stat().st_size) < 0:
                        return False
                    shutil.copy2(entry, place)
    except OSError:
        return False
    return True


def _linked(file: Path, place: Path) -> bool:
    with suppress(OSError):
        place.hardlink_to(file)
    return place.exists()
