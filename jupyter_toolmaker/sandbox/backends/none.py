"""`none`: no protection at all. Calls run in the built environment itself, and a reset copies files back."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from ...core.files import remove_tree
from ..environments.programs import program
from ..host.claims import Claim
from ..host.local import AREAS, LocalBackend
from ..host.mountless import MountlessBackend, MountlessSandbox
from ..platforms import host_target
from ..protocol import Access, Target

# Our steps and the authors' scripts are written for these. A Mac has BSD's, which take other flags, and a bash of 2007.
_GNU = ("coreutils", "bash", "findutils", "gawk", "grep", "sed", "tar")


def _same(entry: os.DirEntry[str], kept: os.DirEntry[str]) -> bool:
    if entry.is_symlink() or kept.is_symlink():
        return entry.is_symlink() and kept.is_symlink() and os.readlink(entry) == os.readlink(kept)
    if entry.is_dir() or kept.is_dir():
        return entry.is_dir() and kept.is_dir()
    now, then = entry.stat(), kept.stat()
    return (now.st_size, now.st_mtime_ns, now.st_mode) == (then.st_size, then.st_mtime_ns, then.st_mode)


def _restore(folder: Path, pristine: Path) -> None:
    """Make `folder` equal to `pristine`, copying only what differs."""
    folder.mkdir(exist_ok=True)
    kept, intact = {entry.name: entry for entry in os.scandir(pristine)}, set()
    for entry in list(os.scandir(folder)):
        if entry.name in kept and _same(entry, kept[entry.name]):
            intact.add(entry.name)
        elif entry.is_dir(follow_symlinks=False):
            remove_tree(Path(entry))
        else:
            os.unlink(entry)
    for name, entry in kept.items():
        if entry.is_dir(follow_symlinks=False):
            _restore(folder / name, Path(entry))
        elif name not in intact:
            shutil.copy2(entry, folder / name, follow_symlinks=False)


class UnconfinedSandbox(MountlessSandbox):
    def __init__(self, backend: LocalBackend, environment: Claim, access: Access, building: bool) -> None:
        gnu = program(backend._settings, host_target(), *_GNU) if sys.platform == "darwin" else None
        super().__init__(backend, environment, access, building)
        if gnu:
            self.layout = replace(self.layout, commands=f"{gnu}/bin:{self.layout.commands}")
        if not building:
            self.reset()

    def reset(self) -> None:
        super().reset()
        # While another sandbox runs in this environment, its files must stay as they are.
        if self._environment.alone():
            for area in AREAS:
                _restore(self._environment.folder / area, self._environment.folder / f"{area}.pristine")
            self._environment.share()

    def snapshot(self, key: str) -> None:
        self.stop()
        for area in AREAS:
            _restore(self._environment.folder / f"{area}.pristine", self._environment.folder / area)
        super().snapshot(key)


class Unconfined(MountlessBackend):
    name = "none"
    sandbox_class = UnconfinedSandbox

    def start(self) -> Target:
        self._prepare()
        return host_target()


create = Unconfined
