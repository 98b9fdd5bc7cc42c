"""What a repair rule is given, and what it returns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from ...core.lock import Lock
from ...core.recipe import Recipe
from ...sandbox.environments.failure import Failure, Stage
from ..plan import Plan
from ..survey import Survey
from ..use import Use

PROJECT: tuple[Stage, ...] = ("metadata", "build")
RUNNING: tuple[Stage, ...] = ("import", "call")
BUILDING: tuple[Stage, ...] = (*PROJECT, "resolve", "dependency", "setup")
ANYWHERE = (*BUILDING, *RUNNING)
MISSING_MODULE = r"No module named '?([\w.]+)"


@dataclass(frozen=True)
class Case:
    failure: Failure
    recipe: Recipe
    lock: Lock | None
    survey: Survey
    plan: Plan
    use: Use
    tried: Sequence[tuple[str, Recipe]]  # each rule applied so far, and the recipe that it gave
    # Whether a text was there before the user's data was. Only then may it be sent to the network.
    predates_data: Callable[[str], bool]

    @property
    def dependency(self) -> str:
        """The dependency whose build failed, if that is what happened."""
        if self.failure.stage == "dependency":
            return self.failure.package
        found = re.search(r"Failed to (?:download and )?build\s+`([\w.-]+)", self.failure.log)
        return found[1] if found else ""


@dataclass(frozen=True)
class Remedy:
    recipe: Recipe
    sentence: str


Mend = Callable[[Case, re.Match[str]], Remedy | None]
Kind = Literal["exact", "sweeping", "guess"]


@dataclass(frozen=True)
class Rule:
    name: str
    stages: Sequence[Stage]
    symptom: re.Pattern[str]
    mend: Mend
    kind: Kind

    def remedies(self, case: Case) -> list[Remedy]:
        """One for each place where the log shows the symptom, the latest first."""
        if case.failure.stage not in self.stages:
            return []
        # uv wraps its sentences and draws a margin beside them.
        log = (
            re.sub(r"[ \t]*\n[ │]{6,}(?=\S)", " ", case.failure.log)
            if case.failure.stage == "resolve"
            else case.failure.log
        )
        matches = {match[0]: match for match in self.symptom.finditer(log)}
        return [remedy for match in reversed(list(matches.values())[-20:]) if (remedy := self.mend(case, match))]


def rule(stages: Sequence[Stage], symptom: str = r"\A", kind: Kind = "exact") -> Callable[[Mend], Rule]:
    return lambda mend: Rule(mend.__name__, stages, re.compile(symptom, re.MULTILINE), mend, kind)


def first(match: re.Match[str]) -> str:
    """What the alternative that matched has captured."""
    return next(filter(None, match.groups()), "")
