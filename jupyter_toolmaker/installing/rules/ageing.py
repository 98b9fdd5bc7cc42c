"""Rules for code that is older, or newer, than the packages it was given."""

import posixpath
import re
from collections.abc import Sequence
from re import Match

from msgspec.structs import replace

from ...core.departures import TO_PYTHON3
from ...core.python_versions import series
from ...core.spec.names import parsed
from ...sandbox.environments.failure import Failure
from ...sandbox.environments.requirements import exact_version, name_of, parse_requirement
from ...sources.index import releases
from .. import timeline
from ..knowledge import BACKPORTS, HUGE_PACKAGES, PYTHON2_MODULES, REMOVALS, STANDARD, WHEELS_ONLY
from ..python2 import only_python2, written_for
from ..pythons import require_translation
from .rule import ANYWHERE, MISSING_MODULE, RUNNING, Case, NoRemedy, Remedy, rule

_YEAR = 365
# The first numpy with each version of its C interface, and with each size of its array object.
_NUMPY_SINCE = {
    "0xa": "1.10", "0xb": "1.13", "0xc": "1.14", "0xd": "1.16", "0xe": "1.20", "0xf": "1.22", "0x10": "1.23",
    "0x11": "1.25", "0x12": "2.0", "0x13": "2.1", "0x14": "2.3", "88": "1.20", "96": "1.22",
}  # fmt: skip
# Errors that a change of versions can cause anywhere; the others mostly come from the data.
_VERSION_ERRORS = r"^(ImportError|ModuleNotFoundError|AttributeError|TypeError|ValueError: numpy\.)|\b(?i:version|deprecated|no longer|only integers)\b"
# No release of a Python package brings these.
_SOMETHING_IS_ABSENT = (
    r": (?:[Cc]ommand )?not found|Can't exec|cannot find -l|cannot open shared object|invalid ELF|No rule to make target"
    r"|and was stopped|did not finish within"
    r"|^(FileNotFound|Permission|IsADirectory|Memory)Error|(?<!longintrepr\.h: )No such file|\.pyx:\d+:\d+: (Syntax error|Expected)"
)
# Python's or numpy's C interface, Cython, and the packaging tools all change with the date.
_BUILD_TOOL_ERRORS = (
    r"Py[A-Z_]|NPY_|__[pP]yx|longintrepr|\.(pyx|pxd):|setup command|pyproject|setuptools|distutils|[Rr]equires? Python"
)


@rule(
    (*RUNNING, "setup"),
    r"compiled against (?:NumPy C-)?API version (0x\w+)|numpy\.ndarray size changed.*Expected (88|96) from C header, got 8",
)
def numpy_is_too_old(case: Case, match: Match[str]) -> Remedy | NoRemedy | None:
    if not (least := _NUMPY_SINCE.get(match[1] or match[2])):
        return None
    need = f"A compiled package needs numpy {least} or later"
    if "numpy" in map(name_of, case.plan.recipe.pins):
        return NoRemedy(f"{need}. Give --with 'numpy>={least}', or an older version of that package.")
    # Packages that were compiled for an older numpy run on this one too, and the less it moves the less it has removed.
    recipe = replace(case.recipe, pins=tuple(pin for pin in case.recipe.pins if name_of(pin) != "numpy"))
    return Remedy(recipe.adding(pins=[f"numpy=={least}.*"], undated=["numpy"]), f"{need}, so {least} is used.")


@rule(ANYWHERE)
def removed_name(case: Case, _: Match[str]) -> Remedy | None:
    recipe = case.recipe
    # Python 2 does not say which module lacks a name, so the line that failed has to.
    vague = re.search(r"(.*)\n(?:ImportError: (?!.*')|AttributeError: 'module' object)", case.log)
    # Of several matches the oldest is the most particular: "scipy has no attribute" also fits scipy.misc.
    for removal in REMOVALS:
        shows = re.search(removal.error, case.log, re.MULTILINE) or (
            vague and removal.use and re.search(removal.use, vague[1])
        )
        if removal.until < (recipe.date or timeline.today()) and shows:
            # The whole environment goes back, since packages of one time fit each other and more is usually gone.
            moved = timeline.moved_to(recipe, removal.until, case.plan.python.possible)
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
    if case.plan.python.given:
        sentence = "The source is Python 2, so it is converted. Its results may differ from the authors'."
        return Remedy(recipe.adding(steps=[TO_PYTHON3]), sentence)
    require_translation(case.use.code, "the source is Python 2")
    recipe = case.plan.on_python2(recipe, case.survey)
    return Remedy(recipe, f"The source is Python 2, so the tool moves to {timeline.described(recipe)}.")


