"""Reading scripts in any language: the file that a target means, the files that code names, and its comments."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from ...errors import SpecError
from ..repository import SIDELINE, Repository

_SCRIPT = r"(?i)[\w.+/-]*[\w+-]\.(?:r|m|jl|p[lm]|py|(?:ba|z|t?c)?sh|jar|java)\b(?![.(]\w)"
_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*\'"""


def words_of(target: str) -> list[str]:
    try:
        return shlex.split(target)
    except ValueError:  # wrapping it as a command says why
        return []


def files_ending(repository: Repository, path: str, near: str = "") -> list[str]:
    """The files that match the longest end of this path, the likeliest first."""
    parts = [part for part in path.split("/") if part not in ("", ".", "..")]
    found = (repository.matching(re.escape("/".join(parts[start:]))) for start in range(len(parts)))
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(near), path))
    return sorted(next(filter(None, found), []), key=lambda name: (name != beside, bool(SIDELINE.search(name))))


def function_target(target: str, repository: Repository, suffix: str) -> tuple[str, str] | None:
    """The file and the name in `FILE::NAME`, if the file has this suffix."""
    path, separator, name = target.strip("'\"").rpartition("::")
    if not (separator and path.lower().endswith(suffix) and re.fullmatch(r"[\w.!]+", name)):
        return None
    return only_file(path, repository), name


def only_file(path: str, repository: Repository) -> str:
    path = posixpath.normpath(path.replace("\\", "/"))
    found = [path] if path in repository else repository.matching(re.escape(path))
    if len(found) != 1:
        others = found or repository.matching(rf"[^/]+{re.escape(posixpath.splitext(path)[1])}")
        what = "several files" if found else "no file"
        raise SpecError(f"--wrap names {path}, which is {what} of this source. It has: {', '.join(others[:12])}.")
    return found[0]


def named_files(repository: Repository, code: str, near: str = "") -> Iterator[str]:
    for path in dict.fromkeys(re.findall(_SCRIPT, code)):
        yield from files_ending(repository, path, near)[:1]


def started_by(repository: Repository, name: str) -> str:
    """The program on a script's `#!` line."""
    found = re.match(r"#!\s*(?:\S*/env +(?:-\S+ +)*)?(?:\S*/)?([A-Za-z]+)", repository.text(name, 200))
    return found[1] if found else ""


def without_comments(code: str) -> str:
    """The code without what follows a `#` outside a string."""
    return re.sub(rf"({_STRING})|(?<![$\\{{])#.*", lambda found: found[1] or "", code)


def comment_above(text: str, offset: int, mark: str) -> str:
    lines = text[:offset].rstrip().split("\n")
    count = next((n for n, line in enumerate(reversed(lines)) if not line.lstrip().startswith(mark)), len(lines))
    return uncommented(lines[len(lines) - count :], mark)


def comment_below(text: str, offset: int, mark: str) -> str:
    found = re.match(rf"[^\n]*\n\s*((?:[ \t]*{mark}.*\n?)+)", text[offset:])
    return uncommented(found[1].split("\n"), mark) if found else ""


def uncommented(lines: list[str], mark: str) -> str:
    return "\n".join(re.sub(rf"^\s*{mark}+'? ?", "", line).rstrip() for line in lines if line[:2] != "#!").strip()


def bracketed(text: str, start: int) -> list[tuple[str, str]]:
    """The items in the brackets that open at `start`, each with the comma, semicolon or bracket that ends it."""
    items, depth, begun = list[tuple[str, str]](), 0, start + 1
    for token in re.compile(rf"{_STRING}|#.*|[][(){{}},;]").finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if not depth or (depth == 1 and token[0] in ",;"):
            items.append((without_comments(text[begun : token.start()]).strip(), token[0]))
            begun = token.end()
        if not depth:
            break
    return items
