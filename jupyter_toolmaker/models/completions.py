"""Reading a chat completion leniently, since few servers follow OpenAI's schema exactly."""

import json
import math
import re
import uuid
from contextlib import suppress
from typing import Any

import genai_prices

from .interface import ActionCall, Reply

# Thinking models refuse the next request unless their calls come back with these: DeepSeek, OpenRouter, Gemini.
_MESSAGE_FIELDS_TO_REPEAT = ("reasoning_content", "reasoning_details")
_CALL_FIELDS_TO_REPEAT = ("extra_content",)


def _text(content: Any) -> str:
    if isinstance(content, list):  # Mistral gives parts, with its thinking among them
        return "".join(part["text"] for part in content if part.get("type") == "text")
    # A server with no parser for a model's thinking leaves it in the text, and with it actions it only considered.
    return re.sub(r"(?s)\A.*?</think>\s*", "", content or "")


def _call(call: dict[str, Any]) -> ActionCall:
    function = call["function"]
    arguments = function.get("arguments") or "{}"
    return ActionCall(
        str(call.get("id") or uuid.uuid4().hex[:9]),
        str(function.get("name") or ""),
        arguments if isinstance(arguments, str) else json.dumps(arguments),
        {key: call[key] for key in _CALL_FIELDS_TO_REPEAT if call.get(key)},
    )


def _count(usage: dict[str, Any] | None, key: str) -> int:
    count = (usage or {}).get(key)
    return count if isinstance(count, int) and 0 < count < 2**40 else 0


def _cost(usage: dict[str, Any], read: int, written: int, names: tuple[str, str]) -> float | None:
    # A router's own price, which no table knows.
    if isinstance(usage.get("cost"), int | float) and 0 <= usage["cost"] < math.inf:
        return float(usage["cost"])
    cached = _count(usage.get("prompt_tokens_details"), "cached_tokens")
    used = genai_prices.Usage(input_tokens=read, output_tokens=written, cache_read_tokens=min(cached, read))
    for name in names:
        with suppress(LookupError, ValueError):
            return float(genai_prices.calc_price(used, name).total_price)
    return None


def read_completion(answer: Any, model: str, prompt_size: int) -> Reply:
    """Turn a server's JSON into a `Reply`, or raise `ValueError`. `prompt_size` is in characters."""
    try:
        # A router that has sent its 200 before the model fails can only say so in the body.
        if error := answer.get("error") or answer["choices"][0].get("error"):
            raise ValueError(error.get("message", error) if isinstance(error, dict) else error)
        message, usage = answer["choices"][0]["message"], answer.get("usage") or {}
        text = _text(message.get("content") or message.get("refusal"))
        calls = tuple(map(_call, message.get("tool_calls") or ()))
        # A server that reports no usage must still run into the budget. Some count thinking only in the total.
        read = _count(usage, "prompt_tokens") or prompt_size // 4
        written = _count(usage, "completion_tokens") or len(json.dumps(message)) // 4
        written = max(written, _count(usage, "total_tokens") - read)
        # On Azure `model` names a deployment, and only the answer names the real model.
        cost = _cost(usage, read, written, (model, str(answer.get("model"))))
    except (AttributeError, LookupError, TypeError):
        raise ValueError("its answer is no chat completion") from None
    echo = {key: message[key] for key in _MESSAGE_FIELDS_TO_REPEAT if calls and message.get(key) is not None}
    return Reply(text, calls, read + written, cost, echo)


def tokens_read_of_a_cut_prompt(answer: dict[str, Any], prompt_size: int) -> int:
    """How many tokens Ollama read, if it silently cut the prompt to fit its window. Otherwise 0."""
    read = _count(answer.get("usage"), "prompt_tokens")
    return read if answer.get("system_fingerprint") == "fp_ollama" and 1000 < read < prompt_size / 6 else 0
