"""A tool whose code no model writes: the user's own function, or `--wrap`."""

from collections.abc import Callable
from functools import partial

from ..agent.counsel import Counsel, connect
from ..agent.mending import mend
from ..environments.failure import Failure
from ..errors import InstallError, MakeError, ModelError, ToolmakerError
from ..events import Note, Verdict
from ..models.protocol import Model
from ..workshop import Candidate, Workshop

_WHAT_YOU_CAN_DO = (
    "If the fault is not in your function, add to the recipe: --with REQUIREMENT, --conda PACKAGE, --run COMMAND, "
    "--prepare COMMAND, --asset URL, --python VERSION or --date DAY. With TOOLMAKER_MODEL set, a model looks into it."
)


def from_the_user(workshop: Workshop, code: str | None, advise: Callable[[Model], Counsel]) -> Candidate:
    """Her own function or her `--wrap`: rules repair the environment, and a model only if they run out."""
    site = workshop.site
    attempt = partial(workshop.attempt, code) if code else partial(workshop.wrap, workshop.options.wrap or "")
    try:
        candidate = attempt()
    except Failure as failure:
        error = _unmended(workshop, failure)
        if not site.settings.model:
            raise error from None
        try:
            candidate = mend(advise(connect(site.settings)), workshop, failure, attempt, code or "")
        except ModelError as trouble:
            raise ModelError(f"{failure}\nThe model was asked to mend this, but: {trouble}", trouble.passing) from None
    for check in candidate.trial.failed:
        if check.name == "examples":
            site.emit(Verdict(False, check.detail))
            raise MakeError(f"An example does not hold:\n{check.detail}\nCorrect the function or the example.")
        site.emit(Note(f"Warning: the check `{check.name}` failed", check.detail))
    return candidate


def _unmended(workshop: Workshop, failure: Failure) -> ToolmakerError:
    running = failure.stage in ("import", "call")
    lines = [f"The {'tool fails' if running else 'install failed'}: {failure}"]
    if running:
        lines += ["", *failure.log.rstrip().splitlines()[-12:], ""]
    if tried := workshop.installer.sentences:
        lines += ["Tried:", *(f"- {sentence}" for sentence in tried)]
    if failure.downloads:
        lines.append(f"It tried to download {failure.downloads[0]}. Calls are offline; --asset fetches it first.")
    undefined = running and str(failure).startswith("NameError")
    advice = "If that name is your own, import or define it in the tool's cell." if undefined else _WHAT_YOU_CAN_DO
    return (MakeError if running else InstallError)("\n".join([*lines, advice]))
