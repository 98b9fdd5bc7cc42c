"""The disk space that one tool takes."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...core.record import Record
from ...core.settings import Toolmaker
from ...errors import SandboxError
from ...sandbox.host.usage import written
from ...toolbox.store import Toolbox


@dataclass(frozen=True)
class Part:
    name: str
    size: int | None
    note: str = ""


def _size(folder: Path) -> int:
    return written([folder.resolve()], ()) or 0


def _environment(settings: Toolmaker, record: Record) -> int | None:
    key = record.lock.key
    if folders := [path for path in settings.cache_path.glob(f"environments/*/keys/{key}") if path.is_dir()]:
        return sum(map(_size, folders))
    if record.sandbox != "docker":
        return None
    import docker

    from ...sandbox.backends.docker.backend import Docker

    with suppress(SandboxError, docker.errors.DockerException, OSError):
        backend = Docker(settings)
        backend.start()
        return int(backend.api.inspect_image(backend.image(key))["Size"])
    return None


def disk_use(settings: Toolmaker, record: Record, sharers: int) -> list[Part]:
    """The size of each part of a tool. `sharers` is the number of other tools with the same environment."""
    built, lock = _environment(settings, record), record.lock
    shared = f"shared with {sharers} other tool{'s' if sharers > 1 else ''}" if sharers else ""
    parts = [Part("Environment", built, "built by the next call" if built is None else shared)]
    if lock.source:
        parts.append(Part("Source", _size(settings.cache_path / "sources" / lock.source.revision)))
    if lock.assets:
        parts.append(Part("Assets", sum(file.size for asset in lock.assets for file in asset.files)))
    return [*parts, Part("Record", _size(Toolbox(settings.home_path).folder(record.version)))]
