"""The scripts and commands that a source offers, and the command lines that its README shows for them."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ...calling.file_view import looks_like_a_path
from ...core.texts import shortened
from ...installing.languages import interpreter_for
from ...installing.repository import SIDELINE, Repository
from ...installing.survey import Survey

_INTERPRETER = r"python[\d.]*|ipython|Rscript|perl|(?:ba)?sh|julia|octave"
_TAKES_WORDS = re.compile(
    r"ArgumentParser\(|OptionParser\(|click\.(command|group)|docopt\(|Fire\(|typer\.|sys\.argv"
    r"|commandArgs\(|GetOptions|getopts?\b|@ARGV|\$ARGV|\bARGS\b|\$\{?1\b"
)
_SETTING_UP = re.compile(
    r"(?i)(^|/)(setup|install|uninstall|configure|autogen|bootstrap|build|compile|make|download|release|clean|conf"
    r"|conftest|versioneer|ez_setup|_|tests?|run_?tests?)([_.-][^/]*)?$"
)
_PLACEHOLDER = re.compile(
    r"(?i)[<>\[\]{}$*~]|\.\.\.|path[/_]?to|your|^/|^--?h(elp)?$|^--version$|train|(?-i:^[A-Z]+_[A-Z_]+$)"
)


@dataclass(frozen=True)
class Command:
    target: str  # for --wrap
    about: str = ""
    shown_in: str = ""
    line: str = ""  # as the README has it
    words: tuple[str, ...] | None = None  # its arguments, if they can be run as they stand


def entry_points(found: Survey) -> list[str]:
    text = found.packaging.text if found.packaging else ""
    return re.findall(r"""([\w-]+)["']?\s*=\s*["']?[A-Za-z_][\w.]*:[A-Za-z_]""", text.replace("build-backend =", ""))


def _lines(text: str) -> Iterator[list[str]]:
    """The words of each line that is set as code, or that begins as only a command does."""
    text, lines = re.sub(r"\\[ \t]*\n", " ", text), []
    for number, part in enumerate(re.split(r"(?m)^[ \t]*(?:```[^`\n]*|~~~(?!~).*)$", text)):
        start = "" if number % 2 else rf"(?=\t|  |[$>] |\./|(?:{_INTERPRETER}) )"
        lines += re.findall(rf"(?m)^{start}[ \t]*(?:[$>%!] *)?([\w./][^`\n]*)$", part)
        lines += re.findall(r"`\$? *([^`\n]+)`", part)
    for line in (line for line in lines if not re.match(r"\S+ (is|can|will|has|was|takes|uses) ", line)):
        with suppress(ValueError):  # it is prose, with an apostrophe
            words = shlex.split(line.rpartition("&&")[2], comments=True)
            while words and re.fullmatch(r"[A-Z_]+=.*|time|nohup", words[0]):
                del words[0]
            yield from filter(None, [words])


def _file(word: str, folder: str, repository: Repository) -> str:
    """The file that a README means, which may have said to change to its folder first."""
    exact = [path for base in (folder, "") if (path := posixpath.normpath(posixpath.join(base, word))) in repository]
    others = [] if exact else repository.matching(re.escape(posixpath.normpath(word)))
    return exact[0] if exact else others[0] if len(others) == 1 else ""


def _target(words: list[str], folder: str, found: Survey, entries: list[str]) -> tuple[str, list[str]]:
    """What to wrap for a command line, or "", and the line's arguments."""
    repository, interpreted = found.repository, re.fullmatch(_INTERPRETER, words[0])
    if interpreted and words[1:2] == ["-m"] and len(words) > 2:
        own = repository.matching(rf"{re.escape(words[2].replace('.', '/'))}(/__main__)?\.py")
        return (f"python -m {words[2]}" if own else ""), words[3:]
    if interpreted:
        words = words[2:] if words[1:2] in (["-u"], ["--vanilla"]) else words[1:]
    if not words or words[0] in entries:
        return "".join(words[:1]), words[1:]
    script = _file(words[0], folder, repository) if interpreted or re.search(r"\w\.\w|^\./", words[0]) else ""
    if (
        script
        and _is_script(script, repository)
        and (interpreted or words[0][:2] == "./" or "-" in "".join(words[1:2])[:1])
    ):
        return shlex.quote(script), words[1:]
    built = found.compiled and not interpreted and re.fullmatch(r"\./[\w/-]+", words[0])
    return (words[0] if built else ""), words[1:]


def _is_script(name: str, repository: Repository) -> bool:
    return bool(interpreter_for(posixpath.splitext(name)[1])) or ("." not in name and repository.text(name, 2) == "#!")


def _runnable(words: list[str], script: str, repository: Repository) -> tuple[str, ...] | None:
    """The arguments, unless they stand for the reader's own files or for a long run."""
    words = words[: next((n for n, word in enumerate(words) if word in ("|", ">", "2>", ">>", "&")), None)]
    folders = {name.rpartition("/")[0] for name in repository.files}
    given = []
    for before, word in zip(["", *words], words, strict=False):
        paths = [posixpath.normpath(posixpath.join(base, word)) for base in ("", posixpath.dirname(script))]
        is_output = re.match(r"--?(o$|out|save|dest)", before) or re.search(r"(?i)out|result", word)
        is_there = any(path in repository or path in folders for path in paths)
        if _PLACEHOLDER.search(word) or (looks_like_a_path(word) and not (is_there or is_output)):
            return None
        there = [] if is_output or not (looks_like_a_path(word) or before[:1] == "-") else paths
        # From the repository's top it is found wherever the README means the command to be run.
        given.append(next((p + "/" * (p in folders) for p in there if p in repository or p in folders), word))
    return tuple(given) if given and "train" not in script else None


def _about(script: str, repository: Repository) -> str:
    text = repository.text(script, 100_000)
    described = re.search(r"""description\s*=\s*\(?\s*r?(?:"+\s*([^"]{8,})|'+\s*([^']{8,}))""", text)
    found = described or re.match(r'''(?:\s*#.*\n)*\s*r?(?:"""|\'\'\')\s*((?s:.+?))(?:\n\s*\n|"""|\'\'\')''', text)
    return shortened(" ".join(found[found.lastindex or 1].split()), 300) if found else ""


def _takes_words(script: str, repository: Repository) -> bool:
    text, in_package = repository.text(script), posixpath.join(posixpath.dirname(script), "__init__.py") in repository
    return bool(_TAKES_WORDS.search(text)) and (not in_package or "__main__" in text)


def commands_of(found: Survey) -> list[Command]:
    """Each command once: those that a README shows, in its order, and then the others that take arguments."""
    repository, entries = found.repository, entry_points(found)
    commands: dict[str, Command] = {}
    for name in repository.matching(r"README[^/]*")[:10]:
        for words in _lines(repository.text(name, 200_000)):
            target, rest = _target(words, posixpath.dirname(name), found, entries)
            script = "".join(shlex.split(target)[-1:])
            if target and not _SETTING_UP.search(script) and (len(words) > 1 or target not in entries):
                new = Command(
                    target, _about(script, repository), name, " ".join(words), _runnable(rest, script, repository)
                )
                if target not in commands or (new.words and not commands[target].words):
                    commands[target] = new
    others = [name for name in repository.files[:5000] if not (SIDELINE.search(name) or _SETTING_UP.search(name))]
    scripts = [name for name in others if _is_script(name, repository) and _takes_words(name, repository)]
    installed = re.findall(r"([\w.]+)\s*:\s*\w", found.packaging.text) if entries and found.packaging else []
    for name in (*entries, *scripts):
        if not name.removesuffix(".py").replace("/", ".").endswith(tuple(installed)) or name in entries:
            commands.setdefault(shlex.quote(name), Command(shlex.quote(name), _about(name, repository)))
    return list(commands.values())
