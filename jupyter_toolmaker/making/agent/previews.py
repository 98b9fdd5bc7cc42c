"""Short previews of files and values, for a model to read."""

from itertools import islice
from pathlib import Path

from ...core.render.summaries import summary
from ..evidence.cases import Cases

_MOST_FILES = 12
_BYTES = 700
_LARGEST_FIGURE = 2**20


def _file(path: Path, shown: str) -> str:
    with path.open("rb") as file:
        start = file.read(_BYTES)
    size = path.stat().st_size
    if b"\0" in start or start.startswith(b"%PDF"):
        return f"{shown} ({size:,} bytes, binary, begins {start[:8]!r})"
    return f"{shown} ({size:,} bytes)\n{start.decode(errors='replace')}{'…' if size > _BYTES else ''}"


def files_under(path: Path, shown: str) -> list[str]:
    if not path.is_dir():
        return [_file(path, shown)]
    # A link is read by the sandbox as the sandbox sees it, and must not be followed here.
    files = (file for file in path.rglob("*") if file.is_file() and not file.is_symlink())
    return [_file(file, f"{shown}/{file.relative_to(path)}") for file in islice(files, _MOST_FILES)]


def inputs_of(cases: Cases) -> list[str]:
    files = [
        preview
        for mount in cases.mounts[:_MOST_FILES]
        for preview in files_under(mount.host, f"$TOOLMAKER_INPUT/{mount.name}")
    ]
    return [*files, *(f"{name} = {summary(cases.variables[name])}" for name in cases.captured)]


def figures_under(folder: Path) -> list[bytes]:
    return [path.read_bytes() for path in sorted(folder.rglob("*.png")) if path.stat().st_size <= _LARGEST_FIGURE][:2]
