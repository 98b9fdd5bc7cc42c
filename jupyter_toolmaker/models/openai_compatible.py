"""Any Chat Completions endpoint: OpenAI, Azure, vLLM, Ollama, llama.cpp."""

import base64
import json
import os
import re
import time
from collections.abc import Sequence
from typing import Any

import openai
from msgspec.structs import replace

from ..core.network import without_credentials
from ..core.settings import Toolmaker
from ..errors import ContextError, ModelError
from . import faults
from .completions import read_completion, tokens_read_of_a_cut_prompt
from .interface import Message, Reply
from .text_actions import actions_in, as_text

_TRIES = 6
_LONGEST_SILENCE = 1800  # a model on a CPU takes minutes, but a connection that is gone must not take the whole budget


class OpenAICompatible:
    def __init__(self, settings: Toolmaker) -> None:
        self.name, self._variable = settings.model, settings.api_key_variable
        self._key = os.environ.get(self._variable, "").strip()
        if not self._key and not settings.base_url:
            raise ModelError(f"{self._variable} is not set. Set it, or set OPENAI_BASE_URL to your own model server.")
        if not re.fullmatch(r"[ -~]*", self._key):
            raise ModelError(f"{self._variable} holds a line break or a letter that no key has. Copy the key again.")
        # Given no address, the SDK would take an empty OPENAI_BASE_URL for one.
        url = settings.base_url.rstrip("/").removesuffix("/chat/completions") or "https://api.openai.com/v1"
        self._url = without_credentials(url)
        if not re.fullmatch(r"(?i)https?://([\w.-]+|\[[\da-f:.]+\])(:\d+)?(/\S*)?", self._url):
            raise ModelError(f"OPENAI_BASE_URL is {self._url}, which is no address. Write http://HOST:PORT/v1.")
        # Local servers want no key, but the SDK insists on one. Retries are ours, so that they keep to the budget.
        self._client = openai.OpenAI(api_key=self._key or "none", base_url=url, max_retries=0)
        self._calls_tools, self._takes_images = settings.tool_calling, True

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
        if figures and self._takes_images:
            urls = (f"data:image/png;base64,{base64.b64encode(figure).decode()}" for figure in figures)
            parts = [
                {"type": "text", "text": messages[1]["content"]},
                *({"type": "image_url", "image_url": {"url": url}} for url in urls),
            ]
            messages[1] = {"role": "user", "content": parts}
        return {"model": self.name, "messages": messages} | ({"tools": tools} if tools and self._calls_tools else {})

    def _drop_refused_feature(self, error: Exception, figures: Sequence[bytes]) -> bool:
        """Turn off pictures or tool calling if the server rejected them. Returns True if one was turned off."""
        if self._calls_tools and faults.refuses_tools(error):
            self._calls_tools = False
        elif figures and self._takes_images and faults.refuses_a_part(error):
            self._takes_images = False
        else:
            return False
        return True

    def complete(
        self, messages: Sequence[Message], tools: Sequence[Message], seconds: float, figures: Sequence[bytes] = ()
    ) -> Reply:
        deadline, tries = time.monotonic() + seconds, 0
        while True:
            try:
                timeout = openai.Timeout(min(max(deadline - time.monotonic(), 1), _LONGEST_SILENCE), connect=15)
                request = self._request(messages, tools, figures)
                answer = self._client.chat.completions.with_raw_response.create(**request, timeout=timeout)
                return self._reply(answer.content, messages, tools)
            except (openai.APIError, ValueError) as error:
                if self._drop_refused_feature(error, figures):
                    continue
                tries += 1
                pause = faults.pause(error, tries)
                if pause is None or tries == _TRIES or time.monotonic() + pause > deadline:
                    raise self._explained(error) from None
                time.sleep(pause)

    def _reply(self, body: bytes, messages: Sequence[Message], tools: Sequence[Message]) -> Reply:
        try:
            answer = json.loads(body)
        except ValueError:
            raise ValueError("its answer is no JSON; it may be cut off, or a proxy's page") from None
        size = sum(len(message["content"]) for message in messages)
        reply = read_completion(answer, self.name, size)
        if read := tokens_read_of_a_cut_prompt(answer, size):
            raise ContextError(
                f"Ollama read only {read:,} tokens of the prompt. Start it with OLLAMA_CONTEXT_LENGTH=32000 or more."
            )
        return reply if reply.calls else replace(reply, calls=actions_in(reply.text, tools))

    def _explained(self, error: Exception) -> ModelError:
        body, status = getattr(error, "body", None), getattr(error, "status_code", None)
        said = f"{status} {body['message']}" if isinstance(body, dict) and "message" in body else str(error)
        detail = " ".join(said.replace(self._key or "\0", "[key]").split())[:300].rstrip(".")
        if status == 401 or (status == 400 and "API key" in detail):
            return ModelError(f"{self._url} refused the key in {self._variable}. Check the key and its rights.")
        if status == 403:
            return ModelError(f"{self._url} refused the key in {self._variable} ({detail}). Check its rights.")
        if status == 404:
            return ModelError(
                f"{self._url} has no model `{self.name}`. Check TOOLMAKER_MODEL and OPENAI_BASE_URL, which mostly ends in /v1."
            )
        if faults.too_long(error):
            return ContextError(f"The prompt does not fit `{self.name}`. Use a model with a longer context window.")
        if isinstance(error, openai.APIConnectionError):
            cause = " ".join(str(error.__cause__ or "").split())[:200] or detail
            return ModelError(f"No answer from {self._url} ({cause}). Check OPENAI_BASE_URL and that the server runs.")
        if faults.out_of_credit(error):
            return ModelError(f"The account at {self._url} has no credit left. Add some; the make then resumes.")
        step = (
            "Run again later" if faults.pause(error, 0) is not None else "Check the model and its server, and run again"
        )
        return ModelError(f"{self._url} failed: {detail}. {step}; the make resumes where it stopped.")
