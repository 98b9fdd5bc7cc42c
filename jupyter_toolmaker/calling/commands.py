"""What is particular to a call of a wrapped program."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..core.record import Spec
from ..installing.scripts.guest.command_line import is_flag, spread


def is_program(spec: Spec) -> bool:
    return spec.form == "wrap" and any(parameter.name == "stdin" for parameter in spec.parameters)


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
