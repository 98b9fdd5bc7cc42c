"""Recognising a model server's errors, however the server words them."""

import re

import openai

_NO_TOOLS = re.compile(
    r"(not|un|no endpoints found that).?support\w* .{0,20}tool|tools?\b.{0,40}(requires|(not|un).?support)", re.I
)
_TOO_LONG = re.compile(
    r"context.(length|window|size|limit)|maximum (model|prompt|input|allowed) length|too many tokens"
    r"|(prompt|input) is too long|maximum number of tokens|tokens exceed the configured limit",
    re.IGNORECASE,
)


def too_long(error: Exception) -> bool:
    status = getattr(error, "status_code", None)
    if status == 429:  # A limit on tokens a minute passes with time, unless this one request is above it.
        return "request too large" in str(error).lower()
    return status == 413 or bool(_TOO_LONG.search(str(error)))


def refuses_a_part(error: Exception) -> bool:
    """True if the server may have rejected one part of the request, such as a picture."""
    status = getattr(error, "status_code", None)
    # OpenRouter also answers 404 when the model exists but does not support what was sent.
    return (status in (400, 415, 422, 500) or (status == 404 and "support" in str(error))) and not too_long(error)


def refuses_tools(error: Exception) -> bool:
    return refuses_a_part(error) and bool(_NO_TOOLS.search(str(error)))


def out_of_credit(error: Exception) -> bool:
    return isinstance(error, openai.APIStatusError) and (error.status_code == 402 or error.code == "insufficient_quota")


def pause(error: Exception, tries: int) -> float | None:
    """How long to wait before asking again, or None if asking again cannot help."""
    backoff = 0.25 * 2.0**tries
    if too_long(error) or out_of_credit(error):
        return None
    if not isinstance(error, openai.APIStatusError):
        return backoff
    if error.status_code < 500 and error.status_code not in (408, 409, 429):
        return None
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", asked := error.response.headers.get(header, "")):
            return min(float(asked) * unit, 60)
    return backoff
