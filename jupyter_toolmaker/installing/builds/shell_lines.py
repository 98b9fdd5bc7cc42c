"""Finding shell commands in READMEs, scripts and comments, and telling what kind each is. Nothing is run."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

FORTRAN = r"f|for|f77|f9[05]|f0[38]"
SOURCE = rf"c|cc|cpp|cxx|c\+\+|{FORTRAN}|pyx|pyf|i|java"
COMPILER = r"(?:gcc|g\+\+|cc|c\+\+|clang(?:\+\+)?|gfortran|g77|g95|f77|f9[05]|ifort|ifx|icc|icx|icpc|icpx|pgf90|pgfortran|mpi(?:cc|CC|cxx|c\+\+|f77|f90|fort|ifort|ifx|icc|icx|icpc|icpx))(?:-(?:mp-)?[\d.]+)?"
_PYTHON = r"python[\d.]*"
# The first that matches the start of a command gives its kind.
_KINDS = {
    "compiler": rf"{COMPILER}|f2py[\d.-]*|{_PYTHON} -m numpy\.f2py|cython(?:ize)?|swig|javac|R CMD SHLIB|mkoctfile",
    "make": r"g?make|\$[({]MAKE[)}]",
    "configure": r"cmake|autoreconf|autoconf|(?:(?:ba)?sh )?(?:\S*/)configure|(?:ba)?sh configure",
    "setup": rf"{_PYTHON} \S+\.py build(?:_ext)?|{_PYTHON} (?:\S*/)?\w*(?:build|compile)\w*\.py",
    "project": r"cargo build|go build|ant",
    "script": r"(?:(?:ba|z)?sh |source |\. )?(?:\S*/)?[\w-]*(?i:install|build|compil|make|setup|autogen|bootstrap|f2py)[\w-]*\.(?:ba)?sh"
    r"|(?:(?:ba)?sh |\S*/)(?i:install|build|compile|bootstrap)\w*",
    "archive": r"ar|ranlib|jar",
    "files": r"cd|pushd|popd|mkdir|cp|mv|ln|chmod|export",
    "chores": r"rm|echo|printf|touch|install|strip|set|test|\[|if|then|else|fi|for|do|done|exit|true|:|\$[({]RM[)}]",
}
BUILDING = ("compiler", "make", "configure", "setup", "project", "archive")
_QUOTED = r"""\$\([^()]*\)|`[^`]*`|"[^"]*"|'[^']*'"""
_SETTINGS = rf"(?:(?:sudo|time|env) +|\w+=(?:{_QUOTED}|[^\s\"'])*+ +)*"
_PROMPT = r"^\s*(?:[-*+] +|\(?(?:\d+|[a-z])[.)] +)?(?:(?:\(\w+\) *)?(?:[\w@:~/.\[\]-]*\$|[>%#]+) +|[!$](?=[a-z.]))?"
_LEAD_IN = r"(?i)(?:: |\b(?:run|running|type|typing|execute|do|with|using|via|by|command) )[\"']?"
_OTHER_SYSTEM = r"(?i)\b(windows|mac ?os ?x?|os ?x|mac|mingw|cygwin|visual studio)\b"


@dataclass(frozen=True)
class Command:
    text: str  # without sudo, and without the variables that are set for it
    settings: str = ""
    context: str = ""  # the sentence that it stands in, or else the one before it

    @property
    def kind(self) -> str:
        return next((kind for kind, start in _KINDS.items() if re.match(rf"(?:{start})(?:\s|$)", self.text)), "")

    @property
    def words(self) -> list[str]:
        """Its words, each `$(...)` counting as a `$`."""
        with suppress(ValueError):
            return shlex.split(re.sub(r"\$\([^()]*\)|`[^`]*`", "$", self.text)) or [""]
        return [""]


def commands_in(line: str, context: str = "") -> Iterator[Command]:
    """The commands of one line of shell."""
    line = re.sub(rf"({_QUOTED})|\s#.*", r"\1", line)
    for part in re.findall(rf"(?:{_QUOTED}|[^;&]|(?<=>)&)+", line):
        text = re.sub(r"^(?:\(|(?:then|do|else|if) )\s*", "", " ".join(part.split()))
        text = text[:-1].strip() if text.endswith(")") and text.count(")") > text.count("(") else text
        if found := re.fullmatch(rf"({_SETTINGS})(.+)", text):
            settings = re.sub(r"(?<!\S)(?:sudo|time|env) ", "", found[1])
            yield Command(re.sub(r"^/usr/(?:local/)?bin/", "", found[2]), settings, context)


def script_commands(text: str) -> list[Command]:
    """A shell script's commands, with the variables that it sets put in."""
    text = re.sub(r"(?m)^\s*#.*", "", text.replace("\\\n", " "))
    values = dict(re.findall(r"""(?m)^\s*(?:export +)?(\w+)=["']?([^"'\n;]*)""", text))
    text = re.sub(
        r"\$\{(\w+):-([^}]*)\}", r"\2", re.sub(r"\$\{?(\w+)(?:\}|\b(?!:))", lambda m: values.get(m[1], m[0]), text)
    )
    return [command for line in text.splitlines() for command in commands_in(line[:2000])]


def _is_for_another_system(text: str) -> bool:
    return bool(re.search(_OTHER_SYSTEM, text)) and not re.search(r"(?i)linux|unix|ubuntu|debian", text)


def _code_in_sentence(line: str) -> list[str]:
    if spans := re.findall(r"(?<!`)(`{1,3})([^`]+)\1|<code>(.+?)</code>", line):
        return [re.sub(_PROMPT, "", quoted or tagged) for _, quoted, tagged in spans]
    starts = (line[lead.end() :] for lead in re.finditer(_LEAD_IN, line))
    ends = r"""["'](?:\s|[.,]|$)|[.,](?:\s|$)|\s(?:in|to|from|and|inside|under|before|first|on|at)\b"""
    return [
        re.split(ends, start)[0]
        for start in starts
        if Command(start.replace('"', " ").replace("'", " ").rstrip(".")).kind
    ]


def _only_named(command: Command, heading: str) -> bool:
    """Tell whether this is `make` in a list of what the user must have."""
    text = f"{heading} {command.context}"
    needs = re.search(r"(?i)requi|need|depend|installed", text)
    return command.text == "make" and bool(needs) and not re.search(r"(?i)\b(run|typ|execut|compil(e|ing)\b)", text)


def stated_commands(text: str) -> Iterator[Command]:
    """Whatever may be a command for Linux in a document. Much of it is prose, so the caller checks each against the files."""
    fenced, heading, sentence = False, "", ""
    lines = [line[:2000] for line in re.sub(r"\\\n\s*", " ", text).splitlines()]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        bare = re.sub(_PROMPT, "", line).strip()
        starts_as_command = any(command.kind for command in commands_in(bare.partition(";")[0]))
        if re.fullmatch(r"\s*(```+|~~~+)[^`]*", line):
            fenced = not fenced
        elif not fenced and (line.startswith("#") or re.fullmatch(r"([=~^-])\1{2,}\s*", following)):
            heading, sentence = line, ""
        elif not bare or _is_for_another_system(heading) or (line.lstrip().startswith("#") and not fenced):
            continue
        elif line.lstrip().startswith("#"):
            sentence = line
        elif fenced or starts_as_command or (line.startswith(("    ", "\t")) and "`" not in line and ": " not in line):
            own_comment = line.partition(" #")[2]
            for_linux = re.search(r"(?i)linux", own_comment)
            if for_linux or not _is_for_another_system(own_comment or sentence):
                listed = not fenced and re.match(r"\s*[-*+] ", line)
                yield from (c for c in commands_in(bare, sentence) if not (listed and _only_named(c, heading)))
        else:
            sentence = re.split(r"(?<=[a-z])\. ", line)[-1]
            for part in re.split(r"(?<=[a-z`])\. (?=[A-Z])", line):
                if not _is_for_another_system(part) and not re.search(r"(?i)\b(do not|don't|never|no need)\b", part):
                    commands = (command for code in _code_in_sentence(part) for command in commands_in(code, part))
                    yield from (command for command in commands if not _only_named(command, heading))


def comments_of(code: str) -> str:
    """The start of a source file without its comment marks, to be read as a document."""
    return re.sub(r"(?m)^\s*(?:[#!*]+|//+|/\*+|[cC](?=\s))[ \t]*|\*/", "", code[:4000])


def stem_of(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
