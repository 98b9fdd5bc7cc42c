"""One make's installer, examples and sandboxes, as the agent and the make with no model both use them."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote

from .environments.requirements import name_of
from .environments.site import Site
from .environments.workbench import reported
from .evidence.cases import Cases
from .evidence.trial import Trial, check_imports, try_out
from .files import remove_tree
from .install.installer import Installer
from .install.plan import Plan
from .install.survey import Survey
from .install.wrap import wrap, wrapped_use
from .lock import Lock
from .options import Options
from .record import Spec
from .runtime.worker import Worker
from .sandbox.commands import Log


@dataclass(frozen=True)
class Candidate:
    spec: Spec
    code: str
    lock: Lock
    trial: Trial


@dataclass
class Workshop:
    site: Site
    options: Options
    survey: Survey
    tree: Path | None
    plan: Plan
    spec: Spec
    cases: Cases
    scratch: Path
    installer: Installer = field(init=False)

    def __post_init__(self) -> None:
        self.installer = Installer(self.site, self.survey, self.tree, self.plan, self.predates_data)
        self.installer.recipe = self.plan.recipe.adding(requirements=self.cases.libraries(self.spec))

    @contextmanager
    def worker(self, lock: Lock) -> Iterator[Worker]:
        """A sandbox fresh from the snapshot, so that no attempt sees what another left behind."""
        with closing(Worker(self.site, lock, self.options.network)) as worker:
            yield worker

    def predates_data(self, lock: Lock, text: str) -> bool:
        """Whether `text` stands in the spec, the source or an installed package, and so cannot hold the user's data."""
        if not self.cases.hold_her_data or self.options.network or text in f"{self.spec.text}{self.spec.invocation}":
            return True
        search = f'grep -rqFI -e {quote(text)} . || grep -rqF --include="*.py" -e {quote(text)} "$CONDA_PREFIX/lib"'
        with self.worker(lock) as worker:
            return bool(text.strip()) and "\n" not in text and worker.shell(search, Log(), 120).ok

    def install(self) -> Lock:
        """Build the environment before there is any code, and see that the project itself imports."""
        packaging, source = self.survey.packaging, self.survey.source
        packaged = packaging or self.plan.recipe.project == "published"
        names = {name_of(packaging.name) if packaging else "", name_of(source.name) if source else ""}
        packages = [package for package in self.survey.packages if packaged and package.isidentifier()]
        main = [package for package in packages if name_of(package) in names] or packages[: len(packages) == 1]

        def check(lock: Lock) -> None:
            for package in main:
                with self.worker(lock) as worker, reported(self.site.emit, f"Importing {package}"):
                    check_imports(worker, f"import {package}")

        return self.installer.settle(check, None)

    def _settle(self, write: Callable[[Worker], tuple[Spec, str]], use: str, guess: bool) -> Candidate:
        candidates = []

        def check(lock: Lock) -> None:
            outputs = self.scratch / "outputs"
            remove_tree(outputs)
            outputs.mkdir()
            shown = "\n".join(example.source for example in self.cases.examples)[:2000]
            with (
                self.worker(lock) as worker,
                reported(self.site.emit, "Running the examples" if shown else "Importing the tool", shown),
            ):
                spec, code = write(worker)
                names = {spec.name, self.options.name or spec.name}
                candidates.append(Candidate(spec, code, lock, try_out(worker, spec, code, self.cases, names, outputs)))

        self.installer.settle(check, use, guess)
        return candidates[-1]

    def attempt(self, code: str, guess: bool = True) -> Candidate:
        """Run `code`, repairing the environment by rule on the way. Raises the `Failure` that no rule mends."""
        return self._settle(lambda _: (self.spec, code), code, guess)

    def wrap(self, target: str) -> Candidate:
        repository = self.survey.repository
        return self._settle(
            lambda worker: wrap(worker, self.spec, target, repository), wrapped_use(target, repository), True
        )
