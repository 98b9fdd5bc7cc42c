"""Running x86 code on an Arm machine, in a container that Docker emulates with Rosetta or QEMU."""

import copy
import warnings
from contextlib import suppress

from ..core.record import Record
from ..core.settings import Toolmaker
from ..errors import SandboxError, ToolWarning
from .platforms import X86, host_is_arm
from .protocol import Backend, Target
from .selection import choose_backend, start_backend

EMULATED = "It was made and checked as x86 code under emulation on an Arm processor, where rounding may differ."


def start_x86(settings: Toolmaker, chosen: str | None) -> tuple[Backend, Target]:
    """Start Docker for x86, unless the user has chosen otherwise."""
    if (name := (chosen or settings.sandbox).strip().lower()) not in ("", "docker"):
        raise SandboxError(f"The sandbox `{name}` cannot emulate x86. Use --sandbox docker.")
    if settings.docker_platform not in ("", "linux/amd64"):
        raise SandboxError(f"TOOLMAKER_DOCKER_PLATFORM is {settings.docker_platform}. Unset it.")
    settings = copy.copy(settings)
    settings.docker_platform = "linux/amd64"
    return start_backend("docker", settings)


def backend_for(record: Record, settings: Toolmaker, chosen: str | None, relock: bool) -> tuple[Backend, Target]:
    """The sandbox that runs a tool's locked files, or for `relock` the one that a new lock would be for."""
    if record.lock.platform == X86 and host_is_arm() and not relock:
        with suppress(SandboxError):  # `require_platform` then names the user's choices
            backend, target = start_x86(settings, chosen)
            if target.emulated and EMULATED not in record.departures:
                relocking = f"`jupyter-toolmaker relock {record.name}` makes a native version and verifies it."
                slower = "runs as x86 code under emulation, which is slower and may round differently."
                warnings.warn(f"{record.name} {slower} {relocking}", ToolWarning, stacklevel=1)
            return backend, target
    return choose_backend(settings, chosen, "docker" if record.lock.apt else record.sandbox)
