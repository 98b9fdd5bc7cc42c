"""What passes between the pipeline and a tool's author: the user, or a model."""

from collections.abc import Generator
from dataclasses import dataclass

from ..core.recipe import Recipe
from ..core.record import Spec
from ..sandbox.environments.builder import Built, Failed
from .evidence.trial import Trial


@dataclass(frozen=True)
class Attempt:
    """Code to try in the environment of a recipe. With no code, only the project itself is imported."""

    recipe: Recipe
    code: str | None = None
    guess: bool = True  # whether repair rules may also guess, for example by trying other dates
    named: tuple[str, ...] = ()  # the conda packages that the author has just added


@dataclass(frozen=True)
class Candidate:
    """Code that ran, with what its run showed."""

    spec: Spec
    code: str
    built: Built
    trial: Trial
    chosen_by_results: bool = False  # its environment reproduced more of the authors' results than the planned one


# What came of an attempt. One with no code gives `Built`.
Verdict = Candidate | Built | Failed
# An author yields attempts and is sent their verdicts, until it yields the candidate that it accepts, or raises.
Author = Generator[Attempt | Candidate, Verdict, None]
