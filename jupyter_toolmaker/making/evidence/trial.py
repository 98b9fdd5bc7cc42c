"""One run of a candidate on its examples, from a clean snapshot, and what that run shows."""

import ast
import dataclasses
import math
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...calling.copies import aliased
from ...calling.delivery import Changes
from ...calling.mount_paths import as_mount_path, changes_its_folder, fails_on_relative, paths_for_sandbox, transformed
from ...calling.result_types import unasked_libraries
from ...core import syntax
from ...core.events import Output
from ...core.record import Check, Example, Spec
from ...core.spec.signature import bind, conversions
from ...core.texts import masked
from ...errors import SpecError, ToolCrashed, ToolTimeout
from ...sandbox.context import RunContext
from ...sandbox.environments.activation import repository
from ...sandbox.environments.failure import Failure, Stage
from ...sandbox.guest.codec import packed
from ...sandbox.guest.libraries import installed
from ...sandbox.messages import ExamplesReply, R, Raised, Request, RunExamples, RunImports
from ...sandbox.session import Session
from .cases import Cases
from .expectations import Observed, check_examples, check_files, check_result


@dataclass
class Trial:
    outputs: Path  # a copy of the files that it wrote
    calls: list[Observed] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    printed: str = ""
    seconds: float = 0.0
    ran: list[tuple[str, str, int, str]] = field(default_factory=list)  # the code that ran: kind, file, line, name
    cases: Cases = field(default_factory=Cases)  # as they were run
    has_handles: bool = False  # a result had one
    cold: bool = False  # each call needs a fresh process, since warm calls gave other results

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if check.status == "failed"]

    def adding(self, *checks: Check) -> "Trial":
        return dataclasses.replace(self, checks=[*self.checks, *checks])


def ask(session: Session, request: Request[R], stage: Stage, quiet: bool = False, seconds: float = math.inf) -> R:
    """Send a request during a make. Its output is shown, and whatever goes wrong is raised as a `Failure`."""
    context = session.context
    seconds = min(seconds, context.settings.example_seconds, context.seconds_left())
    try:
        reply = session.call(request, None if quiet else lambda text: context.emit(Output(text)), seconds)
    except SpecError as error:  # it cannot be translated for an old Python
        raise Failure(stage, str(error), headline=str(error)) from None
    except (ToolCrashed, ToolTimeout) as error:
        context.seconds_left()
        headline = error.args[0].partition(" The next")[0]
        if isinstance(error, ToolTimeout) and seconds == context.settings.example_seconds:
            headline += " TOOLMAKER_EXAMPLE_SECONDS raises the limit."
        raise Failure(stage, str(error), headline=headline) from None
    if reply.error:
        raise _reported_failure(session, stage, reply.error, reply.log)
    return reply


def _reported_failure(session: Session, stage: Stage, raised: Raised, printed: str) -> Failure:
    session.context.emit(Output(raised.traceback))
    return session.failure(stage, raised, printed)


def check_imports(session: Session, code: str) -> None:
    """Load the code, and run the imports that its functions begin with."""
    statements = []
    for function in (node for node in syntax.parse(code).body if isinstance(node, ast.FunctionDef)):
        for node in function.body[1 if ast.get_docstring(function) else 0 :]:
            if not isinstance(node, ast.Import | ast.ImportFrom):
                break  # What follows may depend on this line, as after sys.path.insert.
            statements.append(ast.unparse(node))
    ask(session, RunImports(code, statements), "import")


def _observed(session: Session, spec: Spec, cases: Cases, call: dict[str, Any]) -> Observed:
    layout = session.layout
    call = transformed(
        call, lambda text: (str if isinstance(text, str) else Path)(as_mount_path(text, layout.input, layout.output))
    )
    try:
        arguments = dict(bind(replace(spec, form="wrap"), call["args"], call["kwargs"]).arguments)
    except (KeyError, TypeError):
        arguments = None
    return Observed(cases.as_stored(arguments), call["result"])


