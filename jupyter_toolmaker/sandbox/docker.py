"""Containers, through the docker SDK. The daemon may be Podman's, or on a machine that shares no files with us."""

import os
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from shlex import join
from typing import Any

import docker
from docker.errors import APIError, DockerException, NotFound

from ..errors import SandboxError
from ..files import staging
from ..lock import digest
from ..settings import Toolmaker
from .commands import run
from .docker_process import DockerProcess, daemon_errors, raw_socket
from .local import conda_platform
from .protocol import Access, Fill, Layout, Mount, Sandbox, Target

_LAYOUT = Layout()
# The first process waits for the end of its input, which we hold open: the container ends with us, however we end.
_WAIT = ["bash", "-c", "while read -r _; do :; done"]
_APT_NEEDS = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETUID", "SETGID", "KILL"]


class DockerSandbox:
    layout = _LAYOUT

    def __init__(self, backend: "Docker", image: str, access: Access, building: bool) -> None:
        self._backend, self._api, self._image = backend, backend.api, image
        self._access, self._building = access, building
        self._container = ""
        self.copies = backend.remote and bool(access.mounts)
        self._start()

    def _start(self) -> None:
        try:
            with daemon_errors():
                if not self.copies and not self._bound():
                    self.close()
                    self.copies = True
                if self.copies:
                    self._create(())
                    self.copy_in({m.inside(self.layout): m.host for m in self._access.mounts}, read_only=True)
        except BaseException:
            self.close()
            raise

    def _bound(self) -> bool:
        """Start with bind mounts, and say whether the daemon really sees our files there."""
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
        gpus = [docker.types.DeviceRequest(count=-1, capabilities=[["gpu"]])] if access.gpu and backend.gpu else None
        host = self._api.create_host_config(
            auto_remove=True, mounts=binds, network_mode=backend.network if access.network else "none",
            cap_drop=["ALL"], cap_add=_APT_NEEDS if self._building else None, security_opt=["no-new-privileges"],
            pids_limit=4096, shm_size="2g", device_requests=gpus,
        )  # fmt: skip
        # Scratch is a volume in a build, which keeps it out of the snapshot.
        self._container = self._api.create_container(
            self._image, entrypoint=_WAIT, command=[], stdin_open=True, user=backend.user, host_config=host,
            volumes=[self.layout.scratch] if self._building else None, labels={"jupyter-toolmaker": backend.cache_id},
            working_dir=self.layout.scratch, use_config_proxy=False,
        )["Id"]  # fmt: skip
        self._lifeline = self._api.attach_socket(self._container, {"stdin": 1, "stream": 1})
        self._api.start(self._container)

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
        with daemon_errors():
            user = "0:0" if root else self._backend.user
            made = self._api.exec_create(
                self._container, list(command), stdin=True, user=user, environment=dict(variables)
            )
            return DockerProcess(self._api, made["Id"])

    def stop(self) -> None:
        with daemon_errors():
            user = "0:0" if self._building else self._backend.user
            self._api.exec_start(self._api.exec_create(self._container, ["bash", "-c", "kill -9 -1"], user=user)["Id"])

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
            self._api.commit(self._container, repository, tag)
        self.close()

    def close(self) -> None:
        if container := self._container:
            self._container = ""
            with suppress(DockerException, OSError):  # a daemon that has died took the container with it
                self._api.remove_container(container, v=True, force=True)
            if lifeline := vars(self).pop("_lifeline", None):
                connection = raw_socket(lifeline)
                lifeline.close()
                connection.close()


