"""Turning plain words into a stub, which the user sees before any code is written."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from ...core.events import Drafted, Phase
from ...core.options import Options
from ...core.record import Spec
from ...core.render.summaries import summary
from ...core.spec.bodies import normalised
from ...core.spec.functions import function_spec
from ...core.spec.names import import_line
from ...errors import MakeError, SpecError
from ...installing.survey import Survey
from ...models.client import ModelClient
from ..evidence.cases import Cases, capture
from ..evidence.stand_ins import stand_ins_for
from .actions import Draft, GiveUp
from .conversation import Conversation
from .prompting import prompt
from .repo_map import map_repository


def variables_named_in(words: str, namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The notebook's data that the words name. A plain string might be a key, so it must be named in backquotes."""
    names = [name for name in dict.fromkeys(re.findall(r"(?<!\w)[^\W\d_]\w*", words)) if name in namespace]
    data = [name for name in names if not callable(namespace[name]) and not import_line(name, namespace)]
    return {name: namespace[name] for name in data if _is_numeric_data(namespace[name]) or f"`{name}`" in words}


def _is_numeric_data(value: object) -> bool:
    numbers = isinstance(value, list | tuple) and value and all(isinstance(item, int | float) for item in value)
    return hasattr(value, "shape") or bool(numbers)


def read_stub(text: str) -> Spec:
    """Parse a model's stub. One with a body is refused, since the model's code would pass as the user's own."""
    spec = function_spec(normalised(text))
    if spec.form != "stub" or not spec.examples:
        raise SpecError(f"`{spec.name}` must have a docstring with an example, and no body.")
    return spec


def draft(
    client: ModelClient,
    survey: Survey,
    words: str,
    namespace: Mapping[str, Any],
    options: Options,
    stand_ins: Mapping[str, Any],
) -> tuple[Spec, Cases]:
    client.context.emit(Phase("Drafting the stub"))
    visible = variables_named_in(words, namespace)
    shown = stand_ins_for(visible, stand_ins) if options.private else visible
    variables = {name: summary(value) for name, value in shown.items()}
    task = prompt(
        "draft_task",
        words=words,
        variables=variables,
        options=options,
        repo_map=map_repository(survey, words, client.window // 4),
    )
    conversation = Conversation(client, "draft", prompt("draft"), task, (Draft, GiveUp))
    while isinstance(decision := conversation.decide(), Draft):
        try:
            spec = function_spec(decision.stub.strip())
            if not spec.examples:
                raise SpecError("The stub has no example. Add one.")
            cases = capture(spec, {spec.name}, visible, words=words)
        except SpecError as error:
            conversation.tell(str(error))
            continue
        client.context.emit(Drafted(spec.text))
        return replace(spec, form="words"), cases
    assert isinstance(decision, GiveUp)
    raise MakeError(f"The AI model found that this repository cannot do that: {decision.reason}\nTry another source.")
