"""A project's files on the package index, through the simple API (PEP 691, or PEP 503 on older mirrors)."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from ..core.downloads import opened
from ..core.network import index_url, without_credentials
from ..core.refusals import Refusal
from ..errors import SourceError


@dataclass(frozen=True)
class Release:
    """One file of one version."""

    version: Version
    filename: str
    url: str
    sha256: str
    date: str
    yanked: bool
    requires_python: str = ""

    @property
    def wheel(self) -> bool:
        return self.filename.endswith(".whl")


@lru_cache(maxsize=64)
def _listing(page: str, name: str) -> tuple[Release, ...]:
    import pypi_simple  # slow to import, and only a make needs it

    try:
        with opened(page, {"Accept": pypi_simple.ACCEPT_JSON_PREFERRED}) as response:
            files = pypi_simple.ProjectPage.from_response(response, name).packages
    except Refusal as refusal:
        # An index that is kept in a bucket answers 403 for what it lacks.
        if refusal.status in (403, 404, 410) and not refusal.limited:
            return ()
        raise
    found = []
    for file in (file for file in files if file.package_type in ("sdist", "wheel")):
        url, date = without_credentials(file.url), file.upload_time.date().isoformat() if file.upload_time else ""
        with suppress(InvalidVersion):  # from before PEP 440
            version = Version(file.version or "")
            sha256, pythons = file.digests.get("sha256", ""), file.requires_python or ""
            found.append(Release(version, file.filename, url, sha256, date, file.is_yanked, pythons))
    return tuple(found)


def releases(name: str) -> tuple[Release, ...]:
    """A project's files, or none if the index lacks it. An outage raises, so that no make plans around it."""
    name = canonicalize_name(name)
    return _listing(f"{index_url()}/{name}/", name)


def find_release(name: str, version: str) -> Release:
    """The file to read as the source: the sdist if there is one, since it also holds the docs and examples."""
    _listing.cache_clear()  # a kernel may live for weeks, and "the latest" must mean now
    files = releases(name)
    if not files:
        raise SourceError(
            f"Cannot find `{name}` on the package index, {without_credentials(index_url())}. Check its name."
        )
    usable = [f.version for f in files if not f.yanked]
    try:
        wanted = Version(version) if version else max(usable, key=lambda v: (not v.is_prerelease, v))
    except ValueError:
        raise SourceError(f"`{name}` has no release `{version or 'to install'}`. Check its name and version.") from None
    matching = [file for file in files if file.version == wanted]
    if not matching:
        recent = ", ".join(map(str, sorted(set(usable))[-6:]))
        raise SourceError(f"`{name}` has no release {version}. Its latest are: {recent}.")
    return min(matching, key=lambda f: (f.wheel, not f.filename.endswith("any.whl"), "linux" not in f.filename))
