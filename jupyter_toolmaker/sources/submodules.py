"""Submodules that a source names but does not hold."""

import os
import re
from pathlib import Path

from ..core.files import leaves_its_folder
from .git_command import settings_in


def is_empty(folder: Path) -> bool:
    return not folder.is_symlink() and (not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir())))


def missing_submodules(tree: Path) -> list[str]:
    """The paths in `.gitmodules` that hold nothing."""
    settings = settings_in(tree / ".gitmodules")
    paths = (path.rstrip("/") for key, path in settings.items() if re.fullmatch(r"submodule\..+\.path", key))
    return [path for path in paths if path and not leaves_its_folder(path) and is_empty(tree / path)]
