"""A map of the repository, made with no model, so that most tools need no exploring."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ...core.ranking import best, scores, split
from ...core.spec.names import parsed
from ...installing.repository import SIDELINE, Repository
from ...installing.survey import Survey
from .executor import notebook_text

_MOST_FILES = 1500
_NOISE = re.compile(
    r"(?i)(^|/)(setup\.py|conftest\.py|_?version(eer)?\.py|conf\.py|change|history|licen[cs]e|.*\.egg-info/)"
)


@dataclass(frozen=True)
class RepoMap:
    files: str
    commands: str
    outline: str
    definitions: list[str]
    docs: list[str]
    usage: list[str]


@dataclass(frozen=True)
class _Definition:
    line: str  # where it is, and its signature
    doc: str
    source: str


def _definitions(name: str, code: str) -> Iterator[_Definition]:
    lines = code.split("\n")

    def within(body: list[ast.stmt], owner: str, about: str) -> Iterator[_Definition]:
        for node in body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and (
                node.name[0] != "_" or node.name in ("__init__", "__call__")
            ):
                doc = ast.get_docstring(node) or ""
                if isinstance(node, ast.ClassDef):
                    bases = ", ".join(map(ast.unparse, node.bases))
                    yield _Definition(f"{name}:{node.lineno} class {node.name}({bases})", doc, f'"""{doc}"""')
                    yield from within(node.body, f"{node.name}.", doc[:200])
                else:
                    source = "\n".join(lines[node.lineno - 1 : node.end_lineno])
                    yield _Definition(
                        f"{name}:{node.lineno} {owner}{node.name}({ast.unparse(node.args)})", doc or about, source
                    )

    if tree := parsed(code):
        yield from within(tree.body, "", "")
    else:  # Cython, Python 2 or R
        for found in re.finditer(r"(?m)^(?:(?:c?p?def|class) [A-Za-z].*|[\w.]+ *(?:<-|=) *function.*)", code):
            source = code[found.start() : found.start() + 3500]
            yield _Definition(
                f"{name}:{code.count(chr(10), 0, found.start()) + 1} {found[0][:200]}", source[:800], source
            )


def _files(repository: Repository) -> str:
    """List the files at the top of the tree by name, and the deeper folders with their number of files."""
    shown = repository.files[:80]
    rest = Counter("/".join(name.split("/")[:-1][:2]) for name in repository.files[80:])
    return "  ".join([*sorted(shown), *(f"{folder}/ (+{count} files)" for folder, count in rest.most_common(20))])


def _passages(repository: Repository, names: list[str]) -> list[str]:
    passages = []
    for name in (name for name in names[:300] if not _NOISE.search(name)):
        text = (
            notebook_text(repository.notebook(name)[0]) if name.endswith(".ipynb") else repository.text(name, 200_000)
        )
        passages += [f"[{name}]\n{passage}" for passage in split(re.sub(r"(?m)^.*(shields\.io|badge).*$", "", text))]
    return passages


def map_repository(survey: Survey, task: str, room: int) -> RepoMap:
    """The parts of the repository that bear most on `task`, in about `room` characters."""
    repository = survey.repository
    code = [name for name in repository.matching(r"[^/]+\.(py|pyx|r)") if not _NOISE.search(name)][:_MOST_FILES]
    core = [name for name in code if not SIDELINE.search(name) and not re.search(r"(^|/)(test|example)[^/]*$", name)]
    found = [definition for name in core for definition in _definitions(name, repository.text(name))]
    # A match in the name counts for more than one in the prose.
    ranked = scores(task, [f"{d.line} {d.line.partition('(')[0] * 2} {d.doc[:1500]}" for d in found])
    found = [found[number] for number in sorted(range(len(found)), key=lambda number: -ranked[number])]
    definitions, left = [], room * 2 // 5
    for definition in found[:12]:
        if left > 600:
            longest = min(left, room // 7)
            more = " …" if len(definition.source) > longest else ""
            definitions.append(f"[{definition.line.partition(' ')[0]}]\n{definition.source[:longest]}{more}")
            left -= len(definitions[-1])
    outline = "\n".join(definition.line[:300] for definition in found[:150])[: room // 8].rpartition("\n")[0]
    scripts = [name for name in core if re.search(r"__main__|argparse|sys\.argv|commandArgs", repository.text(name))]
    options = [
        f"[{name}]\n{part}"
        for name in scripts[:50]
        for part in split(repository.text(name))
        if re.search(r"add_argument|argv|click\.", part)
    ]
    entries = re.findall(r"""[\w-]+\s*=\s*["']?[\w.]+:\w+""", survey.packaging.text if survey.packaging else "")
    usage = [name for name in code if name not in core] + repository.matching(r"[^/]+\.(ipynb|sh)")
    return RepoMap(
        files=_files(repository),
        commands=", ".join([*entries, *scripts[:20]]),
        outline=outline,
        definitions=definitions,
        docs=best(task, _passages(repository, repository.matching(r"README[^/]*|[^/]+\.(md|rst|rd|1)")), room // 5),
        usage=best(task, _passages(repository, usage) + options, room // 5 + max(left, 0)),
    )
