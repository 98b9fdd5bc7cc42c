"""How a server is asked: first in the best way, and then without each part that it refuses. The user is told of each."""

import base64
import hashlib
import json
from collections.abc import Sequence
from typing import Any

from ..core.settings import Toolmaker
from .completions import completion_request
from .faults import Fault
from .interface import Message, without_echo
from .progress import Progress
from .responses import response_request
from .services import Service
from .text_actions import as_text

IN_TEXT = "Weaker mode: the AI model writes its actions as plain text"
_NO_EFFORT = "Weaker mode: the reasoning effort that you set is not used"
_NO_CACHE = "Prompts are not cached, so a make costs more"
_NO_FIGURES = "Weaker mode: the review cannot see the tool's figures"
_NO_REASONING = "Weaker mode: the AI model goes on without its earlier reasoning"

# Each field that a request can do without, the words in which it is refused, and what the user loses by that.
_OPTIONAL = (
    ("stream_options", r"stream_options|include_usage", "Tokens and money are only estimated"),
    ("stream", r"\bstream(ing)?\b", "The AI model's replies are not shown as they are written"),
    ("include", r"encrypted content is not supported|\binclude\b", ""),  # refused for a model that does not reason
    ("reasoning.summary", r"summar(y|ies)", ""),
    ("reasoning.effort", r"reasoning|effort|thinking", _NO_EFFORT),
    ("reasoning_effort", r"reasoning|effort|thinking", _NO_EFFORT),
    ("reasoning.summary", r"reasoning", ""),
    ("prompt_cache_key", r"prompt_cache_key", ""),
    ("cache_control", r"cache_control", _NO_CACHE),
)
_ECHO_REFUSED = (
    r"encrypted.content.*(verif|decrypt)|required .{0,12} item|item with id|signature"
    r"|(messages|input)[\W\d]+.{0,60}(reasoning|extra_content)"  # a field of one message is named
)
# What Gemini takes in place of a signature, for a call that it has not made itself.
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


class Mode:
    def __init__(self, settings: Toolmaker, service: Service) -> None:
        self._settings, self._service = settings, service
        copied = "/responses" in settings.base_url
        self.responses = settings.model_api == "responses" if settings.model_api else service.responses or copied
        self._may_switch = not settings.model_api
        self._refused: set[str] = set() if settings.tool_calling else {"tools"}
        self._stale: set[str] = set()  # the turns whose reasoning the server has refused to take back
        self._told: set[str] = set()
        self._fills_signatures = False
        self._reply_limit = 0

    def tell(self, progress: Progress, title: str, why: str) -> None:
        if title and title not in self._told:
            self._told.add(title)
            progress.note(title, why)

    def tell_what_is_known(self, progress: Progress) -> None:
        if not self._settings.tool_calling:
            self.tell(progress, IN_TEXT, "TOOLMAKER_TOOL_CALLING is off.")
        if self._service.ignores_effort and self._settings.reasoning_effort:
            self.tell(progress, _NO_EFFORT, "This service ignores it at this address. OpenRouter passes it on.")
        if not self._service.caches:
            self.tell(progress, _NO_CACHE, "This service has no cache at this address. OpenRouter uses its cache.")

    def allow_longer_replies(self, written: int) -> None:
        """After a reply was cut off. No limit is sent before that, since each model accepts another."""
        self._reply_limit = max(2 * written, 16_000)

    def _options(self, messages: Sequence[Message], tools: Sequence[Message]) -> dict[str, Any]:
        nested = self.responses or self._service.nests_effort
        options: dict[str, Any] = {
            "stream": True,
            "reasoning.effort" if nested else "reasoning_effort": self._settings.reasoning_effort,
        }
        if self.responses:
            # Requests with one key are sent to one machine, which has their common beginning in its cache.
            key = hashlib.sha256(json.dumps([tools, messages[0]]).encode()).hexdigest()[:32]
            options |= {
                "include": ["reasoning.encrypted_content"],
                "reasoning.summary": "auto",
                "prompt_cache_key": key,
            }
        else:
            options["stream_options"] = "stream" not in self._refused and {"include_usage": True}
            options["max_tokens"] = self._reply_limit
            # Through a router, Anthropic's models cache only if asked to.
            options["cache_control"] = self._settings.model.lstrip("~").startswith("anthropic/") and {
                "type": "ephemeral"
            }
        return {name: value for name, value in options.items() if value and name not in self._refused}

    def _turn(self, message: Message) -> Message:
        message = without_echo(message) if json.dumps(message) in self._stale else message
        if self._fills_signatures and (calls := message.get("tool_calls")):
            return message | {"tool_calls": [_UNSIGNED | calls[0], *calls[1:]]}
        return message

    def request(self, messages: Sequence[Message], tools: Sequence[Message], figures: Sequence[bytes]) -> Message:
        in_text = "tools" in self._refused
        turns = as_text(messages, tools) if in_text else list(map(self._turn, messages))
        if figures and "figures" not in self._refused:
            urls = (f"data:image/png;base64,{base64.b64encode(figure).decode()}" for figure in figures)
            pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
            turns[1] = {"role": "user", "content": [{"type": "text", "text": turns[1]["content"]}, *pictures]}
        build = response_request if self.responses else completion_request
        request = {"model": self._settings.model, **build(turns, () if in_text else tools)}
        for name, value in self._options(messages, tools).items():
            outer, _, inner = name.partition(".")
            request[outer] = request.get(outer, {}) | {inner: value} if inner else value
        return request

    def _switch(self, fault: Fault) -> str | None:
        if not (self._may_switch and (fault.lacks_responses if self.responses else fault.wants_responses)):
            return None
        self.responses = not self.responses
        self._may_switch = self.responses  # a gateway may pass on the advice to use an API that it does not serve
        return "" if self.responses else "Weaker mode: Chat Completions in place of the Responses API"

    def _mend_echo(self, fault: Fault, messages: Sequence[Message]) -> str | None:
        """A resumed make may hold the reasoning of another model or another account."""
        if fault.says(r"missing a thought_signature") and not self._fills_signatures:
            self._fills_signatures = True
            return _NO_REASONING
        turns = {json.dumps(message) for message in messages if message != without_echo(message)}
        if fault.status in (400, 404, 422) and fault.says(_ECHO_REFUSED) and turns - self._stale:
            self._stale |= turns
            return _NO_REASONING
        return None

    def _drop(self, fault: Fault, sent: dict[str, Any], has_tools: bool, has_figures: bool) -> str | None:
        named = [(name, loss) for name, words, loss in _OPTIONAL if name in sent and fault.says(words)]
        if has_tools and fault.refuses_tools:  # for want of a stream, tools are not given up
            named = [*(one for one in named if one[0] == "stream"), ("tools", IN_TEXT)]
        if has_figures and not fault.filtered:
            named.append(("figures", _NO_FIGURES))
        named = named if fault.refuses_a_part else []
        if "max_tokens" in sent and fault.status in (400, 422) and (fault.too_long or fault.says(r"max\w*.tokens")):
            named = [("max_tokens", "")]
        for name, loss in named:
            if name not in self._refused:
                self._refused.add(name)
                return loss
        return None

    def adapt(
        self, fault: Fault, messages: Sequence[Message], tools: Sequence[Message], figures: Sequence[bytes]
    ) -> str | None:
        """Change what the fault complains of. Returns what is lost by that, or None if there is nothing to change."""
        loss = self._switch(fault)
        if loss is None:
            loss = self._mend_echo(fault, messages)
        if loss is None:
            loss = self._drop(fault, self._options(messages, tools), bool(tools), bool(figures))
        return loss
