"""Choosing a back end that really starts."""

from ..core.settings import Toolmaker
from ..errors import DownloadError, SandboxError, SpecError
from .environments.programs import program
from .limits import Limits
from .protocol import Backend, Target

AUTOMATIC = ("bubblewrap", "docker", "landlock")
BACKENDS = (*AUTOMATIC, "none")


def _backend(name: str, settings: Toolmaker) -> Backend:
    # Each is imported only when chosen: the docker SDK and rattler are slow to load.
    if name == "docker":
        from .backends.docker import Docker

        return Docker(settings)
    if name == "landlock":
        from .backends.landlock.backend import Landlock

        return Landlock(settings.cache_path)
    if name == "none":
        from .backends.unconfined import Unconfined

        return Unconfined(settings.cache_path)
    from .backends.bubblewrap import Bubblewrap

    return Bubblewrap(settings.cache_path, lambda target: program(settings, target, "bubblewrap >=0.11") / "bin/bwrap")


def start_backend(name: str, settings: Toolmaker) -> tuple[Backend, Target]:
    if name not in BACKENDS:
        raise SpecError(f"There is no sandbox called `{name}`. Choose one of: {', '.join(BACKENDS)}.")
    backend = _backend(name, settings)
    backend.limits = Limits.of(settings)
    try:
        return backend, backend.start()
    except DownloadError as error:
        raise SandboxError(f"{name} could not be fetched. {error}") from None
    except PermissionError as error:
        raise SandboxError(f"Cannot use {error.filename}. Set TOOLMAKER_CACHE to a folder of your own.") from None


def choose_backend(settings: Toolmaker, chosen: str | None = None, preferred: str = "") -> tuple[Backend, Target]:
    """The chosen back end, or else the first that starts. `none` is only ever chosen."""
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
