"""Matching Python versions with the dates of packages."""

import datetime
import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ..core import syntax
from ..core.python_versions import is_old, series
from ..core.recipe import Recipe
from ..errors import SpecError
from ..sandbox.old_python.translate import translated

# The day from which the common scientific packages all had wheels for each Python.
WHEELS_SINCE = {
    "3.4": "2000-01-01",  # nothing older can be had, so it stands for those too
    "3.5": "2015-11-01",
    "3.6": "2017-07-01",
    "3.7": "2019-01-01",
    "3.8": "2020-06-01",
    "3.9": "2021-06-01",
    "3.10": "2022-06-01",
    "3.11": "2023-06-01",
    "3.12": "2024-06-01",
    "3.13": "2025-06-01",
    "3.14": "2026-06-01",
}
PYTHONS = tuple(WHEELS_SINCE)
PYTHON2 = "2.7"
# After its last release, packages left a Python without always saying so.
LAST_DAY = {PYTHON2: "2020-04-20", "3.4": "2019-03-18", "3.5": "2020-09-05"}
_NEWER_LIBRARY = {
    "3.7": r"capture_output|\btext=True|dataclasses|fromisoformat",
    "3.8": r"math\.(prod|comb|dist)\b|cached_property|statistics\.fmean|shlex\.join|missing_ok|importlib\.metadata",
    "3.9": r"\.remove(prefix|suffix)\(|zoneinfo|functools\.cache\b",
    "3.10": r"itertools\.pairwise|\bzip\(.*strict=",
    "3.11": r"tomllib",
}
_BACKPORTED = r"capture_output|\btext=True|\.remove(prefix|suffix)\(|functools\.cache\b"


def minor(python: str) -> int:
    major, number = python.split(".")[:2]
    return int(number) if major == "3" else 0


def today() -> str:
    return datetime.datetime.now(datetime.UTC).date().isoformat()


def shifted(date: str | None, days: int) -> str:
    return (datetime.date.fromisoformat(date or today()) + datetime.timedelta(days)).isoformat()


def narrowed(pythons: Sequence[str], wanted: Iterable[str]) -> Sequence[str]:
    """Keep the Pythons that are also `wanted`, or all of them if none is."""
    wanted = set(wanted)
    return [python for python in pythons if python in wanted] or pythons


def _can_be_translated(code: str) -> bool:
    try:
        translated(code)
    except (SpecError, SyntaxError, ValueError):
        return False
    return not any(re.search(use, re.sub(_BACKPORTED, "", code)) for use in _NEWER_LIBRARY.values())


def able_to_run(code: str) -> list[str]:
    """The Pythons that have the syntax and the standard library that `code` uses."""
    oldest = max((minor(python) for python, use in _NEWER_LIBRARY.items() if re.search(use, code)), default=0)
    oldest = max(oldest, 8 if re.search(r"""f["'][^\n]*\{[^{}\n]*[^=!<>]=(![rs])?[:}]""", code) else 0)
    old = [python for python in PYTHONS if is_old(python)] if _can_be_translated(code) else []
    for python in PYTHONS:
        try:
            syntax.parse(code, feature_version=(3, max(minor(python), 7)))
        except (SyntaxError, ValueError):
            continue
        return old + [later for later in PYTHONS if minor(later) >= max(minor(python), oldest, 6)]
    return list(PYTHONS[-1:])


def moved_to(recipe: Recipe, date: str | None, pythons: Sequence[str]) -> Recipe:
    """The recipe moved to `date`, on the newest of `pythons` that had its wheels by then. It stays on Python 2."""
    pythons = [recipe.python] if series(recipe.python) == PYTHON2 else pythons
    eras = {
        python: WHEELS_SINCE.get(series(python), "" if series(python) == PYTHON2 else today()) for python in pythons
    }
    # An old Python is no stand-in for a later one that the tool's code cannot run on.
    late = (date or today()) >= WHEELS_SINCE["3.6"]
    pythons = narrowed(pythons, (python for python in pythons if not (late and is_old(python))))
    python = next((p for p in reversed(pythons) if eras[p] <= (date or today())), pythons[0])
    date = min(max(date or today(), "" if is_old(python) else eras[python]), LAST_DAY.get(series(python), today()))
    date = None if date >= today() else date
    return replace(recipe, python=python, date=date, conda_date=recipe.conda_date and date)


def described(recipe: Recipe) -> str:
    return f"Python {recipe.python} with the packages of {recipe.date or 'today'}"
