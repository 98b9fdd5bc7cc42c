"""A map of the repository, made with no model, so that most tools need no exploring."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from ...core.ranking import best, scores, split
from ...installing.repository import SIDELINE, Repository
from ...installing.survey import Survey
from .definitions import Definition, definitions_in, names_in, ranked
from .executor import notebook_text

_MOST_FILES = 1500
_NOISE = re.compile(
    r"(?i)(^|/)((setup|conftest|_?version(eer)?|conf)\.py$|.*\.egg-info/"
    r"|(change(s|log)|history|licen[cs]e|copying|contributing|code.of.conduct)[^/.]*(\.(md|rst|txt))?$)"
)
_COMMENT = re.compile(r'''(?m)(?:^[ \t]*(?:#|%|//).*\n)+|^(?s:""".*?""")''')
_LICENCE = re.compile(r"(?i)copyright|licen[cs]ed? |SPDX|without (any )?warranty|permission is hereby")
_DATA_LINE = re.compile(r"([^,\t;]*[,\t;])+[^,\t;]*|[\s\d.eE+|\[\]()-]+|[A-Za-z0-9+/=*-]{50,}")
_ROWS_SHOWN = 4


@dataclass(frozen=True)
class RepoMap:
    files: str
    commands: str
    outline: str
    definitions: list[str]
    docs: list[str]
    usage: list[str]


def _files(repository: Repository) -> str:
    """List the files at the top of the tree by name, and the deeper folders with their number of files."""
    shown = repository.files[:80]
    rest = Counter("/".join(name.split("/")[:-1][:2]) for name in repository.files[80:])
    return "  ".join([*sorted(shown), *(f"{folder}/ (+{count} files)" for folder, count in rest.most_common(20))])


def _is_data(line: str) -> bool:
    figures = len(re.findall(r"(?<![\w.])\d", line))
    return (
        bool(_DATA_LINE.fullmatch(line[:400]))
        and (figures > 0 or " " not in line.strip())
        and not re.search(r"\w\(|\w ?= ?\S|\w+ [a-z]+ [a-z]+ ", line[:400])
    )


def _what_matters(text: str) -> str:
    """The text without badges and licence headers, and with only the first rows of any data in it."""
    text = _COMMENT.sub(lambda found: "" if _LICENCE.search(found[0]) else found[0], text[:4000]) + text[4000:]
    kept = []
    for is_data, group in groupby(re.sub(r"(?m)^.*(shields\.io|badge).*$", "", text).split("\n"), _is_data):
        lines = list(group)
        more = len(lines) - _ROWS_SHOWN
        kept += (
            [*(line[:200] for line in lines[:_ROWS_SHOWN]), f"[{more} more rows]"] if is_data and more > 2 else lines
        )
    return "\n".join(kept)


def _passages(repository: Repository, names: list[str]) -> list[str]:
    passages = []
    for name in (name for name in names[:300] if not _NOISE.search(name)):
        text = (
            notebook_text(repository.notebook(name)[0]) if name.endswith(".ipynb") else repository.text(name, 200_000)
        )
        passages += [f"[{name}]\n{passage}" for passage in split(_what_matters(text))]
    return passages


def _best(task: str, passages: list[str], room: int) -> list[str]:
    """The best passages that fit. Room is left unused rather than spent on what has nothing to do with the task."""
    found = scores(task, passages)
    least = max(found, default=0) / 10
    return best(task, [passage for n, passage in enumerate(passages) if found[n] >= least or n == 0], room)


def _sources(found: list[Definition], room: int) -> list[str]:
    """The source of the first definitions. The best gets half of the room if it needs that, and each a share of the rest."""
    sources, whole = list[str](), list[Definition]()
    for one in found[:12]:
        if room > 600 and not any(one.file == other.file and one.source in other.source for other in whole):
            source = one.shown(max(room // (3 if sources else 2), 600))
            whole += [] if source.endswith("…") else [one]
            sources.append(f"[{one.file}:{one.number}]\n{source}")
            room -= len(sources[-1])
    return sources


def map_repository(survey: Survey, task: str, room: int) -> RepoMap:
    """The parts of the repository that bear most on `task`, in about `room` characters."""
    repository, names = survey.repository, names_in(task)
    code = [name for name in repository.matching(r"[^/]+\.(py|pyx|r|m|jl|pl|pm)") if not _NOISE.search(name)]
    aside = {name for name in code if SIDELINE.search(name) or re.search(r"(^|/)(test|example)[^/]*$", name)}
    core = [name for name in code if name not in aside][:_MOST_FILES]
    found = [one for name in core for one in definitions_in(name, repository.text(name))]
    # What the task names is shown wherever it lies: among the examples, in a notebook, or deep in a large source.
    if wanted := {name for name in names if name.isidentifier()} - {one.short_name for one in found}:
        defining = re.compile(rf"(?:def|class|sub|function.*) (?:{'|'.join(wanted)})\b|\b(?:{'|'.join(wanted)}) *<-")
        for name in [*sorted({*code} - {*core})[: 5 * _MOST_FILES], *repository.matching(r"[^/]+\.ipynb")[:100]]:
            if defining.search(text := repository.code(name)):
                found += [one for one in definitions_in(name, text) if one.short_name in wanted]
    found = ranked(task, found)
    definitions = _sources(found, room // 2)
    outline = "".join(f"{one.line[:300]}\n" for one in found[:150])[: room // 8].rpartition("\n")[0]
    scripts = [name for name in core if re.search(r"__main__|argparse|sys\.argv|commandArgs", repository.text(name))]
    meant = [name for name in code if re.search(rf"(?<![\w.-]){re.escape(name.rpartition('/')[2])}\b", task)][:5]
    options = [
        passage
        for passage in _passages(repository, [name for name in scripts[:50] if name not in meant])
        if re.search(r"add_argument|argv|click\.", passage)
    ]
    entries = re.findall(r"""[\w-]+\s*=\s*["']?[\w.]+:\w+""", survey.packaging.text if survey.packaging else "")
    usage = [
        *meant,
        *[name for name in code if name in aside and name not in meant][:200],
        *repository.matching(r"[^/]+\.(ipynb|sh)"),
    ]
    left = room // 2 - sum(map(len, definitions))
    docs = repository.matching(r"README(\.txt)?|[^/]+\.(md|markdown|rst|rd)|[^/.]+\.1")
    return RepoMap(
        files=_files(repository),
        commands=", ".join([*entries, *scripts[:20]]),
        outline=outline,
        definitions=definitions,
        docs=_best(task, _passages(repository, docs), room // 6),
        usage=_best(task, _passages(repository, usage) + options, room // 5 + max(left, 0)),
    )
