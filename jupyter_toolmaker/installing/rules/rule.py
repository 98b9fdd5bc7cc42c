"""What a repair rule is given, and what it returns."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ...core.lock import Lock
from ...core.recipe import Recipe
from ...sandbox.environments.failure import Stage
from ..code_use import CodeUse
from ..guesses import Guesses
from ..plan import Plan
from ..survey import Survey

# Not a failure's stage: the packages are chosen, and a rule may know better ones before they are installed.
CHOSEN: Literal["chosen"] = "chosen"
When = Stage | Literal["chosen"]
PROJECT: tuple[Stage, ...] = ("metadata", "build")
RUNNING: tuple[Stage, ...] = ("import", "call")
BUILDING: tuple[Stage, ...] = (*PROJECT, "resolve", "dependency", "setup")
ANYWHERE = (*BUILDING, *RUNNING)
MISSING_MODULE = r"No module named '?([\w.]+)"


@dataclass(frozen=True)
class Case:
    stage: When
    log: str  # what the failing step printed, or the chosen packages as NAME==VERSION lines
    line: str  # the line of the log that says what is wrong
    package: str  # the dependency or the command that failed
    downloads: Sequence[str]  # what the code was fetching when it failed
    recipe: Recipe
    lock: Lock | None
    survey: Survey
    plan: Plan
    use: CodeUse
    tried: Sequence[tuple[str, Recipe]]  # each rule applied so far, and the recipe that it gave
    # Tells whether a text cannot have come from the user's data. Only such a text may be sent to the network.
    predates_data: Callable[[str], bool]
    guesses: Guesses

    @property
    def last_file(self) -> str:
        """The file in the last frame of the log's traceback, or "" if it has none."""
        files: list[str] = re.findall(r'File "([^"]+)"', self.log)
        return files[-1] if files else ""

    @property
    def dependency(self) -> str:
        """The dependency whose build failed, if that is what happened."""
        if self.stage == "dependency":
            return self.package
        found = re.search(r"Failed to (?:download and )?build\s+`([\w.-]+)", self.log)
        return found[1] if found else ""


@dataclass(frozen=True)
class Remedy:
    recipe: Recipe
    sentence: str


@dataclass(frozen=True)
class NoRemedy:
    """A rule knows the cause and will not act on it. The user reads this if no other rule helps."""

    sentence: str
    blames: str = ""  # a set-up command that failed earlier, and whose failure is the one to report


RuleFunction = Callable[[Case, re.Match[str]], Remedy | NoRemedy | None]
Kind = Literal["exact", "broad", "last", "guess"]


@dataclass(frozen=True)
class Rule:
    name: str
    stages: Sequence[When]
    symptom: re.Pattern[str]
    function: RuleFunction
    kind: Kind

    def remedies(self, case: Case) -> Iterator[Remedy | NoRemedy]:
        """One remedy for each place where the log shows the symptom, the latest first."""
        if case.stage not in self.stages:
            return
        # uv wraps its sentences and draws a margin beside them.
        log = re.sub(r"[ \t]*\n[ │]{6,}(?=\S)", " ", case.log) if case.stage == "resolve" else case.log
        matches = {match[0]: match for match in self.symptom.finditer(log)}
        yield from filter(None, (self.function(case, match) for match in reversed(list(matches.values())[-20:])))


def rule(stages: Sequence[When], symptom: str = r"\A", kind: Kind = "exact") -> Callable[[RuleFunction], Rule]:
    return lambda function: Rule(function.__name__, stages, re.compile(symptom, re.MULTILINE), function, kind)


def guessed(recipe: Recipe, name: str, need: str, where: str) -> Remedy:
    """The remedy of a `recipe` to which the vetted package `name` has been added."""
    sentence = f"{need}. As a guess from that name, {where}'s {name} is installed."
    return Remedy(recipe.adding(guessed=[name]), sentence)


def not_guessed(what: str, objection: str, option: str = "--with") -> NoRemedy:
    return NoRemedy(
        f"Nothing was installed for `{what}`: {objection}. If you know the package that provides it, add {option} PACKAGE."
    )


def first_group(match: re.Match[str]) -> str:
    """The first group that captured anything, for a pattern with several alternatives."""
    return next(filter(None, match.groups()), "")
