"""A repository's functions and classes, ranked by a task, and their source cut down to what says the most."""

import ast
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...core.ranking import scores
from ...core.spec.names import parsed

# Cython, Python 2, R, MATLAB, Julia and Perl.
_HEAD = re.compile(
    r"(?m)^(?:[ \t]*(?:c?p?def|class|sub) +(?:[\w.*\[\]:, ]+ )??(\w+) *[(:{\n].*|([\w.]+) *(?:<-|=) *function.*"
    r"|function +(?:[^=(\n]*= *)?([\w.!]+).*)"
)
_DOCSTRING = re.compile(r'''(?s)(?<=:\n)(\s*[ru]?)("""|\'\'\')(.*?)\2''')


@dataclass(frozen=True)
class Definition:
    file: str
    number: int  # of its first line
    name: str  # with its class
    signature: str
    doc: str
    source: str

    @property
    def line(self) -> str:
        return f"{self.file}:{self.number} {self.signature}"

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2] if self.file.endswith(".py") else self.name

    def shown(self, room: int) -> str:
        """Its source in `room` characters. Docstrings give way before code does."""
        source = self.source
        for kept in (1200, 400, 100):
            if len(source) > room:
                source = _with_short_docstrings(self.source, kept)
        return source if len(source) <= room else source[:room].rpartition("\n")[0] + "\n…"


def _with_short_docstrings(source: str, kept: int) -> str:
    def shorter(found: re.Match[str]) -> str:
        return found[0] if len(found[3]) <= kept else f"{found[1]}{found[2]}{found[3][:kept].rstrip()} …{found[2]}"

    return _DOCSTRING.sub(shorter, source)


def definitions_in(file: str, code: str) -> Iterator[Definition]:
    lines = code.split("\n")

    def within(parent: ast.AST, owner: str, about: str) -> Iterator[Definition]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
                yield from within(node, owner, about)
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                doc, name = ast.get_docstring(node) or "", owner + node.name
                source = "\n".join(lines[node.lineno - 1 : node.end_lineno])
                if isinstance(node, ast.ClassDef):
                    bases = ", ".join(map(ast.unparse, node.bases))
                    yield Definition(file, node.lineno, name, f"class {name}({bases})", doc, source)
                    yield from within(node, f"{name}.", doc[:200])
                else:
                    yield Definition(file, node.lineno, name, f"{name}({ast.unparse(node.args)})", doc or about, source)

    if file.endswith((".py", ".ipynb")) and (tree := parsed(code)):
        yield from within(tree, "", "")
        return
    heads = list(_HEAD.finditer(code))
    for head, end in zip(heads, [*(head.start() for head in heads[1:]), len(code)], strict=False):
        source, number = code[head.start() : end].rstrip(), code.count("\n", 0, head.start()) + 1
        yield Definition(file, number, head[1] or head[2] or head[3], head[0].strip()[:200], source[:800], source)


def names_in(task: str) -> set[str]:
    """The words of a task that are written as code is, and so name something rather than describe it."""
    marked = re.findall(r"`([^`\n]+)`", task) + re.findall(r"[\w.]+(?=\()|\w+(?:(?:\.|::|/)\w+)+", task)
    shaped = re.findall(r"\b(?:\w*_\w+|\w*[a-z][A-Z]\w*|[A-Z]{2}\w*|[A-Za-z]+\d\w*)", task)
    return {word for text in marked for word in (text, *re.findall(r"\w+", text))} | set(shaped)


def ranked(task: str, found: list[Definition]) -> list[Definition]:
    """The definitions that the task names, then what the first of them call, then the rest by their words."""
    # A match in the name counts for more than one in the prose.
    texts = [f"{one.line} {f'{one.file} {one.name} ' * 2} {one.doc[:1500]}" for one in found]
    names, words, score = names_in(task), set(re.findall(r"\w+", task)), scores(task, texts)

    def rank(number: int) -> tuple[int, float]:
        one = found[number]
        owner, stem = one.name.rpartition(".")[0], posixpath.splitext(posixpath.basename(one.file))[0]
        # Many classes have a `fit`, so a method counts as named only with its class, or by a name of several words.
        telling = one.name == one.short_name or owner in words or "_" in one.short_name.strip("_")
        named = telling and one.short_name in names
        return named * (1 + (stem in names or owner in words)), score[number] * (1 + (one.short_name in words))

    order = [found[number] for number in sorted(range(len(found)), key=rank, reverse=True)]
    first = order[: max(sum(bool(rank(number)[0]) for number in range(len(found))), 2)][:8]
    calls = {(one.file, name) for one in first[:3] for name in re.findall(r"(\w+)\(", one.source)}
    called = [one for one in order if (one.file, one.short_name) in calls and one.short_name[:2] != "__"][:3]
    public = (one for one in order if one.short_name[0] != "_" or one.short_name in ("__init__", "__call__"))
    return list(dict.fromkeys([*first, *called, *public]))
