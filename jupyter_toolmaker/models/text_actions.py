"""Acting in plain text, for servers and models that have no tool calling."""

import json
import re
import uuid
from collections.abc import Sequence
from contextlib import suppress

from .protocol import ActionCall, Message

_HOW = """

To act, reply with one JSON object, and nothing after it: {"name": "ACTION", "arguments": {...}}
The actions are:
"""


def as_text(messages: Sequence[Message], tools: Sequence[Message]) -> list[Message]:
    """The conversation with its actions as text, in roles that alternate, as chat templates want them."""
    plain: list[Message] = []
    for message in messages:
        calls = (call["function"] for call in message.get("tool_calls", ()))
        written = [f'{{"name": {json.dumps(call["name"])}, "arguments": {call["arguments"]}}}' for call in calls]
        role, content = (
            "user" if message["role"] == "tool" else message["role"],
            "\n".join(written) or message["content"],
        )
        if role == "system" and tools:
            content += _HOW + "\n".join(json.dumps(tool["function"]) for tool in tools)
        if plain and plain[-1]["role"] == role:
            plain[-1]["content"] += f"\n\n{content}"
        else:
            plain.append({"role": role, "content": content})
    return plain


def actions_in(text: str, tools: Sequence[Message]) -> tuple[ActionCall, ...]:
    """The actions that a reply spells out. A block of code on its own is taken as handing that code in."""
    names, found, end = {tool["function"]["name"] for tool in tools}, [], 0
    for start in re.finditer(r'\{\s*"name"\s*:', text):
        with suppress(ValueError):
            if start.start() >= end:
                action, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
                if str(action["name"]) in names:
                    found.append((action["name"], action.get("arguments", action.get("parameters", {}))))
    code = re.search(r"(?s)```(?:python|py)?\n(.*?\bdef .*?)```", text)
    if code and not found and "submit" in names:
        found.append(("submit", {"reasoning": text[: code.start()].strip(), "code": code[1]}))
    return tuple(ActionCall(uuid.uuid4().hex[:9], name, json.dumps(arguments)) for name, arguments in found)
