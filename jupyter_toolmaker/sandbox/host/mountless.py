"""What the back ends that cannot mount share: paths are the host's own, and a mount is a link."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import SandboxError
from ..protocol import Access, Layout, Mount
from .claims import Claim
from .hard_links import add_inputs
from .local import AREAS, LocalBackend, LocalSandbox

# A Unix socket's path holds 107 bytes, and `multiprocessing` puts its own in scratch. So scratch has a short name too.
_SHORT, _PREFIX = Path("/tmp"), "toolmaker-"


class MountlessSandbox(LocalSandbox):
    def __init__(self, backend: LocalBackend, environment: Claim, access: Access, building: bool) -> None:
        super().__init__(backend, environment, access, building)
        private = self._private.folder
        self._short = _SHORT / f"{_PREFIX}{private.name}"
        scratch = (self._short if self._shorten() else private) / "scratch"
        places = [*(environment.folder / area for area in AREAS), scratch]
        places += [*(private / name for name in ("input", "output", "assets")), backend.root / "commands"]
        self.layout = Layout(*map(str, places))  # type: ignore[arg-type]
        for mount in dict.fromkeys(access.mounts):
            link = Path(mount.inside(self.layout))
            # Beneath another link, this one would be made among the user's own files.
            if os.path.lexists(link) or not link.parent.resolve().is_relative_to(private.resolve()):
                self.close()
                raise SandboxError(f"The mount `{mount.name}` overlaps another. Give each its own place.")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(mount.host)
        Path(self.layout.input).mkdir(exist_ok=True)

    def add_inputs(self, mounts: Sequence[Mount]) -> bool:
        return add_inputs(Path(self.layout.linked), mounts)

    def _shorten(self) -> bool:
        with suppress(OSError):
            self._short.symlink_to(self._private.folder)
        return self._short.resolve() == self._private.folder.resolve()

    def _command(self, command: Sequence[str]) -> Sequence[str]:
        self._shorten()  # again, since the system clears old names out of /tmp
        return command

    def close(self) -> None:
        super().close()
        with suppress(OSError):
            self._short.unlink()


class MountlessBackend(LocalBackend):
    def sweep(self) -> None:
        super().sweep()
        for link in _SHORT.glob(f"{_PREFIX}*"):
            with suppress(OSError):  # it is no link, or someone else's
                if link.readlink().is_relative_to(self.root) and not link.exists():
                    link.unlink()
