"""One container, as a sandbox."""

import os
import tarfile
import tempfile
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from shlex import join
from typing import Any, Protocol

import docker
from docker.errors import APIError, DockerException

from ....errors import SandboxError
from ...commands import run
from ...host.claims import Claim, claim_new
from ...host.hard_links import add_inputs, link_inputs
from ...host.meter import Meter
from ...host.usage import used_space
from ...host.watcher import Watcher
from ...limits import Limits, Overrun
from ...protocol import Access, Layout, Mount
from .process import DockerProcess, NamedPipes, daemon_errors, raw_socket

_PIPES = "/mount/.pipes"
_DISKS = Watcher(1, time.monotonic)
# The first process waits for the end of its input, which we hold open: the container ends with us, however we end.
_WAIT = ["bash", "-c", "while read -r _; do :; done"]
_APT_NEEDS = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETUID", "SETGID", "KILL"]


class Daemon(Protocol):
    """What a container needs to know of its back end."""

    api: Any
    remote: bool  # it shares no files with this machine
    same_kernel: bool  # it shares this machine's kernel
    is_podman: bool
    gpu: bool
    user: str
    network: str
    cache_id: str
    scratch: Path
    limits: Limits
    limits_memory: bool
    security: tuple[str, ...]
    metered: bool  # the daemon holds no limits, so they are measured from here

    def image(self, key: str) -> str: ...

    def platform_of(self, image: str) -> str | None: ...


