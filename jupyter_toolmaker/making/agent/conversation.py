"""A conversation in which the model looks around until it decides something."""

import json
from collections import Counter
from collections.abc import Callable, Sequence

import msgspec

from ...errors import ContextError, ModelError
from ...models.client import ModelClient
from ...models.interface import ActionCall, Message, Reply
from .actions import Action, Look, name_of_action, schema
from .prompting import clipped

_MOST_USELESS_REPLIES = 4  # in a row
_CHARACTERS_A_TOKEN = 3
_SMALLEST_WINDOW = 3500  # below this, the instructions and the actions leave no room for the task


def _size(messages: Sequence[Message]) -> int:
    return len(json.dumps(messages, ensure_ascii=False))


def shortened_to_fit(messages: list[Message], room: int) -> list[Message]:
    """Shorten to `room` characters: first clip old answers, then drop old turns, and last cut the longest texts."""
    messages = [dict(message) for message in messages]
    for message in messages[2:-2]:
        if _size(messages) > room and message["role"] == "tool":
            message["content"] = clipped(message["content"], 400)
    turns = [number for number, message in enumerate(messages) if message["role"] == "assistant"]
    start = next((n for n in turns if _size(messages[:2] + messages[n:]) <= room), turns[-1] if turns else 2)
    messages = messages[:2] + messages[start:]
    for _ in range(60):
        if _size(messages) > room:
            longest = max(messages[1:], key=lambda message: len(message["content"]))
            text = longest["content"]
            # The task begins with the stub and ends with the map, which is the part that can be done without.
            longest["content"] = (
                text[: len(text) * 9 // 10] if longest is messages[1] else clipped(text, len(text) * 3 // 4)
            )
    return messages


class Conversation:
    def __init__(
        self,
        client: ModelClient,
        purpose: str,
        system: str,
        task: str,
        actions: Sequence[type[Action]],
        figures: Sequence[bytes] = (),
    ) -> None:
        self._client, self._purpose, self._figures = client, purpose, figures
        self._messages: list[Message] = [{"role": "system", "content": system}, {"role": "user", "content": task}]
        self._kinds = {name_of_action(kind): kind for kind in actions}
        self._tools = [schema(kind) for kind in actions]
        self._waiting = ""  # the id of the decision's call, which `tell` answers

    def decide(self, look: Callable[[Action], str] | None = None) -> Action:
        """Answer the model's `Look` actions with `look`, until it calls another action, which is returned."""
        stuck, seen = 0, Counter[tuple[Action, str]]()
        while stuck < _MOST_USELESS_REPLIES:
            reply, decision, useful = self._ask(), None, False
            if not reply.calls:
                self._messages.append(
                    {"role": "user", "content": f"Answer by calling one of: {', '.join(self._kinds)}."}
                )
            for call in reply.calls:
                action = self._parse_action(call)
                if isinstance(action, str):
                    self._answer(call.id, action)
                elif decision:
                    self._answer(call.id, "Not run: it came after your decision.")
                elif isinstance(action, Look) and look:
                    answer = look(action)
                    seen[action, answer] += 1
                    if seen[action, answer] > 1:
                        answer += "\n[You did this before, with the same result. Do something else.]"
                    else:
                        useful = True
                    self._answer(call.id, answer)
                else:
                    decision, self._waiting = action, call.id
            if decision:
                return decision
            stuck = 0 if useful else stuck + 1
        raise ModelError(
            f"{self._client.model.name} gave {_MOST_USELESS_REPLIES} replies in a row that were malformed or only repeated "
            "themselves. Use a stronger model, or give a --hint.",
            passing=False,
        )

    def tell(self, outcome: str) -> None:
        """Say what came of the last decision."""
        self._answer(self._waiting, outcome)

    def _answer(self, call: str, text: str) -> None:
        self._messages.append({"role": "tool", "tool_call_id": call, "content": text})

    def _parse_action(self, call: ActionCall) -> Action | str:
        """The action that the model called, or else a message that tells it what is wrong with the call."""
        if call.name not in self._kinds:
            return f"There is no action `{call.name}`. Use one of: {', '.join(self._kinds)}."
        try:
            return msgspec.convert(
                _without_nulls(json.loads(call.arguments or "{}")), self._kinds[call.name], strict=False
            )
        except (ValueError, msgspec.ValidationError) as error:
            return f"The arguments are malformed: {error}. Call it again."

    def _ask(self) -> Reply:
        while True:
            room = self._client.window * _CHARACTERS_A_TOKEN - _size(self._tools)
            # What was cut stays cut, and with room to spare, so that the next requests begin alike and are cached.
            if _size(self._messages) > room:
                self._messages = shortened_to_fit(self._messages, room * 4 // 5)
            try:
                reply = self._client.ask(self._purpose, self._messages, self._tools, self._figures)
                break
            except ContextError:
                # The real window is smaller than the setting says.
                self._client.window = (_size(self._messages) + _size(self._tools)) // _CHARACTERS_A_TOKEN * 2 // 3
                if self._client.window < _SMALLEST_WINDOW:
                    raise
        self._messages.append(reply.as_message())
        return reply


def _without_nulls(value: object) -> object:
    """Drop null fields, which models often write for a field that they mean to leave out."""
    return {k: _without_nulls(v) for k, v in value.items() if v is not None} if isinstance(value, dict) else value
