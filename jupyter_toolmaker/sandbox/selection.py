"""Choosing a back end that really starts."""

import pkgutil
from importlib import import_module

from ..core.settings import Toolmaker
from ..core.spelling import did_you_mean
from ..errors import DownloadError, SandboxError, SpecError
from . import backends
from .limits import Limits
from .protocol import Backend, Target

AUTOMATIC = ("bubblewrap", "docker", "apptainer", "landlock")
BACKENDS = tuple(found.name for found in pkgutil.iter_modules(backends.__path__))


def start_backend(name: str, settings: Toolmaker) -> tuple[Backend, Target]:
    if name not in BACKENDS:
        raise SpecError(
            f"There is no sandbox called `{name}`.{did_you_mean(name, BACKENDS)} Choose one of: {', '.join(BACKENDS)}."
        )
    # It is imported only when chosen: the docker SDK is slow to load.
    backend: Backend = import_module(f"{backends.__name__}.{name}").create(settings)
    backend.limits = Limits.of(settings)
    try:
        return backend, backend.start()
    except DownloadError as error:
        raise SandboxError(f"{name} could not be fetched. {error}") from None
    except PermissionError as error:
        raise SandboxError(f"Cannot use {error.filename}. Set TOOLMAKER_CACHE to a folder of your own.") from None


def choose_backend(settings: Toolmaker, chosen: str | None = None, preferred: str = "") -> tuple[Backend, Target]:
    """Start the chosen back end, or else the first that works. `none` is never picked automatically."""
    if name := (chosen or settings.sandbox).strip().lower():
        return start_backend(name, settings)
    if preferred == "landlock" and not any(settings.cache_path.glob("environments/landlock/keys/*")):
        preferred = ""  # someone else's tool must not choose the weakest sandbox for this machine
    reasons = []
    for name in sorted(AUTOMATIC, key=lambda name: name != preferred):
        try:
            return start_backend(name, settings)
        except SandboxError as error:
            reasons.append(f"- {error}")
    last_resort = "To run the repository's code with no protection at all, set TOOLMAKER_SANDBOX=none."
    raise SandboxError("\n".join(["No sandbox starts on this machine.", *reasons, last_resort]))
