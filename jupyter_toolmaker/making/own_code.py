"""A tool whose code no model writes: the user's own function, or `--wrap`."""

from collections.abc import Callable

from ..core.events import Note, Verdict
from ..core.recipe import Recipe
from ..errors import MakeError, ModelError
from ..installing.repairs import cause_of
from ..models.client import ModelClient
from ..sandbox.environments.builder import Failed
from .agent.install_repair import ShellAtFailure, repair_install
from .attempts import Attempt, Author, Candidate
from .evaluator import Evaluator
from .failed_make import explained


def user_as_author(
    connect: Callable[[], ModelClient],
    evaluator: Evaluator,
    shell: ShellAtFailure,
    recipe: Recipe,
    code: str,
    guess: bool = True,
) -> Author:
    """Try the user's code. Rules repair its environment, and a model does so only if the rules run out."""
    context = evaluator.context
    verdict = yield Attempt(recipe, code, guess)
    if isinstance(failed := verdict, Failed):
        if not context.settings.model:
            unmended = explained(failed, evaluator.survey)
            raise type(unmended)(f"{unmended}\nWith TOOLMAKER_MODEL set, an AI model looks into it.")
        try:
            verdict = yield from repair_install(connect(), evaluator, shell, failed, code)
        except ModelError as error:
            message = (
                f"{failed.failure}\n{cause_of(failed)}".strip() + f"\nThe AI model was asked to mend this, but: {error}"
            )
            raise ModelError(message, error.passing) from None
    assert isinstance(verdict, Candidate)
    for check in verdict.trial.failed:
        if check.name == "examples":
            context.emit(Verdict(False, check.detail))
            raise MakeError(f"An example does not hold:\n{check.detail}\nCorrect the function or the example.")
        context.emit(Note(f"Warning: the check `{check.name}` failed", check.detail))
    yield verdict
