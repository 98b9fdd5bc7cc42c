"""A project's files on the package index, through the simple API (PEP 691, or PEP 503 on older mirrors)."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urldefrag, urljoin

from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from ..downloads import opened
from ..errors import DownloadError, SourceError
from ..network import index_url, without_credentials
from .address import ARCHIVES


@dataclass(frozen=True)
class Release:
    """One file of one version."""

    version: Version
    filename: str
    url: str
    sha256: str
    date: str
    yanked: bool

    @property
    def wheel(self) -> bool:
        return self.filename.endswith(".whl")


def _version(name: str, filename: str) -> Version:
    if filename.endswith(".whl"):
        return parse_wheel_filename(filename)[1]
    stem = next(filename.removesuffix(suffix) for suffix in (*ARCHIVES, "") if filename.endswith(suffix))
    return Version(stem[len(name) + 1 :])


@lru_cache(maxsize=64)
def _listing(page: str, name: str) -> tuple[Release, ...]:
    with opened(page, {"Accept": "application/vnd.pypi.simple.v1+json, text/html;q=0.1"}) as response:
        if "json" in response.headers.get("content-type", ""):
            files = response.json()["files"]
        else:
            from bs4 import BeautifulSoup

            links = BeautifulSoup(response.content, "html.parser").find_all("a", href=True)
            files = [{"filename": link.get_text().strip(), "url": str(link["href"])} for link in links]
    found = []
    for file in files:
        url, fragment = urldefrag(urljoin(response.url, file["url"]))
        sha256 = file.get("hashes", {}).get("sha256") or fragment.partition("sha256=")[2]
        date = (file.get("upload-time") or "")[:10]
        with suppress(ValueError):  # eggs, installers and versions from before PEP 440
            version = _version(name, file["filename"])
            yanked = bool(file.get("yanked"))
            found.append(Release(version, file["filename"], without_credentials(url), sha256, date, yanked))
    return tuple(found)


def releases(name: str) -> tuple[Release, ...]:
    name = canonicalize_name(name)
    return _listing(f"{index_url()}/{name}/", name)


def find_release(name: str, version: str) -> Release:
    """The file to read as the source: the sdist if there is one, since it also holds the docs and examples."""
    _listing.cache_clear()  # a kernel may live for weeks, and "the latest" must mean now
    try:
        files = releases(name)
        usable = [f.version for f in files if not f.yanked]
        wanted = Version(version) if version else max(usable, key=lambda v: (not v.is_prerelease, v))
    except DownloadError as error:
        raise SourceError(f"Cannot find `{name}` on the package index: {error}") from None
    except ValueError:
        raise SourceError(f"`{name}` has no release `{version or 'to install'}`. Check its name and version.") from None
    matching = [file for file in files if file.version == wanted]
    if not matching:
        recent = ", ".join(map(str, sorted(set(usable))[-6:]))
        raise SourceError(f"`{name}` has no release {version}. Its latest are: {recent}.")
    return min(matching, key=lambda f: (f.wheel, not f.filename.endswith("any.whl"), "linux" not in f.filename))
