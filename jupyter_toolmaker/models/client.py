"""The client for a model: every call is budgeted, masked and journalled, and a resumed make replays it for free."""

import json
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

import msgspec
from msgspec.structs import replace

from ..core.events import ASKING, Emit, ModelCall, Note, reported
from ..core.settings import Toolmaker
from ..core.texts import masked
from ..errors import ModelError
from .budget import Budget
from .interface import OUTPUT_ITEMS, Message, Model, Reply
from .progress import Progress
from .setting_up import no_model


def connect(settings: Toolmaker) -> Model:
    if not settings.model:
        raise ModelError(no_model("Writing this tool", "To do without one, write the function's body, or use --wrap."))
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
        self.model, self.context, self._budget = model, context, budget
        # Replies that were cut off would only stop the make again, though the user has since raised the limit.
        self._earlier = deque(call for call in earlier if not call.reply.get("cut"))
        self._window = context.settings.context_tokens
        self._sent: set[str] = set()
        self._said_shortened = False

    @property
    def window(self) -> int:
        """The most tokens that a prompt may hold."""
        return min(self._window, self.model.window or self._window)

    def narrow(self, tokens: int) -> None:
        self._window = tokens

    def say_shortened(self, why: str) -> None:
        if not self._said_shortened:
            self._said_shortened = True
            self.context.emit(Note("Weaker mode: the prompt is shortened to fit the AI model's context window", why))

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
        seconds = self._budget.seconds_left()
        with reported(self.context.emit, ASKING):
            reply = self.model.complete(messages, tools, seconds, figures, Progress(self.context.emit))
            self._record(purpose, reply, messages, figures)
        if self._budget.first_unpriced(reply):
            self.context.emit(
                Note(f"No price is known for {self.model.name}", "Calls, tokens and time are limited; money is not.")
            )
        return reply

    def _record(self, purpose: str, reply: Reply, messages: Sequence[Message], figures: Sequence[bytes]) -> None:
        self._budget.spend(reply)
        # The items are large, and the journal has them already in the reply that brought them.
        messages = [{key: value for key, value in message.items() if key != OUTPUT_ITEMS} for message in messages]
        shown = [
            {"role": "user", "content": f"[a PNG of {len(figure):,} bytes that the tool drew]"} for figure in figures
        ]
        new = {json.dumps(message): message for message in (*messages, *shown) if json.dumps(message) not in self._sent}
        self._sent.update(new)
        self.context.emit(
            ModelCall(purpose, msgspec.to_builtins(reply), reply.tokens, reply.cost, sent=tuple(new.values()))
        )
