"""The addresses that a text mentions, and which of their spellings mean the same."""

import re
from collections.abc import Iterable
from contextlib import suppress

from ...core.papers import MENTION, paper_named
from ...errors import SourceError
from ...sources.address import BARE_HOST, parse_address

# No braces or dollars, which IPython would expand if a source were put on a magic's line.
_REST = r"""(?:[^\s<>"'`()\[\]{}$\\]|\([\w.-]*\))+"""
_ADDRESS = re.compile(
    rf"(?i){MENTION}|https?://{_REST}|(?<![\w.@/-]){BARE_HOST.pattern}{_REST}|pypi:[\w.-]+(?:==[\w.+!-]+)?"
)


def _whole(address: str) -> str:
    return f"https://{address}" if BARE_HOST.match(address) else address


def addresses_in(text: str) -> list[str]:
    """The URLs, DOIs, arXiv identifiers and pypi: sources in a text."""
    found = (match[0].rstrip(".,;:!?*") for match in _ADDRESS.finditer(text))
    linked = (re.sub(r"[?#].*", "", one) if paper_named(one) and "doi.org/" in one else one for one in found)
    return list(dict.fromkeys(map(_whole, linked)))


def repositories_in(text: str) -> list[str]:
    """The links to code hosts in a text."""
    return [address for address in addresses_in(text) if BARE_HOST.match(address.partition("://")[2])]


def _normalised(address: str) -> str:
    if paper := paper_named(address):
        return str(paper).lower()
    address = re.sub(r"(\.git)?/?$", "", _whole(address.strip()))
    return re.sub(r"(?i)^https?://(www\.)?github\.com/", "https://github.com/", address)


class Addresses:
    """Addresses that someone has given. A link to a page of a repository also gives the repository."""

    def __init__(self, addresses: Iterable[str] = ()) -> None:
        self._given: dict[str, str] = {}
        self.add(addresses)

    def add(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            self._given.setdefault(_normalised(address), address)
            with suppress(SourceError):
                if re.match("https?://", address) and (parsed := parse_address(address)).kind == "git":
                    self._given.setdefault(_normalised(parsed.location), parsed.location)

    def as_given(self, address: str) -> str:
        """The address as it was given, or "" if it was not. A model's own spelling of it could carry a message."""
        return self._given.get(_normalised(address), "")

    def __contains__(self, address: str) -> bool:
        return bool(self.as_given(address))
