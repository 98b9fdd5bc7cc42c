"""HTTP on the host, and the store of files that every tool shares and no sandbox can write to."""

import hashlib
import ipaddress
import socket
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from .errors import DownloadError
from .files import publish, staging
from .network import certificates, index_url, without_credentials

MAX_DOWNLOAD = 100 * 2**30
_REDIRECTS = 10


def session() -> requests.Session:
    client = requests.Session()
    client.verify = str(certificates())
    retry = Retry(total=3, backoff_factor=0.3, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False,
                  respect_retry_after_header=False)  # fmt: skip
    for scheme in ("http://", "https://"):
        client.mount(scheme, HTTPAdapter(max_retries=retry))
    return client


def _refuse_private(url: str, allowed: Collection[str]) -> None:
    host = urlsplit(url).hostname or ""
    if host in allowed:
        return
    try:
        addresses = [ipaddress.ip_address(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return  # Only a proxy can resolve it, or nobody: the request itself will tell.
    if not all(address.is_global for address in addresses):
        raise DownloadError(f"{host} is a private address. If you trust it, add it to TOOLMAKER_ALLOWED_HOSTS.")


@contextmanager
def opened(
    url: str, headers: dict[str, str] | None = None, allowed: Collection[str] | None = None
) -> Iterator[requests.Response]:
    """A streamed GET. With `allowed`, the URL is a stranger's: other private hosts are refused, at each redirect."""
    shown, index = without_credentials(url), urlsplit(index_url())
    try:
        with session() as client:
            for _ in range(_REDIRECTS):
                if allowed is not None:
                    _refuse_private(url, allowed)
                # A lock holds no password, so files on a private index take theirs from the index's setting.
                at_index = index.username and urlsplit(url).netloc == index.netloc.rpartition("@")[2]
                login = (unquote(index.username or ""), unquote(index.password or "")) if at_index else None
                with client.get(
                    url, headers=headers, auth=login, stream=True, timeout=(15, 180), allow_redirects=False
                ) as response:
                    if not response.is_redirect:
                        if not response.ok:
                            status = f"{response.status_code} {response.reason}"
                            raise DownloadError(f"{shown} answered {status}. Check the address.")
                        yield response
                        return
                    previous, url = url, urljoin(url, response.headers["location"])
                    if headers and urlsplit(url).netloc != urlsplit(previous).netloc:
                        headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
    except (requests.RequestException, ValueError) as error:
        raise DownloadError(
            f"Could not download {shown} ({type(error).__name__}). Check the address, your network and your proxy."
        ) from None
    raise DownloadError(f"{shown} redirects more than {_REDIRECTS} times. Give the final address.")


def chunks(response: requests.Response, limit: int, seconds: float = float("inf")) -> Iterator[bytes]:
    shown, deadline, size = without_credentials(response.url), time.monotonic() + seconds, 0
    declared = int(response.headers.get("content-length", 0))
    for chunk in response.iter_content(2**16):
        size += len(chunk)
        if max(size, declared) > limit:
            raise DownloadError(f"{shown} is larger than the limit of {limit // 2**20:,} MB. Use a smaller file.")
        if time.monotonic() > deadline:
            raise DownloadError(f"{shown} took more than {seconds:.0f} s to arrive. Try again, or save it by hand.")
        yield chunk


def file_name(url: str) -> str:
    return Path(unquote(urlsplit(url).path)).name.lstrip(".") or "download"


def download(
    cache: Path,
    url: str,
    sha256: str = "",
    allowed: Collection[str] | None = None,
    headers: dict[str, str] | None = None,
) -> Path:
    """The file at `url`, fetched once. It lies in a folder named for its SHA-256."""
    store, name = cache / "downloads", file_name(url)
    if sha256 and (store / sha256 / name).is_file():
        return store / sha256 / name
    with staging(store) as folder:
        seen = hashlib.sha256()
        with opened(url, headers, allowed) as response, (folder / name).open("wb") as file:
            for chunk in chunks(response, MAX_DOWNLOAD):
                seen.update(chunk)
                file.write(chunk)
        if sha256 and seen.hexdigest() != sha256:
            raise DownloadError(
                f"{without_credentials(url)} is not the file that was locked: its SHA-256 is {seen.hexdigest()}, "
                f"not {sha256}. If you trust the new file, make the tool again with --rebuild."
            )
        home = store / seen.hexdigest()
        publish(folder, home)
        if not (home / name).exists():  # the same bytes are already here under another name
            (folder / name).replace(home / name)
    return home / name
