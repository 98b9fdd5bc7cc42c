"""Platforms, as conda names them."""

import platform
import sys

from ..errors import SandboxError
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
