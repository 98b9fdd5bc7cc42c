"""Choosing the Python that the authors used, and the others that a repair may move to."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ..core.options import Options
from ..core.python_versions import is_old, series
from ..core.recipe import Recipe
from ..errors import SpecError
from ..sandbox.environments.requirements import exact_version, name_of, parse_requirement
from ..sandbox.old_python.translate import translated
from ..sandbox.platforms import X86
from ..sources.index import releases
from . import timeline
from .code_use import CodeUse
from .knowledge import WHEELS_ONLY
from .python2 import needs_python2, only_python2, only_python3, python2_sign, written_for
from .survey import Survey
from .timeline import PYTHON2, PYTHONS, minor, narrowed

_MACHINES = {
    "linux-64": "manylinux.*x86_64",
    "linux-aarch64": "manylinux.*aarch64",
    "osx-64": "macosx.*(x86_64|intel|universal)",
    "osx-arm64": "macosx.*(arm64|universal2)",
}
_MOSTLY_PYTHON2_UNTIL = "2017-01-01"


@dataclass(frozen=True)
class PythonChoice:
    possible: Sequence[str]  # the versions of Python 3 that a repair may move to
    likely: Sequence[str]  # of these, the date picks one
    origin: str = "the newest for which the scientific packages had wheels at the date"
    stated: Sequence[str] = ()  # any other version departs from the `statement`
    statement: str = ""
    doubt: str = ""  # a sentence for the user, if nothing says whether the source is Python 2 or 3
    other_major: bool = False  # the authors may have used the other of Python 2 and 3
    needs_python2: bool = False  # Python 3 cannot run the source unless it is converted
    given: bool = False  # by the user, with --python


def _wheel_fits(tag: str, abi: str, python: str) -> bool:
    stable = abi == "abi3" and python != PYTHON2 and int(tag[3:]) <= minor(python)
    return f"py{python[0]}" in tag or tag == f"cp{python.replace('.', '')}" or stable


def pythons_with_wheels(name: str, version: str, platform: str) -> list[str]:
    with suppress(InvalidSpecifier):
        wanted = SpecifierSet(f"=={version}")
        wheels = [
            file.filename.removesuffix(".whl").split("-")[-3:]
            for file in releases(name)
            if file.wheel and file.version in wanted
        ]
        this_machine = f"^any$|{_MACHINES.get(platform, 'any')}"
        tags = [(tag, abi) for tag, abi, system in wheels if re.search(this_machine, system)]
        return [python for python in (PYTHON2, *PYTHONS) if any(_wheel_fits(tag, abi, python) for tag, abi in tags)]
    return []


def _allowed(survey: Survey, pythons: Sequence[str]) -> list[str]:
    with suppress(InvalidSpecifier):
        required = SpecifierSet(survey.packaging.requires_python if survey.packaging else "")
        return [python for python in pythons if f"{python}.99" in required or python in required]
    return list(pythons)


def _mentions(survey: Survey) -> dict[str, str]:
    """Each Python that the source names, with the first place that does."""
    named = [(v, d.file) for d in survey.declarations for v in filter(None, [d.python, *d.seen_on])]
    named += (
        [(version, "its packaging") for version in survey.packaging.classifiers.split()] if survey.packaging else []
    )
    return dict(reversed(named))


def _python3(survey: Survey, code: str | None, recipe: Recipe, platform: str) -> PythonChoice:
    possible = narrowed(PYTHONS, timeline.able_to_run(code or ""))
    if not survey.repository.matching(r"[^/]+\.(py|pyx|ipynb)"):
        possible = narrowed(possible, (python for python in possible if not is_old(python)))  # it only runs the tool
    choice = PythonChoice(likely := narrowed(possible, _allowed(survey, PYTHONS)), ())
    stated = survey.packaging.requirements if survey.packaging else []
    lines = (*recipe.pins, *stated, *recipe.requirements, *recipe.constraints)
    for requirement in filter(None, map(parse_requirement, lines)):
        if name_of(requirement.name) in WHEELS_ONLY and (version := exact_version(requirement)):
            # If the version is older than this platform, the authors' Python is still one that it had wheels for.
            ours, theirs = (pythons_with_wheels(requirement.name, version, where) for where in (platform, X86))
            likely = narrowed(likely, ours or theirs)
    named = {d.python: d.file for d in survey.declarations if d.python.startswith("3") and _allowed(survey, [d.python])}
    if not (named or survey.packaging):  # A library's CI files and notebooks lag behind it, but a paper's do not.
        seen = {version: file for version, file in _mentions(survey).items() if version in PYTHONS}
        named = dict(sorted(seen.items(), key=lambda pair: -minor(pair[0])))
    for python, file in list(named.items())[:1]:
        choice = replace(choice, stated=[python], statement=f"{file} states Python {python}")
        if python in likely:
            return replace(choice, likely=[python], origin=choice.statement)
    # Such lists go stale, so they only keep the Python from running far ahead of them.
    newest = max((minor(python) for python in _mentions(survey) if "." in python), default=0)
    return replace(choice, likely=narrowed(likely, (p for p in likely if newest >= 6 and minor(p) <= newest + 2)))


def _python2_evidence(survey: Survey, files: list[str], whole: bool) -> str:
    """Why the source cannot be run as Python 3, or "". With `whole`, all of `files` would be run."""
    repository = survey.repository
    unreadable = [name for name in files[:300] if only_python2(repository.code(name))]
    if unreadable and (whole or len(unreadable) * 3 > len(files)):
        return f"{unreadable[0]} is Python 2"
    # A README's "Python 3" is often a link to somebody's port.
    importing = [name for name in files[:300] if whole and _names_python3(survey) and needs_python2(repository, name)]
    if importing and not any(only_python3(repository.code(name)) for name in files[:300]) and not survey.packaging:
        return f"{importing[0]} imports a module of Python 2"
    converts = survey.packaging and re.search(r"use_2to3\W+True|build_py_2to3", survey.packaging.text)
    if converts and survey.source and survey.source.date < _MOSTLY_PYTHON2_UNTIL:
        return "its setup.py converts it from Python 2"
    return "" if _names_python3(survey) else python2_sign(repository, files)


def _names_python3(survey: Survey) -> bool:
    return any(version[0] == "3" for version in _mentions(survey)) or not _allowed(survey, [PYTHON2])


def _major(survey: Survey, use: CodeUse, code: str | None, choice: PythonChoice, platform: str) -> PythonChoice:
    """The choice with Python 2 in place of Python 3, if that is what the authors used."""
    repository, source, mentions = survey.repository, survey.source, _mentions(survey)
    if not source:
        return choice
    files = [name for name in (*use.files, posixpath.join(survey.folder, "setup.py")) if name in repository]
    if why := _python2_evidence(survey, files, whole=code is not None or bool(survey.packaging)):
        return _python2(choice, why, needed=True)
    major, file = written_for(repository)
    published = pythons_with_wheels(source.name, source.version, platform) if source.kind == "pypi" else []
    if major == "3" or not _allowed(survey, [PYTHON2]) or (published and PYTHON2 not in published):
        return choice
    two = max((version for version in mentions if version[0] == "2"), default="")
    statement = f"{mentions[two]} states Python {two}" if two else ""
    in_time = source.date < timeline.LAST_DAY[PYTHON2]
    may_be_two = in_time and is_old(timeline.able_to_run(code or "")[0])
    if _names_python3(survey):
        choice = replace(choice, other_major=bool(two) and may_be_two)
        # Until then, authors who supported both worked in Python 2.
        early = choice.other_major and source.date < timeline.WHEELS_SINCE["3.5"]
        return replace(choice, likely=[PYTHON2], origin=statement, stated=()) if early else choice
    # A list of versions may be left over from long ago, in code that was changed after Python 2's end.
    if any(declared.python.startswith("2") for declared in survey.declarations) or ((two or major == "2") and in_time):
        return _python2(choice, statement or f"{file} is Python 2")
    choice = replace(choice, other_major=may_be_two)
    early = source.date < _MOSTLY_PYTHON2_UNTIL or all(map(is_old, choice.likely))
    if not early or not any(name.endswith((".py", ".ipynb")) for name in use.files):
        return choice
    texts = "\n".join(map(repository.code, files[:300]))
    calls_print = source.date > "2015" and re.search(r"\bprint\(", texts) and "__future__" not in texts
    assumed = 3 if calls_print or not may_be_two else 2
    doubt = (
        f"The source, from {source.date[:4]}, does not say whether it is for Python 2 or 3, which divide and round "
        f"differently. Python {assumed} was assumed."
    )
    choice = replace(choice, doubt=doubt)
    return replace(choice, likely=[PYTHON2], origin="the source's date") if assumed == 2 else choice


def _python2(choice: PythonChoice, why: str, needed: bool = False) -> PythonChoice:
    return replace(choice, likely=[PYTHON2], origin=why, stated=[PYTHON2], statement=why, needs_python2=needed)


def require_translation(code: str | None, why: str) -> None:
    try:
        translated(code or "")
    except SpecError as error:
        raise SpecError(f"{error} Write that another way, since {why}; or give a newer --python.") from None


def choose_python(
    survey: Survey, use: CodeUse, code: str | None, recipe: Recipe, options: Options, platform: str
) -> PythonChoice:
    choice = _major(survey, use, code, _python3(survey, code, recipe.adding(pins=options.with_), platform), platform)
    if options.python:
        if series(options.python) != PYTHON2 and minor(options.python) < minor(PYTHONS[0]):
            raise SpecError(
                f"Python {options.python} cannot be had. Give --python {PYTHON2}, or {PYTHONS[0]} or later."
            )
        only = [options.python]
        choice = replace(
            choice,
            possible=only,
            likely=only,
            origin=f"--python {options.python}",
            doubt="",
            other_major=False,
            given=True,
        )
    if all(map(is_old, choice.likely)):
        require_translation(code, choice.origin)
    return choice
