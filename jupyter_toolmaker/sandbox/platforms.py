"""Platforms, as conda names them, and how old a system a package still runs on."""

import platform
import re
import sys
from urllib.parse import unquote

from ..core.lock import Lock
from ..errors import InstallError, SandboxError
from .protocol import Target

X86 = "linux-64"
ARM = ("linux-aarch64", "osx-arm64")
Release = tuple[int, ...]

_SUBDIRS = {"x86_64": "64", "aarch64": "aarch64", "arm64": "arm64", "ppc64le": "ppc64le"}
_FIRST_MANYLINUX = {"manylinux1": "manylinux_2_5", "manylinux2010": "manylinux_2_12", "manylinux2014": "manylinux_2_17"}


def conda_platform(system: str, machine: str) -> str:
    if machine not in _SUBDIRS:
        raise SandboxError(f"conda-forge has no packages for {machine}. Use Docker with TOOLMAKER_DOCKER_PLATFORM.")
    return f"{system}-{_SUBDIRS[machine]}"


def host_is_arm() -> bool:
    # To a Python for x86, Rosetta reports an x86 processor. The kernel's version still names the real one.
    return platform.machine() in ("aarch64", "arm64") or "_ARM64" in platform.version()


def host_target() -> Target:
    if sys.platform == "darwin":
        name, version = conda_platform("osx", platform.machine()), platform.mac_ver()[0]
        if version == "10.16":  # what every later macOS tells a Python that was built for 10
            darwin = release(platform.release())[0]
            version = f"{darwin - 9 if darwin < 25 else darwin + 1}.0"
        return Target(name, version, host_is_arm() and name not in ARM)
    library, version = platform.libc_ver()
    if library != "glibc":
        raise SandboxError("This Linux has no glibc, which conda-forge's packages need. Use --sandbox docker.")
    return Target(conda_platform("linux", platform.machine()), version)


def release(version: str) -> Release:
    """A system's version, as far as packages tell them apart."""
    return (*map(int, re.findall(r"\d+", version)), 0, 0)[:2]


def oldest_system(url: str) -> Release | None:
    """The oldest glibc or macOS that a wheel's tags promise. None for a file that names none."""
    tags = unquote(url).partition(".whl")[0].rpartition("-")[2]
    tags = re.sub(r"manylinux\d+", lambda old: _FIRST_MANYLINUX.get(old[0], ""), tags)
    return min(map(release, re.findall(r"(?:manylinux|macosx)_(\d+_\d+)", tags)), default=None)


def require_system(name: str, needed: Release | None, target: Target, offer: str) -> None:
    if needed and needed > release(target.system):
        system = "glibc" if target.platform.startswith("linux") else "macOS"
        raise InstallError(
            f"The tool's {name} needs {system} {'.'.join(map(str, needed))}, and the sandbox here has {target.system}. "
            f"To look for older builds and verify the results, {offer}. To run the very same files, use a container."
        )


def require_platform(lock: Lock, target: Target, offer: str) -> None:
    if lock.platform != target.platform:
        docker = {X86: "linux/amd64", "linux-aarch64": "linux/arm64"}.get(lock.platform)
        same = f" To run the very same files, use --sandbox docker with TOOLMAKER_DOCKER_PLATFORM={docker}."
        raise InstallError(
            f"This tool is locked for {lock.platform}, and the sandbox here is {target.platform}. To resolve the same "
            f"versions for this platform and verify the results, {offer}.{same if docker else ''}"
        )
    for package in lock.pypi:
        require_system(f"{package.name} {package.version}", oldest_system(package.url), target, offer)
