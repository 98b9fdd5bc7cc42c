"""Writing a tool: explore, plan and implement; then reset, run, assess and diagnose until it holds."""

import difflib
from contextlib import ExitStack
from functools import cache

from ..environments.failure import Failure
from ..errors import MakeError, SpecError
from ..events import Attempt, Diagnosis, Phase, Plan, Verdict
from ..lock import Lock
from ..record import Check, Spec
from ..runtime.plain import summary
from ..runtime.worker import Worker
from ..spec.functions import function_spec
from ..workshop import Candidate, Workshop
from .actions import LOOKING, Action, GiveUp, Judge, Submit
from .atlas import chart
from .conversation import Conversation
from .counsel import Counsel
from .hands import Hands
from .mending import mend
from .previews import files_under, inputs_of
from .prompting import prompt
from .ranking import best, split

MAX_ATTEMPTS = 12


class Rejected(Exception):
    """An attempt is not good enough: the reason in a line, and what the model needs to diagnose it."""

    def __init__(self, reason: str, detail: str = "") -> None:
        self.reason, self.detail = reason, detail


def write_tool(counsel: Counsel, workshop: Workshop, paper: str, previous: str) -> Candidate:
    emit, installer = workshop.site.emit, workshop.installer
    try:
        lock = workshop.install()
    except Failure as failure:
        lock = mend(counsel, workshop, failure, workshop.install)
    emit(Phase("Exploring and planning"))
    task = _task(counsel, workshop, lock, paper, previous)
    conversation = Conversation(counsel, "write", prompt("write"), task, (*LOOKING, Submit, GiveUp))
    history: list[tuple[Submit, str]] = []
    for number in range(1, MAX_ATTEMPTS + 1):
        decision, working = _explore(conversation, workshop, lock), installer.recipe
        if isinstance(decision, GiveUp):
            raise MakeError(
                f"The model found that this cannot be done: {decision.reason}\nTry another source, or a --hint."
            )
        assert isinstance(decision, Submit)
        emit(Diagnosis(decision.reasoning) if history else Plan(decision.reasoning))
        emit(Phase(f"Attempt {number}"))
        emit(Attempt(number, decision.code, _diff(history[-1][0].code if history else previous, decision.code)))
        try:
            if any((earlier.code, earlier.changes) == (decision.code, decision.changes) for earlier, _ in history):
                raise Rejected("This is the same as an earlier attempt, so it was not run again.")
            candidate = _run(workshop, decision)
            verdict = _assess(counsel, workshop, candidate)
        except Rejected as rejection:
            emit(Verdict(False, rejection.reason))
            history.append((decision, rejection.reason))
            undone = installer.lock is None
            if undone:
                installer.change(working)
            lock = installer.lock or lock
            conversation.tell(prompt("rejected", rejection=rejection, history=history, undone=undone, lock=lock))
        else:
            emit(Verdict(True, verdict))
            candidate.trial.checks.append(Check("review", "passed", f"by {counsel.model.name}: {verdict}"))
            return candidate
    raise MakeError(
        f"None of {MAX_ATTEMPTS} attempts passed. The last: {history[-1][1]}\nGive a --hint, or use a stronger model."
    )


def _task(counsel: Counsel, workshop: Workshop, lock: Lock, paper: str, previous: str) -> str:
    spec, room = workshop.spec, min(counsel.window * 3 // 2, 36_000)
    return prompt(
        "write_task", spec=spec, cases=workshop.cases, inputs=inputs_of(workshop.cases), lock=lock, previous=previous,
        options=workshop.options, atlas=chart(workshop.survey, f"{spec.text} {workshop.options.hint or ''}", room),
        paper=best(spec.text, split(paper), room // 4),
    )  # fmt: skip


def _explore(conversation: Conversation, workshop: Workshop, lock: Lock) -> Action:
    with ExitStack() as stack:

        @cache
        def worker() -> Worker:
            opened = stack.enter_context(workshop.worker(lock))
            opened.grant(workshop.cases.mounts)
            return opened

        hands = Hands(
            workshop.site, lambda *command: worker().shell(*command), lambda url: workshop.predates_data(lock, url)
        )
        return conversation.decide(hands.perform)


def _diff(before: str, after: str) -> str:
    return (
        "\n".join(list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:])
        if before
        else ""
    )


def _shape(spec: Spec) -> list[tuple[str, str, str | None]]:
    return [(parameter.name, parameter.kind, parameter.default) for parameter in spec.parameters]


def _run(workshop: Workshop, submitted: Submit) -> Candidate:
    try:
        written = function_spec(submitted.code, workshop.spec.name)
    except SpecError as error:
        raise Rejected(str(error)) from None
    if written.name != workshop.spec.name or written.form == "stub" or _shape(written) != _shape(workshop.spec):
        raise Rejected(
            f"The code must implement `{workshop.spec.name}` with exactly the stub's parameters and defaults."
        )
    workshop.installer.change(submitted.changes.applied_to(workshop.installer.recipe))
    try:
        candidate = workshop.attempt(submitted.code, guess=False)
    except Failure as failure:
        raise Rejected(failure.line, failure.log) from None
    if failed := candidate.trial.failed:
        raise Rejected("\n".join(f"{check.name}: {check.detail}" for check in failed), candidate.trial.printed)
    return candidate


def _assess(counsel: Counsel, workshop: Workshop, candidate: Candidate) -> str:
    """A second opinion, from a context that has not seen the author's reasoning."""
    trial = candidate.trial
    task = prompt(
        "assess_task", spec=candidate.spec, code=candidate.code, cases=workshop.cases, inputs=inputs_of(workshop.cases),
        results=[summary(call.result, 3000) for call in trial.calls[:5]], printed=trial.printed,
        outputs=files_under(trial.outputs, "$TOOLMAKER_OUTPUT"),
    )  # fmt: skip
    verdict = Conversation(counsel, "assess", prompt("assess"), task, (Judge,)).decide()
    assert isinstance(verdict, Judge)
    if not verdict.acceptable:
        raise Rejected(
            f"The review refused it: {verdict.reasons}", "\n".join(summary(call.result) for call in trial.calls[:5])
        )
    return verdict.reasons
