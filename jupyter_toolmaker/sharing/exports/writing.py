"""Choosing an export's format and path. An export is written completely or not at all."""

import os
from dataclasses import dataclass
from pathlib import Path

from ...core.files import can_write_in, discard, nearest_existing, staging
from ...core.record import Record
from ...core.settings import Toolmaker
from ...core.spelling import did_you_mean
from ...errors import SpecError
from ...sandbox.context import OpenContext
from ...sandbox.environments.file_locks import using_cache
from ..bundles.archive import write_parts
from ..bundles.contents import Contents, contents, source_parts

# Each format's ending; all but the first two are folders. Docker's and Apptainer's hold the same files.
FORMATS = {
    "bundle": ".tool.zip", "notebook": ".ipynb", "docker": "-docker", "apptainer": "-apptainer", "toolarena": "-toolarena"
}  # fmt: skip


@dataclass(frozen=True)
class ExportRequest:
    to: Path
    format: str | None = None
    offline: bool = False
    with_data: bool = False


def _checked_format(request: ExportRequest) -> str:
    name = (request.format or ("notebook" if request.to.suffix.lower() == ".ipynb" else "bundle")).strip().lower()
    if name not in FORMATS:
        raise SpecError(
            f"There is no format called `{name}`.{did_you_mean(name, FORMATS)} Choose one of: {', '.join(FORMATS)}."
        )
    if request.offline and name not in ("bundle", "docker", "apptainer"):
        raise SpecError(f"The {name} format cannot hold the packages. Leave out --offline, or export a bundle.")
    return name


def _bundle(found: Contents, record: Record, settings: Toolmaker, path: Path, open_context: OpenContext | None) -> None:
    if open_context:
        from ..bundles.offline import offline_parts

        with open_context() as context:
            more = offline_parts(context, record.lock)
    else:
        more = source_parts(record.lock, settings)
    with path.open("wb") as file:
        write_parts(found.parts() | more, file)


def _check_place(to: Path, one_file: bool) -> None:
    if os.path.exists(to) and not (to.is_file() if one_file else to.is_dir()):
        raise SpecError(f"{to} is not a {'file' if one_file else 'folder'}, as this format is. Give another path.")
    if not can_write_in(nearest := nearest_existing(to.parent if one_file else to)):
        raise SpecError(f"{nearest} is not a folder that you can write in. Give another path.")


def export(record: Record, settings: Toolmaker, request: ExportRequest, open_context: OpenContext) -> Path:
    """Write the export and return its path. `open_context` gives a sandbox to the exports that must build something."""
    kind, to = _checked_format(request), request.to.expanduser().absolute()
    one_file = kind in ("bundle", "notebook")
    to = to / f"{record.name}{FORMATS[kind]}" if one_file and to.is_dir() else to
    _check_place(to, one_file)
    found = contents(record, settings, request.with_data)
    with using_cache(settings), staging(to if to.is_dir() else to.parent) as staged:
        if kind == "bundle":
            _bundle(found, record, settings, staged / "file", open_context if request.offline else None)
        elif kind == "notebook":
            from .notebook import write_notebook

            write_notebook(found, record.lock, settings, staged / "file")
        else:
            from .images import DOCKER_FILES, TOOLARENA_FILES, refuse_to_replace, write_docker, write_toolarena

            refuse_to_replace(to, TOOLARENA_FILES if kind == "toolarena" else DOCKER_FILES)
            if kind != "toolarena":
                write_docker(found.record, record.lock, settings, staged, open_context, request.offline)
            else:
                write_toolarena(found.record, record.lock, settings, staged)
        if one_file:
            (staged / "file").replace(to)
        elif not to.exists():
            staged.rename(to)
        else:
            for path in sorted(staged.iterdir()):
                discard(to / path.name)
                path.rename(to / path.name)
    return to
