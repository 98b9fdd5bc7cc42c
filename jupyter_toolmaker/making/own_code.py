"""A tool whose code no model writes: the user's own function, or `--wrap`."""

from collections.abc import Callable

from ..core.events import Note, Verdict
from ..core.recipe import Recipe
from ..errors import InstallError, MakeError, ModelError, ToolmakerError
from ..installing.repairs import cause_of
from ..models.client import ModelClient
from ..sandbox.environments.builder import Failed
from .agent.install_repair import ShellAtFailure, repair_install
from .attempts import Attempt, Author, Candidate
from .evaluator import Evaluator

_WHAT_YOU_CAN_DO = (
    "If the fault is not in your function, add to the recipe: --with REQUIREMENT, --conda PACKAGE, --run COMMAND, "
    "--prepare COMMAND, --asset URL, --python VERSION or --date DAY. With TOOLMAKER_MODEL set, a model looks into it."
)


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
            raise _explained(failed)
        try:
            verdict = yield from repair_install(connect(), evaluator, shell, failed, code)
        except ModelError as error:
            message = (
                f"{failed.failure}\n{cause_of(failed)}".strip() + f"\nThe model was asked to mend this, but: {error}"
            )
            raise ModelError(message, error.passing) from None
    assert isinstance(verdict, Candidate)
    for check in verdict.trial.failed:
        if check.name == "examples":
            context.emit(Verdict(False, check.detail))
            raise MakeError(f"An example does not hold:\n{check.detail}\nCorrect the function or the example.")
        context.emit(Note(f"Warning: the check `{check.name}` failed", check.detail))
    yield verdict


def _explained(failed: Failed) -> ToolmakerError:
    failure = failed.failure
    running = failure.stage in ("import", "call")
    lines = [f"The {'tool fails' if running else 'install failed'}: {failure}"]
    if cause := cause_of(failed):
        lines.append(cause)
    if running:
        lines += ["", *failure.log.rstrip().splitlines()[-12:], ""]
    if failed.tried:
        lines += ["Tried:", *(f"- {sentence}" for sentence in failed.tried)]
    if failure.downloads:
        lines.append(f"It tried to download {failure.downloads[0]}. Calls are offline; --asset fetches it first.")
    undefined = running and str(failure).startswith("NameError")
    advice = "If that name is your own, import or define it in the tool's cell." if undefined else _WHAT_YOU_CAN_DO
    return (MakeError if running else InstallError)("\n".join([*lines, advice]))
