"""A model behind either of OpenAI's APIs, whoever serves it."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import httpx2
import openai
from msgspec.structs import replace

from ..core.network import without_credentials
from ..core.settings import Toolmaker
from ..core.texts import shortened
from ..errors import ContextError, ModelError
from .completions import read_completion, whole_completion
from .cut_prompts import from_ollama, tokens_read_if_cut
from .faults import LONGEST_PAUSE, Fault
from .interface import Message, Reply
from .mode import IN_TEXT, Mode
from .progress import Progress
from .responses import read_response, whole_response
from .services import base_of, service_at
from .setting_up import lines_to_paste
from .streams import objects_in
from .text_actions import actions_in
from .usage import count

_TRIES = 6
_LONGEST_SILENCE = 1800  # a model on a CPU takes minutes, but a connection that is gone must not take the whole budget


class _NoAnswer(Fault):
    """The connection failed."""


def _fault(error: Exception) -> Fault:
    if isinstance(error, openai.APIStatusError):
        return Fault(error.body or "", error.status_code, error.response.headers)
    return _NoAnswer(str(error.__cause__ or "") or str(error))


class OpenAICompatible:
    def __init__(self, settings: Toolmaker) -> None:
        self.name, self._variable = settings.model, settings.api_key_variable
        self.window: int | None = None
        self._key = os.environ.get(self._variable, "").strip()
        if not self._key and not settings.base_url:
            raise ModelError(
                f"{self._variable} is not set, and the AI model needs a key.\n{lines_to_paste(self.name, self._variable)}"
            )
        if not re.fullmatch(r"[ -~]*", self._key):
            raise ModelError(f"{self._variable} holds a line break or a letter that no key has. Copy the key again.")
        # Given no address, the SDK would take an empty OPENAI_BASE_URL for one.
        url = settings.base_url or "https://api.openai.com/v1"
        if not re.fullmatch(r"(?i)https?://([\w.-]+|\[[\da-f]*:[\da-f:.]+\])(:\d+)?(/\S*)?", without_credentials(url)):
            raise ModelError(
                f"OPENAI_BASE_URL is {without_credentials(url)}, which is no address. Write http://HOST:PORT/v1."
            )
        self._base, self._url = base_of(url), without_credentials(base_of(url))
        self._service = service_at(url)
        self._mode = Mode(settings, self._service)
        # Local servers want no key, but the SDK insists on one. Retries are ours, so that they keep to the budget.
        self._client = openai.OpenAI(api_key=self._key or "none", base_url=self._base, max_retries=0)
        self._asked_ollama = False

    @property
    def api(self) -> str:
        return "the Responses API" if self._mode.responses else "Chat Completions"

    def _look_up_window(self, path: str, keys: tuple[str, str, str]) -> None:
        """Find this model's window in a list of models. `keys` name the list, a model's name and its window."""
        listed: Any = self._client.get(path, cast_to=object, options={"timeout": 15})
        with suppress(AttributeError, LookupError, TypeError):
            own = [one for one in listed[keys[0]] if one[keys[1]] in (self.name, f"{self.name}:latest")]
            self.window = count(own[0], keys[2]) or None

    def check(self) -> None:
        try:
            with suppress(ValueError):  # a list that is no JSON
                self._look_up_window("/models", ("data", "id", "max_model_len"))  # vLLM gives it
        except openai.APIConnectionError as error:
            raise self._explained(_fault(error)) from None
        except openai.APIStatusError as error:
            # Many servers list no models, and some refuse the list to a key that may chat: Anthropic, or OpenAI if the
            # key is restricted. So only a refusal that leaves no doubt counts, and any other waits for the first request.
            fault = _fault(error)
            if fault.bad_key and fault.says(
                r"incorrect api key|api key not valid|a valid api key|invalid subscription key"
            ):
                raise self._explained(fault) from None

    def complete(
        self,
        messages: Sequence[Message],
        tools: Sequence[Message],
        seconds: float,
        figures: Sequence[bytes] = (),
        progress: Progress | None = None,
    ) -> Reply:
        deadline, tries, progress = time.monotonic() + seconds, 0, progress or Progress()
        self._mode.tell_what_is_known(progress)
        while True:
            try:
                answer = self._answer(self._mode.request(messages, tools, figures), deadline, progress)
                return self._reply(answer, messages, tools, progress)
            except Fault as fault:
                if (loss := self._mode.adapt(fault, messages, tools, figures)) is not None:
                    self._mode.tell(progress, loss, f"{self._url} said: {self._detail(fault)}.")
                    continue
                tries += 1
                pause = fault.pause(tries)
                if pause is None or tries == _TRIES or pause > min(deadline - time.monotonic(), LONGEST_PAUSE):
                    raise self._explained(fault, pause) from None
                progress.say(f"Asking again in {pause:.0f} s, after: {self._detail(fault)}")
                time.sleep(pause)

    def _answer(self, request: Message, deadline: float, progress: Progress) -> Message:
        path, whole = (
            ("/responses", whole_response) if self._mode.responses else ("/chat/completions", whole_completion)
        )
        timeout = openai.Timeout(min(max(deadline - time.monotonic(), 1), _LONGEST_SILENCE), connect=15)
        try:
            # The SDK's own reading of a stream holds to OpenAI's schema, and takes a plain answer for an empty stream.
            response = self._client.post(
                path, cast_to=httpx2.Response, body=request, options={"timeout": timeout}, stream=True
            )
            try:
                return whole(objects_in(response.iter_bytes(), deadline + 1), progress)
            finally:
                response.close()
                progress.say()
        except (openai.APIError, httpx2.HTTPError) as error:
            raise _fault(error) from None
        except (AttributeError, LookupError, TypeError):
            raise Fault(f"its answer is not one of {self.api}") from None

    def _reply(
        self, answer: Message, messages: Sequence[Message], tools: Sequence[Message], progress: Progress
    ) -> Reply:
        read = read_response if self._mode.responses else read_completion
        reply = read(answer, self.name, sum(len(message["content"]) for message in messages))
        if from_ollama(answer) and not self._asked_ollama:  # it lists a model's window only once that is loaded
            self._asked_ollama = True
            with suppress(openai.APIError, ValueError):
                self._look_up_window(f"{self._base.removesuffix('/v1')}/api/ps", ("models", "name", "context_length"))
        if tokens := tokens_read_if_cut(answer, messages, tools, self.window):
            raise ContextError(
                f"{'Ollama' if from_ollama(answer) else self._url} read only {tokens:,} tokens of the prompt, and left out "
                "the rest. Give it a longer context window: start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more."
            )
        if reply.cut:
            self._mode.allow_longer_replies(count(answer.get("usage"), "completion_tokens"))
        elif not reply.calls and (calls := actions_in(reply.text, tools)):
            self._mode.tell(progress, IN_TEXT, "It was offered tools, but its reply came with no tool call.")
            return replace(reply, calls=calls)
        return reply

    def _detail(self, fault: Fault) -> str:
        return shortened(
            f"{fault.status or ''} {str(fault).replace(self._key or chr(0), '[key]')}".strip(), 400
        ).rstrip(".")

    def _explained(self, fault: Fault, pause: float | None = None) -> ModelError:
        url, detail, resumes = self._url, self._detail(fault), "the make resumes where it stopped"
        if fault.bad_key:  # its own words are left out, since they may quote a part of the key
            return ModelError(f"{url} refused the key in {self._variable}. Check the key and its rights.")
        if fault.filtered:
            return ModelError(
                f"The content filter of {url} stopped the AI model ({detail}). Reword the request, or use another service."
            )
        if fault.status == 403:
            return ModelError(f"{url} refused the key in {self._variable} ({detail}). Check its rights.")
        if fault.status == 404:
            return ModelError(
                f"{url} has no model `{self.name}` ({detail}). "
                "Check TOOLMAKER_MODEL and OPENAI_BASE_URL, which mostly ends in /v1."
            )
        if fault.too_long:
            return ContextError(
                f"The prompt does not fit `{self.name}` ({detail}). Use an AI model with a longer context window."
            )
        if isinstance(fault, _NoAnswer):
            return ModelError(f"No answer from {url} ({detail}). Check OPENAI_BASE_URL and that the server runs.")
        if fault.out_of_credit:
            return ModelError(f"The account at {url} has no credit left ({detail}). Add some; the make then resumes.")
        if fault.daily_limit:
            return ModelError(
                f"The day's quota at {url} is used up ({detail}). Raise it or run again later; {resumes}."
            )
        if pause is None:
            return ModelError(f"{url} failed: {detail}. Check the AI model and its server, and run again; {resumes}.")
        when = f"in {pause / 60:.0f} minutes" if pause > 90 else "later"
        return ModelError(f"{url} failed: {detail}. Run again {when}; {resumes}.")
