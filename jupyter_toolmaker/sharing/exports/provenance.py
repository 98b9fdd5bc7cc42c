"""Where a tool came from, and how its source asks to be used and cited, as Markdown."""

import re
from collections.abc import Iterator
from email.parser import HeaderParser
from pathlib import Path

from ...core.departures import methods
from ...core.record import Record
from ...core.render.card import card
from ...core.render.card_cells import checks_markdown, verdict_markdown
from ...core.render.markdown import blocks, fenced, folded, inline, prose
from ...core.render.text import revision_rows, versions_text
from ...sandbox.environments.pyproject import read_pyproject

_LONGEST = 40_000
_BIBTEX = re.compile(
    r"(?ims)^[ \t]*@(?:article|inproceedings|misc|software|book|techreport|phdthesis)\s*\{.{0,3000}?^[ \t]*\}"
)
_PAPER = re.compile(
    r"(?i)doi\.org/(10\.\d{4,9}/[^\s\"'<>)\]]+?)(?:\.svg)?(?=[.,;]?(?:[\s\"'<>)\]]|$))|arxiv\.org/abs/([\d.]*\d)"
)


def _texts(folders: list[Path], pattern: str) -> Iterator[tuple[str, str]]:
    for path in (path for folder in folders for path in sorted(folder.glob("*"))):
        if re.match(pattern, path.name, re.IGNORECASE) and path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                yield path.name, file.read(10 * _LONGEST)


def _declared_licence(folders: list[Path]) -> str:
    for _, text in _texts(folders, "PKG-INFO$"):
        fields = HeaderParser().parsestr(text)
        named = [line.rpartition("::")[2] for line in fields.get_all("Classifier", ()) if line.startswith("License")]
        for name in (fields["License-Expression"], fields["License"], *named):
            if name and name.strip() not in ("", "UNKNOWN") and len(name) < 100:
                return str(name).strip()
    for folder in folders:
        declared = read_pyproject(folder).get("project", {}).get("license", "")
        if name := declared.get("text") if isinstance(declared, dict) else declared:
            return str(name)[:100]
    return ""


def _readme_citations(readme: str) -> list[str]:
    """The README's BibTeX entries, or else its first paragraph about citing together with the next one."""
    paragraphs = re.split(r"\n\s*\n", readme)
    asking = (n for n, text in enumerate(paragraphs) if re.search(r"(?i)\bcit(e|ing|ation)\b", text))
    return _BIBTEX.findall(readme)[:5] or ["\n\n".join(paragraphs[n : n + 2]) for n in asking][:1]


def provenance(record: Record, tree: Path | None) -> str:
    source, told = record.lock.source, card(record)
    folders = list(dict.fromkeys([tree / source.subdir, tree])) if tree and source else []
    readme = "\n".join(text for _, text in _texts(folders, "README"))
    licences = list(_texts(folders, r"(UN)?LICEN[CS]E|COPYING"))[:5]
    citations = list(_texts(folders, "CITATION"))[:3] or [("the README", text) for text in _readme_citations(readme)]
    linked = dict.fromkeys(f"doi:{doi}" if doi else f"arXiv:{arxiv}" for doi, arxiv in _PAPER.findall(readme))
    rows = {
        "Source": (f"{source}, from {source.location}" if source.kind == "pypi" else str(source)) if source else "none",
        **(revision_rows(source) | {"Code last changed": source.date} if source else {}),
        "Paper": ", ".join(record.papers) or "none was named",
        "Papers that its README links": ", ".join(list(linked)[:8]),
        "Licence": _declared_licence(folders) or ("see below" if licences else "none was found in the source"),
        "Citation": "see below" if citations else "none was found in the source",
    }
    rows |= {name: text for name, text in told.details.items() if name not in rows}
    rows["For a methods section"] = methods(record)
    return blocks(
        "## Provenance",
        verdict_markdown(told, 10),
        inline(" ".join(told.about)),
        checks_markdown(told),
        "\n".join(
            [
                "| | |",
                "|---|---|",
                *(f"| {name} | {prose(' '.join(text.split()))} |" for name, text in rows.items() if text),
            ]
        ),
        *(folded(f"Licence: {prose(name)}", fenced(text[:_LONGEST])) for name, text in licences),
        *(folded(f"Citation, from {prose(name)}", fenced(text[:_LONGEST]), opened=True) for name, text in citations),
        folded("Each version, and where it came from", fenced(versions_text(record))),
        folded("How the source was patched", fenced(record.patch[:_LONGEST], "diff")) if record.patch else "",
    )
