"""Planning the first recipe from the survey, before anything is built."""

import dataclasses
import posixpath
import re
from collections.abc import Sequence

from msgspec.structs import replace

from ..core.departures import TO_PYTHON3
from ..core.options import Options
from ..core.python_versions import series
from ..core.recipe import Recipe, steps_for
from ..errors import SpecError
from ..sandbox.environments.requirements import exact_version, name_of, parse_requirement
from ..sources.index import releases
from . import timeline
from .builds.build import Build
from .builds.planning import step_of, with_planned_builds
from .code_use import CodeUse, use_of
from .installable import from_conda, installable
from .knowledge import HUGE_PACKAGES, REMOVALS, WHEELS_ONLY, Removal
from .languages import languages
from .machine.reach import without_comments
from .pythons import PythonChoice, choose_python, pythons_with_wheels
from .survey import Survey
from .timeline import PYTHON2, PYTHONS, narrowed

# Packages are taken from this long after the source's date, to get the quick fixes to those it was tested with.
_DAYS_AFTER = 30
_DAYS_IN_USE = 120
_DAYS_BEHIND = 3 * 365


@dataclasses.dataclass(frozen=True)
class Plan:
    recipe: Recipe
    fixed_date: bool
    required_conda: Sequence[str]  # conda packages that the user asked for
    reasons: list[str]
    python: PythonChoice
    builds: Sequence[Build] = ()

    def on_python2(self, recipe: Recipe, survey: Survey) -> Recipe:
        """The recipe moved to Python 2, and back to the source's own date unless the user gave one."""
        date = (
            timeline.shifted(survey.source.date, _DAYS_AFTER) if survey.source and not self.fixed_date else recipe.date
        )
        return timeline.moved_to(replace(recipe, python=PYTHON2), date, [])


def _mentioned(survey: Survey, firm: list[str], gpu: bool) -> list[str]:
    """The first version that is mentioned of each package, unless a `firm` requirement settles or forbids it."""
    limits = [requirement for requirement in map(parse_requirement, firm) if requirement]
    lines = (line for d in survey.declarations if d.kind == "mention" for line in d.requirements + d.conda)
    found: dict[str, str] = {}
    own = survey.own_names  # its docs may name older ones
    for mention in filter(None, map(parse_requirement, installable(lines, gpu))):
        name, version = name_of(mention.name), (exact_version(mention) or "").removesuffix(".*")
        same = [limit for limit in limits if name_of(limit.name) == name]
        fits = all(not exact_version(limit) and version and limit.specifier.contains(version, True) for limit in same)
        if (
            mention.specifier
            and fits
            and name not in own
            and (name not in found or (version and "==" not in found[name]))
        ):
            found[name] = str(mention)
    return list(found.values())


def _with_stated_r(recipe: Recipe, survey: Survey) -> Recipe:
    stated = {name_of(spec): spec for d in reversed(survey.declarations) for spec in d.conda if spec.startswith("r-")}
    return replace(recipe, conda=tuple(stated.get(spec, spec) for spec in recipe.conda))


def _date_of_stated(survey: Survey, recipe: Recipe, reasons: list[str]) -> str | None:
    """The recipe's date, moved back to the time of the main libraries whose versions the authors mention."""
    declared = {line for d in survey.declarations if d.kind == "mention" for line in d.requirements}
    mentioned, days = installable(declared, recipe.gpu), dict[str, str]()
    if not any("==" in line and name_of(line) in WHEELS_ONLY for line in mentioned):
        return recipe.date
    stated = survey.packaging.requirements if survey.packaging else []
    for line in (*recipe.constraints, *recipe.requirements, *stated):
        if (wanted := parse_requirement(line)) and wanted.specifier and name_of(line) in WHEELS_ONLY:
            dates = [file.date for file in releases(wanted.name) if wanted.specifier.contains(file.version)]
            days[line] = min(dates, default="")
    newest = max(days, key=days.__getitem__, default="")
    if not any("==" in line and day for line, day in days.items() if line in mentioned):
        return recipe.date
    # They were seldom installed on the day of their release.
    date = timeline.shifted(days[newest], _DAYS_IN_USE)
    if date >= (recipe.date or timeline.today()):
        return recipe.date
    reasons.append(f"It names {newest}, from {days[newest]}, so the other packages are of that time.")
    return date


