"""Choosing the Python versions that a tool could run on, and the likeliest among them."""

import re
from collections.abc import Sequence
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ..core.options import Options
from ..core.recipe import Recipe, Step
from ..core.spec.names import parsed
from ..errors import SpecError
from ..sandbox.environments.requirements import exact_version, name_of, parse_requirement
from ..sources.index import releases
from . import timeline
from .knowledge import WHEELS_ONLY
from .survey import Survey
from .timeline import PYTHONS, minor, narrowed

_MACHINES = {
    "linux-64": "manylinux.*x86_64",
    "linux-aarch64": "manylinux.*aarch64",
    "osx-arm64": "macosx.*(arm64|universal2)",
}
TO_PYTHON3 = Step(
    r"""find . -name '*.py' -exec sed -i ':a;s/^\( *\)\t/\1        /;ta' {} + ; python -m lib2to3 -w -n --no-diffs . || true""",
    "before",
)


def is_python2(code: str) -> bool:
    old_syntax = re.search(r"(?m)^\s*(print\s+[^\s(=]|except \w+, *\w+:|exec\s+[^\s(]|raise \w+, )", code)
    return bool(old_syntax) and not parsed(code)


def _wheel_fits(tag: str, abi: str, python: str) -> bool:
    return "py3" in tag or tag == f"cp3{minor(python)}" or (abi == "abi3" and int(tag[3:]) <= minor(python))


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
        return [python for python in PYTHONS if any(_wheel_fits(tag, abi, python) for tag, abi in tags)]
    return []


def possible_pythons(survey: Survey, code: str | None, options: Options) -> Sequence[str]:
    if options.python:
        if minor(options.python) < minor(PYTHONS[0]):
            raise SpecError(
                f"Tools run on Python {PYTHONS[0]} or later, not {options.python}. Choose another --python."
            )
        return [options.python]
    pythons = narrowed(PYTHONS, timeline.able_to_run(code or ""))
    with suppress(InvalidSpecifier):
        required = SpecifierSet(survey.packaging.requires_python if survey.packaging else "")
        pythons = narrowed(pythons, (python for python in PYTHONS if f"{python}.99" in required or python in required))
    return pythons


def likely_pythons(pythons: Sequence[str], recipe: Recipe, survey: Survey, platform: str) -> Sequence[str]:
    stated = survey.packaging.requirements if survey.packaging else []
    lines = (*recipe.pins, *stated, *recipe.requirements, *recipe.constraints)
    for requirement in filter(None, map(parse_requirement, lines)):
        if name_of(requirement.name) in WHEELS_ONLY and (version := exact_version(requirement)):
            pythons = narrowed(pythons, pythons_with_wheels(requirement.name, version, platform))
    pythons = narrowed(pythons, [declared.python for declared in survey.declarations if declared.python][:1])
    seen = [version for declared in survey.declarations for version in declared.seen_on]
    seen += survey.packaging.classifiers.split() if survey.packaging else []
    # Such lists go stale, so they only keep the Python from running far ahead of them.
    newest = max(map(minor, seen), default=0)
    return narrowed(pythons, (python for python in pythons if newest >= 6 and minor(python) <= newest + 2))
