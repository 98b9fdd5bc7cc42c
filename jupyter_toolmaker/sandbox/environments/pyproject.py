"""A project's pyproject.toml, and the build backend that it names."""

import json
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from ...core.lock import Lock
from .build_sandbox import GUEST
from .steps import StepRunner


class _Project(msgspec.Struct):
    name: str = ""
    dependencies: tuple[str, ...] = ()
    dynamic: tuple[str, ...] = ()


class _Pyproject(msgspec.Struct, rename="kebab"):
    """The parts of the file that are read. A file in which they have other types is ignored."""

    project: _Project | None = None
    build_system: dict[str, Any] | None = None


def read_pyproject(folder: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig"))
        msgspec.convert(document, _Pyproject)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError):
        return {}
    return document


def project_folder(lock: Lock, tree: Path | None) -> Path:
    assert tree and lock.source
    return tree / lock.source.subdir / lock.folder


def put_backend(runner: StepRunner, requires: Iterable[str] = ()) -> None:
    declared = read_pyproject(project_folder(runner.lock, runner.tree)).get("build-system", {})
    system = declared | {"requires": [*requires]}
    runner.put({"backend.py": GUEST / "build_backend.py", "system.json": json.dumps(system, default=str).encode()})
