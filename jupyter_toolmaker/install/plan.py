"""The first recipe: as much as the evidence can decide before anything is tried."""

import ast
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ..environments.requirements import exact_version, name_of, parse_requirement
from ..errors import SpecError
from ..options import Options
from ..recipe import Recipe, Step, steps_for
from ..sources.index import releases
from ..spec.names import imported_modules
from . import timeline
from .knowledge import GIANTS, REMOVALS, STANDARD, WHEELS_ONLY, known_distribution
from .needs import from_conda, installable
from .repository import SIDELINE, parsed
from .survey import Survey
from .timeline import PYTHONS, minor, narrowed
from .toolchains import for_compiling, for_other_languages

# A release is tested against what was current, and soon after it the quick fixes to those packages appear.
_DAYS_AFTER = 30
_MACHINES = {
    "linux-64": "manylinux.*x86_64",
    "linux-aarch64": "manylinux.*aarch64",
    "osx-arm64": "macosx.*(arm64|universal2)",
}
TO_PYTHON3 = Step(
    r"""find . -name '*.py' -exec sed -i ':a;s/^\( *\)\t/\1        /;ta' {} + ; python -m lib2to3 -w -n --no-diffs . || true""",
    "before",
)


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    pythons: Sequence[str]  # those that a repair may move to
    fixed_date: bool
    wished: Sequence[str]  # conda packages that the user asked for
    reasons: list[str]


@dataclass(frozen=True)
class Use:
    """What a tool's code reaches."""

    files: list[str]  # of the source
    paths: list[str]
    distributions: list[str]


def use_of(survey: Survey, code: str | None) -> Use:
    """With no code yet, the source's own packages stand for it, or all its scripts if it has no packaging."""
    repository, paths = survey.repository, survey.roots
    everything = [name for name in repository.matching(r"[^/]+\.(py|ipynb)") if not name.endswith("setup.py")]
    if code is not None:
        imports = imported_modules(ast.parse(code).body, optional=True)  # the examples may not reach every branch
        named = set(re.findall(r"([\w.-]+\.(?:py|ipynb))\b", code))
        scripts = [name for name in everything if posixpath.basename(name) in named]
    elif survey.packaging:
        imports, scripts = survey.packages, []
    else:
        imports, scripts = [], [name for name in everything if not SIDELINE.search(name)][:200] or everything[:50]
    tops = {name.partition(".")[0] for name in imports if not known_distribution(name)} - STANDARD
    homes = [repository.homes(top) for top in sorted(tops)]
    paths = list(dict.fromkeys([*paths, *(found[0] for found in homes if found and not set(found) & set(paths))]))
    files, outside = repository.reach(imports, scripts, paths)
    wanted = list(dict.fromkeys(filter(None, map(known_distribution, outside))))
    if code is None and not survey.packaging:
        texts = [repository.code(name) for name in scripts]
        wanted = [d for d in wanted if d not in GIANTS or sum(d in text for text in texts) * 4 >= len(texts)]
    return Use(files, paths, wanted)


def _pythons_with_wheels(name: str, version: str, platform: str) -> list[str]:
    with suppress(InvalidSpecifier):
        wanted = SpecifierSet(f"=={version}")
        wheels = [
            file.filename.removesuffix(".whl").split("-")[-3:]
            for file in releases(name)
            if file.wheel and file.version in wanted
        ]
        tags = [
            (python, abi)
            for python, abi, system in wheels
            if re.search(f"^any$|{_MACHINES.get(platform, 'any')}", system)
        ]
        return [
            p
            for p in PYTHONS
            if any(
                "py3" in tag or tag == f"cp3{minor(p)}" or (abi == "abi3" and int(tag[3:]) <= minor(p))
                for tag, abi in tags
            )
        ]
    return []


def _declared(recipe: Recipe, survey: Survey, use: Use) -> Recipe:
    """Packaging says what to install. Without it, the nearest requirements file or conda environment does."""
    near = {posixpath.dirname(name) for name in use.files}
    files = [d for d in survey.declarations if d.weight == "file"]
    files.sort(
        key=lambda d: (
            "/" in d.file and posixpath.dirname(d.file) not in near,
            d.file.count("/"),
            bool(d.conda),
            len(d.file),
        )
    )
    locked = [line for d in survey.declarations if d.weight == "lock" and "/" not in d.file for line in d.requirements]
    repository = survey.repository
    words = {word.lower() for name in use.files[:300] for word in re.findall(r"\w+", repository.code(name))}
    requirements, conda = list[str](), list[str]()
    if files:
        requirements, conda = from_conda(files[0].conda, words, recipe.gpu)
        requirements += installable(files[0].requirements, recipe.gpu)
    # A line in a README or a notebook may be for anything, so it counts only for what the code mentions.
    mentioned = installable(
        (r for d in survey.declarations if d.weight == "mention" for r in d.requirements + d.conda), recipe.gpu
    )
    soft = [line for line in mentioned if name_of(line) not in map(name_of, requirements)] + installable(
        locked, recipe.gpu
    )
    if survey.packaging and (survey.packaging.requirements or "install_requires" in survey.packaging.text):
        return recipe.adding(constraints=[*soft, *requirements] if files and "/" not in files[0].file else soft)
    # A frozen environment lists all that its author ever installed. Its versions still hold for whatever is needed.
    frozen = len(requirements) > 25 and sum("==" in line for line in requirements) > len(requirements) / 2
    used = [line for line in requirements if not frozen or name_of(line).replace("-", "_") in words]
    recipe = recipe.adding(requirements=used, constraints=soft + (requirements if frozen else []), conda=conda)
    return replace(recipe, conda_date=recipe.date if conda else None)