class DockerSandbox:
    layout = Layout()

    def __init__(self, backend: Daemon, image: str, access: Access, building: bool) -> None:
        self._backend, self._api, self._image = backend, backend.api, image
        self._access, self._building = access, building
        self._container = ""
        self._volume: str | None = None
        self._shared: Claim | None = None  # a host folder that the container sees read-only
        self._overrun: Overrun | None = None
        self._next_disk_check = 0.0
        self.copies = backend.remote and bool(access.mounts)
        self._meter = Meter(self, backend.limits, backend.scratch) if backend.metered else None
        self._namespace = ""  # of its processes
        self._start()

    def _start(self) -> None:
        try:
            with daemon_errors():
                if not self.copies and not self._start_with_bind_mounts():
                    self.close()
                    self.copies = True
                if self.copies:
                    self._create(())
                    self.copy_in({m.inside(self.layout): m.host for m in self._access.mounts}, read_only=True)
        except BaseException:
            self.close()
            raise

    def _start_with_bind_mounts(self) -> bool:
        """Start the container with bind mounts. Returns False if the daemon does not see our files there."""
        mounts = self._access.mounts
        try:
            self._create(mounts)
        except APIError:
            if not mounts:
                raise
            return False
        if not mounts:
            return True
        seen = run(self, join(["stat", "-c", "%Y", *(mount.inside(self.layout) for mount in mounts)]))
        return seen.output.split() == [str(int(mount.host.stat().st_mtime)) for mount in mounts]

    def _create(self, mounts: Sequence[Mount]) -> None:
        backend, access = self._backend, self._access
        binds = [docker.types.Mount(m.inside(self.layout), str(m.host), "bind", read_only=True) for m in mounts]
        if backend.same_kernel and not backend.remote and not self._building:
            binds += self._shared_mounts(mounts)
        if self._building:
            # A volume keeps scratch out of the snapshot. As a mount, it is not handed down to calls, where it would
            # escape the disk limit.
            labels = {"jupyter-toolmaker": backend.cache_id}
            if backend.is_podman:  # it hands down a volume that has no name
                self._volume = self._api.create_volume(f"toolmaker-{uuid.uuid4().hex}", labels=labels)["Name"]
            binds.append(docker.types.Mount(self.layout.scratch, self._volume, "volume", labels=labels))
        limits = backend.limits
        memory = limits.memory if backend.limits_memory else None
        gpus = [docker.types.DeviceRequest(count=-1, capabilities=[["gpu"]])] if access.gpu and backend.gpu else None
        host = self._api.create_host_config(
            auto_remove=True, mounts=binds, network_mode=backend.network if access.network else "none",
            cap_drop=["ALL"], cap_add=_APT_NEEDS if self._building else None, security_opt=list(backend.security),
            pids_limit=limits.processes, mem_limit=memory, memswap_limit=memory, oom_score_adj=1000, shm_size="2g",
            device_requests=gpus,
        )  # fmt: skip
        self._container = self._api.create_container(
            self._image, entrypoint=_WAIT, command=[], stdin_open=True, user=backend.user, host_config=host,
            labels={"jupyter-toolmaker": backend.cache_id},
            working_dir=self.layout.scratch, use_config_proxy=False, platform=backend.platform_of(self._image),
        )["Id"]  # fmt: skip
        self._lifeline = self._api.attach_socket(self._container, {"stdin": 1, "stream": 1})
        self._api.start(self._container)
        if self._meter:
            self._namespace = os.readlink(
                f"/proc/{self._api.inspect_container(self._container)['State']['Pid']}/ns/pid"
            )
        if limits.disk:
            _DISKS.add(self._check_disk)

    def _shared_mounts(self, mounts: Sequence[Mount]) -> list[docker.types.Mount]:
        self._shared = claim_new(self._backend.scratch / "running")
        binds = []
        for name, inside in (("pipes", _PIPES), ("linked", self.layout.linked)):
            (self._shared.folder / name).mkdir()
            binds.append(docker.types.Mount(inside, str(self._shared.folder / name), "bind", read_only=True))
        # The daemon would make an input's folder root's, and no link could then be put in it.
        names = {mount.name for mount in mounts if mount.area == "input"}
        folders = () if "" in names else {name.partition("/")[0] for name in names} - names
        return binds + [docker.types.Mount(f"{self.layout.input}/{name}", None, "tmpfs") for name in folders]

    def admit(self, mounts: Sequence[Mount]) -> dict[str, str] | None:
        return link_inputs(self._shared.folder / "linked", mounts, self.layout) if self._shared else None

    def add_inputs(self, mounts: Sequence[Mount]) -> bool:
        return add_inputs(self._shared.folder / "linked", mounts) if self._shared else False

    def shares_our_kernel(self) -> bool:
        """Test whether a named pipe of ours works inside. In a virtual machine it is visible but carries nothing."""
        assert self._shared
        folder, self._shared = self._shared, None  # so that the probe itself goes through the daemon
        try:
            os.mkfifo(folder.folder / "pipes/probe", 0o600)
            with (folder.folder / "pipes/probe").open("r+b", 0) as pipe:
                pipe.write(b"near")
                return run(self, f"dd if={_PIPES}/probe iflag=nonblock count=1 status=none").output == "near"
        finally:
            self._shared = folder

    def _check_disk(self, now: float) -> None:
        if now > self._next_disk_check and (container := self._container):
            with daemon_errors():
                found = self._api.containers(size=True, filters={"id": container})
            room = self._backend.limits.disk - sum(entry.get("SizeRw", 0) for entry in found)
            # The daemon walks every file, so it is asked seldom, but before the room could be filled at 100 MB a second.
            self._next_disk_check = now + min(30 * (time.monotonic() - now), room / 1e8)
            if room < 0:
                self._overrun = Overrun("disk", self._backend.limits.disk)
                self.stop()

    def overrun(self) -> Overrun | None:
        if self._overrun or self._meter:
            return self._overrun or (self._meter.overrun if self._meter else None)
        with daemon_errors():
            events = self._api.events(since=1, filters={"container": self._container, "event": "oom"})
        timer = threading.Timer(2, events.close)  # the daemon hears of it a little after the kill
        timer.start()
        found = next(events, None)
        timer.cancel()
        with suppress(OSError):
            events.close()
        return Overrun("memory", self._backend.limits.memory) if found else None

    def copy_in(self, entries: Mapping[str, Path], read_only: bool = False) -> None:
        def owned(member: tarfile.TarInfo) -> tarfile.TarInfo:
            member.uid, member.gid = (0, 0) if read_only else map(int, self._backend.user.split(":"))
            member.uname = member.gname = ""
            if read_only:
                member.mode = 0o555 if member.mode & 0o100 else 0o444
            return member

        with tempfile.TemporaryFile(dir=self._backend.scratch) as file:
            with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as tar:
                for inside, host in entries.items():
                    tar.add(host.resolve(), inside.lstrip("/"), filter=owned)
            file.seek(0)
            self._api.put_archive(self._container, "/", file)

    def spawn(self, command: Sequence[str], variables: Mapping[str, str], root: bool = False) -> DockerProcess:
        # Variables go to the process and never to the container, whose settings a snapshot would keep.
        pipes = NamedPipes(self._shared.folder / "pipes", _PIPES) if self._shared and not root else None
        command, user = [*(pipes.prefix if pipes else ()), *command], "0:0" if root else self._backend.user
        self._overrun = None
        with daemon_errors():
            made = self._api.exec_create(self._container, command, stdin=True, user=user, environment=dict(variables))
            process = DockerProcess(self._api, made["Id"])
        if pipes:
            process.use_pipes(pipes)
        if self._meter:
            self._meter.start()
        return process

    def leaders(self) -> list[int]:
        found = []
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                found += [int(name)] if os.readlink(f"/proc/{name}/ns/pid") == self._namespace else []
        return found

    def writable(self) -> list[Path]:
        return []  # the daemon measures its own disk

    def files_in_memory(self, members: Sequence[int]) -> int:
        for pid in members:
            with suppress(OSError):
                return used_space(f"/proc/{pid}/root/dev/shm")
        return 0

    def stop(self) -> None:
        user = "0:0" if self._building else self._backend.user
        with daemon_errors():
            for _ in range(10):  # at the limit of processes, the one that ends them may fail to start
                made = self._api.exec_create(self._container, ["bash", "-c", "kill -9 -1 2>&-; echo ended"], user=user)
                if self._api.exec_start(made["Id"]).endswith(b"ended\n"):
                    return
            self._api.kill(self._container)
        raise SandboxError(
            "The container was ended, since no process could be started in it to stop its code. "
            "If the code needs many processes, raise TOOLMAKER_MAX_PROCESSES."
        )

    def reset(self) -> None:
        self.close()
        self._start()

    def snapshot(self, key: str) -> None:
        if self.copies:
            run(self, f"rm -rf {self.layout.assets}", root=True)
        self.commit(self._backend.image(key))

    def commit(self, image: str) -> None:
        with daemon_errors():
            repository, tag = image.split(":")
            self._api.commit(self._container, repository, tag, pause=False)  # rootless Podman may be unable to pause
        self.close()

    def close(self) -> None:
        _DISKS.discard(self._check_disk)
        if self._meter:
            self._meter.close()
        if container := self._container:
            self._container = ""
            with suppress(DockerException, OSError):  # a daemon that has died took the container with it
                self._api.remove_container(container, v=True, force=True)
            if lifeline := vars(self).pop("_lifeline", None):
                connection = raw_socket(lifeline)
                lifeline.close()
                connection.close()
        if volume := self._volume:
            self._volume = None
            with suppress(DockerException, OSError):
                self._api.remove_volume(volume, force=True)
        if shared := self._shared:
            self._shared = None
            shared.release(remove=True)
