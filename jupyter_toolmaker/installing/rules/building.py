"""Rules for a setup.py that was written for older build tools, or for its author's own checkout."""

import posixpath
from re import Match
from shlex import quote

from msgspec.structs import replace

from ...core.recipe import Step
from ...sandbox.environments.requirements import name_of
from .. import timeline
from ..guesses import NEVER_GUESSED
from ..knowledge import known_distribution
from ..own_parts import own_module
from .rule import BUILDING, MISSING_MODULE, PROJECT, Case, NoRemedy, Remedy, first_group, guessed, not_guessed, rule


def _old_tool(case: Case, pin: str, sentence: str) -> Remedy:
    """Pin an older build tool, and move to a Python that it still runs on."""
    pythons = timeline.narrowed(
        case.plan.python.possible,
        (p for p in timeline.PYTHONS if timeline.minor(p) <= (7 if pin.startswith("pip") else 11)),
    )
    recipe = timeline.moved_to(case.recipe, case.recipe.date, pythons)
    return Remedy(recipe.adding(pins=[pin]), sentence)


@rule(PROJECT, r"No module named 'pip\.|module 'pip' has no attribute|'ParsedRequirement' object has no attribute")
def pip_internals(case: Case, match: Match[str]) -> Remedy:
    pin = "pip<20.1" if "Parsed" in match[0] else "pip<10"
    return _old_tool(case, pin, f"setup.py uses pip's insides, which have since moved, so it gets {pin}.")


@rule(
    BUILDING,
    r"use_2to3 is invalid|build_py_2to3|cannot import name 'Feature'|'list' object has no attribute 'splitlines'",
)
def old_setuptools_features(case: Case, match: Match[str]) -> Remedy:
    pin = "setuptools<46" if "Feature" in match[0] else "setuptools<57"
    return _old_tool(case, pin, f"setup.py relies on what setuptools has since dropped, so it gets {pin}.")


@rule((*BUILDING, "import", "call"), r"No module named 'pkg_resources'")
def pkg_resources_removed(case: Case, _: Match[str]) -> Remedy:
    return Remedy(
        case.recipe.adding(pins=["setuptools<81"]), "setuptools no longer has pkg_resources, so it is held back."
    )


@rule(
    BUILDING, MISSING_MODULE + r"|(?i:(?:install|requires?|needs?) `?(numpy|cython)\b[^\n]*(?:first|before|to build))"
)
def undeclared_build_dependency(case: Case, match: Match[str]) -> Remedy | NoRemedy | None:
    module = first_group(match)
    top = module.partition(".")[0]
    known = known_distribution(module) if match[1] else module.lower()
    name = known or name_of(top)
    if not name or top in NEVER_GUESSED | {"pkg_resources"} or case.stage == "setup":
        return None
    if case.dependency:
        recipe = case.recipe.adding(build_helpers=[(case.dependency, name)], requirements=[name])
        need = f"{case.dependency} needs {name} to build and does not say so"
    elif top in case.survey.packages:
        return None
    else:
        recipe, need = (
            case.recipe.adding(build_requirements=[name]),
            f"setup.py imports {top}, which it does not declare",
        )
    if known:
        return Remedy(recipe, f"{need}.")
    if own := own_module(case.survey.repository, top):
        return NoRemedy(own)
    objection = case.guesses.against_index(name, module)
    return not_guessed(module, objection) if objection else guessed(recipe, name, need, "the index")


@rule(
    PROJECT,
    r"No such file or directory: '([^']+)'|[Rr]eadme (?:file|path) `?([^`\n]+?)`? does not exist|file does not exist: (\S+)",
)
def file_left_out(case: Case, match: Match[str]) -> Remedy | None:
    source = case.survey.source
    name = posixpath.normpath(first_group(match).rpartition(f"/workspace/{source and source.name}/")[2])
    prose = name.upper().rpartition("/")[2].startswith(("README", "LICEN", "CHANGE", "HISTORY", "VERSION", "NEWS"))
    if name.startswith(("/", "..")) or not (prose or name.endswith((".txt", ".md", ".rst"))):
        return None
    content = ((source and source.version) or "0.0.1") if "VERSION" in name.upper() else ""
    command = f"mkdir -p {quote(posixpath.dirname(name) or '.')} && printf {quote(content)} > {quote(name)}"
    sentence = f"The build reads {name}, which the source lacks, so a placeholder is made."
    return Remedy(case.recipe.adding(steps=[Step(command, "before")]), sentence)


@rule(
    PROJECT,
    r"[Nn]ot a git repository|'git', 'describe'|git describe|unable to detect version|Invalid version: '(unknown|)'",
)
def version_from_git(case: Case, _: Match[str]) -> Remedy:
    source = case.survey.source
    tag = quote((source and source.version) or "0.0.1")
    git = "git -c user.name=toolmaker -c user.email=toolmaker@localhost"
    command = f"git init -q . && git add -A && {git} commit -qm source && {git} tag -a {tag} -m {tag}"
    sentence = "The build asks git for its version, so it gets a history of one tagged commit."
    return Remedy(case.recipe.adding(conda=["git"], steps=[Step(command, "before")]), sentence)


@rule(PROJECT, kind="broad")
def packaging_is_broken(case: Case, _: Match[str]) -> Remedy | None:
    if case.survey.compiled or not case.survey.packaging:
        return None
    recipe = replace(case.recipe, project="none", build_requirements=())
    recipe = recipe.adding(paths=case.survey.roots, requirements=case.survey.packaging.requirements)
    return Remedy(recipe, "The project does not build, but it is plain Python, so it is used where it lies.")
