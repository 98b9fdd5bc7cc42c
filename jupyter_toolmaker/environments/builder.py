"""Recipes to built environments during a make, without redoing what one recipe shares with the one before."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from ..errors import DownloadError
from ..events import reported
from ..lock import Asset, Lock, Package, Source
from ..recipe import Recipe
from . import conda
from .assets import resolve_asset
from .failure import Failure
from .replay import fetch_packages, finish, install_all
from .resolve import resolve_packages
from .site import Site
from .workbench import Workbench


def _before_packages(lock: Lock) -> object:
    before = tuple(step for step in lock.steps if step.when == "before")
    return lock.conda, lock.apt, lock.variables, lock.folder, before, lock.steps and lock.assets


class Builder:
    def __init__(
        self, site: Site, source: Source | None, tree: Path | None, assets: Mapping[str, Asset] | None = None
    ) -> None:
        """`assets` are those of a recipe's that are already locked."""
        self.site, self.source, self.tree = site, source, tree
        self.bench: Workbench | None = None  # stays open after a failure, for the agent to look around in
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
            with reported(self.site.emit, "Choosing conda packages", ", ".join(specs)):
                self._conda[key] = conda.solve(
                    self.site.settings, self.site.target, specs, recipe.conda_date, recipe.gpu
                )
        return self._conda[key]

    def _asset(self, text: str) -> Asset:
        if text not in self._assets:
            with reported(self.site.emit, "Fetching an asset", text):
                try:
                    self._assets[text] = resolve_asset(self.site.settings, text, self.site.secrets)
                except DownloadError as error:
                    raise Failure("asset", str(error), text, str(error)) from None
        return self._assets[text]

    def _bench_for(self, lock: Lock) -> Workbench:
        if not (self.bench and self._fresh and _before_packages(self.bench.lock) == _before_packages(lock)):
            self.close()
            self.bench = Workbench(self.site, lock, self.tree)
            self.bench.prepare()
            self._fresh = True
        self.bench.lock = lock
        return self.bench

    def resolve(self, recipe: Recipe) -> Lock:
        packages = self._solve(recipe)
        lock = Lock(
            platform=self.site.target.platform,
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
            pypi = resolve_packages(recipe, self._bench_for(lock))
            # If reading metadata has run anyone's code here, the lock is built elsewhere, so that it alone is what counts.
            self._fresh = recipe.project != "build" and all(package.url.endswith(".whl") for package in pypi)
            # Some mirrors give no hashes, and a lock must have them.
            hashed = fetch_packages(self.site.settings, tuple(package for package in pypi if not package.sha256))
            self._pypi[key] = tuple(replace(p, sha256=hashed[p].parent.name) if p in hashed else p for p in pypi)
        return replace(lock, pypi=self._pypi[key])

    def build(self, lock: Lock) -> None:
        # The steps' diff is learnt by running them, so a snapshot that another make left is not enough.
        known = self.site.backend.has(lock.key)
        if not known or (lock.steps and lock.key not in self.patches):
            bench = self._bench_for(lock)
            self._fresh = False
            finish(bench, lock)
            self.patches[lock.key] = bench.patch
            self.built += [] if known else [lock.key]
        self.close()

    def for_looking(self, recipe: Recipe, built: Lock | None) -> Workbench:
        """A workbench as near to the failure as can be had. Nothing that is done in it is kept."""
        if not self.bench:
            bare = Lock(self.site.target.platform, recipe.python, self.source, self._solve(Recipe(recipe.python)))
            self.bench = Workbench(self.site, built or bare, self.tree)
            if built:
                self.bench.prepare()
                install_all(self.bench, built)
        self._fresh = False
        return self.bench

    def close(self) -> None:
        if self.bench:
            self.bench.close()
        self.bench, self._fresh = None, False
