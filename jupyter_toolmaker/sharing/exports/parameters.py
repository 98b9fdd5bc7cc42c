"""The notebook's `parameters` cell: the tool's arguments, as its first recorded call has them, and a few settings."""

import ast
import re
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from ...core import syntax
from ...core.record import Parameter, Record
from ...core.render.examples import example_arguments
from ...making.evidence.comparing import TOLERANCE
from ..bundles.contents import Contents
from .literals import value_literal

SETTINGS = {
    "tolerance": (TOLERANCE, "the relative difference from a recorded number that still passes"),
    "input_folder": (None, "stands for /mount/input; by default, the files that came with this notebook"),
    "output_folder": (None, "stands for /mount/output; by default, a new folder under toolmaker-output"),
    "grant": ("", 'what you allow the tool, if it asks: "network" and the names of your variables'),
    "relock": (False, "on another platform: resolve the same versions again"),
}


def free_name(name: str, record: Record) -> str:
    """Add underscores to the name of a notebook variable until it differs from all the tool's parameters."""
    return free_name(f"{name}_", record) if any(p.name == name for p in record.spec.parameters) else name


def _literal(source: str | ast.expr) -> Any:
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return syntax.literal(source)
    return ...


def _first_call(contents: Contents) -> dict[str, Any]:
    """The first example call's arguments by name, with `...` for those that are the maker's variables or files."""
    spec = contents.record.spec
    if spec.invocation:
        return spec.invocation.arguments
    examples = tuple(contents.recorded.cases.examples) if contents.recorded.results else spec.examples
    nodes = example_arguments(replace(contents.record, spec=replace(spec, examples=examples)))
    paths = {p.name for p in spec.parameters if p.role}
    return {
        name: ... if name in paths or re.search(r"""/|\w\.[A-Za-z]\w*['"]""", ast.unparse(node)) else _literal(node)
        for name, node in nodes.items()
    }


def defaults(contents: Contents) -> dict[str, Any]:
    """Each parameter's value, where that can be written as a literal."""
    given = _first_call(contents)

    def default(parameter: Parameter) -> Any:
        value = given[parameter.name] if parameter.name in given else _literal(parameter.default or "...")
        return value if value_literal(value) else ...

    return {parameter.name: default(parameter) for parameter in contents.record.spec.parameters}


def parameters_cell(contents: Contents) -> str:
    values = {name: value_literal(value) or "..." for name, value in defaults(contents).items()}
    lines = [f"{name} = {text}" for name, text in values.items()]
    if "..." in values.values():
        lines.insert(0, "# `...` stands for the recorded case's value, or else the tool's default.")
    settings = (f"{free_name(n, contents.record)} = {value_literal(v)}  # {text}" for n, (v, text) in SETTINGS.items())
    return "\n".join([*lines, "", *settings]).strip()
