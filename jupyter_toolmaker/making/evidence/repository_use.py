"""Checking that the repository's own code ran, and listing which parts did."""

import re

from ...core.record import Check
from ...installing.repository import Repository
from .expectations import NO_EXAMPLE
from .trial import Trial

_LISTED = 6


def check_repository_use(trial: Trial, code: str, repository: Repository | None) -> Check:
    if not repository:
        return Check("repository", "not applicable", "this tool has none")
    if not trial.calls:
        return Check("repository", "inconclusive", NO_EXAMPLE)
    found: dict[str, None] = {}
    for kind, file, line, name in trial.ran:
        shown = file.removeprefix("installed:")
        # A Python file that a set-up step put beside the source is not the source.
        if kind == "python" and (
            shown != file or shown.partition("#cell")[0] in repository or shown.startswith("build/")
        ):
            found[f"{'the script' if name == '<module>' else name} ({shown}:{line})"] = None
        elif kind == "compiled":
            found[f"{name or 'a library'} (compiled, {shown})"] = None
        elif kind == "program":
            found[f"the program {shown}"] = None
        elif kind == "r" and name and re.search(rf"\b{re.escape(name)}\b", code):
            found[f"the R package {name}"] = None
    if not found:
        return Check(
            "repository",
            "failed",
            "none of the repository's functions, scripts or programs ran; importing it is not enough",
        )
    more = f" and {len(found) - _LISTED} more" if len(found) > _LISTED else ""
    return Check("repository", "passed", ", ".join(list(found)[:_LISTED]) + more, tuple(found))
