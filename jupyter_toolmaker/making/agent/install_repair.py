"""Where the install rules run out, the model looks into the failure with a shell and changes the recipe."""

import builtins
from collections.abc import Callable
from typing import TypeVar

import msgspec

from ...core.events import Diagnosis, Phase
from ...errors import InstallError
from ...models.client import ModelClient
from ...sandbox.environments.failure import Failure
from ..tool_builder import ToolBuilder
from .actions import LOOKING, ChangeRecipe, GiveUp
from .conversation import Conversation
from .executor import ActionExecutor
from .prompting import prompt

T = TypeVar("T")


def discreetly(exception: str) -> str:
    """Only a built-in name, since code could name an exception after a value."""
    return exception if isinstance(getattr(builtins, exception, None), type) else "an exception"


def exception_name(failure: Failure) -> str:
    return discreetly(failure.headline.partition(":")[0])


def _report(builder: ToolBuilder, failure: Failure) -> dict[str, object]:
    installer = builder.installer
    if builder.options.private and failure.stage == "call":
        failure = Failure("call", "", headline=f"On the user's private data it raises {exception_name(failure)}.")
    recipe = msgspec.json.encode(msgspec.structs.replace(installer.recipe, wheels_only=(), metadata=())).decode()
    return {"failure": failure, "tried": installer.sentences, "recipe": recipe}


def mend(client: ModelClient, builder: ToolBuilder, failure: Failure, again: Callable[[], T], code: str = "") -> T:
    """Change the recipe until `again` no longer raises `Failure`. The tool's `code`, if it has any yet, stays as it is."""
    context, installer = builder.context, builder.installer
    context.emit(Phase("Mending the install with the model"))
    system = prompt("install", docker=context.backend.has_root)
    task = prompt(
        "install_task", survey=builder.survey, code=code, hint=builder.options.hint, **_report(builder, failure)
    )
    conversation = Conversation(client, "install", system, task, (*LOOKING, ChangeRecipe, GiveUp))
    # This shell has the network and none of the inputs.
    executor = ActionExecutor(context, lambda *command: installer.workbench().shell(*command), may_fetch=lambda _: True)
    while isinstance(decision := conversation.decide(executor.perform), ChangeRecipe):
        context.emit(Diagnosis(decision.diagnosis))
        installer.change(decision.changes.applied_to(installer.recipe))
        try:
            return again()
        except Failure as left:
            failure = left
        conversation.tell(prompt("install_failure", **_report(builder, failure)))
    assert isinstance(decision, GiveUp)
    raise InstallError(f"{failure}\nThe model could not mend this: {decision.reason}")
