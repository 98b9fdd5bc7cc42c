"""GitHub's search, PyPI's look-up, and the pages of papers. Each one's address is a setting."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote, urlencode, urljoin, urlsplit

import msgspec
from msgspec import Struct

from ...core.downloads import Refusal, chunks, opened
from ...core.settings import Toolmaker
from ...errors import DownloadError
from ..agent.pages import MAX_PAGE, PAGE_SECONDS, page_text

T = TypeVar("T")
PER_PAGE = 10
DOI = r"10\.\d{4,9}/[^\s\"<>`]*[^\s\"<>`.,;:?!')\]]"
ARXIV = r"(?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?"
_LONGEST_WAIT = 65  # GitHub counts searches by the minute


class Licence(Struct):
    spdx_id: str | None = None


class Repository(Struct):
    full_name: str
    html_url: str
    description: str | None = None
    language: str | None = None
    stargazers_count: int = 0
    pushed_at: str | None = None
    archived: bool = False
    fork: bool = False
    license: Licence | None = None


class Results(Struct):
    total_count: int
    items: list[Repository]
    incomplete_results: bool = False


class Package(Struct):
    name: str
    version: str
    summary: str | None = None
    description: str | None = None
    home_page: str | None = None
    project_urls: dict[str, str] | None = None
    yanked: bool = False


class _Project(Struct):
    info: Package


def _pause(status: int, headers: Mapping[str, str]) -> float | None:
    """The seconds that a rate limit asks for, or None if the refusal is no rate limit."""
    asked, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if status in (403, 429) and asked.isdecimal():
        return int(asked)
    if status in (403, 429) and headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    return 60 if status == 429 else None


@dataclass(frozen=True)
class Services:
    settings: Toolmaker

    def _allowed(self, endpoint: str) -> list[str]:
        """The private hosts that may be reached: the endpoint, which the user chose, but not where it redirects to."""
        return [*self.settings.allowed, urlsplit(endpoint).hostname or ""]

    def _get(self, endpoint: str, path: str, headers: dict[str, str] | None = None, patient: bool = True) -> bytes:
        try:
            with opened(f"{endpoint.rstrip('/')}/{path}", headers, self._allowed(endpoint), PAGE_SECONDS) as response:
                return b"".join(chunks(response, 4 * MAX_PAGE))
        except Refusal as refusal:
            pause = _pause(refusal.status, refusal.headers)
            if pause is None:
                raise
            if pause > _LONGEST_WAIT or not patient:
                host = urlsplit(endpoint).hostname
                raise DownloadError(f"The rate limit of {host} is used up for another {pause:.0f} s.") from None
        time.sleep(pause)
        return self._get(endpoint, path, headers, patient=False)

    def _github(self, path: str, accept: str) -> bytes:
        token = os.environ.get(self.settings.github_token_variable, "").strip()
        headers = {"Accept": accept, "X-GitHub-Api-Version": "2022-11-28"}
        return self._get(
            self.settings.github_api, path, headers | ({"Authorization": f"Bearer {token}"} if token else {})
        )

    def repositories(self, query: str, page: int) -> Results:
        parameters = urlencode({"q": query, "per_page": PER_PAGE, "page": page})
        return _decoded(self._github(f"search/repositories?{parameters}", "application/vnd.github+json"), Results)

    def readme(self, repository: str) -> str:
        if not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", repository, re.ASCII):
            raise DownloadError(f"`{repository}` is no repository's name. Write OWNER/NAME.")
        return self._github(f"repos/{repository}/readme", "application/vnd.github.raw+json").decode(errors="replace")

    def package(self, name: str) -> Package | None:
        from pypi_simple import PYPI_SIMPLE_ENDPOINT  # slow to import

        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name, re.ASCII):
            raise DownloadError(
                f"`{name}` is no package's name. PyPI cannot be searched, only asked for an exact name."
            )
        endpoint = self.settings.pypi_api or urljoin(PYPI_SIMPLE_ENDPOINT, "/pypi")
        try:
            return _decoded(self._get(endpoint, f"{name}/json"), _Project).info
        except Refusal as refusal:
            if refusal.status != 404:
                raise
        return None

    def page(self, address: str) -> str:
        """Fetch a URL, a DOI or an arXiv identifier as text with its links."""
        if doi := re.fullmatch(rf"(?i)(?:doi:\s*|https?://(?:dx\.)?doi\.org/)?({DOI})", address):
            endpoint, path = self.settings.doi_resolver, quote(doi[1])
        elif preprint := re.fullmatch(rf"(?i)(?:arxiv:\s*|https?://arxiv\.org/abs/)?({ARXIV})", address):
            endpoint, path = self.settings.arxiv_url, f"abs/{preprint[1]}"
        else:
            return page_text(address, self.settings.allowed, links=True)
        return page_text(f"{endpoint.rstrip('/')}/{path}", self._allowed(endpoint), links=True)


def _decoded(content: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(content, type=kind)
    except msgspec.DecodeError as error:
        raise DownloadError(
            f"The service's reply cannot be read ({error}). Check its address in the settings."
        ) from None
