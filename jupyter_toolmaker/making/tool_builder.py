"""One make's installer, examples and sandboxes, as the agent and the make with no model both use them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from shlex import quote

from ..core.events import Output, reported
from ..core.files import remove_tree
from ..core.lock import Lock
from ..core.options import Options
from ..core.record import Check, Spec
from ..core.spec.functions import parse_python
from ..installing.installer import Installer
from ..installing.plan import Plan
from ..installing.survey import Survey
from ..sandbox.context import RunContext
from ..sandbox.environments.requirements import name_of
from ..sandbox.output import Log
from ..sandbox.session import Session
from .evidence.cases import Cases
from .evidence.gathering import Subject, gather
from .evidence.trial import Trial, check_imports, run_examples, try_out
from .wrap import wrap, wrapped_use


@dataclass(frozen=True)
class Candidate:
    spec: Spec
    code: str
    lock: Lock
    trial: Trial


@dataclass
class ToolBuilder:
    context: RunContext
    options: Options
    survey: Survey
    tree: Path | None
    plan: Plan
    spec: Spec
    cases: Cases
    scratch: Path
    real_cases: Cases | None = None  # with --private, her real examples; `cases` then holds stand-ins
    installer: Installer = field(init=False)

    def __post_init__(self) -> None:
        self.installer = Installer(self.context, self.survey, self.tree, self.plan, self.predates_data)
        self.installer.recipe = self.plan.recipe.adding(requirements=self.cases.libraries(self.spec))

    @contextmanager
    def worker(self, lock: Lock) -> Iterator[Session]:
        """A sandbox fresh from the snapshot, so that no attempt sees what another left behind."""
        with closing(Session(self.context, lock, self.options.network)) as worker:
            yield worker

    def predates_data(self, lock: Lock, text: str) -> bool:
        """Whether `text` stands in the spec, the source or an installed package, and so cannot hold the user's data."""
        if not self.cases.hold_user_data or self.options.network or text in f"{self.spec.text}{self.spec.invocation}":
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
                with self.worker(lock) as worker, reported(self.context.emit, f"Importing {package}"):
                    check_imports(worker, f"import {package}")

        return self.installer.settle(check, None)

    def _names(self, spec: Spec) -> set[str]:
        return {spec.name, self.options.name or spec.name}

    def _run(self, write: Callable[[Session], tuple[Spec, str]], lock: Lock, cases: Cases) -> Candidate:
        outputs = self.scratch / "outputs"
        remove_tree(outputs)
        outputs.mkdir()
        shown = "\n".join(example.source for example in cases.examples)[:2000]
        title = "Running the examples" + " on made-up data" * cases.made_up if shown else "Importing the tool"
        with self.worker(lock) as worker, reported(self.context.emit, title, shown):
            spec, code = write(worker)
            return Candidate(spec, code, lock, try_out(worker, spec, code, cases, self._names(spec), outputs))

    def _with_evidence(self, candidate: Candidate, cases: Cases) -> Candidate:
        spec, trial = candidate.spec, candidate.trial
        if trial.checks[0].status != "failed":
            repository = self.survey.repository if self.survey.source else None
            worker = partial(self.worker, candidate.lock)
            trial.checks += gather(
                Subject(self.context, spec, candidate.code, cases, self._names(spec), repository, worker), trial
            )
            trial.checks.append(Check("rebuilt", "passed", "all this ran in an environment built from the lock alone"))
        return candidate

    def _settle(self, write: Callable[[Session], tuple[Spec, str]], use: str, guess: bool) -> Candidate:
        candidates: list[Candidate] = []
        self.installer.settle(lambda lock: candidates.append(self._run(write, lock, self.cases)), use, guess)
        return self._with_evidence(candidates[-1], self.cases)

    def on_real_data(self, candidate: Candidate) -> Candidate:
        """With --private, the run that counts. No rule sees its failure, since a repair could carry a value on."""
        assert self.real_cases
        return self._with_evidence(
            self._run(lambda _: (candidate.spec, candidate.code), candidate.lock, self.real_cases), self.real_cases
        )

    def try_further(self, candidate: Candidate, sources: Sequence[str]) -> list[str]:
        """Run a reviewer's snippets, which see the examples' inputs and nothing more, and say what each printed."""
        for source in sources:
            parse_python(source, "a case")
        cases = replace(self.cases, sources=[f"exec(compile({source!r}, '<case>', 'exec'))" for source in sources])
        with self.worker(candidate.lock) as worker, reported(self.context.emit, "The review tries further cases"):
            # A case far larger than the examples must not hold the make up.
            names, seconds = self._names(candidate.spec), 120 + 10 * len(sources) * candidate.trial.seconds
            reply = run_examples(worker, candidate.spec, candidate.code, cases, names, True, seconds)
            outcomes = [
                f"{source.strip()}\n--> {(outcome['printed'] + (outcome['error'] or {}).get('traceback', '')).strip()[-2500:]}"
                for source, outcome in zip(sources, reply["outcomes"][len(cases.imports) :], strict=True)
            ]
            self.context.emit(Output("\n\n".join(outcomes)))
        return outcomes

    def attempt(self, code: str, guess: bool = True) -> Candidate:
        """Run `code`, repairing the environment by rule on the way. Raises the `Failure` that no rule mends."""
        return self._settle(lambda _: (self.spec, code), code, guess)

    def wrap(self, target: str) -> Candidate:
        repository = self.survey.repository
        return self._settle(
            lambda worker: wrap(worker, self.spec, target, repository), wrapped_use(target, repository), True
        )
