"""Recognising a model server's errors, however the server words them and wherever it puts them."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

LONGEST_PAUSE = 300  # beyond this the user is better served by an error, and by resuming later

_NO_TOOLS = (
    r"(not|un|no endpoints found that).?support\w* .{0,20}(tool|function.call)"
    r"|(tools?|function.calling)\b.{0,40}(requires|(not|un).?support|not enabled)"
)
_TOO_LONG = (
    r"context.(length|window|size|limit)|maximum (model|prompt|input|allowed) length|too many tokens"
    r"|(prompt|input) is too long|maximum number of tokens|tokens exceed the configured limit"
)
# Azure refuses a model that has only the Responses API without naming that API.
_OTHER_API = r"/responses|responses (api|endpoint)|not supported in the v1/chat|requested operation is unsupported"
_NAMED_STATUS = {"invalid_request_error": 400, "invalid_prompt": 400, "rate_limit_exceeded": 429}
_UNITS = {"ms": 0.001, "m": 60, "min": 60, "h": 3600}
_SPAN = r"(\d+(?:\.\d+)?) ?(ms|min|m|h|s)"


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _message(body: Any) -> str:
    """The server's own words. Gemini puts them in a list, LM Studio in a bare string, and a router in `raw`."""
    if isinstance(body, list):
        return "; ".join(map(_message, body))
    if isinstance(body, dict):
        metadata = body.get("metadata")
        raw = metadata.get("raw") if isinstance(metadata, dict) else None
        said = next((body[key] for key in ("error", "message", "detail", "msg") if body.get(key)), "")
        where = body.get("param") or (body.get("loc") and str(body["loc"]))
        told = ": ".join(filter(None, (_message(said), _message(raw))))
        return f"{told} ({where})" if where and str(where) not in told else told
    if isinstance(body, str) and isinstance(inner := _decoded(body), dict | list):
        return _message(inner) or body
    return re.sub(r"(?i)<(/?(html|head|body|title|h\d|p|center|hr|meta)|!doctype)\b[^>]*>", " ", str(body or ""))


class Fault(ValueError):
    """A request that gave no reply. It has no `status` if the answer broke off or made no sense."""

    def __init__(self, body: Any, status: int | None = None, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(" ".join(_message(body).split()))
        self.status, self._headers = status, headers or {}
        self._whole = body if isinstance(body, str) else json.dumps(body)

    @classmethod
    def inside(cls, error: Any) -> "Fault":
        """A server that has sent its 200 before the model fails can only say so in the body."""
        codes = [error.get("code"), error.get("type")] if isinstance(error, dict) else []
        statuses = (
            int(code) if re.fullmatch(r"[45]\d\d", code) else _NAMED_STATUS.get(code) for code in map(str, codes)
        )
        return cls(error, next(filter(None, statuses), None))

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, str(self), re.IGNORECASE))

    def holds(self, pattern: str) -> bool:
        """Like `says`, but in the whole body, with its codes."""
        return bool(re.search(pattern, self._whole, re.IGNORECASE))

    @property
    def too_long(self) -> bool:
        if self.status == 429:  # A limit on tokens a minute passes with time, unless this one request is above it.
            return self.says("request too large")
        return self.status == 413 or self.says(_TOO_LONG) or self.holds("context_length_exceeded")

    @property
    def filtered(self) -> bool:
        return self.status in (400, 403) and self.holds(r"content_filter|flagged|content management policy")

    @property
    def bad_key(self) -> bool:
        return self.status == 401 or (self.status == 400 and self.says("API key"))

    @property
    def out_of_credit(self) -> bool:
        return self.status == 402 or self.holds("insufficient_quota|credit balance is too low")

    @property
    def daily_limit(self) -> bool:
        return self.status == 429 and self.holds("per.?day")

    @property
    def refuses_a_part(self) -> bool:
        """True if the server may have rejected one part of the request, such as a picture."""
        # OpenRouter also answers 404 when the model exists but does not support what was sent.
        refused = self.status in (400, 415, 422, 500) or (self.status == 404 and self.says("support"))
        return refused and not (self.too_long or self.bad_key or self.out_of_credit)

    @property
    def refuses_tools(self) -> bool:
        return self.refuses_a_part and self.says(_NO_TOOLS)

    @property
    def wants_responses(self) -> bool:
        return self.status in (400, 404, 422) and self.says(_OTHER_API)

    @property
    def lacks_responses(self) -> bool:
        """For an answer to the Responses API: True if the server or this model has only Chat Completions."""
        if self.status in (404, 405, 501):
            return not self.holds(r"model_not_found|DeploymentNotFound|item with id")
        return self.status == 400 and self.says(
            r"not support\w* .{0,20}responses|responses api is|operation is unsupported|^model not supported"
        )

    @property
    def asked_pause(self) -> float | None:
        """The seconds that the server asks us to wait: in a header, in a field of the body, or in words."""
        for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
            if re.fullmatch(r"\d+(\.\d+)?", asked := self._headers.get(header, "")):
                return float(asked) * unit
        with suppress(ValueError, OverflowError):
            return max(parsedate_to_datetime(self._headers.get("retry-after", "")).timestamp() - time.time(), 0)
        for lead in (r"retryDelay\W+", r"(?:try again|retry) (?:in|after) "):
            if found := re.search(f"(?i){lead}((?:{_SPAN})+)", self._whole):
                return sum(float(count) * _UNITS.get(unit, 1) for count, unit in re.findall(_SPAN, found[1].lower()))
        # OpenRouter gives the moment at which its limit ends, in milliseconds.
        reset = f"x-ratelimit-reset {self._headers.get('x-ratelimit-reset')} {self._whole}"
        found = re.search(r"(?i)x-ratelimit-reset\W+(\d{13})\b", reset) if self.status == 429 else None
        return max(int(found[1]) / 1000 - time.time(), 0) if found else None

    def pause(self, tries: int) -> float | None:
        """How long to wait before asking again, after so many tries. None if asking again cannot help."""
        refused = self.status is not None and self.status < 500 and self.status not in (408, 409, 429)
        if refused or self.too_long or self.out_of_credit:
            return None
        asked = self.asked_pause
        # Gemini asks for a short wait even when the day's quota is gone, so that is believed only once.
        if self.daily_limit and (asked is None or tries > 1):
            return None
        if asked is not None:
            return asked
        return (1 if self.status == 429 else 0.25) * 2.0**tries  # most limits on the rate last a minute
