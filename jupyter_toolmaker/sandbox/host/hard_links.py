"""Adding inputs to a running sandbox. It cannot gain a mount, but a mounted folder can gain a hard link."""

from collections.abc import Sequence
from pathlib import Path

from ...core.files import remove_tree
from ..protocol import Layout, Mount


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
