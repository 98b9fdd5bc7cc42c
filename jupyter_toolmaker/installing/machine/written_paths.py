"""The paths that code is written with, in any language: literals, and what constants and joins make of them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .reach import QUOTED, QUOTED_PLAINLY, SETTINGS, suffix_of

_JOINS = {"join", "joinpath", "Path", "PurePath", "file.path", "fullfile", "paste0", "strcat", "get_data"}
_GLUES = {"paste0", "strcat"}
_KEEPS = {*_JOINS, "expanduser", "abspath", "realpath", "normpath", "str"}
_FROM_ELSEWHERE = re.compile(r"joinpath|with_name|resource_\w+|(?:ends|starts)with|replace|[lr]?split|[lr]?strip")
_HOME = re.compile(
    r"""[\w.]*Path\.home\(\)|os\.(?:environ\[|environ\.get\(|getenv\()["'](?:HOME|USERPROFILE)["'][])]"""
)
_HERE = re.compile(r"os\.getcwd\(\)|[\w.]*Path\.cwd\(\)")
_BARE = re.compile(r"""(?m)(?:^|(?<=[\s=\[,]))(?<!["'])((?:[A-Za-z]:\\|\$HOME/|[\w.~-]*/)[^\s"',;|&<>()\]]*)""")
_UNKNOWN = re.compile(r"[{%*?$]")


@dataclass(frozen=True)
class Written:
    file: str
    text: str
    leading: bool  # False if it is added to something unknown, such as the script's own folder
    whole: bool  # False if something unknown follows it
    context: str  # the function that it is given to, or the name that it is given
    writes: bool = False


def _tokens(name: str, code: str) -> list[str]:
    code = _HERE.sub('"."', _HOME.sub('"~"', code))
    quoted = QUOTED_PLAINLY if suffix_of(name) == ".m" else QUOTED
    if suffix_of(name) in (*SETTINGS, ".sh", ".bash"):  # where a path needs no quotes
        code = re.sub(rf"({quoted})|{_BARE.pattern[4:]}", lambda found: found[1] or f'"{found[2]}"', code, flags=re.M)
    tokens = re.findall(rf"(?:\b[rRbBuUfF]{{1,2}}(?=['\"]))?(?:{quoted})|[A-Za-z_][\w.]*|<-|\S", code)
    return [*tokens, "", ""]


def _callee(token: str) -> str:
    return token if token in _JOINS else token.rpartition(".")[2]


class _Reader:
    def __init__(self, name: str, code: str, constants: dict[str, str]) -> None:
        self.name, self.tokens, self.constants = name, _tokens(name, code), constants

    def value(self, at: int) -> str | None:
        token = self.tokens[at]
        if len(token) < 2 or token[-1] not in "\"'":
            assigned = self.tokens[at + 1 : at + 2] in (["="], ["<-"], ["("])
            return None if assigned else self.constants.get(token.rpartition(".")[2])
        text = token.lstrip("rRbBuUfF")[1:-1]
        known = {"HOME": "~", **self.constants}
        return re.sub(r"\$?\{(?:\w+\.)*(\w+)\}|\$(\w+)", lambda found: known.get(found[1] or found[2], found[0]), text)

    def joined(self, at: int, text: str, calls: list[str]) -> tuple[str, bool, int]:
        """The path that begins at this token, whether that is all of it, and its last token. Closed calls are popped."""
        while True:
            mark, call = self.tokens[at + 1], calls[-1] if calls else ""
            if mark == ")" and call in _KEEPS:
                at += 1
                calls.pop()
            elif mark in ("+", "/") or (mark == "," and call in _JOINS):
                slash = "" if mark == "+" or call in _GLUES else "/"
                if (more := self.value(at + 2)) is None:
                    return text + slash, False, at
                text, at = text + slash + more, at + 2
            else:
                return text, True, at

    def paths(self) -> Iterator[Written]:
        tokens, calls, end = self.tokens, list[str](), -1
        for at, token in enumerate(tokens[:-2]):
            if at <= end:
                continue
            if token in "([{":
                calls.append(_callee(tokens[at - 1]) if token == "(" else token)
            elif token in ")]}":
                del calls[-1:]
            elif text := self.value(at):
                start = at
                while tokens[start - 1] == "(" and _callee(tokens[start - 2]) in _KEEPS:
                    start -= 2
                inner, before = calls[-1] if calls else "", tokens[start - 1]
                around = "".join(calls[: len(calls) - (at - start) // 2][-1:])
                text, whole, end = self.joined(at, text, calls)
                outer = calls[-1] if calls else ""
                added = before in ("+", "/") or (before == "," and around in _JOINS)
                leading = not (added or _FROM_ELSEWHERE.fullmatch(inner))
                name = tokens[start - 2].rpartition(".")[2] if before in ("=", "<-", ":") else ""
                if leading and whole and before != ":" and name.isidentifier() and not calls:
                    self.constants[name] = text
                if added_to := re.fullmatch(r"(?:%s|\$?\{[^}]*\})([\\/][^{%*?$]+)", text):
                    text, leading = added_to[1], False
                elif unknown := _UNKNOWN.search(text):
                    text, whole = text[: unknown.start()], False
                writes = tokens[end + 1] == "," and bool(re.fullmatch(r"""["'][wax]\w?["']""", tokens[end + 2]))
                writes = writes or bool(re.match(r"save|write|to_|imwrite|dump", outer))
                if text and "://" not in text and len(text) < 300:
                    yield Written(self.name, text, leading, whole, f"{name} {inner} {outer}", writes)


def written_paths(files: Mapping[str, str], is_of_interest: "re.Pattern[str]") -> list[Written]:
    """Those of the files that have a literal which `is_of_interest` matches, or that use a constant of such a file."""
    found, shared = dict[str, list[Written]](), dict[str, str]()
    for name, code in files.items():
        if is_of_interest.search(code):
            reader = _Reader(name, code, {})
            found[name] = list(reader.paths())
            shared |= {k: v for k, v in reader.constants.items() if re.search(r"[\\/]", v) and len(k) > 3}
    for name, code in files.items():
        imported = " ".join(re.findall(r"(?m)^\s*from \S+ import .*", code))
        used = {k: v for k, v in shared.items() if k in code and (f".{k}" in code or k in imported or "*" in imported)}
        if used:
            found[name] = list(_Reader(name, code, used).paths())
    return list(dict.fromkeys(path for paths in found.values() for path in paths))
