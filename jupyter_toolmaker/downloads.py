"""HTTP on the host, and the store of files that every tool shares and no sandbox can write to."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from .errors import DownloadError
from .files import publish, staging
from .guards import guarded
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


class Refusal(DownloadError):
    """The server answered with an error status. Its headers may say when to ask again."""

    def __init__(self, message: str, status: int, headers: Mapping[str, str]) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


@contextmanager
def opened(
    url: str,
    headers: dict[str, str] | None = None,
    allowed: Collection[str] | None = None,
    seconds: float | None = None,
) -> Iterator[requests.Response]:
    """A streamed GET. With `allowed`, the URL is a stranger's: other private hosts are refused, at each redirect.

    `seconds` bounds all of it, from connecting to the body's last byte, and then nothing is tried twice.
    """
    shown, index = without_credentials(url), urlsplit(index_url())
    try:
        with session() as client, guarded(client, shown, allowed, seconds):
            for _ in range(_REDIRECTS):
                # A lock holds no password, so files on a private index take theirs from the index's setting.
                at_index = index.username and urlsplit(url).netloc == index.netloc.rpartition("@")[2]
                login = (unquote(index.username or ""), unquote(index.password or "")) if at_index else None
                timeout = (min(15, seconds or 15), 180)
                with client.get(
                    url, headers=headers, auth=login, stream=True, timeout=timeout, allow_redirects=False
                ) as response:
                    if not response.is_redirect:
                        if not response.ok:
                            message = f"{shown} answered {response.status_code} {response.reason}. Check the address."
                            raise Refusal(message, response.status_code, response.headers)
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


def chunks(response: requests.Response, limit: int) -> Iterator[bytes]:
    shown, size = without_credentials(response.url), 0
    declared = int(response.headers.get("content-length", 0))
    for chunk in response.iter_content(2**16):
        size += len(chunk)
        if max(size, declared) > limit:
            raise DownloadError(f"{shown} is larger than the limit of {limit // 2**20:,} MB. Use a smaller file.")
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
