"""A tool whose code no model writes: the user's own function, or `--wrap`."""

from collections.abc import Callable
from functools import partial

from ..core.events import Note, Verdict
from ..errors import InstallError, MakeError, ModelError, ToolmakerError
from ..models.client import ModelClient, connect
from ..models.interface import Model
from ..sandbox.environments.failure import Failure
from .agent.install_repair import mend
from .tool_builder import Candidate, ToolBuilder

_WHAT_YOU_CAN_DO = (
    "If the fault is not in your function, add to the recipe: --with REQUIREMENT, --conda PACKAGE, --run COMMAND, "
    "--prepare COMMAND, --asset URL, --python VERSION or --date DAY. With TOOLMAKER_MODEL set, a model looks into it."
)


def from_the_user(builder: ToolBuilder, code: str | None, advise: Callable[[Model], ModelClient]) -> Candidate:
    """Her own function or her `--wrap`: rules repair the environment, and a model only if they run out."""
    context = builder.context
    attempt = partial(builder.attempt, code) if code else partial(builder.wrap, builder.options.wrap or "")
    try:
        candidate = attempt()
    except Failure as failure:
        error = _unmended(builder, failure)
        if not context.settings.model:
            raise error from None
        try:
            candidate = mend(advise(connect(context.settings)), builder, failure, attempt, code or "")
        except ModelError as trouble:
            raise ModelError(f"{failure}\nThe model was asked to mend this, but: {trouble}", trouble.passing) from None
    for check in candidate.trial.failed:
        if check.name == "examples":
            context.emit(Verdict(False, check.detail))
            raise MakeError(f"An example does not hold:\n{check.detail}\nCorrect the function or the example.")
        context.emit(Note(f"Warning: the check `{check.name}` failed", check.detail))
    return candidate


def _unmended(builder: ToolBuilder, failure: Failure) -> ToolmakerError:
    running = failure.stage in ("import", "call")
    lines = [f"The {'tool fails' if running else 'install failed'}: {failure}"]
    if running:
        lines += ["", *failure.log.rstrip().splitlines()[-12:], ""]
    if tried := builder.installer.sentences:
        lines += ["Tried:", *(f"- {sentence}" for sentence in tried)]
    if failure.downloads:
        lines.append(f"It tried to download {failure.downloads[0]}. Calls are offline; --asset fetches it first.")
    undefined = running and str(failure).startswith("NameError")
    advice = "If that name is your own, import or define it in the tool's cell." if undefined else _WHAT_YOU_CAN_DO
    return (MakeError if running else InstallError)("\n".join([*lines, advice]))
