"""The Chat Completions API, read leniently, since few servers follow OpenAI's schema exactly."""

import json
import re
import uuid
from collections.abc import Iterable, Sequence
from typing import Any

from .faults import Fault
from .interface import OUTPUT_ITEMS, ActionCall, Message, Reply, is_object
from .progress import Progress
from .streams import DONE
from .usage import spent

# Thinking models refuse the next request, or lose their thread, unless their calls come back with these.
_THINKING = ("reasoning_content", "reasoning")  # DeepSeek and llama.cpp; Ollama, vLLM and OpenRouter
_MESSAGE_FIELDS_TO_REPEAT = (*_THINKING, "reasoning_details")  # OpenRouter
_CALL_FIELDS_TO_REPEAT = ("extra_content",)  # Gemini


def completion_request(messages: Sequence[Message], tools: Sequence[Message]) -> Message:
    plain = [{key: value for key, value in message.items() if key != OUTPUT_ITEMS} for message in messages]
    return {"messages": plain} | ({"tools": tools} if tools else {})


def _joined(content: Any) -> str:
    if isinstance(content, list):  # Mistral gives parts, with its thinking among them
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _written(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments) if arguments else ""


def _add_call(calls: list[Message], piece: Message, progress: Progress) -> None:
    function = piece.get("function") or {}
    name, arguments, index = function.get("name"), _written(function.get("arguments")), piece.get("index")
    call = next((call for call in reversed(calls) if index in (None, call["index"])), None)
    # Gemini numbers all its calls alike or not at all, and may give them no id.
    if not call or (
        name
        and call["function"]["name"]
        and (piece.get("id") not in (None, "", call["id"]) or (arguments and is_object(call["function"]["arguments"])))
    ):
        calls.append(call := {"index": index, "id": "", "function": {"name": "", "arguments": ""}})
    call |= {key: piece[key] for key in ("id", *_CALL_FIELDS_TO_REPEAT) if piece.get(key)}
    call["function"] = {
        "name": name or call["function"]["name"],
        "arguments": call["function"]["arguments"] + arguments,
    }
    progress.write(call["function"]["name"], arguments, code=True)


def _add_detail(details: list[Message], piece: Message) -> None:
    """OpenRouter streams a block of thinking in pieces and signs it last. Only the whole block matches its signature."""
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
    last = details[-1] if details else {}
    if key and (last.get("type"), last.get("index")) == (piece["type"], piece.get("index")):
        text = (last.get(key) or "") + (piece.get(key) or "")
        last |= {name: value for name, value in piece.items() if value} | {key: text}
    else:
        details.append(dict(piece))


def _add(message: Message, delta: Message, progress: Progress) -> None:
    for key in (*_THINKING, "content", "refusal"):
        if delta.get(key) is not None:
            message[key] = message.get(key, "") + _joined(delta[key])
    progress.write("thinking", _joined(next(filter(None, map(delta.get, _THINKING)), "")))
    progress.write("writing", _joined(delta.get("content")))
    for piece in delta.get("reasoning_details") or ():
        _add_detail(message.setdefault("reasoning_details", []), piece)
    for piece in delta.get("tool_calls") or ():
        _add_call(message.setdefault("tool_calls", []), piece, progress)
    if delta.get("extra_content") and message.get("tool_calls"):  # Gemini may send a call's signature after it
        message["tool_calls"][0].setdefault("extra_content", delta["extra_content"])


def whole_completion(chunks: Iterable[Any], progress: Progress) -> Message:
    """Put a streamed completion together, as the server would have sent it in one piece."""
    answer: Message = {}
    whole: Message = {"message": {}}
    for chunk in chunks:
        if chunk == DONE:
            break
        if isinstance(chunk, list):
            raise Fault.inside(chunk[0].get("error"))
        choice = (chunk.get("choices") or [{}])[0]  # the chunk with the usage has none, nor has Azure's first
        if error := chunk.get("error") or choice.get("error"):
            raise Fault.inside(error)
        if "message" in choice and "delta" not in choice:
            return dict(chunk)
        answer |= {key: value for key, value in chunk.items() if value}
        _add(whole["message"], choice.get("delta") or {}, progress)
        whole["finish_reason"] = choice.get("finish_reason") or whole.get("finish_reason")
    else:
        if not whole.get("finish_reason"):
            raise Fault("its reply broke off" if whole["message"] else "its answer is no chat completion")
    return answer | {"choices": [whole]}


def _call(call: Message) -> ActionCall:
    function = call["function"]
    return ActionCall(
        str(call.get("id") or uuid.uuid4().hex[:9]),
        str(function.get("name") or ""),
        _written(function.get("arguments")) or "{}",
        {key: call[key] for key in _CALL_FIELDS_TO_REPEAT if call.get(key)},
    )


def read_completion(answer: Any, model: str, prompt_size: int) -> Reply:
    """Turn a server's JSON into a `Reply`, or raise `Fault`. `prompt_size` is in characters."""
    try:
        message, ending = answer["choices"][0]["message"], str(answer["choices"][0].get("finish_reason"))
        if ending.startswith(("content_filter", "refusal")):
            raise Fault(f"the reply was stopped by its content_filter: {ending}", 400)
        if ending in ("error", "abort"):
            raise Fault("its reply broke off")
        # A server with no parser for a model's thinking leaves it in the text, and with it actions it only considered.
        text = re.sub(r"(?s)\A.*?</think>\s*", "", _joined(message.get("content") or message.get("refusal")))
        calls = tuple(map(_call, message.get("tool_calls") or ()))
        sizes = (prompt_size, len(json.dumps(message)))
        tokens, cost = spent(answer, ("prompt_tokens", "completion_tokens"), sizes, model)
    except (AttributeError, LookupError, TypeError):
        raise Fault("its answer is no chat completion") from None
    if ending.lower() in ("length", "max_tokens", "model_length"):
        return Reply(text, (), tokens, cost, cut=True)
    echo = {key: message[key] for key in _MESSAGE_FIELDS_TO_REPEAT if calls and message.get(key) is not None}
    return Reply(text, calls, tokens, cost, echo)
