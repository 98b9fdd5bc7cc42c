"""Finding the files that an imported bundle put in the cache.

A file whose hash the lock names joins the downloads. A git commit's files and wheels built elsewhere cannot be checked
against the lock, so they stay apart, in `sources/` under their own hash, which `Lock.carried` names. That also gives
the environment a key of its own, and so no other tool is ever built from them or run in it.
"""

from pathlib import Path

from ...core.events import Emit
from ...core.lock import Lock, Package
from ...core.settings import Toolmaker


def downloaded(settings: Toolmaker, sha256: str) -> Path | None:
    return min((settings.cache_path / "downloads" / sha256).glob("*"), default=None) if sha256 else None


def carried_folder(settings: Toolmaker, key: str) -> Path:
    return settings.cache_path / "sources" / key


def source_tree(settings: Toolmaker, lock: Lock, emit: Emit) -> Path | None:
    from ...sources.fetch import Sources  # slow to import, and a call never needs it

    if lock.carried and (tree := carried_folder(settings, lock.carried) / "source").is_dir():
        return tree
    return Sources.of(settings, emit).tree(lock.source) if lock.source else None


def wheels_of(lock: Lock, folder: Path) -> dict[Package, Path]:
    """The wheels in `folder` that were built from packages which the lock has only as source."""
    from .requirements import name_of

    wheels = {name_of(path.name.partition("-")[0]): path for path in folder.glob("*.whl")}
    unbuilt = (package for package in lock.pypi if not package.url.endswith(".whl"))
    return {package: wheels[name_of(package.name)] for package in unbuilt if name_of(package.name) in wheels}


def bundled_wheels(settings: Toolmaker, lock: Lock) -> dict[Package, Path]:
    return wheels_of(lock, carried_folder(settings, lock.carried) / "wheels") if lock.carried else {}
