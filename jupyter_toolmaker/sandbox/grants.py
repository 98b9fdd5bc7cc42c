"""Comparing the mounts that a sandbox has with those that a call needs."""

from collections.abc import Container, Iterable

from ..core.files import ancestors
from .guest.workspace import HOST
from .protocol import Mount


def identity_of(mount: Mount) -> tuple[int, ...]:
    # A mount keeps showing the old file after an editor has replaced it.
    status = mount.host.stat()
    return (status.st_ino,) if mount.host.is_dir() else (status.st_ino, status.st_mtime_ns, status.st_size)


class MountNames:
    """The names of some mounts, to check whether another mount is at, inside or above one of them."""

    def __init__(self, mounts: Iterable[Mount]) -> None:
        self._names = {mount.name for mount in mounts}
        self._around = {up for name in self._names for up in ancestors(name)}

    def overlap(self, mount: Mount) -> bool:
        inside = not self._names.isdisjoint(("", *ancestors(mount.name)))
        return inside or mount.name in self._around or bool(self._names and not mount.name)


def covering_mount(mount: Mount, folders: Container[Mount]) -> Mount:
    """The outermost of `folders` that contains the mount's file, or else the mount itself."""
    if not mount.name.startswith(f"{HOST}/"):
        return mount
    around = (Mount(parent, "input", HOST + str(parent).rstrip("/")) for parent in reversed(mount.host.parents))
    return next((other for other in around if other in folders), mount)
