"""The spec, code, examples and model of a make."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import replace

from ..core.record import Spec
from ..core.spec.names import self_contained
from ..errors import SpecError
from ..installing.wrap import wrapped_name
from ..models.client import connect
from ..models.interface import Model
from .agent.pages import paper_text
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


def check_inputs(request: MakeRequest, namespace: Mapping[str, Any], words: str | None = None) -> Inputs:
    """Collect a make's inputs, and raise any error in them before the long work begins."""
    spec, code, options = request.body.spec, request.body.code, request.options
    if options.wrap:
        spec = replace(spec, name=wrapped_name(options.wrap))
    cases = capture(spec, {spec.name, options.name or spec.name}, namespace, request.body.data, words)
    if code or options.wrap:
        paper = ""
        with suppress(SpecError):  # here it is read only for the versions that it states, and may be a mere reference
            paper = paper_text(options.paper) if options.paper else ""
        return Inputs(spec, code and self_contained(code, namespace), cases, None, paper, {})
    stand_ins = given_stand_ins(options.stand_in, namespace)
    if options.private:
        with TemporaryDirectory() as folder:  # so that a missing stand-in is asked for now
            stand_in_cases(cases, stand_ins, Path(folder))
    return Inputs(
        spec, None, cases, connect(request.settings), paper_text(options.paper) if options.paper else "", stand_ins
    )
