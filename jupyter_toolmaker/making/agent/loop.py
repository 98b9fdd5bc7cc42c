"""Writing a tool: explore, plan and implement; then reset, run, assess and diagnose until it holds."""

import dataclasses
import difflib

from msgspec.structs import astuple, replace

from ...core import events
from ...core.events import Diagnosis, Note, Phase, Plan
from ...core.lock import Lock
from ...core.ranking import best, split
from ...core.recipe import Recipe
from ...core.record import Check, Spec
from ...core.render.checks import failures_in_words
from ...core.spec.functions import function_spec
from ...errors import MakeError, SpecError
from ...installing.knowledge import STANDARD
from ...installing.repairs import cause_of
from ...installing.repository import imports_in
from ...models.client import ModelClient
from ...sandbox.environments.builder import Built, Failed
from ..attempts import Attempt, Author, Candidate, Verdict
from ..evaluator import Evaluator
from .actions import LOOKING, GiveUp, Submit
from .conversation import Conversation
from .executor import executor_in
from .install_repair import ShellAtFailure, attempt_with, exception_name, repair_install
from .previews import inputs_of
from .prompting import prompt
from .repo_map import map_repository
from .review import review

MAX_ATTEMPTS = 12
# A tool with no repository may use only these. Anything else would be a source that the user has not agreed to.
COMMON_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib")


class Rejected(Exception):
    """An attempt is not good enough: the reason in a line, and what the model needs to diagnose it."""

    def __init__(self, reason: str, detail: str = "") -> None:
        self.reason, self.detail = reason, detail


def model_as_author(
    client: ModelClient, evaluator: Evaluator, shell: ShellAtFailure, recipe: Recipe, paper: str, previous: str
) -> Author:
    """Have the model write the tool, and correct it until it passes the checks and the review."""
    emit = evaluator.context.emit
    verdict = yield Attempt(recipe)
    by_rules = (verdict.built if isinstance(verdict, Candidate) else verdict).recipe
    if isinstance(verdict, Failed):
        verdict = yield from repair_install(client, evaluator, shell, verdict)
    assert isinstance(verdict, Built)
    recipe, lock = verdict.recipe, verdict.lock  # the last recipe that built, and its lock
    emit(Phase("Exploring and planning"))
    task = _task(client, evaluator, lock, paper, previous)
    conversation = Conversation(
        client,
        "write",
        prompt("write", libraries=() if evaluator.survey.source else COMMON_LIBRARIES),
        task,
        (*LOOKING, Submit, GiveUp),
    )
    history: list[tuple[Submit, str]] = []
    undone = False  # the latest changes to the recipe did not build
    for number in range(1, MAX_ATTEMPTS + 1):
        with executor_in(evaluator, lock) as executor:
            decision = conversation.decide(executor.perform)
        if isinstance(decision, GiveUp):
            raise MakeError(
                f"The AI model found that this cannot be done: {decision.reason}\nTry another source, or a --hint."
            )
        assert isinstance(decision, Submit)
        emit(Diagnosis(decision.reasoning) if history else Plan(decision.reasoning))
        emit(Phase(f"Attempt {number}"))
        attempt = attempt_with(recipe, decision.changes, decision.code, guess=False)
        diff = _diff(history[-1][0].code if history else previous, decision.code)
        emit(events.Attempt(number, decision.code, diff, _as_options(by_rules, attempt.recipe)))
        try:
            _check_before_running(evaluator, decision, [earlier for earlier, _ in history])
            verdict = yield attempt
            built = verdict.built if isinstance(verdict, Candidate) else verdict
            undone = built.lock is None
            if built.lock:
                recipe, lock = built.recipe, built.lock
            candidate = _reviewed(client, evaluator, _passing(verdict), decision.choices)
        except Rejected as rejection:
            emit(events.Verdict(False, rejection.reason))
            history.append((decision, rejection.reason))
            conversation.tell(prompt("rejected", rejection=rejection, history=history, undone=undone))
        else:
            emit(events.Verdict(True, candidate.trial.checks[-1].detail))
            yield candidate
            return
    raise MakeError(
        f"None of {MAX_ATTEMPTS} attempts passed. The last: {failures_in_words(history[-1][1])}\n"
        "Give a --hint, or use a stronger AI model."
    )


