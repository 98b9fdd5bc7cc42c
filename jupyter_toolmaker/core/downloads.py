"""HTTP on the host, and the store of files that every tool shares and no sandbox can write to."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from ..errors import DownloadError
from .files import file_hash, publish, staging
from .network import certificates, index_url, without_credentials
from .private_hosts import guarded

MAX_DOWNLOAD = 100 * 2**30
_MAX_REDIRECTS = 10
_MAX_BREAKS = 4


def session() -> requests.Session:
    client = requests.Session()
    client.verify = str(certificates())
    retry = Retry(total=3, backoff_factor=0.3, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False,
                  respect_retry_after_header=False)  # fmt: skip
    for scheme in ("http://", "https://"):
        client.mount(scheme, HTTPAdapter(max_retries=retry))
    return client


class Outage(DownloadError):
    """The server did not answer, or its answer broke off."""


class Refusal(DownloadError):
    """The server answered with an error status. Its headers may say when to ask again."""

    def __init__(self, shown: str, response: requests.Response) -> None:
        self.status, self.headers = response.status_code, response.headers
        step = "Run again later." if self.status >= 500 or self.status in (408, 429) else "Check the address."
        super().__init__(f"{shown} answered {self.status} {response.reason}. {step}")


@contextmanager
def opened(
    url: str,
    headers: dict[str, str] | None = None,
    allowed: Collection[str] | None = None,
    seconds: float | None = None,
) -> Iterator[requests.Response]:
    """Open a streamed GET. Give `allowed` for an untrusted URL: other private hosts are refused, at each redirect.

    `seconds` limits the whole request, from connecting to the body's last byte, and then nothing is tried twice.
    """
    shown, index = without_credentials(url), urlsplit(index_url())
    try:
        with session() as client, guarded(client, shown, allowed, seconds):
            for _ in range(_MAX_REDIRECTS):
                # A lock holds no password, so files on a private index take theirs from the index's setting.
                at_index = index.username and urlsplit(url).netloc == index.netloc.rpartition("@")[2]
                login = (unquote(index.username or ""), unquote(index.password or "")) if at_index else None
                timeout = (min(15, seconds or 15), 180)
                with client.get(
                    url, headers=headers, auth=login, stream=True, timeout=timeout, allow_redirects=False
                ) as response:
                    if not response.is_redirect:
                        if not response.ok:
                            raise Refusal(shown, response)
                        yield response
                        return
                    previous, url = url, urljoin(url, response.headers["location"])
                    if headers and urlsplit(url).netloc != urlsplit(previous).netloc:
                        headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
    except (requests.RequestException, ValueError) as error:
        raise Outage(
            f"Could not download {shown} ({type(error).__name__}). Check the address, your network and your proxy."
        ) from None
    raise DownloadError(f"{shown} redirects more than {_MAX_REDIRECTS} times. Give the final address.")


def chunks(response: requests.Response, limit: int) -> Iterator[bytes]:
    shown, size = without_credentials(response.url), 0
    too_large = DownloadError(f"{shown} is larger than the limit of {limit // 2**20:,} MB. Use a smaller file.")
    if int(response.headers.get("content-length", 0)) > limit:
        raise too_large
    for chunk in response.iter_content(2**16):
        if (size := size + len(chunk)) > limit:
            raise too_large
        yield chunk


def file_name(url: str) -> str:
    return Path(unquote(urlsplit(url).path)).name.lstrip(".") or "download"


def receive(url: str, headers: dict[str, str], allowed: Collection[str] | None, file: IO[bytes], limit: int) -> None:
    """Download into `file`. A broken download is tried again, and resumed if the server says the file is unchanged."""
    headers, rest, breaks = headers | {"Accept-Encoding": "identity"}, dict[str, str](), 0
    while True:
        with opened(url, headers | rest, allowed) as response:
            if not response.headers.get("content-range", "").startswith(f"bytes {file.tell()}-"):
                file.seek(0)
                file.truncate()
            if file_name(url).endswith("gz"):  # Some servers label gzip as an encoding, but the hash is of the .gz.
                response.raw.headers.discard("content-encoding")
            try:
                file.writelines(chunks(response, limit - file.tell()))
                return
            except requests.RequestException:
                if (breaks := breaks + 1) > _MAX_BREAKS:
                    raise
            tag = "" if "content-encoding" in response.headers else response.headers.get("etag", "")
            rest = {"Range": f"bytes={file.tell()}-", "If-Range": tag} if tag.startswith('"') else {}


def download(
    cache: Path,
    url: str,
    sha256: str = "",
    allowed: Collection[str] | None = None,
    headers: dict[str, str] | None = None,
) -> Path:
    """Fetch `url` into the cache unless it is there, and return its path, in a folder named for its SHA-256."""
    store, name = cache / "downloads", file_name(url)
    if sha256 and (store / sha256 / name).is_file():
        return store / sha256 / name
    with staging(store) as folder:
        with (folder / name).open("wb") as file:
            receive(url, headers or {}, allowed, file, MAX_DOWNLOAD)
        seen = file_hash(folder / name)
        if sha256 and seen != sha256:
            raise DownloadError(
                f"{without_credentials(url)} is not the file that was locked: its SHA-256 is {seen}, "
                f"not {sha256}. If you trust the new file, make the tool again with --rebuild."
            )
        publish(folder, store / seen)
        if not (store / seen / name).exists():  # the same bytes are already here under another name
            (folder / name).replace(store / seen / name)
    return store / seen / name
