"""Web pages and PDFs as text, within limits of size and time."""

import re
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urldefrag, urljoin

from ...core.downloads import chunks, opened
from ...errors import DownloadError

MAX_PAGE = 5 * 2**20
PAGE_SECONDS = 60
_MOST_PDF_PAGES = 200
_MOST_REFRESHES = 2
_BLOCKS = ["title", "p", "div", "section", "blockquote", "li", "td", "th", "dd", "dt", "br", "h1", "h2", "h3", "h4"]


def as_text(content: bytes, html: bool, links_from: str = "", encoding: str | None = None) -> str:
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

    page = BeautifulSoup(content, "html.parser", from_encoding=encoding)
    for clutter in page(["script", "style", "nav", "footer"]):
        clutter.decompose()
    for link in page("a", href=True) if links_from else ():
        with suppress(ValueError):
            target = urldefrag(urljoin(links_from, str(link["href"]))).url
            if re.match("https?://", target) and target not in (urldefrag(links_from).url, link.get_text().strip()):
                link.append(f" <{target}>")
    for block in page(_BLOCKS):  # Publishers leave no space between tags, and an address would run into the next word.
        block.append("\n")
    return re.sub(r"\n\s*\n\s*", "\n\n", page.get_text()).strip()


def _refreshes_to(content: bytes) -> str:
    """Where a page sends a browser at once, as those that Elsevier's DOIs lead to do."""
    from bs4 import BeautifulSoup

    for tag in BeautifulSoup(content[: 2**16], "html.parser").select("meta[http-equiv=refresh i]"):
        found = re.match(r"""(?i)\s*\d\s*;\s*url\s*=\s*['"]?([^'"]+)""", str(tag.get("content", "")))
        if found and not tag.find_parent("noscript"):
            return found[1].strip()
    return ""


def page_text(url: str, allowed: Collection[str] | None, limit: int = MAX_PAGE, links: bool = False) -> str:
    """Fetch a page or a PDF as text. With `links`, each link's address follows its text."""
    for _ in range(_MOST_REFRESHES + 1):
        with opened(url, allowed=allowed, seconds=PAGE_SECONDS) as response:
            content, kind = b"".join(chunks(response, limit)), response.headers.get("content-type", "").lower()
            if not (onward := "html" in kind and _refreshes_to(content)):
                break
            url = urljoin(response.url, onward)
    return as_text(
        content, "html" in kind, response.url if links else "", response.encoding if "charset" in kind else None
    )
