"""Comparing the mounts that a sandbox has with those that a call needs."""

import os
from collections.abc import Container, Iterable, Mapping

from ..core.files import ancestors, current_status
from .guest.workspace import HOST
from .protocol import Layout, Mount, Sandbox


def identity_of(mount: Mount) -> tuple[int, ...]:
    # A mount keeps showing the old file after an editor has replaced it.
    status = current_status(mount.host)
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


def _content_of(mount: Mount) -> tuple[int, ...]:
    """An identity that, for a folder, covers all that is in it."""
    paths = (os.path.join(parent, name) for parent, inner, names in os.walk(mount.host) for name in inner + names)
    stamps = ((path, os.lstat(path)) for path in paths)
    return (*identity_of(mount), hash(frozenset((path, s.st_ino, s.st_size, s.st_mtime_ns) for path, s in stamps)))


class AddedInputs:
    """The inputs that were given to a process which must not restart. A folder is there as it was when last named."""

    def __init__(self) -> None:
        self._added: dict[str, tuple[int, ...]] = {}

    def add(
        self,
        sandbox: Sandbox,
        mounts: Iterable[Mount],
        granted: Mapping[Mount, tuple[int, ...]],
        named: Container[Mount],
    ) -> bool:
        wanted = {}
        for mount in mounts:
            known, identity = self._added.get(mount.name) or granted.get(mount, ()), identity_of(mount)
            in_doubt = known[: len(identity)] != identity or (mount in named and mount.name in self._added)
            if in_doubt and known != (content := _content_of(mount)):
                wanted[mount] = content
        if wanted and not (all(m.name.startswith(f"{HOST}/") for m in wanted) and sandbox.add_inputs(list(wanted))):
            return False
        self._added |= {mount.name: identity for mount, identity in wanted.items()}
        return True

    def source(self, name: str, layout: Layout) -> str:
        """Where the sandbox has the input of this name."""
        return f"{layout.input if self._added.keys().isdisjoint(ancestors(name)) else layout.linked}/{name}"
