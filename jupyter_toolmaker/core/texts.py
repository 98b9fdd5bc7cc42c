"""Making text safe to show or store: no control codes, no broken words or fences, and no secrets."""

import json
import os
import re
from collections.abc import Mapping
from urllib.parse import quote

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)?|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Remove the control codes with which untrusted output could drive a terminal."""
    return _ESCAPES.sub("", text)


def shortened(text: str, limit: int) -> str:
    """The text, or as many of its whole words as fit in `limit` characters with the … that marks the cut.

    Only a run with no break in it, such as a sequence, is cut within.
    """
    if len(text) <= limit:
        return text
    room = limit - 1 - ("`" in text[:limit])
    # A path or an address has no spaces, nor has Chinese.
    breaks = (re.match(rf"(?s)(.*\S){pattern}", text[: room + 1]) for pattern in (r"\s", r"[^\w.]"))
    starts = [found[1] for found in breaks if found]
    kept = next((start for start in starts if len(start) > room // 2), max(starts, key=len, default=text[:room]))
    kept = kept.rstrip(",;:")
    return f"{kept}…" + "`" * (kept.replace("```", "").count("`") % 2)


def fence_for(text: str) -> str:
    """A Markdown code fence that is too long for anything in `text` to close."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])


def spellings(secrets: Mapping[str, str]) -> dict[str, str]:
    """Map each way of printing a secret to the secret's name. The longest come first, as one may contain another."""
    found: dict[str, str] = {}
    for name, value in secrets.items():
        value = value.strip()
        if len(value) >= 4:  # A granted flag such as "1" is no secret, and masking it would ruin every log.
            escaped = (repr(value)[1:-1], json.dumps(value)[1:-1], quote(os.fsencode(value), safe=""))
            found |= dict.fromkeys((value, *escaped), name)
    return dict(sorted(found.items(), key=lambda item: -len(item[0])))


def masked(text: str, secrets: Mapping[str, str]) -> str:
    for spelling, name in spellings(secrets).items():
        text = text.replace(spelling, f"[{name}]")
    return text
