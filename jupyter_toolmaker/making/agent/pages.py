"""Web pages and papers as text, within limits of size and time."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

from ...core.downloads import chunks, opened
from ...errors import DownloadError, SpecError

MAX_PAGE = 5 * 2**20
MAX_PAPER = 100 * 2**20
PAGE_SECONDS = 60
_MOST_PDF_PAGES = 200


def _as_text(content: bytes, html: bool, links_from: str = "") -> str:
    if content.startswith(b"%PDF"):
        import pypdfium2

        try:
            with pypdfium2.PdfDocument(content) as document:
                pages = range(min(len(document), _MOST_PDF_PAGES))
                text = "\n\n".join(document[number].get_textpage().get_text_bounded() for number in pages)
                return text.replace("\r", "")
        except pypdfium2.PdfiumError as error:
            raise DownloadError(f"The PDF cannot be read: {error}") from None
    if not html:
        return content.decode("utf-8-sig", "replace")
    from bs4 import BeautifulSoup

    page = BeautifulSoup(content, "html.parser")
    for clutter in page(["script", "style", "nav", "footer"]):
        clutter.decompose()
    for link in page("a", href=True) if links_from else ():
        with suppress(ValueError):
            target = urljoin(links_from, str(link["href"]))
            if re.match("https?://", target) and "#" not in target and target != link.get_text().strip():
                link.append(f" <{target}>")
    return re.sub(r"\n\s*\n\s*", "\n\n", page.get_text()).strip()


def page_text(url: str, allowed: Collection[str] | None, limit: int = MAX_PAGE, links: bool = False) -> str:
    """Fetch a page or a PDF as text. With `links`, each link's address follows its text."""
    with opened(url, allowed=allowed, seconds=PAGE_SECONDS) as response:
        content = b"".join(chunks(response, limit))
    return _as_text(content, "html" in response.headers.get("content-type", ""), response.url if links else "")


def paper_text(where: str) -> str:
    """The paper that the user named: a PDF or text file, or a URL."""
    try:
        if re.match(r"https?://", where):
            text = page_text(where.replace("arxiv.org/abs/", "arxiv.org/pdf/"), None, MAX_PAPER)
        elif (path := Path(where).expanduser()).stat().st_size > MAX_PAPER:
            raise DownloadError(f"It is larger than {MAX_PAPER // 2**20} MB.")
        else:
            text = _as_text(path.read_bytes(), path.suffix.lower() in (".html", ".htm"))
    except (OSError, DownloadError) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise SpecError(
            f"Cannot read the paper {where}: {reason}. Give a PDF or a URL, or leave out --paper."
        ) from None
    if not text.strip() or "\0" in text:
        raise SpecError(f"The paper {where} holds no text; it may be a scan. Give another copy, or leave out --paper.")
    return text
