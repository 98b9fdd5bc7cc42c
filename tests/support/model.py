"""A Chat Completions endpoint that follows a script. It proves plumbing, never ability."""

import json

from .sites import Site


def act(name, **arguments):
    return {
        "tool_calls": [
            {"id": f"call_{name}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        ]
    }


def submit(code, reasoning="Call the repository.", **changes):
    return act("submit", reasoning=reasoning, code=code, changes=changes)


def accept(reasons="It does what the stub says.", **more):
    return act("judge", reasons=reasons, acceptable=True, **more)


def refuse(reasons):
    return act("judge", reasons=reasons, acceptable=False)


def choose(*sources):
    return act("choose", candidates=[{"source": source, "reason": "Its README says so."} for source in sources])


def fault(status, message="", **headers):
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, {"error": {"message": message}}


class ScriptedModel(Site):
    """Each of `replies` is a message, plain text, a `fault`, or a function of the request that gives one of those."""

    key = "sk-scripted-0123456789"

    def __init__(self):
        super().__init__()
        self.replies, self.requests = [], []

    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return fault(401, "Incorrect API key provided")
        if request.path.endswith("/models"):
            return {"object": "list", "data": []}
        self.requests.append(json.loads(request.body))
        reply = self.replies.pop(0) if self.replies else fault(400, "the script has ended")
        reply = reply(self.requests[-1]) if callable(reply) else reply
        if isinstance(reply, tuple):
            return reply
        message = {"role": "assistant", "content": None, **({"content": reply} if isinstance(reply, str) else reply)}
        return {
            "id": "scripted", "object": "chat.completion", "created": 0, "model": "scripted",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
        }  # fmt: skip

    def last_heard(self, number=-1):
        """The last message of a request."""
        return self.requests[number]["messages"][-1]["content"]
