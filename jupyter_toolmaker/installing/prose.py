"""Versions that authors state in running text: a README's sentences, lists, tables and badges, a paper, or an output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from packaging.version import Version

from ..core.python_versions import series
from ..sandbox.environments.requirements import name_of
from .knowledge import KNOWN_DISTRIBUTIONS, RENAMED, known_distribution

_VERSION = r"\d{1,4}(?:\.\d{1,3}){1,3}(?:\.[x*])?(?![\d%]|\.\d|\s?(?:[xs%]|[kKMG]i?B|ms|times)\b)"
_STATEMENT = re.compile(
    r"(?<![\w./-])(?P<name>[A-Za-z][A-Za-z\d_-]*?[A-Za-z]|R|cv2)(?:\s+(?:package|library))?"
    r"(?P<between>(?:[\s:(|,=~>≥^@-]|\b(?i:version|ver\.|v\.?|at least|is))*?)(?i:v)?"
    rf"(?P<version>{_VERSION})(?P<others>(?:\+?\s*(?:,|/|&|-|–|to|or|and|\|)+\s*(?i:python\s*)?{_VERSION})*)"
    r"(?P<later>\+|\)?,?\s*\(?(?:or|and) (?:later|newer|higher|above|greater|up))?"
)
# These sentences tell what does not work, or what once did.
_NOT_A_NEED = re.compile(
    r"(?i)\b(not|no longer|never|drop\w*|deprecat\w+|bugs?|fix\w*|before|prior|older|earlier|incompatib\w+|broken|"
    r"issues?|except|removed?|added|until|if you)\b|n't"
)
_ALSO_WORDS = {
    "tables",
    "future",
    "requests",
    "click",
    "rich",
    "fire",
    "corner",
    "datasets",
    "decorator",
    "regex",
    "gym",
}
_MAX_TEXT = 300_000


@dataclass
class Versions:
    requirements: list[str] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)  # R and its packages
    python: str = ""  # the newest that is named, unless both Python 2 and 3 are
    seen_on: list[str] = field(default_factory=list)  # all that are named; "3" for any Python 3


def _sentences(text: str) -> Iterator[str]:
    badges = re.findall(r"shields\.io/badge/([^\s)\"'?]+)", text)
    yield from (re.sub(r"-+\w+(\.\w+)?$", "", unquote(badge)).replace("--", "-").replace("_", " ") for badge in badges)
    for image, tag in re.findall(r"(?m)^FROM +(?:\S+/)?([\w-]+):(\S+)", text):  # of a Dockerfile
        yield f"{'R' if image.startswith('r-') else image} {tag.partition('-')[0]}"
    text = re.sub(r"\]\([^)\s]*\)|\]\[[^\]]*\]|\s*<https?://[^>]*>`_*|https?://\S+|</?\w+>|[\[\]`*]", "", text)
    history = re.search(r"(?im)^[#=\s]{0,8}(change ?log|changes|history|release notes|what's new|news)\W*$", text)
    if history:  # up to the next heading that is no version or date
        rest = re.search(r"(?m)^#{1,2} *(?![vV]?\d|[Vv]ersion|[Rr]elease)\w", text[history.end() :])
        text = text[: history.start()] + (text[history.end() + rest.start() :] if rest else "")
    yield from re.split(r"\n|(?<=[a-z\d)\]])\. (?=[A-Z])", text)


def _distribution(name: str, exact: bool) -> str | None:
    """The package that a name in a sentence means. An unknown name, or an everyday word, counts only before `==`."""
    canonical = RENAMED.get(name_of(name), name_of(name))
    known = canonical if canonical in KNOWN_DISTRIBUTIONS else known_distribution(name)
    return (known or canonical) if exact else None if canonical in _ALSO_WORDS else known


def _r_session(text: str) -> list[str]:
    """R and its packages, from the output of `sessionInfo()`."""
    packages = re.findall(
        r"\b([A-Za-z][A-Za-z\d.]*)_(\d+(?:[.-]\d+)+)\b", text.partition("attached packages:")[2][:5000]
    )
    return [f"r-{name.lower()} {version.replace('-', '_')}" for name, version in packages]


def versions_in(text: str) -> Versions:
    exact, oldest, majors = dict[str, list[str]](), dict[str, str](), list[str]()
    for sentence in (sentence[:2000] for sentence in _sentences(text[:_MAX_TEXT]) if not _NOT_A_NEED.search(sentence)):
        majors += re.findall(r"(?i)(?<![\w/-])python[ :]?([23])(?:\.x)?(?![\w+-]|\.\d)", sentence)
        for found in _STATEMENT.finditer(sentence):
            name, between = found["name"], found["between"]
            versions = [v.rstrip(".x*") for v in re.findall(_VERSION, found["version"] + " " + found["others"])]
            language = "python" if name.lower() in ("python", "cpython") else "r-base" if name == "R" else ""
            if name == "R" and not re.search(r"(?i)v|[>≥]|^ \(?$", between):  # a correlation: R = 0.93
                continue
            if not (package := language or _distribution(name, between.strip() == "==")):
                continue
            if found["later"] or "+" in found["others"] or re.search(r"[>≥^]|at least", between):
                oldest.setdefault(package, versions[0])
                # "2.7 or later" may or may not take in Python 3, so alone it says nothing.
                three = package == "python" and any(version.startswith("3") for version in versions)
                majors += [version[0] for version in versions] if three else []
            else:
                exact.setdefault(package, []).extend(versions if language else versions[:1])
    named = [series(version) for version in exact.pop("python", []) if version.startswith(("2.", "3."))]
    one_major = len({version[0] for version in (*named, *majors)}) == 1
    stated = Versions(python=max(named, key=Version) if named and one_major else "", seen_on=[*named, *majors])
    newest = {package: max(versions, key=Version) for package, versions in exact.items()}
    if r := newest.pop("r-base", None):
        stated.conda = [f"r-base {'.'.join(r.split('.')[:2])}.*", *_r_session(text)]
    stated.requirements = [f"{name}=={v}" + ("" if v.count(".") > 1 else ".*") for name, v in newest.items()]
    stated.requirements += [f"{n}>={v}" for n, v in oldest.items() if n not in (*newest, "python", "r-base")]
    return stated