def _for_building(recipe: Recipe, survey: Survey) -> Recipe:
    packaging, source = survey.packaging, survey.source
    assert packaging and source
    # The project is built against the numpy that it will run with, so a pin meant for portable wheels is beside the point.
    tools = ["numpy" if "numpy" in name_of(line) else line for line in packaging.build_requirements]
    outside = survey.repository.reach(packaging.setup_imports, [], [packaging.folder])[1]
    tools += [d for d in map(known_distribution, outside) if d and d != "setuptools"]
    tools += ["cython"] if "Cython" in survey.languages and "cython" in packaging.text.lower() else []
    # These back ends ask for their programs only once they run.
    tools += ["ninja", "patchelf"] if "mesonpy" in packaging.text else []
    tools += ["ninja", "cmake<4"] if re.search(r"scikit.build|skbuild", packaging.text) else []
    recipe = replace(recipe, project="build", folder=packaging.folder).adding(build_requirements=tools)
    if re.search(r"_scm|-scm|hatch-vcs|\bpbr\b", packaging.text):
        version = packaging.version or source.version or "0.0.1"
        recipe = recipe.adding(variables=[("SETUPTOOLS_SCM_PRETEND_VERSION", version), ("PBR_VERSION", version)])
    extensions = re.search(r"(?i)extension|ext[-_]modules|cython|meson|scikit.build|cffi|\bmake\b", packaging.text)
    return for_compiling(recipe, survey) if survey.compiled and extensions else recipe


def _date(survey: Survey, use: Use, reasons: list[str]) -> str | None:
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
    for removal in sorted(REMOVALS, key=lambda removal: removal.until):
        if removal.use and removal.until < date and re.search(removal.use, code):
            reasons.append(f"It uses what is gone: {removal.what}.")
            return removal.until
    return date


def _possible_pythons(survey: Survey, code: str | None, options: Options) -> Sequence[str]:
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


def _likely_pythons(pythons: Sequence[str], recipe: Recipe, survey: Survey, platform: str) -> Sequence[str]:
    stated = survey.packaging.requirements if survey.packaging else []
    for requirement in filter(
        None, map(parse_requirement, (*recipe.pins, *stated, *recipe.requirements, *recipe.constraints))
    ):
        if name_of(requirement.name) in WHEELS_ONLY and (version := exact_version(requirement)):
            pythons = narrowed(pythons, _pythons_with_wheels(requirement.name, version, platform))
    pythons = narrowed(pythons, [declared.python for declared in survey.declarations if declared.python][:1])
    seen = [version for declared in survey.declarations for version in declared.seen_on]
    seen += survey.packaging.classifiers.split() if survey.packaging else []
    # Such lists go stale, so they only keep the Python from running far ahead of them.
    newest = max(map(minor, seen), default=0)
    return narrowed(pythons, (python for python in pythons if newest >= 6 and minor(python) <= newest + 2))


def _the_users_wishes(recipe: Recipe, options: Options) -> Recipe:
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
    date = {None: _date(survey, use, reasons), "today": None}.get(options.date, options.date)
    recipe = Recipe(PYTHONS[-1], date, wheels_only=WHEELS_ONLY, gpu=options.gpu)
    recipe = _declared(recipe, survey, use)
    pythons = _possible_pythons(survey, code, options)
    likely = _likely_pythons(pythons, recipe.adding(pins=options.with_), survey, platform)
    published = _pythons_with_wheels(source.name, source.version, platform) if source and source.kind == "pypi" else []
    if set(published) & {f"3.{minor(python)}" for python in pythons}:
        recipe = replace(recipe, project="published")
        pythons = narrowed(pythons, published)
        likely = narrowed(pythons, likely)
        reasons.append("The release has a wheel, which is used as published.")
    elif survey.packaging:
        recipe = _for_building(recipe, survey)
    else:
        recipe = for_other_languages(recipe, survey)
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
    recipe = timeline.at(_the_users_wishes(recipe, options), date, likely)
    if options.date:
        recipe = replace(recipe, date=date)
    return Plan(
        recipe,
        pythons,
        bool(options.date),
        options.conda,
        [f"{timeline.described(recipe)}.", *(() if options.date else reasons)],
    )


def is_python2(code: str) -> bool:
    return bool(
        re.search(r"(?m)^\s*(print\s+[^\s(=]|except \w+, *\w+:|exec\s+[^\s(]|raise \w+, )", code)
    ) and not parsed(code)
