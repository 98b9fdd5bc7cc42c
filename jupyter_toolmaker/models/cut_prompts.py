"""Noticing that a server has read only a part of the prompt. Ollama does so in silence when its window is full."""

import json
import re
from collections.abc import Sequence

from .interface import Message
from .usage import count

# Tokenizers first split a text at about these places, and no token reaches across them.
_PIECE = re.compile(r"[^\w\s]?[^\W\d_]+|\d{1,3}|(?:[^\w\s]|_)+\n*|\n\s*")
_FEWEST = 1000  # no window is this small, so a smaller count only shows that the server counts in another way


def from_ollama(answer: Message) -> bool:
    return answer.get("system_fingerprint") == "fp_ollama"


def tokens_read_if_cut(answer: Message, messages: Sequence[Message], tools: Sequence[Message]) -> int:
    """How many tokens the server read, if that cannot have been all. Otherwise 0."""
    read = count(answer.get("usage"), "prompt_tokens")
    calls = (call["function"]["arguments"] for message in messages for call in message.get("tool_calls", ()))
    text = "\n".join([*(message["content"] for message in messages), *calls])
    # One long message is cut to the window or to half of it, which is a power of two, give or take a few marks.
    at_a_window = any(abs(read - 2**power) <= (5 if from_ollama(answer) else 1) for power in range(11, 19))
    if at_a_window and read < (len(text) + len(json.dumps(tools))) / 4.5:
        return read
    # Of several messages it drops the oldest, which is the task. The tools are not counted: templates shorten them.
    return read if from_ollama(answer) and _FEWEST < read < 0.9 * min(len(_PIECE.findall(text)), len(text) / 4) else 0
