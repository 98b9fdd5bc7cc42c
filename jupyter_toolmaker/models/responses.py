"""OpenAI's Responses API, with nothing stored on the server: each request brings the reasoning back, encrypted."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .faults import Fault
from .interface import OUTPUT_ITEMS, ActionCall, Message, Reply
from .progress import Progress
from .streams import DONE
from .usage import spent

_PARTS = {"reasoning_summary_text": "thinking", "reasoning_text": "thinking", "output_text": "writing"}


def _part(part: Message) -> Message:
    if part["type"] == "text":
        return {"type": "input_text", "text": part["text"]}
    return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}


def _items(message: Message) -> Iterator[Message]:
    content, own = message["content"], message.get(OUTPUT_ITEMS, ())
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": content}
    elif own:
        yield from own
    elif content:
        yield {"role": message["role"], "content": content if isinstance(content, str) else list(map(_part, content))}
    for call in message.get("tool_calls", ()):
        if not any(item.get("call_id") == call["id"] for item in own):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def response_request(messages: Sequence[Message], tools: Sequence[Message]) -> Message:
    # Here a schema is strict unless it says otherwise, and a strict one has no optional fields.
    flat = [{"type": "function", **tool["function"], "strict": False} for tool in tools]
    items = [item for message in messages for item in _items(message)]
    return {"input": items, "store": False} | ({"tools": flat} if flat else {})


def whole_response(events: Iterable[Any], progress: Progress) -> Message:
    """Follow a streamed response to its last event, which holds all of it."""
    done, calling = list[Message](), ""
    for event in events:
        if event == DONE:
            break
        kind = str(event.get("type")).removeprefix("response.")
        if kind == "error" or event.get("error"):
            raise Fault.inside(event.get("error") or event)
        if "output" in event:  # it was not streamed
            return dict(event)
        if kind in ("completed", "incomplete", "failed"):
            # The reasoning is sure to be whole only where its own event ends it.
            listed = event["response"].get("output") or []
            return {"status": kind, **event["response"], "output": done if len(done) >= len(listed) else listed}
        if kind == "output_item.done":
            done.append(event["item"])
        elif kind == "output_item.added":
            calling = event["item"].get("name", "")
        elif kind == "function_call_arguments.delta":
            progress.write(calling, event["delta"], code=True)
        elif kind == "reasoning_summary_part.done":
            progress.write("thinking", "\n")
        elif kind.endswith(".delta") and (part := _PARTS.get(kind.removesuffix(".delta"))):
            progress.write(part, event["delta"])
    raise Fault("its reply broke off")


def _to_repeat(output: list[Message]) -> list[Message]:
    """The items as they must come back: all or none, since the server checks that reasoning and calls stay paired."""
    if any(
        item["type"] == "reasoning" and not (item.get("encrypted_content") or item.get("content")) for item in output
    ):
        return []  # the server would look for it by its id, and has stored nothing
    while output and output[-1]["type"] == "reasoning":  # it is refused with nothing after it
        output = output[:-1]
    return [{key: value for key, value in item.items() if value is not None} for item in output]


def read_response(answer: Any, model: str, prompt_size: int) -> Reply:
    """Turn a server's JSON into a `Reply`, or raise `Fault`. `prompt_size` is in characters."""
    try:
        if answer.get("error") or answer.get("status") in ("failed", "cancelled"):
            raise Fault.inside(answer.get("error") or "its reply broke off")
        if (answer.get("incomplete_details") or {}).get("reason") == "content_filter":
            raise Fault("the reply was stopped by its content_filter", 400)
        output = list(answer["output"])
        parts = [part for item in output if item["type"] == "message" for part in item["content"]]
        text = "\n".join(part.get("text") or part.get("refusal") or "" for part in parts)
        calls = tuple(
            ActionCall(str(item["call_id"]), str(item["name"]), str(item["arguments"] or "{}"))
            for item in output
            if item["type"] == "function_call"
        )
        tokens, cost = spent(answer, ("input_tokens", "output_tokens"), (prompt_size, len(json.dumps(output))), model)
    except (AttributeError, LookupError, TypeError):
        raise Fault("its answer is not one of the Responses API") from None
    if answer.get("status") == "incomplete":
        return Reply(text, (), tokens, cost, cut=True)
    items = _to_repeat(output)
    return Reply(text, calls, tokens, cost, {OUTPUT_ITEMS: items} if items else {})
