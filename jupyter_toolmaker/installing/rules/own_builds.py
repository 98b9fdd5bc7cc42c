"""Rules for the source's own modules, libraries and programs, which have to be built before they can be used."""

import posixpath
import re
from re import Match
from shlex import quote

from msgspec.structs import replace

from ...core.recipe import Step
from ..builds import build_of
from ..builds.build import Build, plain_name
from ..builds.modules import default_build
from ..builds.planning import builds_in, is_named, is_replaced, step_of, with_build
from ..builds.shell_lines import SOURCE
from ..builds.tools import setup_build
from ..knowledge import known_distribution, system_package
from ..repository import Repository
from ..toolchains import VENDORS, stand_in_step, with_compilers, with_mpi
from .rule import ANYWHERE, PROJECT, RUNNING, Case, NoRemedy, Remedy, first_group, rule

_MODULE = r"No module named '?([\w.]+)|cannot import name '?(\w+)"
_MAKES_A_MODULE = r"(?i)f2py|cython|swig|pybind|cffi|extension|\.so\b|-shared|\bmodule\b"
_LIBRARY = (
    r"cannot find -l([\w+-]+)|([\w.+-]+\.so)[\d.]*: (?:cannot open shared|invalid ELF|wrong ELF)"
    r"|([\w.+-]+\.(?:a|so|o))'?: (?:No such file|linker input file not found)"
)
_PROGRAM = (
    r"(?:No such file or directory|Exec format error|Permission denied): '([^'\n]+)'"
    r"|([\w.+-]+): (?:(?:command )?not found|No such file|cannot execute binary)|(?:find or load main class|access jarfile) (\S+)"
)
_NOT_FOUND = r": (?:(?:[Cc]ommand )?not found|No such file)"


def _has(case: Case, build: Build) -> bool:
    return step_of(build, case.recipe).command in (step.command for step in case.recipe.steps)


def _others_commands(case: Case) -> list[str]:
    """The set-up commands that the user or a model wrote."""
    planned = [step_of(build, case.plan.recipe) for build in case.plan.builds]
    given = [step.command for step in case.plan.recipe.steps if step not in planned]
    return given + [step.command for step in case.recipe.steps if step.when != "build" and step not in planned]


def _build_for(repository: Repository, name: str) -> Build | None:
    build = build_of(repository, name := plain_name(name))
    if not build or name in build.gives:
        return build
    # A Makefile mentions the system's libraries and programs too, and a setup.py the packages that it needs.
    own = repository.matching(rf"(lib)?{re.escape(name)}(/.*)?\.({SOURCE}|rs|go)")
    return build if own and not system_package(name) else None


def _module_build(repository: Repository, dotted: str) -> Build | None:
    name = dotted.rpartition(".")[2]
    if not name or known_distribution(dotted):
        return None
    build = _build_for(repository, name)
    if build and re.search(_MAKES_A_MODULE, f"{build.command} {build.text}"):  # and not a program of that name
        return build
    return None if repository.matching(rf"{re.escape(name)}\.py") else default_build(repository, name)


def _missing_build(repository: Repository, match: Match[str]) -> Build | None:
    if match[1] or match[2]:
        package = re.match(r"' from '([\w.]+)", match.string[match.end() :])
        return _module_build(repository, f"{package[1]}.{match[2]}" if package and match[2] else first_group(match))
    name = posixpath.basename(first_group(match))
    return _build_for(repository, name) if re.fullmatch(r"[\w+-]+(\.(a|so|o|x|e|exe|out|bin|jar))?", name) else None


@rule(PROJECT)
def build_comes_too_late(case: Case, _: Match[str]) -> Remedy | None:
    steps = case.recipe.steps
    later = ("build", "after") if case.stage == "metadata" else ("after",)
    late = [s for s in steps if s.when in later and any(part.kind != "setup" for part in builds_in(s.command))]
    if (
        not late
        or case.dependency
        or not re.search(r"(?i)cannot find|no such file|not (be )?found|missing|\bmake\b|first", case.line)
    ):
        return None
    # The user's earlier commands may prepare for it, so they move too.
    moved = [step for step in steps[: steps.index(late[-1]) + 1] if step.when in later]
    steps = tuple(
        replace(s, when="before" if case.stage == "metadata" else "build") if s in moved else s for s in steps
    )
    return Remedy(
        replace(case.recipe, steps=steps), f"The project's build needs `{late[-1].command}`, which now runs before it."
    )


@rule(ANYWHERE, f"{_MODULE}|{_LIBRARY}|{_PROGRAM}")
def own_part_is_not_built(case: Case, match: Match[str]) -> Remedy | NoRemedy | None:
    missing, module, recipe = first_group(match), bool(match[1] or match[2]), case.recipe
    if case.dependency or recipe.project == "published" or not (build := _missing_build(case.survey.repository, match)):
        return None
    name, step = posixpath.basename(missing), step_of(build, recipe)
    if step.command == case.package or (step.when == "after" and case.stage not in RUNNING):
        return None
    if _has(case, build) or is_replaced(build, _others_commands(case)):
        return None if case.stage == "setup" else _within_reach(case, build, match)
    if any(step in earlier.steps for earlier in (case.plan.recipe, *(r for _, r in case.tried))):
        return NoRemedy(f"`{name}` comes from that build.", blames=step.command)
    added = with_build(recipe, case.survey, build)
    if case.stage == "setup":  # the build that failed needs this one
        added = replace(added, steps=(step, *recipe.steps))
    if module and "." not in missing and match[1]:
        added = added.adding(paths=[] if build.folder in case.survey.roots[:1] else [build.folder])
    if build.kind == "default":
        how = f"Nothing says how to build `{name}`, so {build.origin} is compiled with the default options."
        return Remedy(added, how)
    return Remedy(added, f"`{name}` is not yet built, so `{step.command}` is run, following {build.origin}.")