def _with_declared(recipe: Recipe, survey: Survey, use: CodeUse) -> Recipe:
    """Add the declared dependencies: the packaging's, or else those of the nearest requirements or environment file."""
    near = {posixpath.dirname(name) for name in use.files}
    files = [d for d in survey.declarations if d.kind == "file"]
    files.sort(
        key=lambda d: (
            "/" in d.file and posixpath.dirname(d.file) not in near,
            d.file.count("/"),
            bool(d.conda),
            # Of requirements.txt, requirements-cpu.txt and requirements-gpu.txt, the one for this tool.
            bool(re.search(r"(?i)cpu" if recipe.gpu else r"(?i)gpu|cuda", d.file)),
            not re.search(r"env|conda|requirement", d.file, re.IGNORECASE),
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
    firm = [
        *requirements,
        *installable(locked, recipe.gpu),
        *(survey.packaging.requirements if survey.packaging else ()),
    ]
    constraints = _mentioned(survey, firm, recipe.gpu) + installable(locked, recipe.gpu)
    if survey.packaging and (survey.packaging.requirements or "install_requires" in survey.packaging.text):
        return recipe.adding(
            constraints=[*constraints, *requirements] if files and "/" not in files[0].file else constraints
        )
    # A frozen environment lists all that its author ever installed. Its versions still hold for whatever is needed.
    frozen = len(requirements) > 25 and sum("==" in line for line in requirements) > len(requirements) / 2
    used = [line for line in requirements if not frozen or name_of(line).replace("-", "_") in words]
    recipe = recipe.adding(requirements=used, constraints=constraints + (requirements if frozen else []), conda=conda)
    return replace(recipe, conda_date=recipe.date if conda else None)


def _behind_the_date(survey: Survey, use: CodeUse, date: str) -> list[Removal]:
    """The removals that the authors may not have met yet, since few upgrade while they work on a paper."""
    stated = [line for declared in survey.declarations for line in (*declared.requirements, *declared.conda)]
    if survey.packaging or any(re.search(r"\w=+\d", line) for line in stated):
        return []
    limited = {name_of(line) for line in stated if re.search("[<>=]", line)}
    # These change so fast that an earlier one would lack what the code needs, so only their own removals count.
    giants = HUGE_PACKAGES.intersection(use.distributions)
    return [
        removal
        for removal in REMOVALS
        if removal.pin
        and name_of(removal.pin) not in limited
        and (name_of(removal.pin) in giants or (not giants and timeline.shifted(removal.until, _DAYS_BEHIND) > date))
    ]


def _package_date(survey: Survey, use: CodeUse, reasons: list[str]) -> str | None:
    source = survey.source
    if not source:
        return None
    date = timeline.shifted(source.date, _DAYS_AFTER)
    # Those days must not bring a release that breaks things, which the author cannot have tested against.
    near = [r.until for r in REMOVALS if r.pin and not r.minor and timeline.shifted(source.date, -45) <= r.until < date]
    date = max(source.date, min([date, *near]))
    reasons.append(
        f"The code is from {source.date}." if source.dated else f"Its files were last written on {source.date}."
    )
    # A file's time is often only the time it was copied. What the code uses tells its age better.
    code = "\n".join(without_comments(name, survey.repository.code(name)) for name in use.files[:300])
    for removal in _behind_the_date(survey, use, date) if source.dated else REMOVALS:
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
    if source and not options.date:
        date = _date_of_stated(survey, recipe, reasons)
    choice = choose_python(survey, use, code, recipe, options, platform)
    pythons, likely = choice.possible, choice.likely
    two = series(likely[0]) == PYTHON2
    published = pythons_with_wheels(source.name, source.version, platform) if source and source.kind == "pypi" else []
    if set(published) & set(map(series, likely if two else pythons)):
        recipe = replace(recipe, project="published")
        pythons = narrowed(pythons, published)
        likely = likely if two else narrowed(pythons, likely)
        reasons.append("The release has a wheel, which is used as published.")
    elif language := next((language for language in languages() if language.detect(survey)), None):
        recipe = _with_stated_r(language.install(recipe, survey), survey)
    installed = [*survey.roots, ".."] if recipe.project != "none" else []
    recipe = recipe.adding(paths=[path for path in use.paths if source and path not in installed])
    own = {name_of(survey.packaging.name) if survey.packaging else "", *map(name_of, recipe.conda)}
    recipe = recipe.adding(requirements=[name for name in use.distributions if name not in own])
    if two:
        recipe = replace(recipe, python=likely[0])
        why = f"you gave {options.python}" if choice.given else choice.origin
        reasons.append(choice.doubt or f"Python 2 is used, since {why}.")
    elif choice.needs_python2 and recipe.project != "published":
        recipe = recipe.adding(steps=[TO_PYTHON3])
        reasons.append(f"{choice.statement}, so the source is converted. Its results may differ from the authors'.")
    recipe = timeline.moved_to(_with_options(recipe, options), date, likely)
    if options.date:
        recipe, reasons = replace(recipe, date=date), []
    recipe, builds = with_planned_builds(recipe, survey, use, [*options.prepare, *options.run])
    reasons += [f"It is built with `{step_of(build, recipe).command}`, following {build.origin}." for build in builds]
    reasons.insert(0, f"{timeline.described(recipe)}.")
    return Plan(
        recipe, bool(options.date), options.conda, reasons, dataclasses.replace(choice, possible=pythons), builds
    )
