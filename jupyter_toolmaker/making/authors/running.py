"""Running the authors' checks in a tool's environment, with no network and none of the user's data."""

import math
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from shlex import quote
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...core.python_versions import is_old
from ...errors import DownloadError
from ...installing.survey import Survey
from ...sandbox.context import RunContext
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
    # All is first "found". A file of tests is then "opened" and "collected". A snippet has "printed" or "raised".
    state: Literal["found", "opened", "collected", "passed", "failed", "skipped", "printed", "raised"]
    got: str = ""
    want: str = ""
    code: str = ""


@cache
def _runner() -> bytes:
    return without_types((Path(__file__).parent / "guest/run_unit.py").read_text()).encode()


def fetch_pytest(
    context: RunContext, python: str, date: str | None, present: Mapping[str, str], helpers: Sequence[str] = ()
) -> list[Path]:
    """The wheels of pytest, which go beside the environment and are no part of it."""
    date = _PYTEST_SINCE if is_old(python) else date and max(date, _PYTEST_SINCE)
    resolver = Resolver(context.settings.cache_path, python, context.target.platform, date, present, only_wheels=True)
    return list(fetch_packages(context.settings, resolver.resolve(["pytest", *helpers])).values())


def _test_runner(session: Session, survey: Survey, unit: Unit) -> dict[str, Path | bytes]:
    lock, text = session.lock, "\n".join(map(survey.repository.text, unit.files))
    present = {name_of(package.name): package.version for package in (*lock.conda, *lock.pypi)}
    helpers = [name for name, use in _HELPERS.items() if lock.date and lock.date < "2022" and re.search(use, text)]
    return {path.name: path for path in fetch_pytest(session.context, lock.python, lock.date, present, helpers)}


def _run(
    session: Session, survey: Survey, unit: Unit, files: dict[str, Path | bytes], each: int, seconds: float
) -> tuple[dict[str, Outcome], bool]:
    """Run one process. Returns the last outcome that it told for each part, and whether it ran out of time."""
    folder = f"{session.layout.scratch}/{OURS}/authors"
    described = msgspec.json.encode([unit, survey.packages[:5] if survey.packaging else []])
    put(session.sandbox, folder, files | {"unit.json": described})
    # Python 2 would refuse to print anything but ASCII.
    script = f"PYTHONIOENCODING=utf-8 python {quote(folder)}/run_unit.py {quote(folder)} {each}"
    result, outcomes = session.shell(script, Log(None, session.context.secrets, 2**24), seconds), {}
    for line in result.output.splitlines():
        with suppress(msgspec.DecodeError):
            outcome = msgspec.json.decode(line, type=Outcome)
            outcomes[outcome.where] = outcome
    return outcomes, result.timed_out


def _run_tests(
    session: Session, survey: Survey, unit: Unit, files: dict[str, Path | bytes], seconds: float
) -> list[Outcome]:
    """If a test ends the process, a new one goes on with the next file."""
    deadline = time.monotonic() + seconds
    try:
        files |= {} if unit.wanted else _test_runner(session, survey, unit)  # a first run has left it there
    except (Failure, DownloadError) as error:
        return [Outcome("the tests", "skipped", f"pytest could not be fetched: {error}")]
    deadline = max(deadline, time.monotonic() + seconds / 2)
    outcomes, waiting = {file: Outcome(file, "found") for file in unit.files}, unit.files
    while waiting and (left := deadline - time.monotonic()) > 0:
        told, late = _run(session, survey, replace(unit, files=waiting), files, math.ceil(seconds / 2), left)
        outcomes |= told
        if late:
            break
        unopened = [file for file in waiting if file not in told]
        waiting, files = unopened if unopened != waiting else [], {}
        why = told.get("the run", Outcome("", "skipped", "the process that ran it ended")).got
        for where, outcome in outcomes.items():
            if outcome.state in ("found", "opened") and where not in waiting:
                outcomes[where] = Outcome(where, "skipped", why)
    return [outcome for where, outcome in outcomes.items() if outcome.state != "collected" and where != "the run"]


def run_unit(session: Session, survey: Survey, unit: Unit, seconds: float) -> list[Outcome]:
    """The last outcome of each part of the unit that was reached within `seconds`."""
    files: dict[str, Path | bytes] = {"run_unit.py": _runner()}
    if unit.kind == "tests":
        return _run_tests(session, survey, unit, files, seconds)
    told, late = _run(session, survey, unit, files, math.ceil(seconds / 2), seconds)
    outcomes = {snippet.where: Outcome(snippet.where, "found", want=snippet.want) for snippet in unit.snippets} | told
    return list(outcomes.values()) or [Outcome(", ".join(unit.files[:3]), "found", want="?")] * late
