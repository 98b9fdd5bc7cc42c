"""The files that any call of a tool might run or read its settings from, whichever branch the examples take."""

import posixpath
import re
from functools import lru_cache

from ..code_use import CodeUse
from ..repository import SIDELINE, Repository

PYTHON = (".py", ".ipynb")
SETTINGS = (".yaml", ".yml", ".json", ".ini", ".cfg", ".conf", ".toml")
_COMMENTS = {
    "#": (*PYTHON, *SETTINGS, ".r", ".jl", ".pl", ".pm", ".sh", ".bash"),
    "%": (".m",),
    "//": (".c", ".cc", ".cpp", ".h", ".java"),
    "!": (".f", ".f90"),
}
_MARKS = {suffix: mark for mark, suffixes in _COMMENTS.items() for suffix in suffixes}
QUOTED = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
QUOTED_PLAINLY = r""""[^"\n]*"|(?<![\w)\]}.])'[^'\n]*'"""  # MATLAB has no escapes, and its `'` also transposes
_MOST_FILES = 400


def suffix_of(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def without_comments(name: str, code: str) -> str:
    quoted = QUOTED_PLAINLY if suffix_of(name) == ".m" else QUOTED
    pattern = rf"""(?s:\"\"\".*?\"\"\"|'''.*?''')|({quoted})|{_MARKS.get(suffix_of(name), "#")}.*"""
    return re.sub(pattern, lambda found: found[1] or "", code)


def _mentioned(name: str, code: str) -> set[str]:
    """The names of the files that this code may import, call or open."""
    found = set(re.findall(r"(?<![\w.-])[\w.-]+\.\w+", code))
    if name.endswith(PYTHON):
        lines = re.findall(r"(?m)^[ \t]+(?:import|from) .*|import_module\(.*", code)
        return found | {f"{word}.py" for word in re.findall(r"\w+", " ".join(lines))}
    own = posixpath.splitext(name)[1]
    return found | {word + own for word in re.findall(r"\w+", code) if own in (".m", ".java", ".pm")}


@lru_cache(maxsize=2)
def _reached(repository: Repository, files: tuple[str, ...], code: str) -> dict[str, str]:
    by_name: dict[str, list[str]] = {}
    for name in repository.files:
        if suffix_of(name) in _MARKS and not name.endswith("setup.py"):
            by_name.setdefault(posixpath.basename(name), []).append(name)
    named = [name for word in sorted(_mentioned("tool.py", code)) for name in by_name.get(word, ())]
    waiting, found = list(dict.fromkeys([*files, *named])), dict[str, str]()
    for name in waiting:
        if name in found or len(found) == _MOST_FILES:
            continue
        found[name] = text = without_comments(name, repository.code(name))
        for word in sorted(_mentioned(name, text) & by_name.keys()):
            waiting += [one for one in by_name[word] if SIDELINE.search(name) or not SIDELINE.search(one)]
    return found


def reached(repository: Repository, use: CodeUse) -> dict[str, str]:
    """Each file's text, without comments and docstrings."""
    return _reached(repository, tuple(use.files), use.code or "")
