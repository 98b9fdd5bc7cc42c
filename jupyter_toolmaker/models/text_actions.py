"""Actions written as plain text, for servers and models that have no tool calling."""

import json
import re
import uuid
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from .interface import ActionCall, Message

_MAX_OBJECTS = 200  # a model that is stuck may begin thousands of objects and end none
_BLOCK = re.compile(r"(?s)```(\w*)[ \t\r]*\n(.*?)```")
_INSTRUCTIONS = """

To act, reply with one JSON object, and nothing after it: {"name": "ACTION", "arguments": {...}}
The actions are:
"""


def as_text(messages: Sequence[Message], tools: Sequence[Message]) -> list[Message]:
    """Rewrite the conversation with its actions as text, and with alternating roles, as chat templates need."""
    plain: list[Message] = []
    for message in messages:
        calls = (call["function"] for call in message.get("tool_calls", ()))
        written = [f'{{"name": {json.dumps(call["name"])}, "arguments": {call["arguments"]}}}' for call in calls]
        role = "user" if message["role"] == "tool" else message["role"]
        content = "\n".join(written) or message["content"]
        if role == "system" and tools:
            content += _INSTRUCTIONS + "\n".join(json.dumps(tool["function"]) for tool in tools)
        if plain and plain[-1]["role"] == role:
            plain[-1]["content"] += f"\n\n{content}"
        else:
            plain.append({"role": role, "content": content})
    return plain


def _objects(text: str) -> Iterator[dict[str, Any]]:
    end = 0
    for start in islice(re.finditer(r'\{\s*"(name|arguments|parameters)"\s*:', text), _MAX_OBJECTS):
        if start.start() >= end:
            try:
                found, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            yield found


def actions_in(text: str, tools: Sequence[Message]) -> tuple[ActionCall, ...]:
    """Find the actions written in a reply's text. A block of code on its own counts as `submit`."""
    names = [tool["function"]["name"] for tool in tools]
    found = [(a["name"], a.get("arguments", a.get("parameters", {}))) for a in _objects(text) if a.get("name") in names]
    if not found and "submit" in names:
        blocks = (block for block in _BLOCK.finditer(text) if block[1].lower() in ("", "py", "python", "python3"))
        if code := next((block for block in blocks if re.search(r"\bdef ", block[2])), None):
            found.append(("submit", {"reasoning": text[: code.start()].strip(), "code": code[2]}))
    return tuple(
        ActionCall(uuid.uuid4().hex[:9], name, arguments if isinstance(arguments, str) else json.dumps(arguments))
        for name, arguments in found
    )
