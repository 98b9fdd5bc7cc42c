"""What the agent needs from a model. Messages and tools are in the Chat Completions format."""

import json
from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct, field

from .progress import Progress

Message = dict[str, Any]
OUTPUT_ITEMS = "output_items"  # in a message: the turn as the Responses API gave it, with its encrypted reasoning


class ActionCall(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, which may be broken
    echo: Message = field(default_factory=dict)  # fields that the server wants back with this call


class Reply(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    calls: tuple[ActionCall, ...] = ()
    tokens: int = 0
    cost: float | None = None  # None where the model's price is unknown
    echo: Message = field(default_factory=dict)
    cut: bool = False  # it ended at a limit on its length, so nothing in it may be acted on

    def as_message(self) -> Message:
        """This reply as a message in the conversation, for the next request."""
        if not self.calls:  # several servers refuse a turn that is empty
            return {"role": "assistant", "content": self.text.strip() or "(no answer)"} | self.echo
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": _valid_json(c.arguments)}}
            | c.echo
            for c in self.calls
        ]
        return {"role": "assistant", "content": self.text, "tool_calls": calls} | self.echo


def is_object(arguments: str) -> bool:
    try:
        return isinstance(json.loads(arguments), dict)
    except (ValueError, RecursionError):
        return False


def _valid_json(arguments: str) -> str:
    """Replace arguments that are not a JSON object, since some servers reject a request with them."""
    return arguments if is_object(arguments) else "{}"


def without_echo(message: Message) -> Message:
    """The message without the reasoning that only the server that gave it can use."""
    plain: Message = {key: message[key] for key in ("role", "content", "tool_call_id") if key in message}
    calls = [{key: call[key] for key in ("id", "type", "function")} for call in message.get("tool_calls", ())]
    return plain | {"tool_calls": calls} if calls else plain


class Model(Protocol):
    name: str
    window: int | None  # in tokens, once the server has told it

    @property
    def api(self) -> str:
        """The API through which it is now asked, in words."""

    def check(self) -> None:
        """Raise `ModelError` now if the endpoint is unreachable or plainly refuses the key. Costs nothing."""

    def complete(
        self,
        messages: Sequence[Message],
        tools: Sequence[Message],
        seconds: float,
        figures: Sequence[bytes] = (),
        progress: Progress | None = None,
    ) -> Reply:
        """`figures` are PNGs that go with the first user message, if the model can see."""
