"""HTTP on the host, and the store of files that every tool shares and no sandbox can write to."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from time import sleep
from typing import IO
from urllib.parse import unquote, urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry
from urllib3.exceptions import InvalidHeader

from ..errors import DownloadError
from .download_pages import BY_HAND, direct_address, page_in
from .files import file_hash, publish, staging
from .network import certificates, index_url, without_credentials
from .private_hosts import guarded
from .refusals import Refusal, patiently

MAX_DOWNLOAD = 100 * 2**30
_MAX_REDIRECTS = 10
_MAX_BREAKS = 4
_MAX_WAIT = 120  # seconds, for a server that is still preparing the file
_MAX_LIMIT_WAIT = 330  # the Hugging Face hub counts requests by five minutes


def session() -> requests.Session:
    client = requests.Session()
    client.verify = str(certificates())
    retry = Retry(total=3, backoff_factor=0.3, status_forcelist=(500, 502, 503, 504), raise_on_status=False,
                  respect_retry_after_header=False)  # fmt: skip
    for scheme in ("http://", "https://"):
        client.mount(scheme, HTTPAdapter(max_retries=retry))
    return client


class Outage(DownloadError):
    """The server did not answer, or its answer broke off."""


@contextmanager
def opened(
    url: str,
    headers: dict[str, str] | None = None,
    allowed: Collection[str] | None = None,
    seconds: float | None = None,
    json: object = None,
) -> Iterator[requests.Response]:
    """Open a streamed GET. Give `allowed` for an untrusted URL: other private hosts are refused, at each redirect.

    `seconds` limits the whole request, from connecting to the body's last byte, and then nothing is tried twice.
    Without it, a rate limit is waited for. With `json` to send, the request is a POST.
    """
    with ExitStack() as stack:
        yield patiently(
            lambda: stack.enter_context(_followed(url, headers, allowed, seconds, json)),
            longest=0 if seconds else _MAX_LIMIT_WAIT,
            usual=0.3,
        )


@contextmanager
def _followed(
    url: str, headers: dict[str, str] | None, allowed: Collection[str] | None, seconds: float | None, json: object
) -> Iterator[requests.Response]:
    shown, index = without_credentials(url), urlsplit(index_url())
    try:
        with session() as client, guarded(client, shown, allowed, seconds):
            for _ in range(_MAX_REDIRECTS):
                # A lock holds no password, so files on a private index take theirs from the index's setting.
                at_index = index.username and urlsplit(url).netloc == index.netloc.rpartition("@")[2]
                login = (unquote(index.username or ""), unquote(index.password or "")) if at_index else None
                timeout = (min(15, seconds or 15), 180)
                with client.request(
                    "GET" if json is None else "POST",
                    url,
                    json=json,
                    headers=headers,
                    auth=login,
                    stream=True,
                    timeout=timeout,
                    allow_redirects=False,
                ) as response:
                    if not response.is_redirect:
                        if not response.ok:
                            raise Refusal(shown, response)
                        yield response
                        return
                    previous, url = url, urljoin(url, response.headers["location"])
                    if headers and urlsplit(url)[:2] != urlsplit(previous)[:2]:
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


def _pause(response: requests.Response, shown: str, waited: float) -> float:
    """How long to wait after a 202, which says that the file is not ready."""
    if "x-amzn-waf-action" in response.headers:  # a test for browsers, which no waiting passes
        figshare = re.search(r"figshare\.com/ndownloader/(files/\d+.*)", shown)
        other = (
            f" figshare's address for programs is https://ndownloader.figshare.com/{figshare[1]}" if figshare else ""
        )
        raise DownloadError(f"{shown} gives its file only to a browser (202, with a challenge). {BY_HAND}{other}")
    pause = min(max(waited, 1), 15)
    with suppress(KeyError, InvalidHeader):
        pause = max(Retry().parse_retry_after(response.headers["retry-after"]), 1)
    if waited + pause > _MAX_WAIT:
        raise Outage(
            f"{shown} is still preparing the file (202), and needs more than {_MAX_WAIT} s. Run again later. {BY_HAND}"
        )
    return pause


def _place_body(response: requests.Response, shown: str, file: IO[bytes]) -> int | None:
    """Move to where the answer's body belongs in `file`. For a part, return the size of the whole."""
    start, whole = 0, None
    if response.status_code == 206:
        part = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("content-range", ""))
        if not part or int(part[1]) not in (0, file.tell()):
            raise DownloadError(f"{shown} sent a part of the file that was not asked for (206). {BY_HAND}")
        start, whole = int(part[1]), int(part[2])
    elif response.status_code not in (200, 203):  # 203 is a 200 that came through a proxy
        raise DownloadError(
            f"{shown} answered {response.status_code} {response.reason}, with no file. Check the address."
        )
    file.seek(start)
    file.truncate()
    return whole


