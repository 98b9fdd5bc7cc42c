"""The spec, code, examples and model of a make."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import replace

from ..core.record import Spec, modules_in
from ..core.spec.names import self_contained, statements
from ..errors import SpecError
from ..installing.wrap import wrapped_name
from ..models.client import connect
from ..models.interface import Model
from .agent.papers import paper_text
from .evidence.cases import Cases, capture
from .evidence.stand_ins import given_stand_ins, stand_in_cases
from .request import MakeRequest


@dataclass(frozen=True)
class Inputs:
    """What a make starts from, besides its source."""

    spec: Spec
    code: str | None
    cases: Cases
    model: Model | None
    paper: str
    stand_ins: Mapping[str, Any]


def _names_in(request: MakeRequest) -> set[str]:
    """The names that a function of the cell and its examples mention."""
    spec = request.body.spec
    nodes: list[ast.AST] = [node for node in statements(spec.text) if getattr(node, "name", "") == spec.name]
    nodes += [node for example in spec.examples for node in statements(example.source)]
    return {inner.id for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name)} - {spec.name}


def cell_requests(request: MakeRequest) -> list[MakeRequest]:
    """A request for each tool of the cell, with the last function's last. Raises if they cannot be made together."""
    others = request.others()
    if request.name in (other.name for other in others):
        raise SpecError(f"--name {request.name} is the name of another tool of the cell. Choose another.")
    unwritten = {one.body.spec.name for one in (*others, request) if one.body.code is None}
    for one in (*others, request) if others else ():
        if used := sorted(_names_in(one) & unwritten):
            raise SpecError(
                f"`{one.body.spec.name}` uses the stub `{used[0]}`, whose code an AI model writes apart from it. "
                f"Write the body of `{used[0]}`, or do without it there."
            )
    return [*others, request]


def check_inputs(request: MakeRequest, namespace: Mapping[str, Any], words: str | None = None) -> Inputs:
    """Collect a make's inputs, and raise any error in them before the long work begins."""
    spec, code, options = request.body.spec, request.body.code, request.options
    if options.wrap:
        modules = modules_in(options.wrap)
        spec = replace(spec, name=modules[0].replace(".", "_") if modules else wrapped_name(options.wrap))
    cases = capture(spec, {spec.name, options.name or spec.name}, namespace, request.body.data, words)
    if code or options.wrap:
        paper = ""
        with suppress(SpecError):  # here it is read only for the versions that it states, and may be a mere reference
            paper = paper_text(options.paper, request.settings) if options.paper else ""
        return Inputs(spec, code and self_contained(code, namespace), cases, None, paper, {})
    stand_ins = given_stand_ins(options.stand_in, namespace)
    if options.private:
        with TemporaryDirectory() as folder:  # so that a missing stand-in is asked for now
            stand_in_cases(cases, stand_ins, Path(folder))
    model = connect(request.settings)
    return Inputs(
        spec, None, cases, model, paper_text(options.paper, request.settings) if options.paper else "", stand_ins
    )
