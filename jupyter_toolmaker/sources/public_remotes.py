"""Keeping git from this machine's own network, where it is not the user who chose the repository.

git cannot be asked about each connection. So a redirect is followed here, under the guard of all downloads, and git is
given the final address and that host's checked IP addresses, and may follow no redirect itself.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

import requests

from ..core.downloads import Outage, opened
from ..core.network import without_credentials
from ..core.private_hosts import refuse_private
from ..core.refusals import Refusal
from ..errors import DownloadError

_FIRST_REQUEST = "/info/refs?service=git-upload-pack"
_SECONDS = 60


def _final(url: str, allowed: Collection[str]) -> str:
    with suppress(Outage):  # git will say what is wrong
        try:
            with opened(url + _FIRST_REQUEST, allowed=allowed, seconds=_SECONDS) as response:
                reached = response.url
        except Refusal as refusal:  # git may have a password for it
            reached = refusal.url
        return reached.removesuffix(_FIRST_REQUEST) if reached.endswith(_FIRST_REQUEST) else url
    return url


def public_remote(url: str, allowed: Collection[str]) -> tuple[str, list[tuple[str, str]]]:
    """The address to give git for `url`, and the settings that hold git to it. Raises if it is not public."""
    url = re.sub(r"^(git@github\.com:|git://github\.com/)", "https://github.com/", url).rstrip("/")
    # Parsers differ on the host of an address with any other sign in it.
    plain = r"(?i)https?://([\w.~%:-]+@)?([a-z0-9_.-]*[a-z0-9]|\[[0-9a-f:.]+\])(:[0-9]{1,5})?(/[^\s?#\\]*)?"
    if not (re.fullmatch(plain, url, re.ASCII) and re.fullmatch(plain, url := _final(url, allowed), re.ASCII)):
        raise DownloadError(
            f"{without_credentials(url)} is no plain http(s) address. If you trust it, name it yourself."
        )
    parts, addresses = urlsplit(url), refuse_private(url, allowed)
    settings = [("http.followRedirects", "false")]
    if addresses and parts.hostname not in addresses:
        listed = ",".join(f"[{address}]" if ":" in address else address for address in addresses)
        given = re.search(r":([0-9]+)$", parts.netloc)
        port = int(given[1]) if given else 443 if parts.scheme == "https" else 80
        settings.append(("http.curloptResolve", f"{parts.hostname}:{port}:{listed}"))
    elif not (addresses or (parts.hostname or "") in map(str.lower, allowed) or _proxied(url)):
        raise DownloadError(f"The host {parts.hostname} is not found. Check the address and your network.")
    return url, settings


def _proxied(url: str) -> bool:
    return bool(requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url)))