class Docker:
    name = "docker"
    has_root = True
    api: docker.APIClient

    def __init__(self, settings: Toolmaker) -> None:
        self._settings = settings
        self.scratch = settings.cache_path / "environments" / self.name
        # Images belong to one cache, so that `gc` leaves those of the daemon's other users alone.
        self.cache_id = digest(str(settings.cache_path), os.getuid())[:10]

    def start(self) -> Target:
        try:
            self.api = docker.from_env(timeout=1800).api
            info = self.api.info()
        except (DockerException, OSError):
            raise SandboxError(
                "No Docker daemon answers. Start Docker, check that you may use it (`docker info`), "
                "or point DOCKER_HOST at its socket or Podman's."
            ) from None
        self.scratch.mkdir(parents=True, exist_ok=True)
        # Under a rootless daemon, root inside is the user outside.
        rootless = any("rootless" in option for option in info.get("SecurityOptions") or ())
        self.user = "0:0" if rootless else f"{os.getuid()}:{os.getgid()}"
        self.remote = self.api.base_url != "http+docker://localhost"
        self.gpu = "nvidia" in (info.get("Runtimes") or ()) or Path("/dev/nvidiactl").exists()
        with daemon_errors():
            bridged = any(network["Driver"] == "bridge" for network in self.api.networks())
            self.network = self._settings.docker_network or ("bridge" if bridged else "host")
            self._base = self._base_image()
        probe = DockerSandbox(self, self._base, Access(), building=False)
        try:
            words = run(probe, "uname -m && getconf GNU_LIBC_VERSION").output.split()
        finally:
            probe.close()
        if words[1:2] != ["glibc"]:
            raise SandboxError(f"{self._settings.docker_image} has no glibc. Set TOOLMAKER_DOCKER_IMAGE to a Debian.")
        return Target(conda_platform("linux", words[0]), words[2])

    def _base_image(self) -> str:
        name, platform = self._settings.docker_image, self._settings.docker_platform
        with suppress(NotFound):
            image = self.api.inspect_image(name)
            if not platform or platform.split("/")[1:2] == [image["Architecture"]]:
                return str(image["Id"])
        try:
            self.api.pull(name, platform=platform or None)
            return str(self.api.inspect_image(name)["Id"])
        except APIError as error:
            raise SandboxError(
                f"Docker cannot pull {name} ({error.explanation}). "
                "Set TOOLMAKER_DOCKER_IMAGE to a Debian or Ubuntu image that the daemon has."
            ) from None

    def image(self, key: str, kind: str = "env") -> str:
        return f"toolmaker-{kind}-{self.cache_id}:{key}"

    def _exists(self, image: str) -> bool:
        with daemon_errors():
            try:
                return bool(self.api.inspect_image(image))
            except NotFound:
                return False

    def build(self, base: str, fill: Fill, access: Access) -> Sandbox:
        image = self.image(digest(base, self._base, self.user)[:32], "base")
        if not self._exists(image):
            with staging(self.scratch) as folder:
                for name in ("env", "empty"):
                    (folder / name).mkdir()
                fill(folder / "env", _LAYOUT.prefix)
                empty = dict.fromkeys(
                    (_LAYOUT.home, _LAYOUT.workspace, _LAYOUT.input, _LAYOUT.output), folder / "empty"
                )
                sandbox = DockerSandbox(self, self._base, Access(), building=False)
                try:
                    with daemon_errors():
                        sandbox.copy_in({_LAYOUT.prefix: folder / "env", **empty})
                    sandbox.commit(image)
                finally:
                    sandbox.close()
        return DockerSandbox(self, image, replace(access, gpu=False), building=True)

    def open(self, key: str, access: Access) -> Sandbox:
        return DockerSandbox(self, self.image(key), access, building=False)

    def has(self, key: str) -> bool:
        return self._exists(self.image(key))

    def _tags(self, kind: str) -> list[str]:
        prefix = self.image("", kind)
        with daemon_errors():
            images: list[Any] = self.api.images(prefix.rstrip(":"))
        return [tag.partition(prefix)[2] for image in images for tag in image["RepoTags"] or () if prefix in tag]

    def snapshots(self) -> list[str]:
        return self._tags("env")

    def remove(self, key: str) -> bool:
        with daemon_errors(), suppress(APIError):  # Docker refuses while a container uses it
            self.api.remove_image(self.image(key))
        return not self.has(key)

    def sweep(self) -> None:
        with daemon_errors():
            self.api.prune_containers({"label": f"jupyter-toolmaker={self.cache_id}", "until": "10m"})
            # Only the name goes where an environment still stands on a base, and its layer stays.
            for key in self._tags("base"):
                with suppress(APIError):
                    self.api.remove_image(self.image(key, "base"))
