"""Writing a tool: explore, plan and implement; then reset, run, assess and diagnose until it holds."""

import dataclasses
import difflib

from msgspec.structs import replace

from ...core.events import Attempt, Diagnosis, Note, Phase, Plan, Verdict
from ...core.lock import Lock
from ...core.ranking import best, split
from ...core.record import Spec
from ...core.spec.functions import function_spec
from ...errors import MakeError, SpecError
from ...installing.knowledge import STANDARD
from ...installing.repository import imports_in
from ...models.client import ModelClient
from ...sandbox.environments.failure import Failure
from ..tool_builder import Candidate, ToolBuilder
from .actions import LOOKING, Changes, GiveUp, Submit
from .conversation import Conversation
from .executor import executor_in
from .install_repair import exception_name, mend
from .previews import inputs_of
from .prompting import prompt
from .repo_map import map_repository
from .review import review

MAX_ATTEMPTS = 12
# All that a tool with no repository may use. Anything else would be a source that the user has not agreed to.
EVERYDAY = ("numpy", "scipy", "pandas", "matplotlib")


class Rejected(Exception):
    """An attempt is not good enough: the reason in a line, and what the model needs to diagnose it."""

    def __init__(self, reason: str, detail: str = "") -> None:
        self.reason, self.detail = reason, detail


def write_tool(client: ModelClient, builder: ToolBuilder, paper: str, previous: str) -> Candidate:
    emit, installer = builder.context.emit, builder.installer
    try:
        lock = builder.install()
    except Failure as failure:
        lock = mend(client, builder, failure, builder.install)
    emit(Phase("Exploring and planning"))
    task = _task(client, builder, lock, paper, previous)
    conversation = Conversation(
        client,
        "write",
        prompt("write", libraries=() if builder.survey.source else EVERYDAY),
        task,
        (*LOOKING, Submit, GiveUp),
    )
    history: list[tuple[Submit, str]] = []
    for number in range(1, MAX_ATTEMPTS + 1):
        with executor_in(builder, lock) as executor:
            decision, working = conversation.decide(executor.perform), installer.recipe
        if isinstance(decision, GiveUp):
            raise MakeError(
                f"The model found that this cannot be done: {decision.reason}\nTry another source, or a --hint."
            )
        assert isinstance(decision, Submit)
        emit(Diagnosis(decision.reasoning) if history else Plan(decision.reasoning))
        emit(Phase(f"Attempt {number}"))
        emit(Attempt(number, decision.code, _diff(history[-1][0].code if history else previous, decision.code)))
        try:
            if any(replace(earlier, reasoning=decision.reasoning) == decision for earlier, _ in history):
                raise Rejected("This is the same as an earlier attempt, so it was not run again.")
            candidate = _reviewed(client, builder, _run(builder, decision), decision.choices)
        except Rejected as rejection:
            emit(Verdict(False, rejection.reason))
            history.append((decision, rejection.reason))
            undone = installer.lock is None
            if undone:
                installer.change(working)
            lock = installer.lock or lock
            conversation.tell(prompt("rejected", rejection=rejection, history=history, undone=undone, lock=lock))
        else:
            emit(Verdict(True, candidate.trial.checks[-1].detail))
            return candidate
    raise MakeError(
        f"None of {MAX_ATTEMPTS} attempts passed. The last: {history[-1][1]}\nGive a --hint, or use a stronger model."
    )


def _task(client: ModelClient, builder: ToolBuilder, lock: Lock, paper: str, previous: str) -> str:
    spec, room = builder.spec, min(client.window * 3 // 2, 36_000)
    return prompt(
        "write_task", spec=spec, cases=builder.cases, inputs=inputs_of(builder.cases), lock=lock, previous=previous,
        options=builder.options, repo_map=map_repository(builder.survey, f"{spec.text} {builder.options.hint or ''}", room),
        paper=best(spec.text, split(paper), room // 4),
    )  # fmt: skip


def _diff(before: str, after: str) -> str:
    return (
        "\n".join(list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:])
        if before
        else ""
    )


def _shape(spec: Spec) -> list[tuple[str, str, str | None]]:
    return [(parameter.name, parameter.kind, parameter.default) for parameter in spec.parameters]


def _run(builder: ToolBuilder, submitted: Submit) -> Candidate:
    try:
        written = function_spec(submitted.code, builder.spec.name)
    except SpecError as error:
        raise Rejected(str(error)) from None
    if written.name != builder.spec.name or written.form == "stub" or _shape(written) != _shape(builder.spec):
        raise Rejected(
            f"The code must implement `{builder.spec.name}` with exactly the stub's parameters and defaults."
        )
    if not builder.survey.source:
        imported = {name.partition(".")[0] for name in imports_in(submitted.code, lazy=True)}
        if imported - STANDARD - set(EVERYDAY) or submitted.changes != Changes():
            raise Rejected(f"Use only the standard library and {', '.join(EVERYDAY)}, with no `changes`.")
    builder.installer.change(submitted.changes.applied_to(builder.installer.recipe))
    try:
        candidate = builder.attempt(submitted.code, guess=False)
    except Failure as failure:
        raise Rejected(failure.line, failure.log) from None
    if failed := candidate.trial.failed:
        raise Rejected("\n".join(f"{check.name}: {check.detail}" for check in failed), candidate.trial.printed)
    return candidate


def _reviewed(client: ModelClient, builder: ToolBuilder, candidate: Candidate, choices: tuple[str, ...]) -> Candidate:
    verdict = review(client, builder, candidate, choices)
    if not verdict.acceptable:
        raise Rejected(f"The review refused it: {verdict.reasons}", "\n\n".join(verdict.cases))
    if builder.real_cases:
        candidate = _on_real_data(builder, candidate)
    candidate.trial.checks.append(verdict.check(client.model.name))
    stated = "".join(f"\n    - {' '.join(choice.split())}" for choice in choices)
    doc = candidate.spec.doc + (f"\n\nChoices that the request left open:{stated}" if stated else "")
    return dataclasses.replace(candidate, spec=replace(candidate.spec, doc=doc))


def _on_real_data(builder: ToolBuilder, candidate: Candidate) -> Candidate:
    """Of a run on private data the model learns that it passed, that it failed, or a built-in exception's name."""
    try:
        real = builder.on_real_data(candidate)
    except Failure as failure:
        raise Rejected(f"On the user's private data it raises {exception_name(failure)}.") from None
    if failed := real.trial.failed:
        builder.context.emit(
            Note("Kept from the model", "\n".join(f"{check.name}: {check.detail}" for check in failed))
        )
        raise Rejected("On the user's private data it runs, but fails its checks.")
    return real
