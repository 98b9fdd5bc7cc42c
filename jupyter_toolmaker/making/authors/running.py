"""Running the authors' checks in a tool's environment, with no network and none of the user's data."""

import math
import re
import time
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import Literal

import msgspec
from msgspec import Struct

from ...core.python_versions import is_old
from ...errors import DownloadError
from ...installing.survey import Survey
from ...sandbox.environments.activation import OURS
from ...sandbox.environments.failure import Failure
from ...sandbox.environments.old_resolver import Resolver
from ...sandbox.environments.packages import fetch_packages
from ...sandbox.environments.requirements import name_of
from ...sandbox.old_python.translate import without_types
from ...sandbox.output import Log
from ...sandbox.session import Session
from ...sandbox.transfer import put
from .finding import Unit

# From this day pytest and all that it needs have wheels, and it still runs tests that were written for nose.
_PYTEST_SINCE = "2017-07-01"
_HELPERS = {
    "nose": r"\bnose\b|numpy\.testing|np\.testing",
    "mock": r"(?m)^(import|from) mock\b",
    "unittest2": "unittest2",
}


class Outcome(Struct, frozen=True):
    where: str
    # A test is first "found". A snippet has "printed" or "raised".
    state: Literal["found", "passed", "failed", "skipped", "printed", "raised"]
    got: str = ""
    want: str = ""
    code: str = ""


def _test_runner(session: Session, survey: Survey, unit: Unit) -> dict[str, Path | bytes]:
    """The wheels of pytest, which go beside the environment and are no part of it."""
    lock, settings = session.lock, session.context.settings
    text = "\n".join(map(survey.repository.text, unit.files))
    date = _PYTEST_SINCE if is_old(lock.python) else lock.date and max(lock.date, _PYTEST_SINCE)
    present = {name_of(package.name): package.version for package in (*lock.conda, *lock.pypi)}
    resolver = Resolver(settings.cache_path, lock.python, lock.platform, date, present, only_wheels=True)
    helpers = [name for name, use in _HELPERS.items() if re.search(use, text)]
    packages = resolver.resolve(["pytest", *(helpers if lock.date and lock.date < "2022" else [])])
    return {path.name: path for path in fetch_packages(settings, packages).values()}


def run_unit(session: Session, survey: Survey, unit: Unit, seconds: float) -> list[Outcome]:
    """The last outcome of each part of the unit that was reached within `seconds`."""
    folder, deadline = f"{session.layout.scratch}/{OURS}/authors", time.monotonic() + seconds
    files: dict[str, Path | bytes] = {
        "run_unit.py": without_types((Path(__file__).parent / "guest/run_unit.py").read_text()).encode(),
        "unit.json": msgspec.json.encode([unit, survey.packages[:5] if survey.packaging else []]),
    }
    try:
        files |= _test_runner(session, survey, unit) if unit.kind == "tests" else {}
    except (Failure, DownloadError) as error:
        return [Outcome("the tests", "skipped", f"pytest could not be fetched: {error}")]
    put(session.sandbox, folder, files)
    script = f"python {quote(folder)}/run_unit.py {quote(folder)} {math.ceil(seconds / 2)}"
    left = max(deadline - time.monotonic(), seconds / 2)
    output = session.shell(script, Log(None, session.context.secrets, 2**24), left).output
    outcomes = {snippet.where: Outcome(snippet.where, "found", want=snippet.want) for snippet in unit.snippets}
    for line in output.splitlines():
        with suppress(msgspec.DecodeError):
            outcome = msgspec.json.decode(line, type=Outcome)
            outcomes[outcome.where] = outcome
    return list(outcomes.values()) or [Outcome(", ".join(unit.files[:3]), "found", want="?")] * (
        time.monotonic() > deadline
    )
