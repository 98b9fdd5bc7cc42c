"""Building environments from recipes during a make, reusing what a recipe shares with the one before."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ...core.events import reported
from ...core.lock import Asset, Lock, Package, Source
from ...core.python_versions import is_old
from ...core.recipe import Recipe
from ...errors import DownloadError
from ..commands import Result
from ..context import RunContext
from ..output import Log
from . import conda, old_pip
from .assets import resolve_asset
from .build_sandbox import BuildSandbox
from .failure import Failure
from .file_locks import building
from .packages import fetch_packages
from .replay import finish, install_all
from .resolve import resolve_packages


def _before_packages(lock: Lock) -> object:
    before = tuple(step for step in lock.steps if step.when == "before")
    seen = (lock.variables, lock.folder) if before or lock.apt else ()  # only a command sees these
    return lock.conda, lock.apt, seen, before, lock.steps and lock.assets


@dataclass(frozen=True)
class Built:
    recipe: Recipe
    lock: Lock
    patch: str = ""  # how the recipe's steps edited the source


@dataclass(frozen=True)
class Failed:
    """A recipe that did not build or, if it has a `lock`, in whose environment the code did not run."""

    recipe: Recipe
    lock: Lock | None
    failure: Failure
    tried: tuple[str, ...] = ()  # the repairs so far, each as a sentence


# Given the packages that a recipe resolves to, a better recipe or None.
Improve = Callable[[Recipe, Lock], Recipe | None]


class EnvironmentBuilder:
    def __init__(
        self,
        context: RunContext,
        source: Source | None,
        tree: Path | None,
        assets: Mapping[str, Asset] | None = None,
        carried: str = "",
    ) -> None:
        """`assets` maps a recipe's assets to their entries, where already locked. For `carried`, see `Lock`."""
        self.context, self.source, self.tree, self._carried = context, source, tree, carried
        self._sandbox: BuildSandbox | None = None  # stays open after a failure, for the agent to look around in
        self._latest: Recipe | None = None  # the recipe that the sandbox was last used for
        self._patches: dict[str, str] = {}
        self._new: set[str] = set()  # the keys of the environments that this builder created
        self._fresh = False
        self._conda: dict[object, tuple[Package, ...]] = {}
        self._pypi: dict[Recipe, tuple[Package, ...]] = {}
        self._assets = dict(assets or {})

    def _solve(self, recipe: Recipe) -> tuple[Package, ...]:
        installers = old_pip.conda_specs(recipe.python) if is_old(recipe.python) else ()
        specs = (f"python {recipe.python}.*", *installers, *recipe.conda)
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
        if not (self._sandbox and self._fresh and _before_packages(self._sandbox.lock) == _before_packages(lock)):
            self.close()
            self._sandbox = BuildSandbox(self.context, lock, self.tree)
            self._sandbox.prepare()
            self._fresh = True
        self._sandbox.lock = lock
        return self._sandbox

    def _resolve(self, recipe: Recipe) -> Lock:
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
            carried=self._carried,
        )
        before = tuple(step for step in recipe.steps if step.when == "before")
        # What stands in for the authors' machine changes no package's metadata.
        variables = tuple(pair for pair in recipe.variables if not pair[0].startswith(("TOOLMAKER_", "QT_")))
        key = replace(recipe, assets=(), paths=(), steps=before, run_in_repository=False, variables=variables)
        if key not in self._pypi:
            resolve = old_pip.resolve_packages if is_old(lock.python) else resolve_packages
            pypi = resolve(recipe, self._sandbox_for(lock))
            # If reading metadata ran a package's code here, build in a new sandbox, so that only the lock counts.
            self._fresh = recipe.project != "build" and all(package.url.endswith(".whl") for package in pypi)
            # Some mirrors give no hashes, and a lock must have them.
            hashed = fetch_packages(self.context.settings, tuple(package for package in pypi if not package.sha256))
            self._pypi[key] = tuple(replace(p, sha256=hashed[p].parent.name) if p in hashed else p for p in pypi)
        return replace(lock, pypi=self._pypi[key])

    def build(self, recipe: Recipe, improve: Improve = lambda *_: None) -> Built | Failed:
        """Resolve and install a recipe. `improve` may replace it once the packages are chosen, before installing."""
        try:
            lock = self._resolve(recipe)
            while better := improve(recipe, lock):
                recipe = better
                lock = self._resolve(recipe)
            with building(self.context, lock):
                self._install(lock)
        except Failure as failure:
            self._latest = recipe
            return Failed(recipe, None, failure)
        self.close()
        return Built(recipe, lock, self._patches.get(lock.key, ""))

    def _install(self, lock: Lock) -> None:
        # The steps' diff is learnt by running them, so a snapshot that another make left is not enough.
        known = self.context.backend.has(lock.key)
        if not known or (lock.steps and lock.key not in self._patches):
            sandbox = self._sandbox_for(lock)
            self._fresh = False
            finish(sandbox, lock)
            self._patches[lock.key] = sandbox.patch
            if not known:
                self._new.add(lock.key)

    def shell(self, failed: Failed, script: str, log: Log, seconds: float) -> Result:
        """Run a command, with the network, in the state closest to the failure. Nothing that it does is kept."""
        if not self._sandbox or self._latest != failed.recipe:
            self.close()
            python = failed.recipe.python
            bare = Lock(self.context.target.platform, python, self.source, self._solve(Recipe(python)))
            self._sandbox, self._latest = BuildSandbox(self.context, failed.lock or bare, self.tree), failed.recipe
            if failed.lock:
                self._sandbox.prepare()
                install_all(self._sandbox, failed.lock)
        self._fresh = False
        return self._sandbox.shell(script, log, seconds)

    def remove_all_but(self, kept: Lock | None) -> None:
        """Close the sandbox, and remove the environments that this builder created, except that of `kept`."""
        self.close()
        for key in self._new - {kept and kept.key}:
            self.context.backend.remove(key)

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()
        self._sandbox, self._fresh = None, False
