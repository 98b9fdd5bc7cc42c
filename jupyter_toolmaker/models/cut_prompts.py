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


def tokens_read_if_cut(
    answer: Message, messages: Sequence[Message], tools: Sequence[Message], window: int | None
) -> int:
    """How many tokens the server read, if that cannot have been all. Otherwise 0."""
    read, ollama = count(answer.get("usage"), "prompt_tokens"), from_ollama(answer)
    calls = (call["function"]["arguments"] for message in messages for call in message.get("tool_calls", ()))
    text = "\n".join([*(message["content"] for message in messages), *calls])
    size, pieces = len(text) + len(json.dumps(tools)), len(_PIECE.findall(text))
    # One long message is cut to the window or to half of it, give or take a few marks. Most windows are powers of two.
    limits = [window, window // 2] if window else [2**power for power in range(11 if ollama else 12, 19)]
    if any(abs(read - limit) <= (5 if ollama else 1) for limit in limits):
        return read if read < max(size / (4 if ollama else 5), 0.9 * pieces) else 0
    # Of several messages it drops the oldest, which is the task. The tools are not counted: templates shorten them.
    return read if ollama and _FEWEST < read < 0.9 * min(pieces, len(text) / 4) else 0
