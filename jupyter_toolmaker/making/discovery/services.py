"""GitHub's search, PyPI's look-up, and the pages of papers. Each one's address is a setting."""

import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import urlencode, urljoin, urlsplit

import msgspec
from msgspec import Struct

from ...core.downloads import chunks, opened
from ...core.papers import paper_named
from ...core.refusals import Refusal, duration, patiently
from ...core.settings import Toolmaker
from ...errors import DownloadError
from ..agent.pages import MAX_PAGE, PAGE_SECONDS, page_text
from ..agent.papers import read_paper

T = TypeVar("T")
PER_PAGE = 10
_LONGEST_WAIT = 65  # GitHub counts searches by the minute
_USUAL_WAIT = 60  # what GitHub asks for when its refusal names no time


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
    project_urls: dict[str, str | None] | None = None
    yanked: bool = False


class _Project(Struct):
    info: Package


class Unavailable(DownloadError):
    """A service cannot be used, whatever it is asked, for a cause that the user can mend or wait out."""


@dataclass(frozen=True)
class Services:
    settings: Toolmaker
    tell: Callable[[str], object]  # of a wait
    # GitHub may ban a client that goes on asking past a secondary limit, so that is remembered with its end.
    _limits: dict[str, tuple[float, str]] = field(default_factory=dict)

    def _get(self, endpoint: str, path: str, headers: dict[str, str] | None = None) -> bytes:
        # The user chose the endpoint, but not where it redirects to.
        allowed = [*self.settings.allowed, urlsplit(endpoint).hostname or ""]

        def ask() -> bytes:
            with opened(f"{endpoint.rstrip('/')}/{path}", headers, allowed, PAGE_SECONDS) as response:
                return b"".join(chunks(response, 4 * MAX_PAGE))

        return patiently(ask, _LONGEST_WAIT, _USUAL_WAIT, self.tell)

    def _github(self, path: str, accept: str) -> bytes:
        variable, counter = self.settings.github_token_variable, path.partition("/")[0]
        token, (until, cause) = os.environ.get(variable, "").strip(), self._limits.get(counter, (0, ""))
        if time.monotonic() < until:
            raise Unavailable(cause)
        mend = f"Put a new token in {variable}, or unset it: the search also works with none."
        if not re.fullmatch(r"[!-~]*", token):
            raise Unavailable(f"The token in {variable} holds a space or a sign that no token has. {mend}")
        headers = {"Accept": accept, "X-GitHub-Api-Version": "2022-11-28"}
        try:
            return self._get(
                self.settings.github_api, path, headers | ({"Authorization": f"Bearer {token}"} if token else {})
            )
        except Refusal as refusal:
            said = refusal.said or refusal.status
            if refusal.limited:
                wait = refusal.wait or 5 * _USUAL_WAIT
                secondary = refusal.headers.get("x-ratelimit-remaining") != "0"
                which = "secondary rate limit" if secondary else "rate limit"
                more = "" if token else f" With a token in {variable}, GitHub allows more."
                cause = f"GitHub's {which} is reached. Wait {duration(wait)}, and run again.{more}"
                if secondary:
                    self._limits[counter] = time.monotonic() + wait, cause
                raise Unavailable(cause) from None
            if token and (refusal.status == 401 or (refusal.status == 403 and "token" in refusal.said.lower())):
                raise Unavailable(f"GitHub does not accept the token in {variable} ({said}). {mend}") from None
            if refusal.status == 401:
                raise Unavailable(f"This GitHub server wants a token ({said}). Put one in {variable}.") from None
            raise

    def repositories(self, query: str, page: int) -> Results:
        parameters = urlencode({"q": query, "per_page": PER_PAGE, "page": page})
        try:
            return _decoded(self._github(f"search/repositories?{parameters}", "application/vnd.github+json"), Results)
        except Refusal as refusal:
            if refusal.status not in (400, 422):
                raise
            raise DownloadError(
                f"GitHub does not accept the query ({refusal.said or refusal.status}). Search for a few plain words."
            ) from None

    def readme(self, repository: str) -> str:
        name = re.sub(r"(?i)^(https?://)?(www\.)?github\.com/|(\.git)?/?$", "", repository)
        if not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", name, re.ASCII):
            raise DownloadError(f"`{repository}` is no repository's name. Write OWNER/NAME.")
        try:
            return self._github(f"repos/{name}/readme", "application/vnd.github.raw+json").decode(
                "utf-8-sig", "replace"
            )
        except Refusal as refusal:
            if refusal.status != 404:
                raise
            raise DownloadError(f"{name} has no README, or is no public repository. Search for its name.") from None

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
        if paper := paper_named(address):
            return read_paper(paper, self.settings)
        return page_text(address, self.settings.allowed, links=True)


def _decoded(content: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(content, type=kind)
    except msgspec.DecodeError as error:
        raise DownloadError(
            f"The service's reply cannot be read ({error}). Check its address in the settings."
        ) from None
