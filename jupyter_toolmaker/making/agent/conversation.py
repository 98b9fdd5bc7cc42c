"""A conversation in which the model looks around until it decides something."""

import json
from collections import Counter
from collections.abc import Callable, Sequence

import msgspec

from ...core.events import Note
from ...errors import ContextError, ModelError
from ...models.client import ModelClient
from ...models.interface import ActionCall, Message, Reply, without_echo
from .actions import Action, Look, name_of_action, schema
from .prompting import clipped

_MOST_USELESS_REPLIES = 4  # in a row
_CHARACTERS_A_TOKEN = 3
_SMALLEST_WINDOW = 3500  # below this, the instructions and the actions leave no room for the task
_BE_BRIEF = "Your reply was cut off at its length limit, so none of it was used. Think less, and answer more briefly."


def _size(messages: Sequence[Message]) -> int:
    return len(json.dumps(messages, ensure_ascii=False))


def _text_size(messages: Sequence[Message]) -> int:
    return _size(list(map(without_echo, messages)))


def _weight(messages: Sequence[Message]) -> int:
    """The size with the reasoning that goes back, which counts half: encrypted, it is far longer than its tokens."""
    return (_size(messages) + _text_size(messages)) // 2


def shortened_to_fit(messages: list[Message], room: int) -> list[Message]:
    """Shorten to `room` characters: first clip old answers, then drop old turns, and last cut the longest texts.

    A turn stays or goes with all its reasoning, since servers refuse a call without it.
    """
    messages = [dict(message) for message in messages]
    for message in messages[2:-2]:
        if _weight(messages) > room and message["role"] == "tool":
            message["content"] = clipped(message["content"], 400)
    turns = [number for number, message in enumerate(messages) if message["role"] == "assistant"]
    start = next((n for n in turns if _weight(messages[:2] + messages[n:]) <= room), turns[-1] if turns else 2)
    messages = messages[:2] + messages[start:]
    for _ in range(60):
        if _text_size(messages) > room:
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
            "themselves. Use a stronger AI model, or give a --hint.",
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
        reply = self._ask_within_the_window()
        if reply.cut:
            self._client.context.emit(
                Note("The AI model's reply was cut off at its length limit", "It is asked again.")
            )
            window = self._client.model.window
            if window and reply.tokens > 0.95 * window and self._tokens() * 2 // 3 >= _SMALLEST_WINDOW:
                self._client.narrow(self._tokens() * 2 // 3)  # the prompt has left the reply no room
            self._messages += [{"role": "assistant", "content": "(cut off)"}, {"role": "user", "content": _BE_BRIEF}]
            reply = self._ask_within_the_window()
        if reply.cut:
            raise ModelError(
                f"The reply of {self._client.model.name} was cut off twice at its length limit. Raise the server's limit on "
                "output tokens or its context window, or lower TOOLMAKER_REASONING_EFFORT; the make then resumes."
            )
        self._messages.append(reply.as_message())
        return reply

    def _tokens(self) -> int:
        return min((_weight(self._messages) + _size(self._tools)) // _CHARACTERS_A_TOKEN, self._client.window)

    def _ask_within_the_window(self) -> Reply:
        while True:
            if (window := self._client.window) < _SMALLEST_WINDOW:
                raise ContextError(
                    f"The context window of {self._client.model.name} holds only {window:,} tokens, which leaves no room "
                    "for the task. Start its server with 32768 or more (OLLAMA_CONTEXT_LENGTH, or vLLM's --max-model-len)."
                )
            room = window * _CHARACTERS_A_TOKEN - _size(self._tools)
            # What was cut stays cut, and with room to spare, so that the next requests begin alike and are cached.
            if _weight(self._messages) > room:
                self._messages = shortened_to_fit(self._messages, room * 4 // 5)
                self._client.say_shortened(
                    f"It may hold {window:,} tokens, by TOOLMAKER_CONTEXT_TOKENS or the server's own limit."
                )
            try:
                return self._client.ask(self._purpose, self._messages, self._tools, self._figures)
            except ContextError as error:
                # The real window is smaller than the setting says. Unless the server has just told it, it is guessed.
                if self._client.window == window:
                    if self._tokens() <= _SMALLEST_WINDOW:
                        raise
                    self._client.narrow(max(self._tokens() * 2 // 3, _SMALLEST_WINDOW))
                self._client.say_shortened(str(error))


def _without_nulls(value: object) -> object:
    """Drop null fields, which models often write for a field that they mean to leave out."""
    return {k: _without_nulls(v) for k, v in value.items() if v is not None} if isinstance(value, dict) else value
