"""Telling a file from the web page that a server sends in its place: a confirmation, a login, a spent quota."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import requests

from .texts import shortened

BY_HAND = "You can also save the file with a browser, and give its path."
_PAGE_NAMES = (".html", ".htm", ".xhtml", ".shtml")
_LONGEST = 2**20
# The content decides, since servers call weights text/html and pages application/octet-stream.
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?(?>\s+|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body|meta|script|title)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_DRIVE_FILE = re.compile(r"/file(?:/u/\d+)?/d/([\w-]+)(?:/\w*)?")


@dataclass(frozen=True)
class Page:
    complaint: str  # what follows the address in an error
    confirmation: str  # where its "Download anyway" leads, if it has one


def direct_address(url: str) -> str:
    """For the link that Google Drive gives to share a file, which shows a viewer, the address of the file itself."""
    parts = urlsplit(url)
    if parts.hostname != "drive.google.com":
        return url
    query = dict(parse_qsl(parts.query))
    if found := _DRIVE_FILE.fullmatch(parts.path):
        query["id"] = found[1]
    elif parts.path != "/open":
        return url
    kept = {name: query[name] for name in ("id", "resourcekey") if name in query}
    return f"https://drive.google.com/uc?{urlencode({'export': 'download'} | kept)}"


def page_in(path: Path, response: requests.Response) -> Page | None:
    """The page that `path` holds, unless that is no page or is the very file that was asked for."""
    with path.open("rb") as file:
        start = file.read(_LONGEST)
    if not _HTML.match(start):
        return None
    from bs4 import BeautifulSoup  # slow to import, and few downloads need it

    page = BeautifulSoup(start, "html.parser")
    form, login = page.select_one("form#download-form"), page.select_one("input[type=password i]")
    attached = re.search(r"filename\*?=\"?([^\";]+)", response.headers.get("content-disposition", ""))
    if attached and attached[1].lower().endswith(_PAGE_NAMES):
        return None
    sent_to_log_in = login and not urlsplit(response.url).path.endswith(path.name)
    if path.name.lower().endswith(_PAGE_NAMES) and not sent_to_log_in:
        return None

    confirmation = ""
    if form and not login:
        action = urlsplit(urljoin(response.url, str(form.get("action", ""))))
        fields = {str(field["name"]): str(field.get("value", "")) for field in form.select("input[type=hidden][name]")}
        confirmation = action._replace(query=urlencode(dict(parse_qsl(action.query)) | fields)).geturl()
    title = shortened(" ".join(page.title.get_text().split()), 120) if page.title else ""
    if login or re.search(r"(?i)\b(sign|log)[ -]?in\b", title):
        what, step = "a login page", "Ask its owner for a public link."
    elif page.select_one(".uc-error-subcaption") or re.search(r"(?i)quota|too many", title):
        what, step = "a page that refuses the download", "If its quota is spent, run again in a day."
    else:
        what, step = "a web page", "Give the address that its Download or Raw button leads to."
    named = f' ("{title}")' if title else ""
    return Page(f"answered with {what}{named}, not the file. {step} {BY_HAND}", confirmation)
