"""Reading a paper that is given as a file, a link, a DOI or an arXiv identifier."""

import logging
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import msgspec

from ...core.downloads import chunks, opened
from ...core.papers import Paper, paper_named
from ...core.refusals import Refusal
from ...core.settings import Toolmaker, current_settings
from ...errors import DownloadError, SpecError
from .pages import MAX_PAGE, PAGE_SECONDS, as_text, page_text

MAX_PAPER = 100 * 2**20
_ONLY_LISTED = "The publisher does not show this paper to programs. This is what its DOI's registry has of it."
# A page this short is a test for browsers, which some publishers send with a status of success.
_SHORTEST_PAGE = 500


class _Listed(msgspec.Struct):
    """A DOI's entry in CSL-JSON. Some registries give a list where the format has a text."""

    title: str | list[str] | None = None
    journal: str | list[str] | None = msgspec.field(name="container-title", default=None)
    abstract: str | None = None


def _registry_entry(url: str, allowed: list[str]) -> str:
    """The title and abstract, which the resolver leads to when it is asked for CSL-JSON, or "" if there are none."""
    with suppress(DownloadError, msgspec.DecodeError):
        with opened(url, {"Accept": "application/vnd.citationstyles.csl+json"}, allowed, PAGE_SECONDS) as response:
            entry = msgspec.json.decode(b"".join(chunks(response, MAX_PAGE)), type=_Listed)
        parts = [part if isinstance(part, str) else " ".join(part) for part in msgspec.structs.astuple(entry) if part]
        marked_up = "".join(f"<p>{part}</p>" for part in parts).replace("jats:", "")
        return as_text(marked_up.encode(), True, url, "utf-8")
    return ""


def read_paper(paper: Paper, settings: Toolmaker, whole: bool = False) -> str:
    """The paper's page with its links. With `whole`, a preprint's full text."""
    service = (settings.doi_resolver if paper.kind == "doi" else settings.arxiv_url).rstrip("/")
    path = quote(paper.identifier) if paper.kind == "doi" else f"{'pdf' if whole else 'abs'}/{paper.identifier}"
    # The user chose the service, but not where it redirects to.
    url, allowed = f"{service}/{path}", [*settings.allowed, urlsplit(service).hostname or ""]
    try:
        text = page_text(url, allowed, MAX_PAPER if whole else MAX_PAGE, links=not whole)
    except DownloadError as error:
        if isinstance(error, Refusal) and error.status == 404 and error.url.startswith(f"{service}/"):
            raise DownloadError(f"There is no paper {paper}. Check it against the paper's first page.") from None
        if not (entry := paper.kind == "doi" and _registry_entry(url, allowed)):
            raise
        return f"{_ONLY_LISTED}\n\n{entry}"
    entry = paper.kind == "doi" and len(text) < _SHORTEST_PAGE and _registry_entry(url, allowed)
    return f"{_ONLY_LISTED}\n\n{entry}\n\n{text}" if entry else text


def paper_text(where: str, settings: Toolmaker | None = None) -> str:
    """The text of the `--paper`."""
    try:
        path = Path(where).expanduser()
        if (paper := paper_named(where)) and not path.exists():
            text = read_paper(paper, settings or current_settings(), whole=True)
        elif re.match(r"https?://", where):
            text = page_text(where, None, MAX_PAPER)
        elif path.stat().st_size > MAX_PAPER:
            raise DownloadError(f"It is larger than {MAX_PAPER // 2**20} MB.")
        else:
            text = as_text(path.read_bytes(), path.suffix.lower() in (".html", ".htm"))
    except (OSError, DownloadError) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise SpecError(
            f"Cannot read the paper {where}: {reason}. Give a PDF file, a URL, a DOI or an arXiv identifier, "
            "or leave out --paper."
        ) from None
    if not text.strip() or "\0" in text:
        raise SpecError(f"The paper {where} holds no text; it may be a scan. Give another copy, or leave out --paper.")
    if text.startswith(_ONLY_LISTED):
        logging.getLogger(__name__).warning(
            "The publisher does not show %s to programs, so at most its abstract is read. "
            "To have all of it read, save its PDF and give that file as --paper.", where,
        )  # fmt: skip
    return text
