"""Choosing the next recipe by rule. Nothing is built here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial

from msgspec import structs

from ..core.events import Note, Repair
from ..core.lock import Lock
from ..core.recipe import Recipe
from ..sandbox.context import RunContext
from ..sandbox.environments.builder import Failed
from ..sandbox.environments.failure import Failure
from ..sandbox.environments.requirements import name_of
from .code_use import use_of
from .guesses import Guesses
from .outages import raise_if_outage
from .plan import Plan
from .rules import RULES
from .rules.rule import CHOSEN, RUNNING, Case, NoRemedy
from .survey import Survey
from .x86_only import raise_if_built_for_x86, raise_if_only_for_x86

MAX_REPAIRS = 30


@dataclass(frozen=True)
class Explained(Failed):
    """A failure whose cause a rule knows and would not act on."""

    cause: str = ""  # with the next step


def cause_of(failed: Failed) -> str:
    return failed.cause if isinstance(failed, Explained) else ""


def _without_stale_guesses(recipe: Recipe) -> Recipe:
    """A later repair may have taken a guessed package out again."""
    from_index = {*map(name_of, (*recipe.requirements, *recipe.build_requirements))} - {*recipe.dropped}
    kept = from_index | {*map(name_of, recipe.conda)}
    return structs.replace(recipe, guessed=tuple(name for name in recipe.guessed if name_of(name) in kept))


class Repairs:
    """Applies the repair rules during one make, and remembers what they have tried."""

    def __init__(self, context: RunContext, survey: Survey, plan: Plan, predates_data: Callable[[Lock, str], bool]):
        self._context, self._survey, self._plan, self._predates_data = context, survey, plan, predates_data
        self._use_of = cache(partial(use_of, survey))
        self._guesses = Guesses(context, survey)
        self._tried: list[tuple[str, Recipe]] = []
        self._sentences: list[str] = []
        self.begin(None)

    def begin(self, code: str | None, guess: bool = True, named: Iterable[str] = ()) -> None:
        """Start on an attempt with this code. No rule drops a conda package that its author `named`."""
        self._code, self._guess = code, guess
        self._plan = replace(self._plan, required_conda=[*self._plan.required_conda, *named])
        self._failures: list[Failed] = []
        self._before_guessing: Failed | None = None
        self._causes: dict[Failure | None, NoRemedy] = {}

    def improve(self, recipe: Recipe, lock: Lock) -> Recipe | None:
        """Return a recipe with better packages than this lock's, such as builds for a CPU, or None."""
        listed, use = "\n".join(f"{p.name}=={p.version}" for p in lock.pypi), self._use_of(self._code)
        case = Case(
            CHOSEN, listed, "", "", (), recipe, lock, self._survey, self._plan, use, self._tried, lambda _: True,
            self._guesses,
        )  # fmt: skip
        return self._apply(case, {recipe}, guess=False)

    def repair(self, failed: Failed) -> Recipe | None:
        """The next recipe to try, or None once the rules have run out."""
        raise_if_outage(failed.failure, self._context.settings.cache_path)
        raise_if_only_for_x86(failed, self._context, self._survey)
        self._failures.append(failed)
        if recipe := self._for_failure(failed, guess=False):
            return recipe
        if not self._before_guessing:
            # If the package that a repair asked for cannot be had, the fault to work on is still the one before.
            ran = [earlier for earlier in self._failures if earlier.failure.stage in RUNNING]
            self._before_guessing = ran[-1] if ran and failed.failure.stage in ("conda", "resolve") else failed
        # Each guess starts afresh, without the repairs that an earlier guess called for.
        recipe = self._for_failure(self._before_guessing, guess=True) if self._guess else None
        if not recipe and self._before_guessing is not failed:
            self._context.emit(Note("That did not help", "The recipe is back to what it was before."))
        return recipe

    def unrepaired(self) -> Failed:
        """The failure to hand to the author, once `repair` has returned None."""
        assert self._before_guessing
        failed = self._before_guessing
        raise_if_built_for_x86(failed.failure, self._context, self._survey)
        cause = self._causes.get(failed.failure)
        if cause and cause.blames:
            failed = next((f for f in reversed(self._failures) if f.failure.package == cause.blames), failed)
        failed = replace(failed, tried=tuple(self._sentences))
        return Explained(**vars(failed), cause=cause.sentence) if cause else failed

    def _for_failure(self, failed: Failed, guess: bool) -> Recipe | None:
        failure, lock, failed_recipes = failed.failure, failed.lock, {earlier.recipe for earlier in self._failures}

        def predates_data(text: str) -> bool:
            return (
                failure.stage != "call" or text in (self._code or "") or bool(lock and self._predates_data(lock, text))
            )

        case = Case(
            failure.stage, failure.log, failure.line, failure.package, failure.downloads, failed.recipe, lock,
            self._survey, self._plan, self._use_of(self._code), self._tried, predates_data, self._guesses,
        )  # fmt: skip
        return self._apply(case, failed_recipes, guess, failure) if len(failed_recipes) <= MAX_REPAIRS else None

    def _apply(
        self, case: Case, failed_recipes: set[Recipe], guess: bool, failure: Failure | None = None
    ) -> Recipe | None:
        rules = [rule for rule in RULES if (rule.kind == "guess") == guess]
        for rule in rules:
            for remedy in rule.remedies(case):
                if isinstance(remedy, NoRemedy):
                    self._causes.setdefault(failure, remedy)
                elif (recipe := _without_stale_guesses(remedy.recipe)) not in failed_recipes:
                    self._context.emit(Repair(rule.name, remedy.sentence, case.line))
                    self._sentences.append(remedy.sentence)
                    self._tried.append((rule.name, recipe))
                    return recipe
        return None
