"""Answers as the model services put them on the wire, and a server that holds to the rules of the Responses API."""

import json

from jupyter_toolmaker.core.events import Note, Output
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.making.agent.actions import List, Submit, schema
from jupyter_toolmaker.models.client import connect
from jupyter_toolmaker.models.progress import Progress

from .model import ScriptedModel

USE_RESPONSES = (
    "Function tools with reasoning_effort are not supported for gpt-5.6-sol in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)


def error(status, message, headers=(), **more):
    return status, dict(headers), {"error": {"message": message, **more}}


def sse(*events):
    """A stream of events. One that is a string goes out as it is."""
    lines = (event if isinstance(event, str) else f"data: {json.dumps(event, ensure_ascii=False)}" for event in events)
    return 200, {"Content-Type": "text/event-stream"}, "".join(f"{line}\n\n" for line in lines).encode()


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def piece(name=None, arguments="", **more):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **more}])


def streamed(*chunks, finish="stop", read=1000, written=100, **everywhere):
    """A whole chat completion, which ends in a chunk with the usage and no choice."""
    usage = {"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}}
    events = (one if isinstance(one, str) else one | everywhere for one in (*chunks, chunk(finish), usage))
    return sse(*events, "data: [DONE]")


class Talk:
    """A conversation with the configured model, and what its user is shown."""

    def __init__(self, task="hello"):
        self.model, self.events = connect(current_settings()), []
        self.messages = [{"role": "system", "content": "Act."}, {"role": "user", "content": task}]

    def ask(self, seconds=600, figures=()):
        tools = [schema(List), schema(Submit)]
        reply = self.model.complete(self.messages, tools, seconds, figures, Progress(self.events.append))
        answers = [{"role": "tool", "tool_call_id": call.id, "content": "done"} for call in reply.calls]
        self.messages += [reply.as_message(), *answers]
        return reply

    @property
    def notes(self):
        return [f"{event.title}: {event.text}" for event in self.events if isinstance(event, Note)]

    @property
    def shown(self):
        return "".join(event.text for event in self.events if isinstance(event, Output))


def response(output, status="completed", **more):
    events = []
    for item in output:
        events.append({"type": "response.output_item.added", "item": item | {"encrypted_content": "gAA"}})
        if item["type"] == "reasoning":
            events += [{"type": "response.reasoning_summary_text.delta", "delta": s["text"]} for s in item["summary"]]
        if item["type"] == "function_call":
            events.append({"type": "response.function_call_arguments.delta", "delta": item["arguments"]})
        events.append({"type": "response.output_item.done", "item": item})
    usage = {"input_tokens": 1000, "output_tokens": 100, "input_tokens_details": {"cached_tokens": 0}}
    whole = {"status": status, "output": output, "usage": usage, "error": None, "model": "gpt-5.5"} | more
    events.append({"type": f"response.{status}", "response": whole})
    return sse(*(f"event: {event['type']}\ndata: {json.dumps(event)}" for event in events))


class ReasoningModel(ScriptedModel):
    """It refuses Chat Completions as OpenAI's reasoning models do, and reasons before each scripted `act`."""

    def __init__(self):
        super().__init__()
        self.given = {}  # the reasoning that came before each call, by the call's id
        self.window, self.padding, self.account = 10**9, 0, "A"

    def answer(self, request):
        if request.path.endswith("/chat/completions"):
            return error(400, USE_RESPONSES, param="reasoning_effort")
        if not request.path.endswith("/responses"):
            return super().answer(request)
        self.requests.append(asked := json.loads(request.body))
        if refusal := self._refusal(asked):
            return refusal
        if isinstance(reply := self.replies.pop(0), tuple):
            return reply
        number = len(self.requests)
        call = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}"}
        self.given[call["call_id"]] = reasoning = {
            "type": "reasoning",
            "id": f"rs_{number}",
            "summary": [{"type": "summary_text", "text": f"Thought number {number}."}],
            "encrypted_content": f"{self.account}{number}" + "x" * self.padding,
        }
        return response([reasoning, call | reply["tool_calls"][0]["function"]])

    def _refusal(self, asked):
        items = asked["input"]
        if asked.get("store") is not False or "previous_response_id" in asked:
            return error(400, "This organization stores nothing.")
        if any(tool["strict"] is not False or "name" not in tool for tool in asked.get("tools", ())):
            return error(400, "Invalid schema for function: 'additionalProperties' is required.")
        if len(json.dumps(asked)) > self.window:
            return error(400, "Your input exceeds the context window of this model.", code="context_length_exceeded")
        for before, item, after in zip([{}, *items], items, [*items[1:], {}], strict=False):
            kind = item.get("type")
            if kind == "reasoning" and not item["encrypted_content"].startswith(self.account):
                return error(
                    400, "The encrypted content A...x could not be verified.", code="invalid_encrypted_content"
                )
            if kind == "reasoning" and "id" not in after:
                return error(400, "Item of type 'reasoning' was provided without its required following item.")
            if kind == "function_call" and "id" in item and before != self.given.get(item["call_id"], before):
                return error(400, "Item of type 'function_call' was provided without its required 'reasoning' item.")
            if kind == "function_call" and after.get("call_id") != item["call_id"]:
                return error(400, "No tool output found for function call.")
            if kind == "function_call_output" and before.get("call_id") != item["call_id"]:
                return error(400, "No tool call found for function call output.")
        return None

    def reasoning_in(self, number=-1):
        return [item["id"] for item in self.requests[number]["input"] if item.get("type") == "reasoning"]
