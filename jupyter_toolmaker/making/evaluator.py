"""Running a make's code on its examples, and gathering the evidence on it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from shlex import quote

from ..core.events import Output, reported
from ..core.files import remove_tree
from ..core.lock import Lock
from ..core.options import Options
from ..core.record import Spec
from ..core.spec.functions import parse_python
from ..installing.survey import Survey
from ..installing.wrap import wrap
from ..sandbox.context import RunContext
from ..sandbox.environments.builder import Built, Failed
from ..sandbox.environments.failure import Failure
from ..sandbox.environments.requirements import name_of
from ..sandbox.output import Log
from ..sandbox.session import Session
from .attempts import Candidate, Verdict
from .evidence.cases import Cases
from .evidence.gathering import Subject, gather
from .evidence.trial import check_imports, run_examples, try_out


@dataclass(frozen=True)
class Evaluator:
    """Runs a make's attempts on its examples, and checks the results."""

    context: RunContext
    options: Options
    survey: Survey
    spec: Spec
    cases: Cases
    scratch: Path
    real_cases: Cases | None = None  # with --private, the user's own examples; `cases` then holds stand-ins
    published: bool = False  # the plan uses a release's wheel, which must import however the recipe changes later
    later_call: Callable[[Session], None] | None = None  # in a repair, runs the user's failed call, which must pass too

    @contextmanager
    def session(self, lock: Lock) -> Iterator[Session]:
        """Open a new sandbox, so that no attempt sees what another left behind."""
        with closing(Session(self.context, lock, self.options.network)) as session:
            yield session

    def predates_data(self, lock: Lock, text: str) -> bool:
        """Tell whether `text` occurs in the spec, the source or an installed package, and so is not the user's data."""
        seen = self.cases.hold_user_data or self.later_call
        if not seen or self.options.network or text in f"{self.spec.text}{self.spec.invocation}":
            return True
        search = f'grep -rqFI -e {quote(text)} . || grep -rqF --include="*.py" -e {quote(text)} "$CONDA_PREFIX/lib"'
        with self.session(lock) as session:
            return bool(text.strip()) and "\n" not in text and session.shell(search, Log(), 120).ok

    def evaluate(self, code: str | None, built: Built) -> Verdict:
        try:
            return self._import_project(built) if code is None else self._run(code, built)
        except Failure as failure:
            return Failed(built.recipe, built.lock, failure)

    def _import_project(self, built: Built) -> Built:
        packaging, source = self.survey.packaging, self.survey.source
        packaged = packaging or self.published
        names = {name_of(packaging.name) if packaging else "", name_of(source.name) if source else ""}
        packages = [package for package in self.survey.packages if packaged and package.isidentifier()]
        if len(packages) > 1:
            packages = [package for package in packages if name_of(package) in names]
        for package in packages:
            with self.session(built.lock) as session, reported(self.context.emit, f"Importing {package}"):
                check_imports(session, f"import {package}")
        return built

    def _names(self, spec: Spec) -> set[str]:
        return {spec.name, self.options.name or spec.name}

    def _run(self, code: str, built: Built) -> Candidate:
        spec, cases, outputs = self.spec, self.cases, self.scratch / "outputs"
        remove_tree(outputs)
        outputs.mkdir()
        if self.later_call:
            with self.session(built.lock) as session, reported(self.context.emit, "Running the call that failed"):
                self.later_call(session)
        shown = "\n".join(example.source for example in cases.examples)[:2000]
        title = "Running the examples on made-up data" if cases.made_up else "Running the examples"
        title = title if shown else "Importing the tool"
        with self.session(built.lock) as session, reported(self.context.emit, title, shown):
            if self.options.wrap:  # the code has only stood for the wrapper, which needs the real signature
                spec, code = wrap(session, spec, self.options.wrap, self.survey.repository)
            return Candidate(spec, code, built, try_out(session, spec, code, cases, self._names(spec), outputs))

    def with_evidence(self, verdict: Verdict) -> Verdict:
        """Add all the further checks to a candidate whose examples hold. Any other verdict is returned as it is."""
        if not isinstance(verdict, Candidate) or verdict.trial.checks[0].status == "failed":
            return verdict
        spec, repository = verdict.spec, self.survey.repository if self.survey.source else None
        session = partial(self.session, verdict.built.lock)
        subject = Subject(self.context, spec, verdict.code, self.cases, self._names(spec), repository, session)
        return replace(verdict, trial=gather(subject, verdict.trial))

    def on_real_data(self, candidate: Candidate) -> Verdict:
        """With --private, run on the user's own data. No repair rule sees a failure, since it could leak a value."""
        assert self.real_cases
        real = replace(self, cases=self.real_cases)
        return real.with_evidence(real.evaluate(candidate.code, candidate.built))

    def try_further(self, candidate: Candidate, sources: Sequence[str]) -> list[str]:
        """Run a reviewer's snippets, which see the examples' inputs and nothing more, and say what each printed."""
        for source in sources:
            parse_python(source, "a case")
        cases = replace(self.cases, sources=[f"exec(compile({source!r}, '<case>', 'exec'))" for source in sources])
        with (
            self.session(candidate.built.lock) as session,
            reported(self.context.emit, "The review tries further cases"),
        ):
            # A case far larger than the examples must not hold the make up.
            names, seconds = self._names(candidate.spec), 120 + 10 * len(sources) * candidate.trial.seconds
            reply, _ = run_examples(session, candidate.spec, candidate.code, cases, names, True, seconds)
            outcomes = [
                f"{source.strip()}\n--> {(outcome.printed + (outcome.error.traceback if outcome.error else '')).strip()[-2500:]}"
                for source, outcome in zip(sources, reply.outcomes[len(cases.imports) :], strict=True)
            ]
            self.context.emit(Output("\n\n".join(outcomes)))
        return outcomes
