"""Recipes to built environments during a make, without redoing what one recipe shares with the one before."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from ...core.events import reported
from ...core.lock import Asset, Lock, Package, Source
from ...core.recipe import Recipe
from ...errors import DownloadError
from ..context import RunContext
from . import conda
from .assets import resolve_asset
from .build_sandbox import BuildSandbox
from .failure import Failure
from .replay import fetch_packages, finish, install_all
from .resolve import resolve_packages


def _before_packages(lock: Lock) -> object:
    before = tuple(step for step in lock.steps if step.when == "before")
    return lock.conda, lock.apt, lock.variables, lock.folder, before, lock.steps and lock.assets


class EnvironmentBuilder:
    def __init__(
        self, context: RunContext, source: Source | None, tree: Path | None, assets: Mapping[str, Asset] | None = None
    ) -> None:
        """`assets` are those of a recipe's that are already locked."""
        self.context, self.source, self.tree = context, source, tree
        self.sandbox: BuildSandbox | None = None  # stays open after a failure, for the agent to look around in
        self.patches: dict[str, str] = {}  # how the steps of each built lock edited the source
        self.built: list[str] = []
        self._fresh = False
        self._conda: dict[object, tuple[Package, ...]] = {}
        self._pypi: dict[Recipe, tuple[Package, ...]] = {}
        self._assets = dict(assets or {})

    def _solve(self, recipe: Recipe) -> tuple[Package, ...]:
        specs = (f"python {recipe.python}.*", *recipe.conda)
        key = specs, recipe.conda_date
        if key not in self._conda:
            with reported(self.context.emit, "Choosing conda packages", ", ".join(specs)):
                self._conda[key] = conda.solve(
                    self.context.settings, self.context.target, specs, recipe.conda_date, recipe.gpu
                )
        return self._conda[key]

    def _asset(self, text: str) -> Asset:
        if text not in self._assets:
            with reported(self.context.emit, "Fetching an asset", text):
                try:
                    self._assets[text] = resolve_asset(self.context.settings, text, self.context.secrets)
                except DownloadError as error:
                    raise Failure("asset", str(error), text, str(error)) from None
        return self._assets[text]

    def _sandbox_for(self, lock: Lock) -> BuildSandbox:
        if not (self.sandbox and self._fresh and _before_packages(self.sandbox.lock) == _before_packages(lock)):
            self.close()
            self.sandbox = BuildSandbox(self.context, lock, self.tree)
            self.sandbox.prepare()
            self._fresh = True
        self.sandbox.lock = lock
        return self.sandbox

    def resolve(self, recipe: Recipe) -> Lock:
        packages = self._solve(recipe)
        lock = Lock(
            platform=self.context.target.platform,
            python=next(package.version for package in packages if package.name == "python"),
            source=self.source,
            conda=packages,
            apt=recipe.apt,
            date=recipe.date,
            project=recipe.project,
            folder=recipe.folder,
            paths=recipe.paths,
            variables=recipe.variables,
            steps=recipe.steps,
            assets=tuple(map(self._asset, recipe.assets)),
            run_in_repository=recipe.run_in_repository,
            gpu=recipe.gpu,
        )
        before = tuple(step for step in recipe.steps if step.when == "before")
        key = replace(recipe, assets=(), paths=(), steps=before, run_in_repository=False)
        if key not in self._pypi:
            pypi = resolve_packages(recipe, self._sandbox_for(lock))
            # If reading metadata has run anyone's code here, the lock is built elsewhere, so that it alone is what counts.
            self._fresh = recipe.project != "build" and all(package.url.endswith(".whl") for package in pypi)
            # Some mirrors give no hashes, and a lock must have them.
            hashed = fetch_packages(self.context.settings, tuple(package for package in pypi if not package.sha256))
            self._pypi[key] = tuple(replace(p, sha256=hashed[p].parent.name) if p in hashed else p for p in pypi)
        return replace(lock, pypi=self._pypi[key])

    def build(self, lock: Lock) -> None:
        # The steps' diff is learnt by running them, so a snapshot that another make left is not enough.
        known = self.context.backend.has(lock.key)
        if not known or (lock.steps and lock.key not in self.patches):
            sandbox = self._sandbox_for(lock)
            self._fresh = False
            finish(sandbox, lock)
            self.patches[lock.key] = sandbox.patch
            self.built += [] if known else [lock.key]
        self.close()

    def for_looking(self, recipe: Recipe, built: Lock | None) -> BuildSandbox:
        """A workbench as near to the failure as can be had. Nothing that is done in it is kept."""
        if not self.sandbox:
            bare = Lock(self.context.target.platform, recipe.python, self.source, self._solve(Recipe(recipe.python)))
            self.sandbox = BuildSandbox(self.context, built or bare, self.tree)
            if built:
                self.sandbox.prepare()
                install_all(self.sandbox, built)
        self._fresh = False
        return self.sandbox

    def close(self) -> None:
        if self.sandbox:
            self.sandbox.close()
        self.sandbox, self._fresh = None, False