@rule(ANYWHERE, r"""No module named ([\w.]+)|File "([^<"]+)", line \d+\n.*\n(?:.*\n)?\s*SyntaxError""")
def python3(case: Case, match: Match[str]) -> Remedy | None:
    if series(case.recipe.python) != timeline.PYTHON2 or case.plan.python.given or case.plan.python.needs_python2:
        return None
    repository = case.survey.repository
    broken = repository.matching(re.escape(match[2].rpartition("/")[2])) if match[2] else []
    # The tool's own wish for a newer module must not change how the repository's code divides.
    backported = match[1] in BACKPORTS and written_for(repository)[0] == "2"
    new_module = (
        match[1] in STANDARD and not backported and case.last_file != "<tool>" and not case.last_file.startswith("<")
    )
    if case.dependency or not (new_module or any(parsed(repository.text(name)) for name in broken)):
        return None
    recipe = timeline.moved_to(
        replace(case.recipe, python=case.plan.python.possible[0]), case.recipe.date, case.plan.python.possible
    )
    return Remedy(recipe, f"The source is Python 3 after all, so the tool moves to {timeline.described(recipe)}.")


def _fails_in_a_dependency(case: Case) -> bool:
    inner = case.last_file.partition("/site-packages/")[2]
    return bool(inner) and not case.survey.repository.matching(re.escape(inner))


def _days_for_syntax(case: Case, earlier: Sequence[str], later: Sequence[str | None]) -> Sequence[str | None]:
    """A syntax error is mended only by a Python that reads the file."""
    if case.dependency or _fails_in_a_dependency(case):
        return [*later, *earlier[:2]]
    repository = case.survey.repository
    texts = [repository.text(name) for name in repository.matching(re.escape(posixpath.basename(case.last_file)))]
    if texts and all(map(parsed, texts)):
        return later
    # `async` was an ordinary name until Python 3.7.
    return earlier if any(not parsed(text) and parsed(re.sub(r"\basync\b", "a", text)) for text in texts) else []


def _newest_pin(case: Case) -> str:
    """The day of the latest main library that the authors pin. They cannot have worked before it."""
    stated = case.survey.packaging.requirements if case.survey.packaging else []
    days = [""]
    for wanted in filter(None, map(parse_requirement, (*stated, *case.recipe.requirements))):
        if exact_version(wanted) and name_of(wanted.name) in {*WHEELS_ONLY, *HUGE_PACKAGES}:
            days.append(min((f.date for f in releases(wanted.name) if f.version in wanted.specifier), default=""))
    return max(days)


def _other_days(case: Case) -> Sequence[str | None]:
    """The other package dates that may mend this error, the likeliest first. None is today."""
    start, log, source = case.plan.recipe.date, case.log, case.survey.source
    earlier = [timeline.shifted(start, -years * _YEAR) for years in (2, 4, 7, 10)]
    later = [timeline.shifted(start, 2 * _YEAR), None]
    # A failed command has its own error in the log, beside the tool's.
    passed_on = re.search(r"CalledProcessError|non-zero exit", case.line)
    line = Failure("call", re.sub(r".*(CalledProcessError|non-zero exit).*", "", log)).line if passed_on else case.line
    if re.search(_SOMETHING_IS_ABSENT, line) or "_execute_child" in log:
        return []
    if re.match(r"(Syntax|Indentation|Tab)Error", line):
        return _days_for_syntax(case, earlier, later)
    if case.stage in ("conda", "resolve", "dependency") or "killed by signal" in line:
        return [*later, *earlier[:3]]
    version_error = re.search(_VERSION_ERRORS, line)
    if case.stage not in RUNNING:
        # A set-up command may be anything, so there only the build tools' own errors count.
        mendable = re.search(_BUILD_TOOL_ERRORS, line) or (version_error and case.stage != "setup")
        return [*later, *earlier[:3]] if mendable else []
    if not case.last_file or case.last_file.startswith("<"):
        # The tool's own line failed. It was written today, so it may want something newer, but never older.
        mistyped = re.search(r"missing \d+ required|positional argument|'(NoneType|dict|list|tuple|int|float)'", line)
        own = any(f"module '{package}" in line for package in case.survey.packages)
        return later if version_error and not mistyped and not own else []
    if not (version_error or _fails_in_a_dependency(case)):
        return []
    if (source and not source.dated) or re.search(r"cannot import name|module \S+ has no attribute", line):
        return [*earlier, *later] if version_error else earlier[1:2]
    return [earlier[0], *later, earlier[1]] if version_error else later[1:]


@rule(("conda", *ANYWHERE), kind="guess")
def another_time(case: Case, _: Match[str]) -> Remedy | None:
    absent = re.search(r"No module named '(\w+)(\.[\w.]+)?'", case.line)
    if case.plan.fixed_date or (absent and (not absent[2] or case.survey.repository.import_folders(absent[1]))):
        return None
    seen = {(recipe.python, recipe.date) for recipe in (case.plan.recipe, *(recipe for _, recipe in case.tried))}
    for date in _other_days(case):
        moved = timeline.moved_to(case.recipe, date, case.plan.python.possible)
        if (moved.python, moved.date) not in seen and (date or timeline.today()) >= _newest_pin(case):
            return Remedy(
                moved, f"No rule knows this error. It may come from the versions: trying {timeline.described(moved)}."
            )
    return None