def receive(
    url: str, headers: dict[str, str], allowed: Collection[str] | None, file: IO[bytes], limit: int
) -> requests.Response:
    """Download the whole of a file into `file`, and return the last answer, for its address and headers.

    A broken download is tried again, and resumed if the server says that the file is unchanged.
    """
    headers, rest, breaks, waited = headers | {"Accept-Encoding": "identity"}, dict[str, str](), 0, 0.0
    shown = without_credentials(url)
    while True:
        with opened(url, headers | rest, allowed) as response:
            if response.status_code == 202:
                sleep(pause := _pause(response, shown, waited))
                waited += pause
                continue
            whole = _place_body(response, shown, file)
            if file_name(url).endswith("gz"):  # Some servers label gzip as an encoding, but the hash is of the .gz.
                response.raw.headers.discard("content-encoding")
            try:
                file.writelines(chunks(response, limit - file.tell()))
                if whole in (None, file.tell()):
                    return response
                if breaks >= _MAX_BREAKS:
                    raise Outage(f"{shown} sent only {file.tell():,} of {whole:,} bytes. Run again later. {BY_HAND}")
            except requests.RequestException:
                if breaks >= _MAX_BREAKS:
                    raise
            breaks += 1
            tag = "" if "content-encoding" in response.headers else response.headers.get("etag", "")
            rest = {"Range": f"bytes={file.tell()}-", "If-Range": tag} if tag.startswith('"') else {}


def _save(url: str, headers: dict[str, str], allowed: Collection[str] | None, path: Path) -> requests.Response:
    with path.open("wb") as file:
        return receive(url, headers, allowed, file, MAX_DOWNLOAD)


def _past_pages(response: requests.Response, shown: str, allowed: Collection[str] | None, path: Path) -> None:
    """Make sure that `path` holds the file, and not what a server sends in its place with a status of success."""
    page = page_in(path, response)
    if page and page.confirmation:
        page = page_in(path, _save(page.confirmation, {}, allowed, path))
    if page:
        raise DownloadError(f"{shown} {page.complaint}")
    if not path.stat().st_size:
        raise DownloadError(f"{shown} answered with an empty file. Check the address, or run again later. {BY_HAND}")


def download(
    cache: Path,
    url: str,
    sha256: str = "",
    allowed: Collection[str] | None = None,
    headers: dict[str, str] | None = None,
    anything: bool = False,
) -> Path:
    """Fetch `url` into the cache unless it is there, and return its path, in a folder named for its SHA-256.

    An empty file, or a web page under another name, is refused unless it has that hash or `anything` is set.
    """
    store, name = cache / "downloads", file_name(url)
    if sha256 and (store / sha256 / name).is_file():
        return store / sha256 / name
    with staging(store) as folder:
        response = _save(direct_address(url), headers or {}, allowed, folder / name)
        seen = sha256
        if not sha256 or file_hash(folder / name) != sha256:
            if not anything:
                _past_pages(response, without_credentials(url), allowed, folder / name)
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
