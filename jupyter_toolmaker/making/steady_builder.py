"""Building changed recipes of a stored tool, with as many of its locked versions as can stay."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..core.lock import Lock, Package
from ..core.recipe import Recipe
from ..core.record import Record
from ..sandbox.context import RunContext
from ..sandbox.environments.builder import Built, EnvironmentBuilder, Failed, Improve
from ..sandbox.environments.failure import Failure
from ..sandbox.environments.requirements import name_of


def versions_in(lock: Lock) -> dict[str, str]:
    return {name_of(package.name): package.version for package in (*lock.conda, *lock.pypi)}


def _names(packages: Iterable[Package]) -> set[str]:
    return {name_of(package.name) for package in packages}


def _blamed(held: set[str], failure: Failure) -> set[str]:
    """The held packages that a solver's complaint names, or else all of them. Python gives way last."""
    named = held & set(map(name_of, re.findall(r"[A-Za-z_][\w.-]*", failure.log)))
    return named - {"python"} or held - {"python"} or held


class SteadyBuilder(EnvironmentBuilder):
    """Demands each locked version, and lets go of those that stand in the way. Another Python or date frees them all."""

    def __init__(self, context: RunContext, record: Record, tree: Path | None) -> None:
        lock = record.lock
        assets = dict(zip(record.recipe.assets, lock.assets, strict=False))
        super().__init__(context, lock.source, tree, assets, lock.carried)
        self._old = Built(record.recipe, lock, record.patch)

    def _solve(self, recipe: Recipe) -> tuple[Package, ...]:
        old, locked = self._old.recipe, self._old.lock.conda
        if (recipe.python, recipe.conda_date) != (old.python, old.conda_date):
            return super()._solve(recipe)
        if recipe.conda == old.conda:
            return locked
        held = _names(locked) - {*map(name_of, {*recipe.conda} ^ {*old.conda})}
        while True:
            exact = [f"{package.name} =={package.version}" for package in locked if name_of(package.name) in held]
            try:
                return super()._solve(recipe.adding(conda=exact))
            except Failure as failure:
                if not held:
                    raise
                held -= _blamed(held, failure)

    def _resolve(self, recipe: Recipe) -> Lock:
        old, locked = (
            self._old.recipe,
            [package for package in self._old.lock.pypi if package.sha256 and package.version],
        )
        same_time = (recipe.python, recipe.date) == (old.python, old.date)
        held = _names(locked) - {*map(name_of, {*recipe.pins} - {*old.pins})} if same_time else set()
        while True:
            exact = [f"{package.name}=={package.version}" for package in locked if name_of(package.name) in held]
            try:
                return super()._resolve(recipe.adding(constraints=exact))
            except Failure as failure:
                if not held or failure.stage != "resolve":
                    raise
                held -= _blamed(held, failure)

    def build(self, recipe: Recipe, improve: Improve = lambda *_: None) -> Built | Failed:
        return self._old if recipe == self._old.recipe else super().build(recipe, improve)
