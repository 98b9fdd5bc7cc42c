"""What a server's error status means for the user, and waiting where it asks for that."""

import json
import logging
import math
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import sleep
from typing import TypeVar
from urllib.parse import urlsplit

import requests
from requests.adapters import Retry
from urllib3.exceptions import HTTPError

from ..errors import DownloadError
from .network import without_credentials
from .texts import printable, shortened

_T = TypeVar("_T")
_log = logging.getLogger(__name__)
_LONGEST_BODY = 2**14
_MOST_WAITS = 3
_STEPS = {
    400: "It does not accept the request.",
    401: "It wants a login, or does not accept the one that was given.",
    403: "It denies access: it may want a login, or admit only browsers.",
    407: "Your proxy wants a password. Put it in HTTPS_PROXY, as http://USER:PASSWORD@HOST:PORT.",
    408: "Run again later.",
    422: "It does not accept the request.",
    451: "It is withheld for legal reasons. Ask its authors for it.",
}


def _explanation(response: requests.Response) -> str:
    """The server's own words, where GitHub, Git LFS and the Hugging Face hub put them."""
    parts = [response.headers.get("x-error-message")]
    if not parts[0] and "json" in response.headers.get("content-type", ""):
        with suppress(HTTPError, OSError, ValueError, RecursionError, AttributeError, TypeError):
            body = json.loads(response.raw.read(_LONGEST_BODY, decode_content=True))
            parts = [body.get("message") or body.get("error")]
            parts += [one.get("message") if isinstance(one, dict) else one for one in body.get("errors") or ()]
    text = ": ".join(part for part in parts if part and isinstance(part, str))
    return shortened(" ".join(printable(without_credentials(text)).split()), 300).rstrip(".")


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    """The seconds until a limit ends, by `Retry-After`, the IETF's `RateLimit`, or GitHub's own headers."""
    waits = []
    with suppress(KeyError, HTTPError, ValueError, OverflowError):
        waits.append(Retry().parse_retry_after(headers["retry-after"]))
    for policy in headers.get("ratelimit", "").split(","):
        values = dict(re.findall(r";\s*([rt])\s*=\s*([0-9]{1,9})", policy))
        if values.get("r") == "0" and "t" in values:
            waits.append(int(values["t"]) + 1)  # it is given in whole seconds
    reset = headers.get("x-ratelimit-reset", "")
    if not waits and headers.get("x-ratelimit-remaining") == "0" and re.fullmatch("[0-9]{1,12}", reset):
        now = time.time()
        with suppress(KeyError, ValueError):  # this machine's clock may be wrong
            now = parsedate_to_datetime(headers["date"]).timestamp()
        waits.append(max(int(reset) - now, 0) + 1)
    return max(waits, default=None)


def duration(seconds: float) -> str:
    return f"{math.ceil(seconds)} s" if seconds < 120 else f"{math.ceil(seconds / 60)} minutes"


class Refusal(DownloadError):
    """The server answered with an error status. If it is `limited`, it may say how many seconds to `wait`."""

    def __init__(self, shown: str, response: requests.Response) -> None:
        self.status, self.headers = response.status_code, response.headers
        self.url, self.said = response.url, _explanation(response)
        self.wait = _asked_wait(self.headers) if self.status in (403, 429, 503) else None
        # GitHub's secondary limit is a 403 that only its words tell from any other.
        in_words = self.status == 403 and re.search(r"(?i)rate limit|abuse detection", self.said)
        self.limited = bool(self.status == 429 or self.wait is not None or in_words)
        step = "Run again later." if self.status >= 500 else _STEPS.get(self.status, "Check the address.")
        if self.limited:
            cause = "It is busy." if self.status == 503 else "Its rate limit is reached."
            step = f"{cause} Run again {f'in {duration(self.wait)}' if self.wait else 'later'}."
        said = f" ({self.said})" if self.said else ""
        self.answer = f"{shown} answered {self.status} {response.reason}{said}."
        super().__init__(f"{self.answer} {step}")


def patiently(
    ask: Callable[[], _T],
    longest: float,
    usual: float,
    tell: Callable[[str], object] = _log.warning,
) -> _T:
    """Ask again when a rate limit has ended, waiting `longest` seconds in all.

    If the server does not say when that is, the first wait is `usual`, and each further one is twice the last.
    """
    for number in range(_MOST_WAITS):
        try:
            return ask()
        except Refusal as refusal:
            pause = usual * 2**number if refusal.wait is None else refusal.wait
            if not refusal.limited or pause >= longest:
                raise
            if pause > 2:
                tell(f"Waiting {duration(pause)}, since {urlsplit(refusal.url).hostname} limits how often it is asked")
        sleep(pause)
        longest -= pause
    return ask()
