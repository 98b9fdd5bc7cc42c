"""What the back ends that run on this machine share: sandboxes and snapshots as folders."""

import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ...core.files import current_status, remove_tree
from ...core.settings import Toolmaker
from ...errors import SandboxError
from ..limits import Limits, Overrun
from ..protocol import Access, Fill, Layout, Mount, Sandbox
from .claims import Claim, claim_new, remove_unclaimed, sweep_unclaimed
from .local_process import LocalProcess
from .meter import Meter

AREAS = ("env", "home", "workspace")
# What a slim Debian offers. The host's other programs stay off the PATH, or a recipe would work only on this machine.
_BASIC = """[ arch awk base64 basename bash cat chmod chown cksum cmp comm cp cut date dd df diff dirname du echo egrep
env expand expr false fgrep find fmt fold getconf grep gunzip gzip head hostname id install join kill ldd ln locale ls
md5sum mkdir mkfifo mktemp mv nice nl nohup nproc od paste printenv printf pwd readlink realpath rev rm rmdir sed seq sh
sha1sum sha256sum shuf sleep sort split stat stdbuf sync tac tail tar tee test timeout touch tr true truncate tty uname
uniq wc which whoami xargs yes zcat"""


def account_files(home: str, user: int | None = None) -> dict[str, str]:
    """Minimal /etc/passwd and /etc/group. Libraries look the user up, and must not see the host's users."""
    user, group = os.getuid() if user is None else user, os.getgid()
    return {"passwd": f"toolmaker:x:{user}:{group}::{home}:/bin/bash\n", "group": f"toolmaker:x:{group}:\n"}


class LocalSandbox:
    layout: Layout
    copies = False

    def __init__(self, backend: "LocalBackend", environment: Claim, access: Access, building: bool) -> None:
        self._backend, self._environment, self._access, self._building = backend, environment, access, building
        self._private = claim_new(backend.root / "running")
        self._processes: list[LocalProcess] = []
        self._closed = False
        self._clear()
        self._meter = Meter(self, backend.limits, backend.root)

    def _clear(self) -> None:
        for name in ("scratch", "output"):
            remove_tree(self._private.folder / name)
            (self._private.folder / name).mkdir()

    def _command(self, command: Sequence[str]) -> Sequence[str]:
        raise NotImplementedError

    def spawn(self, command: Sequence[str], variables: Mapping[str, str], root: bool = False) -> LocalProcess:
        process = LocalProcess(self._command(command), variables, self._private.folder / "scratch")
        self._processes = [*(p for p in self._processes if p.running), process]
        self._meter.start()
        return process

    def admit(self, mounts: Sequence[Mount]) -> dict[str, str] | None:
        return None

    def add_inputs(self, mounts: Sequence[Mount]) -> bool:
        return False

    def overrun(self) -> Overrun | None:
        return self._meter.overrun

    def leaders(self) -> list[int]:
        return [process.pid for process in self._processes if process.running]

    def writable(self) -> list[Path]:
        own = [path for path in self._private.folder.iterdir() if not path.name.endswith("linked")]
        return [*own, self._environment.folder] if self._building else own

    def files_in_memory(self, members: Sequence[int]) -> int:
        return 0

    def stop(self) -> None:
        for process in self._processes:
            process.kill()

    def reset(self) -> None:
        self.stop()
        self._clear()

    def snapshot(self, key: str) -> None:
        self.stop()
        with suppress(FileExistsError):  # another process built the same lock meanwhile
            (self._backend.root / "keys" / key).symlink_to(f"../built/{self._environment.folder.name}")
            self._building = False
        self.close()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._meter.close()
            self.stop()
            self._private.release(remove=True)
            if self._building:  # Removing a whole environment takes seconds, which an interrupt must not wait for.
                threading.Thread(target=self._environment.release, args=(True,)).start()
            else:
                self._environment.release()


class LocalBackend:
    """Keeps environments as folders. They never move, since files may record their path, so a key is a link."""

    name: str
    sandbox_class: type[LocalSandbox]
    has_root = False
    alike: tuple[str, ...] = ()  # the other back ends whose environments it can open
    limits = Limits()

    def __init__(self, settings: Toolmaker) -> None:
        self._settings, self.root = settings, settings.cache_path / "environments" / self.name

    def _prepare(self) -> None:
        for name in ("keys", "commands"):
            (self.root / name).mkdir(parents=True, exist_ok=True)
        for command in set(_BASIC.split()) - set(os.listdir(self.root / "commands")):
            if found := next((path for b in ("/usr/bin", "/bin") if (path := Path(b, command)).exists()), None):
                with suppress(FileExistsError):
                    (self.root / "commands" / command).symlink_to(found)

    def build(self, base: str, fill: Fill, access: Access) -> Sandbox:
        environment = claim_new(self.root / "built")
        sandbox = self.sandbox_class(self, environment, access, building=True)
        try:
            for area in AREAS:
                (environment.folder / area).mkdir()
            fill(environment.folder / "env", sandbox.layout.prefix)
        except BaseException:
            sandbox.close()
            raise
        return sandbox

    def _links(self, key: str) -> list[Path]:
        found = []
        for keys in (self.root.parent / name / "keys" for name in (self.name, *self.alike)):
            link = keys / key
            with suppress(FileNotFoundError):
                current_status(keys)  # NFS remembers that a name was missing, until its folder is opened
                built = link.readlink()
                if (keys / built).exists():
                    found.append(link)
                else:
                    link.unlink()
        return found

    def open(self, key: str, access: Access) -> Sandbox:
        for link in self._links(key):
            try:
                claim = Claim(link.resolve(strict=True))
            except FileNotFoundError:
                continue
            if link.resolve() == claim.folder:  # it was not removed while we waited
                return self.sandbox_class(self, claim, access, building=False)
            claim.release()
        raise SandboxError("The tool's environment was removed just now, as by `gc`. Call again, and it is rebuilt.")

    def has(self, key: str) -> bool:
        return bool(self._links(key))

    def snapshots(self) -> list[str]:
        return [link.name for link in self.root.glob("keys/*")]

    def remove(self, key: str) -> bool:
        def unname(link: Path) -> bool:
            link.unlink(missing_ok=True)  # first, so that a half-removed one is never opened
            return True

        return all(remove_unclaimed(link.resolve(), partial(unname, link)) for link in self._links(key))

    def sweep(self) -> None:
        def named() -> set[Path]:
            return {key.resolve() for key in self.root.glob("keys/*")}

        # The keys are read again once a folder is ours alone, since its build may have ended meanwhile.
        known = named()
        unnamed = [folder for folder in self.root.glob("built/*") if folder.resolve() not in known]
        sweep_unclaimed(self.root.glob("running/*"))
        sweep_unclaimed(unnamed, lambda folder: folder.resolve() in named())
