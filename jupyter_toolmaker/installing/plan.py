"""Planning the first recipe from the survey, before anything is built."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ..core.options import Options
from ..core.recipe import Recipe, steps_for
from ..errors import SpecError
from ..sandbox.environments.requirements import name_of, parse_requirement
from . import timeline
from .code_use import CodeUse, use_of
from .installable import from_conda, installable
from .knowledge import REMOVALS, WHEELS_ONLY
from .languages import languages
from .pythons import TO_PYTHON3, is_python2, likely_pythons, possible_pythons, pythons_with_wheels
from .survey import Survey
from .timeline import PYTHONS, minor, narrowed

# Packages are taken from this long after the source's date, to get the quick fixes to those it was tested with.
_DAYS_AFTER = 30


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    pythons: Sequence[str]  # the versions that a repair may move to
    fixed_date: bool
    required_conda: Sequence[str]  # conda packages that the user asked for
    reasons: list[str]


def _with_declared(recipe: Recipe, survey: Survey, use: CodeUse) -> Recipe:
    """Add the declared dependencies: the packaging's, or else those of the nearest requirements or environment file."""
    near = {posixpath.dirname(name) for name in use.files}
    files = [d for d in survey.declarations if d.kind == "file"]
    files.sort(
        key=lambda d: (
            "/" in d.file and posixpath.dirname(d.file) not in near,
            d.file.count("/"),
            bool(d.conda),
            len(d.file),
        )
    )
    locked = [line for d in survey.declarations if d.kind == "lock" and "/" not in d.file for line in d.requirements]
    repository = survey.repository
    words = {word.lower() for name in use.files[:300] for word in re.findall(r"\w+", repository.code(name))}
    requirements, conda = list[str](), list[str]()
    if files:
        requirements, conda = from_conda(files[0].conda, words, recipe.gpu)
        requirements += installable(files[0].requirements, recipe.gpu)
    # A line in a README or a notebook may be for anything, so it counts only for what the code mentions.
    mentioned = installable(
        (r for d in survey.declarations if d.kind == "mention" for r in d.requirements + d.conda), recipe.gpu
    )
    constraints = [line for line in mentioned if name_of(line) not in map(name_of, requirements)]
    constraints += installable(locked, recipe.gpu)
    if survey.packaging and (survey.packaging.requirements or "install_requires" in survey.packaging.text):
        return recipe.adding(
            constraints=[*constraints, *requirements] if files and "/" not in files[0].file else constraints
        )
    # A frozen environment lists all that its author ever installed. Its versions still hold for whatever is needed.
    frozen = len(requirements) > 25 and sum("==" in line for line in requirements) > len(requirements) / 2
    used = [line for line in requirements if not frozen or name_of(line).replace("-", "_") in words]
    recipe = recipe.adding(requirements=used, constraints=constraints + (requirements if frozen else []), conda=conda)
    return replace(recipe, conda_date=recipe.date if conda else None)


def _package_date(survey: Survey, use: CodeUse, reasons: list[str]) -> str | None:
    source = survey.source
    if not source:
        return None
    date = timeline.shifted(source.date, _DAYS_AFTER)
    # Those days must not bring a release that breaks things, which the author cannot have tested against.
    near = [r.until for r in REMOVALS if r.pin and timeline.shifted(source.date, -45) <= r.until < date]
    date = max(source.date, min([date, *near]))
    reasons.append(
        f"The source is from {source.date}." if source.dated else f"Its files were last written on {source.date}."
    )
    # A file's time is often only the time it was copied. What the code uses tells its age better.
    code = "" if source.dated else "\n".join(survey.repository.code(name) for name in use.files[:300])
    for removal in REMOVALS:
        if removal.use and removal.until < date and re.search(removal.use, code):
            reasons.append(f"It uses what is gone: {removal.what}.")
            return removal.until
    return date


def _with_options(recipe: Recipe, options: Options) -> Recipe:
    for text in options.with_:
        if not parse_requirement(text):
            raise SpecError(f"--with {text} is not a requirement. Write it as pip would: NAME, or NAME==VERSION.")
    steps = steps_for(options.prepare, options.run)
    pinned = [name_of(text) for text in options.with_ if name_of(text) != text.lower()]
    return recipe.adding(
        pins=options.with_, undated=pinned, conda=options.conda, apt=options.apt, steps=steps, assets=options.asset
    )


def plan(survey: Survey, code: str | None, options: Options, platform: str) -> Plan:
    source, use, reasons = survey.source, use_of(survey, code), list[str]()
    date = None if options.date == "today" else options.date or _package_date(survey, use, reasons)
    recipe = Recipe(PYTHONS[-1], date, wheels_only=WHEELS_ONLY, gpu=options.gpu)
    recipe = _with_declared(recipe, survey, use)
    pythons = possible_pythons(survey, code, options)
    likely = likely_pythons(pythons, recipe.adding(pins=options.with_), survey, platform)
    published = pythons_with_wheels(source.name, source.version, platform) if source and source.kind == "pypi" else []
    if set(published) & {f"3.{minor(python)}" for python in pythons}:
        recipe = replace(recipe, project="published")
        pythons = narrowed(pythons, published)
        likely = narrowed(pythons, likely)
        reasons.append("The release has a wheel, which is used as published.")
    elif language := next((language for language in languages() if language.detect(survey)), None):
        recipe = language.install(recipe, survey)
    installed = [*survey.roots, ".."] if recipe.project != "none" else []
    recipe = recipe.adding(paths=[path for path in use.paths if source and path not in installed])
    own = {name_of(survey.packaging.name) if survey.packaging else "", *map(name_of, recipe.conda)}
    recipe = recipe.adding(requirements=[name for name in use.distributions if name not in own])
    scripts = [name for name in (*use.files, posixpath.join(survey.folder, "setup.py")) if name.endswith(".py")]
    old = [name for name in scripts if is_python2(survey.repository.text(name))]
    if old and recipe.project != "published" and (code is not None or survey.packaging or len(old) * 3 > len(scripts)):
        likely = pythons = narrowed(pythons, PYTHONS[:2])
        recipe = recipe.adding(steps=[TO_PYTHON3])
        reasons.append(
            f"{old[0]} is Python 2, so the source is converted. Check any result that divides whole numbers."
        )
    recipe = timeline.moved_to(_with_options(recipe, options), date, likely)
    if options.date:
        recipe, reasons = replace(recipe, date=date), []
    return Plan(recipe, pythons, bool(options.date), options.conda, [f"{timeline.described(recipe)}.", *reasons])
