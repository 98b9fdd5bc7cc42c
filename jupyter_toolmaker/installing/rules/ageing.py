"""Rules for code that is older, or newer, than the packages it was given."""

import re
from collections.abc import Sequence
from re import Match

from msgspec.structs import replace

from ...core.departures import TO_PYTHON3
from ...core.python_versions import series
from ...core.spec.names import parsed
from ...sandbox.environments.requirements import name_of
from .. import timeline
from ..knowledge import PYTHON2_MODULES, REMOVALS, STANDARD
from ..python2 import only_python2
from ..pythons import require_translation
from .rule import ANYWHERE, MISSING_MODULE, RUNNING, Case, Remedy, rule

_YEAR = 365
# Errors that a change of versions can cause anywhere; the others mostly come from the data.
_VERSION_ERRORS = r"^(ImportError|ModuleNotFoundError|AttributeError|TypeError|SyntaxError|ValueError: numpy\.)"


@rule(ANYWHERE)
def removed_name(case: Case, _: Match[str]) -> Remedy | None:
    recipe = case.recipe
    # Of several matches the oldest is the most particular: "scipy has no attribute" also fits scipy.misc.
    for removal in REMOVALS:
        if removal.until < (recipe.date or timeline.today()) and re.search(removal.error, case.log, re.MULTILINE):
            # The whole environment goes back, since packages of one time fit each other and more is usually gone.
            moved = timeline.moved_to(recipe, removal.until, case.plan.pythons)
            if not case.plan.fixed_date and (moved.date or timeline.today()) <= removal.until:
                moved = moved.adding(pins=[removal.pin]) if name_of(removal.pin) in recipe.undated else moved
                return Remedy(moved, f"{removal.what}, so the tool goes back to {timeline.described(moved)}.")
            if removal.pin and name_of(removal.pin) not in map(name_of, case.plan.recipe.pins):
                return Remedy(recipe.adding(pins=[removal.pin]), f"{removal.what}, so {removal.pin} is used.")
    return None


@rule(
    ANYWHERE,
    MISSING_MODULE
    + r"""|File "([^<"]+)", line \d+\n.*\n(?:.*\n)?\s*(?:Syntax|Tab)Error|name '(xrange|unicode|basestring|long|reduce|raw_input|execfile)' is not defined|'dict' object has no attribute '(iter\w+|has_key)'""",
)
def python2(case: Case, match: Match[str]) -> Remedy | None:
    repository = case.survey.repository
    if match[1] and match[1] not in PYTHON2_MODULES:
        return None
    if case.last_file == "<tool>" or case.dependency or series(case.recipe.python) == timeline.PYTHON2:
        return None
    if match[2]:  # a syntax error in this file
        broken = repository.matching(re.escape(match[2].rpartition("/")[2]))
        if not any("TabError" in match[0] or only_python2(repository.text(name)) for name in broken):
            return None
    recipe = case.recipe
    recipe = replace(recipe, project="build") if recipe.project == "published" and case.survey.packaging else recipe
    if _python_is_given(case):
        sentence = "The source is Python 2, so it is converted. Its results may differ from the authors'."
        return Remedy(recipe.adding(steps=[TO_PYTHON3]), sentence)
    require_translation(case.use.code, "the source is Python 2")
    date = (
        recipe.date if case.plan.fixed_date or not case.survey.source else timeline.shifted(case.survey.source.date, 30)
    )
    recipe = timeline.moved_to(replace(recipe, python=timeline.PYTHON2), date, [])
    return Remedy(recipe, f"The source is Python 2, so the tool moves to {timeline.described(recipe)}.")


def _python_is_given(case: Case) -> bool:
    return case.plan.python.origin.startswith("--python")


@rule(ANYWHERE, r"""No module named ([\w.]+)|File "([^<"]+)", line \d+\n.*\n(?:.*\n)?\s*SyntaxError""")
def python3(case: Case, match: Match[str]) -> Remedy | None:
    if series(case.recipe.python) != timeline.PYTHON2 or _python_is_given(case) or case.plan.python.needs_python2:
        return None
    repository = case.survey.repository
    broken = repository.matching(re.escape(match[2].rpartition("/")[2])) if match[2] else []
    # The tool's own wish for a newer module must not change how the repository's code divides.
    new_module = match[1] in STANDARD and case.last_file != "<tool>" and not case.last_file.startswith("<")
    if case.dependency or not (new_module or any(parsed(repository.text(name)) for name in broken)):
        return None
    recipe = timeline.moved_to(replace(case.recipe, python=case.plan.pythons[0]), case.recipe.date, case.plan.pythons)
    return Remedy(recipe, f"The source is Python 3 after all, so the tool moves to {timeline.described(recipe)}.")


def _other_days(case: Case) -> Sequence[str | None]:
    """The other package dates that are worth trying, the likeliest first. None is today."""
    start, log, source = case.plan.recipe.date, case.log, case.survey.source
    earlier = [timeline.shifted(start, -years * _YEAR) for years in (2, 4, 7, 10)]
    later = [timeline.shifted(start, 2 * _YEAR), None]
    if re.search(r"(?m)command not found$|_execute_child", log):
        return []
    if case.stage not in RUNNING or "killed by signal" in case.line:
        return [*later, *earlier[:3]]
    # A failed command has its own error in the log, below the tool's.
    version_error = re.search(_VERSION_ERRORS, case.line) or re.search(
        f"(?m){_VERSION_ERRORS}", log.partition("CalledProcessError")[2]
    )
    if not case.last_file or case.last_file.startswith("<"):
        # The tool's own line failed. It was written today, so it may want something newer, but never older.
        mistyped = re.search(
            r"missing \d+ required|positional argument|'(NoneType|dict|list|tuple|int|float)'", case.line
        )
        own = any(f"module '{package}" in case.line for package in case.survey.packages)
        return later if version_error and not mistyped and not own else []
    if (source and not source.dated) or re.search(r"cannot import name|module \S+ has no attribute", case.line):
        return [*earlier, *later] if version_error else earlier[1:2]
    return [earlier[0], *later, earlier[1]] if version_error else later[1:]


@rule(("conda", *ANYWHERE), kind="guess")
def another_time(case: Case, _: Match[str]) -> Remedy | None:
    if case.plan.fixed_date or case.stage == "setup" or re.search(r"No module named '\w+'$", case.line):
        return None
    seen = {(recipe.python, recipe.date) for recipe in (case.plan.recipe, *(recipe for _, recipe in case.tried))}
    for date in _other_days(case):
        moved = timeline.moved_to(case.recipe, date, case.plan.pythons)
        if (moved.python, moved.date) not in seen:
            return Remedy(
                moved, f"No rule knows this error. It may come from the versions: trying {timeline.described(moved)}."
            )
    return None
