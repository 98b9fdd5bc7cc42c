"""Platforms, as conda names them."""

import platform
import sys

from ..core.lock import Lock
from ..errors import InstallError, SandboxError
from .protocol import Target

_SUBDIRS = {"x86_64": "64", "aarch64": "aarch64", "arm64": "arm64", "ppc64le": "ppc64le"}


def conda_platform(system: str, machine: str) -> str:
    if machine not in _SUBDIRS:
        raise SandboxError(f"conda-forge has no packages for {machine}. Use Docker with TOOLMAKER_DOCKER_PLATFORM.")
    return f"{system}-{_SUBDIRS[machine]}"


def host_target() -> Target:
    if sys.platform == "darwin":
        return Target(conda_platform("osx", platform.machine()), platform.mac_ver()[0])
    return Target(conda_platform("linux", platform.machine()), platform.libc_ver()[1])


def require_platform(lock: Lock, target: Target, offer: str) -> None:
    if lock.platform != target.platform:
        raise InstallError(
            f"This tool is locked for {lock.platform}, and the sandbox here is {target.platform}. To resolve the same "
            f"versions for this platform and verify the results, {offer}. To run the very same files, use Docker "
            "with TOOLMAKER_DOCKER_PLATFORM."
        )