def run_examples(
    session: Session, spec: Spec, code: str, cases: Cases, names: set[str], quiet: bool, seconds: float = math.inf
) -> tuple[ExamplesReply, Cases]:
    """Run the cases' imports and then their sources. Returns the reply, and the cases as they were run."""
    session.grant(cases.mounts)
    if session.lock.run_in_repository or changes_its_folder(code):
        cases = dataclasses.replace(cases, spelled={})
    while True:
        request = RunExamples(
            code, spec.name, sorted(names), spec.form == "wrap", cases.imports + cases.sources, conversions(spec),
            root="" if quiet else repository(session.lock, session.layout), folders=cases.free_folders,
            view=aliased(cases.aliases, session.layout), variables=paths_for_sandbox(cases.as_given(cases.variables)),
            unasked=unasked_libraries(spec, installed()), kind=spec.kind,
        )  # fmt: skip
        reply = ask(session, request, "call", quiet, seconds)
        errors = [outcome.error for outcome in reply.outcomes if outcome.error]
        if not any(fails_on_relative(error, dict.fromkeys(cases.spelled.values(), True)) for error in errors):
            return reply, cases
        cases = dataclasses.replace(cases, spelled={})  # as a call would, it tries again with absolute paths


def try_out(
    session: Session, spec: Spec, code: str, cases: Cases, names: set[str], outputs: Path, quiet: bool = False
) -> Trial:
    """Run and check the examples. An error that none expects raises `Failure`. A `quiet` run is not shown or traced."""
    trial, start = Trial(outputs), time.monotonic()
    if not cases.examples:
        check_imports(session, code)
        trial.checks = [Check("examples", "not applicable", "there are none, so only its imports were run")]
        return trial
    reply, trial.cases = run_examples(session, spec, code, cases, names, quiet)
    for example, outcome in zip([Example("", "")] * len(cases.imports) + cases.examples, reply.outcomes, strict=True):
        error = outcome.error
        excused = error and cases.made_up and reply.calls and '"<tool>"' not in error.traceback
        if error and not excused and error.kind != example.raises.partition(":")[0].rpartition(".")[2]:
            raise _reported_failure(session, "call", error, reply.log)
    trial.seconds, trial.printed, trial.ran = time.monotonic() - start, reply.log, reply.ran
    if reply.wrote:
        session.collect(outputs, list(Changes.read({"files": reply.wrote}).files))
    trial.calls = [_observed(session, spec, trial.cases, call) for call in reply.calls]
    trial.has_handles = any(call.get("has_handles") is True for call in reply.calls)
    holds = check_examples(cases, reply.outcomes[len(cases.imports) :])
    trial.checks = [holds, check_result(spec, trial.calls), check_files(spec, trial.calls, outputs)]
    return trial


def without_secrets(value: Any, context: RunContext) -> Any:
    """Mask the granted variables in a result or a check before it is stored, since a tool can return them."""
    if not context.secrets:
        return value
    if type(value) is list:
        return [without_secrets(item, context) for item in value]
    value = transformed(value, lambda text: masked(text, context.secrets) if isinstance(text, str) else text)
    stored = packed({"value": value}).decode(errors="replace").replace("\0", "")  # numpy pads each letter
    # It is in a key, a table or some bytes, where it cannot be replaced alone.
    return value if masked(stored, context.secrets) == stored else "[withheld, since it holds a granted variable]"


def with_learnt_outputs(spec: Spec, trial: Trial) -> Spec:
    """The spec, with what the examples showed: whether it gives handles, and which parameters name files that it writes."""

    def written(value: object) -> bool:
        name = os.fspath(value).removeprefix("/mount/output/") if isinstance(value, str | Path) else "/"
        return not name.startswith(("/", "..")) and os.path.isfile(trial.outputs / name)

    outputs = {name for call in trial.calls for name, value in (call.arguments or {}).items() if written(value)}
    parameters = tuple(replace(p, role="output") if p.name in outputs else p for p in spec.parameters)
    return replace(spec, parameters=parameters, handles=trial.has_handles)
