"""A step of building or checking that went wrong, as the repair rules see it."""

import re
from dataclasses import dataclass, field
from typing import Literal

from ...core.texts import shortened

Stage = Literal["conda", "metadata", "resolve", "dependency", "build", "setup", "asset", "import", "call"]

# What a compiler, a linker or a build tool says. The first of these is the cause, and the rest follow from it.
_COMPLAINT = re.compile(
    r"^(?!.*\bwarning:).*(?:"
    r"\berror: (?!command|No solution|Failed to|subprocess|ld returned|linker command|Command |metadata-gen).+"
    r"|\bcannot find (?:-l|\S+: No such).*|\bundefined reference to .+|\bmultiple definition of .+"
    r"|\.(?:pyx|pxd):\d+:\d+: .+|No rule to make target .+|\bmissing separator.*)$"
    r"|^(?P<place>\S+\.(?i:f|for|f\d\d):\d+[:.][\d-]+:)\n(?:(?!Warning).*\n){0,6}?(?P<error>(?:Fatal )?Error: .+)$"
    r"|^(?P<cmake>CMake Error.*:)\n(?P<detail>.+(?:\n.+)?)$",
    re.MULTILINE,
)
_EXCEPTION = r"^\s*[\w.]*(?:Error|Exception|NotFound)\b: .+$"
_NO_PROGRAM = r"^.*(?:: (?:[Cc]ommand )?not found|Can't exec \".+|\bmake\S*: \S+: No such file.*)$"
_LAST_RESORTS = (
    r"^\s*cause: (?!Call to `|The build backend returned).+$",  # those two only say that a build failed
    r"^.*(?:not found|No such file).*$",
    r"^.*\berror: .+$",
    r"^(?!make\S*: (?:\*\*\*|Leaving)).*\S.*$",
)
# An exception that only passes on a command's failure.
_PASSED_ON = r"CalledProcessError|exit (status|code)|(?i:fail|could not|unable to|error (running|while))"


def _last(pattern: str, log: str) -> str:
    return next(reversed(re.findall(pattern, log, re.MULTILINE)), "")


def _first_real_error(log: str) -> str:
    complaint, exception = _COMPLAINT.search(log), _last(_EXCEPTION, log)
    program = re.search(_NO_PROGRAM, log, re.MULTILINE)
    if complaint:
        return " ".join(" ".join([part for part in complaint.groups() if part] or [complaint[0]]).split())
    if program and (not exception or re.search(_PASSED_ON, exception)):
        return _last(_NO_PROGRAM, log)
    places = re.findall(r'File "(?:[^"]*/)?([^"/]+)", (line \d+)', log)
    if places and re.match(r"\s*(Syntax|Indentation|Tab)Error", exception):
        return f"{exception} ({', '.join(places[-1])})"
    return exception or next(filter(None, (_last(pattern, log) for pattern in _LAST_RESORTS)), "no output")


@dataclass(eq=False)
class Failure(Exception):
    stage: Stage
    log: str
    package: str = ""  # the dependency that failed to build, or the command that failed
    headline: str = ""
    downloads: list[str] = field(default_factory=list)  # what the code was fetching when it failed

    @property
    def line(self) -> str:
        """The one line of the log that says what is wrong."""
        return shortened((self.headline or _first_real_error(self.log)).strip(), 500)

    def __str__(self) -> str:
        return self.line
