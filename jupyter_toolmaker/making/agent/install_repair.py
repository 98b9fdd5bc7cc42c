"""Where the install rules run out, the model looks into the failure with a shell and changes the recipe."""

import builtins
from collections.abc import Callable, Generator
from contextlib import nullcontext

import msgspec

from ...core.events import Diagnosis, Phase
from ...core.recipe import Recipe
from ...errors import InstallError
from ...installing.repairs import cause_of
from ...models.client import ModelClient
from ...sandbox.commands import Result
from ...sandbox.environments.builder import Built, Failed
from ...sandbox.environments.failure import Failure
from ...sandbox.output import Log
from ..attempts import Attempt, Candidate, Verdict
from ..evaluator import Evaluator
from .actions import LOOKING, ChangeRecipe, Changes, GiveUp
from .conversation import Conversation
from .executor import ActionExecutor, executor_in
from .prompting import prompt

# Runs a command near a failure, with the network and none of the user's inputs.
ShellAtFailure = Callable[[Failed, str, Log, float], Result]


def builtin_name(exception: str) -> str:
    """The exception's name if it is built in. Any other is hidden, since code could name one after a private value."""
    return exception if isinstance(getattr(builtins, exception, None), type) else "an exception"


def exception_name(failure: Failure) -> str:
    return builtin_name(failure.headline.partition(":")[0])


def _report(failed: Failed, private: bool) -> dict[str, object]:
    failure, recipe = failed.failure, msgspec.structs.replace(failed.recipe, wheels_only=(), metadata=())
    line, log = f"{failure.line}\n{cause_of(failed)}".strip(), failure.log
    if private and failure.stage == "call":
        line, log = f"On the user's private data it raises {exception_name(failure)}.", ""
    shown = {"stage": failure.stage, "line": line, "log": log}
    return {"failure": shown, "tried": failed.tried, "recipe": msgspec.json.encode(recipe).decode()}


def repair_install(
    client: ModelClient, evaluator: Evaluator, shell: ShellAtFailure, failed: Failed, code: str | None = None
) -> Generator[Attempt, Verdict, Candidate | Built]:
    """Try the model's recipes until one works. The tool's `code`, if it has any yet, stays as it is."""
    context, options = evaluator.context, evaluator.options
    context.emit(Phase("Mending the install with the model"))
    # A later call's error may quote data that the user never gave as an example.
    offline = bool(evaluator.later_call) and not (options.private or options.network)
    system, shown = prompt("install", docker=context.backend.has_root, offline=offline), "" if options.wrap else code
    task = prompt(
        "install_task", survey=evaluator.survey, code=shown, hint=options.hint, **_report(failed, options.private)
    )
    conversation = Conversation(client, "install", system, task, (*LOOKING, ChangeRecipe, GiveUp))
    executor = ActionExecutor(context, lambda *command: shell(failed, *command), may_fetch=lambda _: True)
    lock = failed.lock
    while True:
        lock = failed.lock or lock
        with executor_in(evaluator, lock) if offline and lock else nullcontext(executor) as current:
            decision = conversation.decide(current.perform)
        if not isinstance(decision, ChangeRecipe):
            break
        context.emit(Diagnosis(decision.diagnosis))
        verdict = yield attempt_with(failed.recipe, decision.changes, code, guess=True)
        if not isinstance(verdict, Failed):
            return verdict
        failed = verdict
        conversation.tell(prompt("install_failure", **_report(failed, options.private)))
    assert isinstance(decision, GiveUp)
    what = f"{failed.failure}\n{cause_of(failed)}".strip()
    raise InstallError(f"{what}\nThe AI model could not mend this: {decision.reason}")


def attempt_with(recipe: Recipe, changes: Changes, code: str | None, guess: bool) -> Attempt:
    """An attempt with the model's changes applied to the recipe."""
    new = changes.applied_to(recipe)
    return Attempt(new, code, guess, tuple(spec for spec in new.conda if spec not in recipe.conda))
