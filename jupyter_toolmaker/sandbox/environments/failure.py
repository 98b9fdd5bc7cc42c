"""A step of building or checking that went wrong, as the repair rules see it."""

import re
from dataclasses import dataclass, field
from typing import Literal

Stage = Literal["conda", "metadata", "resolve", "dependency", "build", "setup", "asset", "import", "call"]

_ERROR_PATTERNS = (
    r"^.*(fatal error|\berror): (?!command|No solution|Failed to|subprocess).+$",
    r"^\s*[\w.]*(Error|Exception|NotFound)\b: .+$",
    r"^\s*cause: .+$",
    r"^.*(not found|No such file).*$",
)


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
        if self.headline:
            return self.headline.strip()[:500]
        for pattern in _ERROR_PATTERNS:
            if found := [match[0] for match in re.finditer(pattern, self.log, re.MULTILINE)]:
                return found[0 if pattern is _ERROR_PATTERNS[0] else -1].strip()[:500]
        return (self.log.strip().splitlines() or ["no output"])[-1].strip()[:500]

    def __str__(self) -> str:
        return self.line
