"""Any Chat Completions endpoint: OpenAI, Azure, vLLM, Ollama, llama.cpp."""

import base64
import json
import os
import re
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import genai_prices
import openai
from msgspec.structs import replace

from ..errors import ContextError, ModelError
from ..network import without_credentials
from ..settings import Toolmaker
from .protocol import ActionCall, Message, Reply
from .text_actions import actions_in, as_text

_TRIES = 6
_NO_TOOLS = re.compile(r"(not|un).?support\w* .{0,20}tool|tools?\b.{0,40}(requires|(not|un).?support)", re.IGNORECASE)
_TOO_LONG = re.compile(r"context.(length|window|size)|too many tokens|(prompt|input) is too long", re.IGNORECASE)


class OpenAICompatible:
    def __init__(self, settings: Toolmaker) -> None:
        self.name, self._variable = settings.model, settings.api_key_variable
        self._key = os.environ.get(self._variable, "").strip()
        if not self._key and not settings.base_url:
            raise ModelError(f"{self._variable} is not set. Set it, or set OPENAI_BASE_URL to your own model server.")
        # Local servers want no key, but the SDK insists on one. Retries are ours, so that they keep to the budget.
        self._client = openai.OpenAI(api_key=self._key or "none", base_url=settings.base_url or None, max_retries=0)
        self._calls_tools, self._sees = settings.tool_calling, True
        self._url = without_credentials(str(self._client.base_url))

    def check(self) -> None:
        try:
            self._client.models.with_raw_response.list(timeout=15)
        except openai.APIConnectionError as error:
            raise self._explained(error) from None
        except openai.APIStatusError as error:
            # Many servers list no models, and a restricted key may chat without being allowed to list them.
            if error.status_code == 401 and "scope" not in error.message:
                raise self._explained(error) from None

    def _request(
        self, messages: Sequence[Message], tools: Sequence[Message], figures: Sequence[bytes]
    ) -> dict[str, Any]:
        messages = list(messages) if self._calls_tools else as_text(messages, tools)
        if figures and self._sees:
            urls = (f"data:image/png;base64,{base64.b64encode(figure).decode()}" for figure in figures)
            parts = [
                {"type": "text", "text": messages[1]["content"]},
                *({"type": "image_url", "image_url": {"url": url}} for url in urls),
            ]
            messages[1] = {"role": "user", "content": parts}
        return {"model": self.name, "messages": messages} | ({"tools": tools} if tools and self._calls_tools else {})

    def _did_without(self, error: Exception, figures: Sequence[bytes]) -> bool:
        """Give up pictures or tool calling if the server has refused them, and say whether that changed anything."""
        refused = getattr(error, "status_code", None) in (400, 415, 422, 500) and not _TOO_LONG.search(str(error))
        if refused and figures and self._sees:
            self._sees = False
        elif refused and self._calls_tools and _NO_TOOLS.search(str(error)):
            self._calls_tools = False
        else:
            return False
        return True

    def complete(
        self, messages: Sequence[Message], tools: Sequence[Message], seconds: float, figures: Sequence[bytes] = ()
    ) -> Reply:
        deadline, tries = time.monotonic() + seconds, 0
        while True:
            try:
                timeout = openai.Timeout(max(deadline - time.monotonic(), 1), connect=15)
                answer = self._client.chat.completions.create(
                    **self._request(messages, tools, figures), timeout=timeout
                )
                reply = self._reply(answer, messages)
                return reply if reply.calls else replace(reply, calls=actions_in(reply.text, tools))
            except (openai.APIError, ValueError) as error:
                if self._did_without(error, figures):
                    continue
                tries += 1
                pause = _pause(error, tries)
                if pause is None or tries == _TRIES or time.monotonic() + pause > deadline:
                    raise self._explained(error) from None
                time.sleep(pause)

    def _reply(self, answer: Any, messages: Sequence[Message]) -> Reply:
        try:
            message, usage = answer.choices[0].message, answer.usage
            text = message.content or ""
            calls = tuple(
                ActionCall(call.id or uuid.uuid4().hex[:9], call.function.name or "", _as_text(call.function.arguments))
                for call in message.tool_calls or ()
            )
        except (AttributeError, IndexError, TypeError):
            raise ValueError("its answer is no chat completion") from None
        # A server that reports no usage must still run into the budget.
        read = getattr(usage, "prompt_tokens", None) or len(json.dumps(messages)) // 4
        written = getattr(usage, "completion_tokens", None) or len(f"{text}{calls}") // 4
        cached = getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", None)
        cost = None
        with suppress(LookupError, ValueError):
            used = genai_prices.Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached or 0)
            cost = float(genai_prices.calc_price(used, self.name).total_price)
        return Reply(_as_text(text), calls, read + written, cost)

    def _explained(self, error: Exception) -> ModelError:
        detail = " ".join(str(error).split())[:300].replace(self._key or "\0", "[key]")
        status = getattr(error, "status_code", None)
        if status in (401, 403):
            return ModelError(f"{self._url} refused the key in {self._variable}. Check the key and its rights.")
        if status == 404:
            return ModelError(f"{self._url} has no model `{self.name}`. Check TOOLMAKER_MODEL and OPENAI_BASE_URL.")
        if status == 413 or _TOO_LONG.search(detail):
            return ContextError(f"The prompt does not fit `{self.name}`. Use a model with a longer context window.")
        if isinstance(error, openai.APIConnectionError):
            return ModelError(f"No answer from {self._url} ({detail}) Check OPENAI_BASE_URL and that the server runs.")
        return ModelError(f"{self._url} failed: {detail}. Run again later; the make resumes where it stopped.")


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _pause(error: Exception, tries: int) -> float | None:
    """How long to wait before asking again, or None if asking again cannot help."""
    backoff = 0.25 * 2.0**tries
    if not isinstance(error, openai.APIStatusError):
        return backoff
    if error.code == "insufficient_quota" or _TOO_LONG.search(str(error)):
        return None
    if error.status_code < 500 and error.status_code not in (408, 409, 429):
        return None
    asked = error.response.headers.get("retry-after", "")
    return min(float(asked), 60) if re.fullmatch(r"\d+(\.\d+)?", asked) else backoff
