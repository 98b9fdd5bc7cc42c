"""Parsing requirements leniently, since real ones do not always follow PEP 508."""

import re

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name


def parse_requirement(text: str) -> Requirement | None:
    """Parse a requirement, dropping its versions if they are misspelt. None if the text names no package."""
    text = text.strip()
    # `numpy=1.19` is conda's spelling, and `>=1.2.*` one that pip used to accept.
    mended = re.sub(r"(?<![<>=!~])=(?!=)\s*([\d.]*\d)(\.\*)?(=\S+)?$", r"==\1.*", text) if ";" not in text else text
    mended = re.sub(r"([<>]=?\s*[\d.]*\d)\.\*", r"\1", mended)
    name = re.match(r"[A-Za-z0-9][\w.-]*(?=\s*[\[(<>=!~;@])", text)
    marked = f"{name[0]};{text.partition(';')[2]}" if name and ";" in text else ""
    for candidate in (text, mended, marked, name[0] if name else ""):
        try:
            return Requirement(candidate)
        except InvalidRequirement:
            continue
    return None


def name_of(text: str) -> str:
    """The canonical name in a requirement or a conda spec."""
    found = re.match(r"(?:[\w/-]+::)?([\w.-]+)", text.strip())
    return canonicalize_name(found[1]) if found else text


def exact_version(requirement: Requirement) -> str | None:
    return next((s.version for s in requirement.specifier if s.operator in ("==", "===")), None)
