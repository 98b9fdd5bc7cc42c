"""The client for a model: every call is budgeted, masked and journalled, and a resumed make replays it for free."""

import json
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

import msgspec
from msgspec.structs import replace

from ..core.events import Emit, ModelCall, Note
from ..core.settings import Toolmaker
from ..core.texts import masked
from ..errors import ModelError
from .budget import Budget
from .interface import Message, Model, Reply


def connect(settings: Toolmaker) -> Model:
    if not settings.model:
        raise ModelError(
            "Writing this tool needs a model, and none is set. Set TOOLMAKER_MODEL and OPENAI_API_KEY "
            "(and OPENAI_BASE_URL for another endpoint), or use no model: write the function's body, or use --wrap."
        )
    from .openai_compatible import OpenAICompatible  # the SDK takes a second to import

    model = OpenAICompatible(settings)
    model.check()
    return model


class CallContext(Protocol):
    """The parts of a `RunContext` that a `ModelClient` needs."""

    @property
    def settings(self) -> Toolmaker: ...
    @property
    def emit(self) -> Emit: ...
    @property
    def secrets(self) -> Mapping[str, str]: ...


class ModelClient:
    def __init__(self, model: Model, context: CallContext, budget: Budget, earlier: Iterable[ModelCall]) -> None:
        self.model, self.context, self._budget, self._earlier = model, context, budget, deque(earlier)
        self.window = context.settings.context_tokens
        self._sent: set[str] = set()

    def ask(
        self, purpose: str, messages: Sequence[Message], tools: Sequence[Message], figures: Sequence[bytes]
    ) -> Reply:
        if self._earlier and self._earlier[0].purpose == purpose:
            earlier = self._earlier.popleft()
            self.context.emit(replace(earlier, replayed=True))
            return msgspec.convert(earlier.reply, Reply)
        self._earlier.clear()  # This make has taken another path, so the rest no longer applies.
        self._budget.allow_a_call()
        secrets = {name: json.dumps(value)[1:-1] for name, value in self.context.secrets.items()}
        messages = json.loads(masked(json.dumps(messages), secrets))
        reply = self.model.complete(messages, tools, self._budget.seconds_left(), figures)
        self._budget.spend(reply)
        shown = [
            {"role": "user", "content": f"[a PNG of {len(figure):,} bytes that the tool drew]"} for figure in figures
        ]
        new = {json.dumps(message): message for message in (*messages, *shown) if json.dumps(message) not in self._sent}
        self._sent.update(new)
        self.context.emit(
            ModelCall(purpose, msgspec.to_builtins(reply), reply.tokens, reply.cost, sent=tuple(new.values()))
        )
        if self._budget.first_unpriced(reply):
            self.context.emit(
                Note(f"No price is known for {self.model.name}", "Calls, tokens and time are limited; money is not.")
            )
        return reply
