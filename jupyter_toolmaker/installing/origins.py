"""Where each version in a lock came from, and where the lock departs from what the authors stated."""

from collections.abc import Iterator
from contextlib import suppress

from packaging.requirements import Requirement

from ..core.departures import freed_version
from ..core.lock import Lock, Package
from ..core.options import Options
from ..core.python_versions import is_old, series
from ..core.recipe import Recipe
from ..errors import DownloadError
from ..sandbox.environments.requirements import name_of, parse_requirement
from ..sources.index import releases
from .builds.departures import build_departures
from .installable import installable
from .machine.absent_files import absent_parts
from .plan import Plan
from .survey import Survey

_INSTALLERS = ("pip", "setuptools", "wheel")


def _statements(survey: Survey, plan: Plan) -> Iterator[tuple[Requirement, str]]:
    """Each version that the plan took from the authors, and the file that states it."""
    recipe = plan.recipe
    planned = {*recipe.requirements, *recipe.constraints, *recipe.conda}
    lines = [(line, "its packaging") for line in survey.packaging.requirements] if survey.packaging else []
    for declared in survey.declarations:
        theirs = [*installable([*declared.requirements, *declared.conda], recipe.gpu), *declared.conda]
        lines += [(line, declared.file) for line in theirs if line in planned or line.startswith("r-")]
    for line, file in lines:
        name, space, version = line.partition(" ")
        requirement = parse_requirement(
            f"{name}=={version.replace('_', '.')}" if space and version[0].isdigit() else line
        )
        if requirement and requirement.specifier and not requirement.marker:
            yield requirement, file


def _released(package: Package) -> str:
    with suppress(DownloadError):
        return min((file.date for file in releases(package.name) if str(file.version) == package.version), default="")
    return ""


def origins(
    survey: Survey, plan: Plan, options: Options, recipe: Recipe, lock: Lock
) -> tuple[dict[str, str], list[str]]:
    """The origin of each version that the date alone does not explain, and a sentence for each departure."""
    same = series(lock.python) == series(plan.recipe.python)
    found, departures = {"python": plan.python.origin if same else "a repair"}, list[str]()
    if plan.python.stated and series(lock.python) not in plan.python.stated:
        departures.append(f"Python {series(lock.python)} was used, where {plan.python.statement}.")
    elif same and plan.python.doubt:
        departures.append(plan.python.doubt)
    departures += build_departures(plan.builds, recipe)
    packages = {name_of(package.name): package for package in (*lock.conda, *lock.pypi)}
    for requirement, file in _statements(survey, plan):
        name = name_of(requirement.name)
        if name not in packages or found.get(name, "").startswith("not the"):
            continue
        version, wanted = packages[name].version, f"{name}{requirement.specifier}"
        if requirement.specifier.contains(version.replace("_", "."), True):
            found.setdefault(name, f"{file} states {wanted}")
        else:
            found[name] = f"not the {wanted} that {file} states"
            departures.append(f"{name} {version} was used, where {file} states {wanted}.")
    for name in (name for name in recipe.loosened if name in packages and name not in found):
        found[name] = "a repair allowed any version"
        departures.append(freed_version(name, packages[name].version, recipe))
    pinned = {name_of(pin): pin for pin in recipe.pins if name_of(pin) in packages}
    found |= {
        name: f"--with {pin}" if pin in options.with_ else f"a repair chose {pin}" for name, pin in pinned.items()
    }
    found |= {name_of(spec): f"--conda {spec}" for spec in options.conda}
    found |= {name_of(name): "a guess from its name" for name in recipe.guessed}
    itself = name_of(lock.workspace)
    for package in lock.pypi if lock.date else ():
        name = name_of(package.name)
        may_be_late = is_old(lock.python) or name in recipe.undated
        stated = "states" in found.get(name, "") and "==" in found[name]
        if may_be_late and not stated and name not in (*_INSTALLERS, itself) and (day := _released(package)) > (lock.date or ""):  # fmt: skip
            found.setdefault(name, f"the oldest that could be installed, from {day}")
            departures.append(f"{name} {package.version} is from {day}, later than the other packages ({lock.date}).")
    return found, [*departures, *absent_parts(survey, recipe)]
