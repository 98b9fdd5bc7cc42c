"""A paper's DOI or arXiv identifier, in the forms in which people paste one."""

import re
from typing import Literal, NamedTuple
from urllib.parse import unquote

# Brackets count only in pairs: 10.1016/S0140-6736(20)30183-5 has some, and a sentence may put others round it.
DOI = r"""10\.\d{4,9}(?:/|%2[Ff])(?:[^\s"'`<>()\[\]{}$\\]|\([\w.-]*\)|<[\w:.-]+::[\w:.-]*>)+"""
ARXIV = r"(?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?"
_DOI_LINK = r"(?:https?://)?(?:dx\.|www\.)?doi\.org/"
_ARXIV_LINK = r"(?:https?://)?(?:www\.|export\.)?arxiv\.org/(?:abs|pdf|html)/"
MENTION = rf"(?:{_DOI_LINK})?{DOI}|(?:{_ARXIV_LINK}|arxiv(?:: ?| )){ARXIV}"


class Paper(NamedTuple):
    kind: Literal["doi", "arxiv"]
    identifier: str

    def __str__(self) -> str:
        return f"{'doi' if self.kind == 'doi' else 'arXiv'}:{self.identifier}"


def paper_named(text: str) -> Paper | None:
    """The paper, if the whole text is its identifier or a link to doi.org or arXiv."""
    text = re.sub(r"^<(.+)>$", r"\1", text.strip()).rstrip(".,;")
    text = re.sub(r"(?i)^doi(:\s*|\s+)", "", text)
    if link := re.fullmatch(rf"(?i)(?:{_DOI_LINK}|{_ARXIV_LINK})([^?#]+)([?#].*)?", text):
        text = link[1].rstrip("/")
    text = unquote(text)
    # arXiv's own DOIs lead to the same page.
    if found := re.fullmatch(rf"(?i)(?:10\.48550/arxiv\.|arxiv:?\s*)?({ARXIV})(?:\.pdf|\s*\[[\w.-]+\])?", text):
        return Paper("arxiv", found[1])
    return Paper("doi", text) if re.fullmatch(r"10\.\d{4,9}/\S+", text) and "/.." not in text else None
