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
        """The reply as the next request must repeat it."""
        if not self.calls:  # several servers refuse a turn that is empty
            return {"role": "assistant", "content": self.text.strip() or "(no answer)"}
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": _valid(c.arguments)}} | c.echo
            for c in self.calls
        ]
        return {"role": "assistant", "content": self.text, "tool_calls": calls} | self.echo


def _valid(arguments: str) -> str:
    """Some servers parse the earlier calls in a request, and refuse it for one that is no JSON object."""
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