def _task(client: ModelClient, evaluator: Evaluator, lock: Lock, paper: str, previous: str) -> str:
    spec, room = evaluator.spec, min(client.window * 3 // 2, 36_000)
    return prompt(
        "write_task", spec=spec, cases=evaluator.cases, inputs=inputs_of(evaluator.cases), lock=lock, previous=previous,
        options=evaluator.options, repo_map=map_repository(evaluator.survey, f"{spec.text} {evaluator.options.hint or ''}", room),
        paper=best(spec.text, split(paper), room // 4),
    )  # fmt: skip


def _diff(before: str, after: str) -> str:
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))
    return "\n".join(lines[2:]) if before else ""


def _as_options(old: Recipe, new: Recipe) -> tuple[tuple[str, str], ...]:
    """What `new` adds, as far as a `%%maketool` line can say it."""

    def options(recipe: Recipe) -> list[tuple[str, str]]:
        lists = {"--with": recipe.pins, "--conda": recipe.conda, "--apt": recipe.apt, "--asset": recipe.assets}
        return [
            ("--python", recipe.python), ("--date", recipe.date or "today"),
            *((flag, value) for flag, values in lists.items() for value in values),
            *(("--run" if step.when == "after" else "--prepare", step.command) for step in recipe.steps),
        ]  # fmt: skip

    return tuple(option for option in options(new) if option not in options(old) and "\n" not in option[1])


def _parameters(spec: Spec) -> list[tuple[str, str, str | None]]:
    return [(parameter.name, parameter.kind, parameter.default) for parameter in spec.parameters]


def _has_changes(submitted: Submit) -> bool:
    return any(astuple(submitted.changes))


def _check_before_running(evaluator: Evaluator, submitted: Submit, earlier: list[Submit]) -> None:
    if any(replace(other, reasoning=submitted.reasoning) == submitted for other in earlier):
        raise Rejected("This is the same as an earlier attempt, so it was not run again.")
    try:
        written = function_spec(submitted.code, evaluator.spec.name)
    except SpecError as error:
        raise Rejected(str(error)) from None
    if (
        written.name != evaluator.spec.name
        or written.form == "stub"
        or _parameters(written) != _parameters(evaluator.spec)
    ):
        raise Rejected(
            f"The code must implement `{evaluator.spec.name}` with exactly the stub's parameters and defaults."
        )
    if not evaluator.survey.source:
        imported = {name.partition(".")[0] for name in imports_in(submitted.code, lazy=True)}
        if imported - STANDARD - set(COMMON_LIBRARIES) or _has_changes(submitted):
            raise Rejected(f"Use only the standard library and {', '.join(COMMON_LIBRARIES)}, with no `changes`.")


def _listed(checks: list[Check]) -> str:
    return "\n".join(f"{check.name}: {check.detail}" for check in checks)


def _passing(verdict: Verdict) -> Candidate:
    if isinstance(verdict, Failed):
        raise Rejected(verdict.failure.line, f"{verdict.failure.log}\n{cause_of(verdict)}".strip())
    assert isinstance(verdict, Candidate)
    if failed := verdict.trial.failed:
        raise Rejected(_listed(failed), verdict.trial.printed)
    return verdict


def _reviewed(client: ModelClient, evaluator: Evaluator, candidate: Candidate, choices: tuple[str, ...]) -> Candidate:
    verdict = review(client, evaluator, candidate, choices)
    if not verdict.acceptable:
        raise Rejected(f"The review refused it: {verdict.reasons}", "\n\n".join(verdict.cases))
    if evaluator.real_cases:
        candidate = _on_real_data(evaluator, candidate)
    trial = candidate.trial.adding(verdict.check(client.model.name))
    stated = "".join(f"\n    - {' '.join(choice.split())}" for choice in choices)
    doc = candidate.spec.doc + (f"\n\nChoices that the request left open:{stated}" if stated else "")
    return dataclasses.replace(candidate, spec=replace(candidate.spec, doc=doc), trial=trial)


def _on_real_data(evaluator: Evaluator, candidate: Candidate) -> Candidate:
    """Run on the private data. The model learns only that it passed, that it failed, or a built-in exception's name."""
    real = evaluator.on_real_data(candidate)
    if isinstance(real, Failed):
        raise Rejected(f"On the user's private data it raises {exception_name(real.failure)}.")
    assert isinstance(real, Candidate)
    if failed := real.trial.failed:
        evaluator.context.emit(Note("Kept from the model", _listed(failed)))
        raise Rejected("On the user's private data it runs, but fails its checks.")
    return real
