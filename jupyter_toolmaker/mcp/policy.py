"""What the user allows a client."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..calling.confinement import Folders, confine
from ..core.settings import Toolmaker, variable_of
from ..errors import SpecError


@dataclass(frozen=True)
class Policy:
    folders: tuple[Path, ...] = ()
    read_only: tuple[Path, ...] = ()
    allow_make: bool = False
    max_listed: int = 30
    timeout: float | None = None
    jobs: int = 4


def enforce(policy: Policy, settings: Toolmaker) -> Folders:
    """Confine this process to the policy's folders, and change to the first, so that relative paths start there."""
    for folder in (*policy.folders, *policy.read_only):
        if not folder.expanduser().is_dir():
            raise SpecError(f"{folder} is not a folder. Name one that exists, by its whole path.")
    writable, read_only = (
        tuple(f.expanduser().resolve() for f in named) for named in (policy.folders, policy.read_only)
    )
    # The settings may hold relative paths, and the processes that this one starts read them again.
    for name, text in settings.absolute_folders.items():
        setattr(settings, name, text)
        os.environ[variable_of(name)] = text
    if not writable:
        writable = (settings.home_path / "mcp",)
        writable[0].mkdir(parents=True, exist_ok=True)
    # Writing to a toolbox or to the cache would let a client make tools without permission.
    stores = (settings.home_path, settings.cache_path, *settings.shared_paths)
    guarded = tuple(store for store in stores if any(store.is_relative_to(folder) for folder in writable))
    folders = Folders(writable, read_only + guarded)
    if not folders.allows(writable[0], writing=True):
        raise SpecError(f"{writable[0]} is read-only, a toolbox or the cache. Give --folder another.")
    os.chdir(writable[0])
    confine(folders)
    return folders
