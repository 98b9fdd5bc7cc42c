"""Listing, hashing and copying the files of a source folder."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.files import file_hash
from ..core.lock import digest
from ..errors import SourceError

MAX_FILES = 1_000_000
MAX_BYTES = 20 * 2**30
_NOT_SOURCE = {".git", ".hg", "__pycache__", ".ipynb_checkpoints", ".venv", ".tox", ".mypy_cache", ".pytest_cache",
               ".ruff_cache", ".DS_Store", "toolmaker.lock", "toolmaker-output", ".env", ".ssh", ".netrc", ".aws",
               ".pypirc", ".git-credentials"}  # fmt: skip


def check_size(name: str, files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise SourceError(
            f"{name} holds more than {MAX_FILES:,} files or {MAX_BYTES // 2**30} GB. "
            "Give a folder with the code alone, and pass large data with --asset."
        )


def walk(folder: Path) -> Iterator[str]:
    """Relative paths of the files and links under `folder`."""
    for parent, folders, files in os.walk(folder):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        folders[:] = [n for n in folders if n not in _NOT_SOURCE and not Path(parent, n, "pyvenv.cfg").exists()]
        prefix = os.path.relpath(parent, folder)
        yield from (name if prefix == "." else f"{prefix}/{name}" for name in files + links)


def files_in(tree: Path) -> set[str]:
    return {name for name in walk(tree) if not (tree / name).is_symlink()}


def _is_maketool_notebook(path: Path) -> bool:
    # The notebook that makes a tool from its own folder changes with each save, and is no part of the source.
    return path.suffix == ".ipynb" and not path.is_symlink() and b"%maketool" in path.read_bytes()


def source_files(folder: Path, names: Iterable[str], ours: Iterable[Path]) -> list[str]:
    """Those of `names` that are source. `ours` are the toolbox and the cache, which may lie inside the folder."""
    inside = tuple(f"{path.relative_to(folder)}/" for path in ours if path.is_relative_to(folder))
    kept, size = [], 0
    for name in names:
        path = folder / name
        if name.startswith(inside) or _NOT_SOURCE.intersection(name.split("/")):
            continue
        if (path.is_symlink() or path.is_file()) and not _is_maketool_notebook(path):
            kept.append(name)
            size += path.lstat().st_size
            check_size(str(folder), len(kept), size)
    return sorted(set(kept))


def content_hash(folder: Path, names: list[str]) -> str:
    def content(path: Path) -> object:
        return os.readlink(path) if path.is_symlink() else (file_hash(path), bool(path.stat().st_mode & 0o100))

    return digest([(os.fsencode(name), content(folder / name)) for name in names])


def copy_files(folder: Path, names: list[str], destination: Path) -> None:
    destination.mkdir()
    for name in names:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(folder / name, destination / name, follow_symlinks=False)
        if not (destination / name).is_symlink():
            (destination / name).chmod((destination / name).stat().st_mode & 0o777 | 0o600)


def drop_escaping_links(tree: Path) -> None:
    """Remove links that lead out of the tree. The host reads it, and must not reach the user's own files."""
    for parent, folders, files in os.walk(tree):
        for path in (Path(parent, name) for name in folders + files):
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(tree.resolve()):
                path.unlink()