def _within_reach(case: Case, build: Build, match: Match[str]) -> Remedy | NoRemedy | None:
    """It is built, but not where it is looked for."""
    recipe, running, missing = case.recipe, case.stage in RUNNING, first_group(match)
    name, module = posixpath.basename(missing), match[1] or match[2]
    in_place = recipe.adding(paths=case.survey.roots)
    if running and recipe.project == "build" and in_place != recipe and (module or "/site-packages/" in case.line):
        return Remedy(in_place, f"The packaging leaves out `{name}`, so the code is used where it lies.")
    if match[1] and "." not in missing:
        return Remedy(
            recipe.adding(paths=[build.folder]), f"`{name}` is built in {build.folder}, which is put on the path."
        )
    # A library that is asked for by its name alone is looked for in the system's folders.
    if not (match[3] or (match[4] and f"/{match[0]}" not in case.log)):
        unmade = f"The build from {build.origin} ran, but did not leave `{name}` where the code looks for it."
        return (
            NoRemedy(f"{unmade} Add --run with a command that builds or copies it there.")
            if name in case.line
            else None
        )
    files = quote(f"lib{name}.[as]*" if match[3] else f"{name}*")
    copy = f'find "$TOOLMAKER_REPO" -name {files} -exec cp {{}} "$CONDA_PREFIX/lib" \\;'
    loading = [("LD_LIBRARY_PATH", "$CONDA_PREFIX/lib")] if running else []
    recipe = recipe.adding(steps=[Step(copy, "after" if running else "build")], variables=loading)
    return Remedy(recipe, f"`{name}` is built but not installed, so it is copied into the environment.")


@rule(PROJECT, r"Metadata field Name not found|Multiple top-level \w+ discovered")
def setup_only_compiles(case: Case, _: Match[str]) -> Remedy | None:
    survey, recipe = case.survey, case.recipe
    build = setup_build(survey.repository, recipe.folder, "setup.py", ["python", "setup.py", "build_ext"])
    if not (build and survey.packaging) or case.dependency:
        return None
    needs = [*recipe.build_requirements, *survey.packaging.requirements]
    recipe = replace(recipe, project="none", build_requirements=()).adding(paths=survey.roots, requirements=needs)
    sentence = "Its setup.py describes no package and only compiles, so the code is built and used where it lies."
    return Remedy(recipe if _has(case, build) else with_build(recipe, survey, build), sentence)


@rule(
    ANYWHERE,
    rf"(?<![\w.+/-])(g77|g95|f77|f9[05]|{VENDORS}|clang(?:\+\+)?|(?:gcc|g\+\+|gfortran)-[\w.-]+){_NOT_FOUND}",
)
def authors_compiler(case: Case, match: Match[str]) -> Remedy:
    name = match[1]
    ours = "g++" if re.search(r"\+\+|icp", name) else "gcc" if re.search("ic[cx]|clang|gcc", name) else "gfortran"
    recipe = (with_mpi if name.startswith("mpi") else with_compilers)(case.recipe, ours == "gfortran")
    ours = {"g++": "mpicxx", "gcc": "mpicc", "gfortran": "mpifort"}[ours] if name.startswith("mpi") else ours
    recipe = recipe.adding(steps=[stand_in_step(ours, name)])
    return Remedy(recipe, f"The build asks for {name}, which is not to be had, so {ours} takes its place.")


@rule(ANYWHERE, rf"(?<![\w.+/-])mpi(cc|CC|cxx|c\+\+|f77|f90|fort|run|exec){_NOT_FOUND}|Could NOT find MPI")
def no_mpi(case: Case, _: Match[str]) -> Remedy:
    return Remedy(with_mpi(case.recipe, "Fortran" in case.survey.languages), "It needs MPI, so Open MPI is added.")


@rule(["setup"], r"(?i)no specific subroutine for the generic .mpi_")
def mpi_module_too_strict(case: Case, _: Match[str]) -> Remedy:
    folder = "$CONDA_PREFIX/include/unchecked-mpi"
    module = (
        f'mkdir -p "{folder}" && cd "{folder}" && printf "module mpi\\ninclude \'mpif.h\'\\nend module\\n" > mpi.f90 '
        "&& gfortran -I.. -c mpi.f90"
    )
    flags = [("OMPI_FCFLAGS", f"-I{folder} -I$CONDA_PREFIX/include -std=legacy")]
    sentence = "Open MPI's Fortran module checks arguments that other MPIs do not, so one made from mpif.h is used."
    return Remedy(case.recipe.adding(steps=[Step(module, "before")], variables=flags), sentence)


@rule(["setup"], kind="last")
def build_may_be_needless(case: Case, _: Match[str]) -> Remedy | None:
    build = next((b for b in case.plan.builds if step_of(b, case.recipe).command == case.package), None)
    # A missing module stops the import. A missing program may pass unnoticed, or show only in a later call.
    gives_modules = build and (build.kind == "setup" or re.search(r"f2py|cython", build.command))
    if not build or (is_named(build, case.survey, case.use) and not gives_modules):
        return None
    if case.recipe.project == "build" and build.kind != "setup":
        return None
    recipe = replace(case.recipe, steps=tuple(step for step in case.recipe.steps if step.command != case.package))
    return Remedy(recipe, f"`{case.package}` fails ({case.line}), so it is left out; the code may not need it.")
