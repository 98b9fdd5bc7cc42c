"""What the agent needs from a model. Messages and tools are in the Chat Completions format."""

from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct

Message = dict[str, Any]


class ActionCall(Struct, frozen=True):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, which may be broken


class Reply(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    calls: tuple[ActionCall, ...] = ()
    tokens: int = 0
    cost: float | None = None  # None where the model's price is unknown


class Model(Protocol):
    name: str

    def check(self) -> None:
        """Raise `ModelError` now if the endpoint is unreachable or refuses the key. Costs nothing."""

    def complete(
        self, messages: Sequence[Message], tools: Sequence[Message], seconds: float, figures: Sequence[bytes] = ()
    ) -> Reply:
        """`figures` are PNGs that go with the first user message, if the model can see."""
