"""Containers, through the docker SDK. The daemon may be Podman's, or on a machine that shares no files with us."""

import os
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, DockerException, NotFound

from ....core.files import staging
from ....core.lock import digest
from ....core.settings import Toolmaker
from ....errors import SandboxError
from ...commands import run
from ...host.claims import sweep_unclaimed
from ...host.seccomp import profile_without_keyrings
from ...limits import Limits
from ...platforms import conda_platform
from ...protocol import Access, Fill, Sandbox, Target
from .base_image import architecture, base_image
from .container import DockerSandbox
from .process import daemon_errors

_LAYOUT = DockerSandbox.layout


class Docker:
    name = "docker"
    has_root = True
    limits = Limits()
    api: docker.APIClient
    metered = False
    security: tuple[str, ...] = ("no-new-privileges",)

    def __init__(self, settings: Toolmaker) -> None:
        self._settings = settings
        self.scratch = settings.cache_path / "environments" / self.name
        # Images belong to one cache, so that `gc` leaves those of the daemon's other users alone.
        self.cache_id = digest(str(settings.cache_path), os.getuid())[:10]

    def start(self) -> Target:
        try:
            self.api = docker.from_env(timeout=60).api  # a daemon that hangs must not hold up the choice of a sandbox
            info = self.api.info()
        except (DockerException, OSError) as error:
            whom = " to this user, who may have to join the group `docker`" if "Permission denied" in str(error) else ""
            raise SandboxError(
                f"No Docker daemon answers{whom}. Start Docker, check that you may use it (`docker info`), "
                "or point DOCKER_HOST at its socket or Podman's. For one behind ssh, forward its socket with `ssh -L`."
            ) from None
        if self.api.base_url == "http+docker://ssh":  # the SDK then gives no socket, and a process's input needs one
            raise SandboxError("DOCKER_HOST=ssh:// does not work here. Forward the daemon's socket with `ssh -L`.")
        self.api.timeout = 1800
        self.scratch.mkdir(parents=True, exist_ok=True)
        self.is_podman = "Rootless" in info
        # Under a rootless daemon, root inside is the user outside.
        rootless = bool(info.get("Rootless")) or "rootless" in str(info.get("SecurityOptions"))
        self.user = "0:0" if rootless else f"{os.getuid()}:{os.getgid()}"
        self.remote = self.api.base_url != "http+docker://localhost"
        self.gpu = "nvidia" in (info.get("Runtimes") or ()) or Path("/dev/nvidiactl").exists()
        with daemon_errors():
            bridged = any(network["Driver"] == "bridge" for network in self.api.networks())
            self.network = self._settings.docker_network or ("bridge" if bridged else "host")
            self._base = base_image(
                self.api, self._settings.docker_image, self._settings.docker_platform, info["Architecture"]
            )
        self.limits_memory = bool(info.get("MemoryLimit"))
        self.same_kernel = not self.remote
        try:
            words = self._probe()
        except SandboxError:  # a daemon in a virtual machine refuses to mount what it cannot see
            self.same_kernel = False
            words = self._probe()
        if words[1:2] != ["glibc"]:
            raise SandboxError(f"{self._settings.docker_image} has no glibc. Set TOOLMAKER_DOCKER_IMAGE to a Debian.")
        self.limits = self.limits.within(info["MemTotal"], int(words[3]) * int(words[4]))
        if self.is_podman and self.same_kernel:  # its own profile lets a container read the user's keys
            self.security += (f"seccomp={profile_without_keyrings(self.scratch, self._podmans_profile())}",)
        # Without control groups of version 2 that are handed to the user, a rootless daemon ignores limits.
        self.metered = rootless and self.same_kernel and not (self.limits_memory and self._holds_processes())
        return Target(
            conda_platform("linux", words[0]), words[2], architecture(words[0]) != architecture(info["Architecture"])
        )

    def _probe(self) -> list[str]:
        with closing(DockerSandbox(self, self._base, Access(), building=False)) as probe:
            self.same_kernel = self.same_kernel and probe.shares_our_kernel()
            if not self.same_kernel:
                probe.reset()
            return run(probe, "uname -m && getconf GNU_LIBC_VERSION && stat -f -c '%a %S' /").output.split()

    def _podmans_profile(self) -> Path | None:
        with daemon_errors():
            host = self.api.get(f"{self.api.base_url}/v3.0.0/libpod/info").json()["host"]
        path = Path(host["security"].get("seccompProfilePath") or "")
        return path if path.is_file() else None

    def _holds_processes(self) -> bool:
        with closing(DockerSandbox(self, self._base, Access(), building=False)) as probe:
            return run(probe, "cat /sys/fs/cgroup/pids.max").output.strip() == str(self.limits.processes)

    def platform_of(self, image: str) -> str | None:
        """Under containerd's store, one id stands for every platform of a pulled image."""
        return (image == self._base and self._settings.docker_platform) or None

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
                with closing(DockerSandbox(self, self._base, Access(), building=False)) as sandbox:
                    with daemon_errors():
                        sandbox.copy_in({_LAYOUT.prefix: folder / "env", **empty})
                    sandbox.commit(image)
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
        sweep_unclaimed(self.scratch.glob("running/*"))
        with daemon_errors():
            self.api.prune_containers({"label": f"jupyter-toolmaker={self.cache_id}", "until": "10m"})
            self.api.prune_volumes({"label": f"jupyter-toolmaker={self.cache_id}"})  # left if the daemon died
            # If an environment is built on a base image, this removes only the tag, and the layer stays.
            for key in self._tags("base"):
                with suppress(APIError):
                    self.api.remove_image(self.image(key, "base"))
