"""The repair loop: build, check, and mend the recipe by rule until it works or the rules run out."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ..core.events import Note, Repair
from ..core.lock import Lock
from ..core.recipe import Recipe
from ..sandbox.context import RunContext
from ..sandbox.environments.build_sandbox import BuildSandbox
from ..sandbox.environments.builder import EnvironmentBuilder
from ..sandbox.environments.failure import Failure
from ..sandbox.environments.file_locks import building
from .outages import raise_if_outage
from .plan import Plan
from .rules import RULES, Case
from .rules.rule import RUNNING
from .survey import Survey
from .use import use_of

MAX_REPAIRS = 30
_State = tuple[Recipe, Lock | None, Failure]


class Installer:
    def __init__(
        self,
        context: RunContext,
        survey: Survey,
        tree: Path | None,
        plan: Plan,
        predates_data: Callable[[Lock, str], bool],
    ) -> None:
        self.context, self.survey, self.plan, self.recipe = context, survey, plan, plan.recipe
        self.builder = EnvironmentBuilder(context, survey.source, tree)
        self.lock: Lock | None = None  # of `recipe`, once that is built
        self.sentences: list[str] = []  # what was tried, for the user or the model
        self._predates_data = predates_data
        self._use_of = cache(partial(use_of, survey))
        self._tried: list[tuple[str, Recipe]] = []

    def settle(self, check: Callable[[Lock], None], code: str | None, guess: bool = True) -> Lock:
        """Repair until `check` raises no `Failure`; else raise the one that is left. `code` is the tool's, if known."""
        failed: set[Recipe] = set()
        before_guessing: _State | None = None
        ran: _State | None = None
        while True:
            try:
                self.lock = None
                self.lock = self._build(code)
                check(self.lock)
                return self.lock
            except Failure as failure:
                raise_if_outage(failure, self.context.settings.cache_path)
                failed.add(self.recipe)
                state = self.recipe, self.lock, failure
                ran = state if failure.stage in RUNNING else ran
            if len(failed) <= MAX_REPAIRS and self._mend(state[2], self.lock, code, failed, guess=False):
                continue
            # If the package that a repair asked for cannot be had, the fault to work on is still the one before.
            before_guessing = before_guessing or (ran if ran and state[2].stage in ("conda", "resolve") else state)
            # Each guess starts afresh, without the repairs that an earlier guess called for.
            self.recipe, self.lock, left = before_guessing
            if not (guess and len(failed) <= MAX_REPAIRS and self._mend(left, self.lock, code, failed, guess=True)):
                if before_guessing is not state:
                    self.builder.close()
                    self.context.emit(Note("That did not help", "The recipe is back to what it was before."))
                raise left

    def _build(self, code: str | None) -> Lock:
        while True:
            lock = self.builder.resolve(self.recipe)
            chosen = Failure("review", "\n".join(f"{p.name}=={p.version}" for p in lock.pypi), headline=" ")
            if not self._mend(chosen, lock, code, {self.recipe}, guess=False):
                with building(self.context, lock):
                    self.builder.build(lock)
                return lock

    def _mend(self, failure: Failure, lock: Lock | None, code: str | None, failed: set[Recipe], guess: bool) -> bool:
        def predates_data(text: str) -> bool:
            return failure.stage != "call" or text in (code or "") or bool(lock and self._predates_data(lock, text))

        case = Case(failure, self.recipe, lock, self.survey, self.plan, self._use_of(code), self._tried, predates_data)
        for rule in (rule for rule in RULES if (rule.kind == "guess") == guess):
            for remedy in rule.remedies(case):
                if remedy.recipe not in failed:
                    self.context.emit(Repair(rule.name, remedy.sentence, failure.line))
                    self.sentences.append(remedy.sentence)
                    self._tried.append((rule.name, remedy.recipe))
                    self.recipe = remedy.recipe
                    return True
        return False

    def change(self, recipe: Recipe) -> None:
        """Take a recipe from the model. A package that it names and conda lacks is its error to see, not a rule's to drop."""
        added = [spec for spec in recipe.conda if spec not in self.recipe.conda]
        self.plan = replace(self.plan, wished=[*self.plan.wished, *added])
        self.recipe = recipe

    def workbench(self) -> BuildSandbox:
        return self.builder.for_looking(self.recipe, self.lock)

    def close(self, keep: Callable[[str], bool]) -> None:
        """End the build sandbox, and remove the environments of the recipes that led nowhere."""
        self.builder.close()
        for key in self.builder.built:
            if not keep(key):
                self.context.backend.remove(key)
