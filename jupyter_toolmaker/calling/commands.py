"""What is particular to a call of a wrapped program."""

import ast
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..core import syntax
from ..core.record import Spec
from ..installing.scripts.guest.command_line import is_flag, spread
from .file_view import FileView
from .hidden_files import is_hidden


def is_program(spec: Spec) -> bool:
    """A wrapped function may have a `stdin` too, but it is given no type for its result."""
    return spec.form == "wrap" and spec.returns == "dict" and any(p.name == "stdin" for p in spec.parameters)


def as_called(spec: Spec, args: Sequence[Any]) -> Spec:
    """The spec for one call. Where flags are among its words, a word's place does not say whether it is a path."""
    if not (is_program(spec) and any(map(is_flag, spread(list(args))))):
        return spec
    return replace(spec, parameters=tuple(p if p.kind == "keyword" else replace(p, role="") for p in spec.parameters))


def shown_figures(files: Sequence[Path]) -> list[bytes]:
    """The figures that a program showed, which are among its files."""
    numbered = [
        (int(found[1]), file) for file in files if (found := re.fullmatch(r"shown-figure-(\d+)\.png", file.name))
    ]
    return [file.read_bytes() for _, file in sorted(numbered)[:20]]


@lru_cache(64)
def _own_files(code: str) -> list[str]:
    """The names under which the program is shown files of its repository, from the table in its code."""
    for node in ast.walk(syntax.parse(code)):
        match node:
            case ast.Assign([ast.Name("program")], ast.Dict() as table):
                return [name for name, path in syntax.literal(table).get("own", {}).items() if path]
    return []


def notes_on_hidden_namesakes(spec: Spec, code: str, view: FileView) -> list[str]:
    """A warning if the program finds the repository's file under a name that the user has a file of too."""
    for name in _own_files(code) if is_program(spec) and view.cwd else ():
        path = os.path.realpath(os.path.join(view.cwd, name))
        if os.path.isfile(path) and is_hidden(path, view):
            return [
                f"It was shown the repository's {name}, and not yours. If it is to read yours, call "
                f"tool.with_options(folders=[{os.path.dirname(path)!r}])."
            ]
    return []
