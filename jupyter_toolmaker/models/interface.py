"""What the agent needs from a model. Messages and tools are in the Chat Completions format."""

import json
from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct, field

Message = dict[str, Any]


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

    def as_message(self) -> Message:
        """This reply as a message in the conversation, for the next request."""
        if not self.calls:  # several servers refuse a turn that is empty
            return {"role": "assistant", "content": self.text.strip() or "(no answer)"}
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": _valid_json(c.arguments)}}
            | c.echo
            for c in self.calls
        ]
        return {"role": "assistant", "content": self.text, "tool_calls": calls} | self.echo


def _valid_json(arguments: str) -> str:
    """Replace arguments that are not a JSON object, since some servers reject a request with them."""
    try:
        return arguments if isinstance(json.loads(arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


class Model(Protocol):
    name: str

    def check(self) -> None:
        """Raise `ModelError` now if the endpoint is unreachable or refuses the key. Costs nothing."""

    def complete(
        self, messages: Sequence[Message], tools: Sequence[Message], seconds: float, figures: Sequence[bytes] = ()
    ) -> Reply:
        """`figures` are PNGs that go with the first user message, if the model can see."""
