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
from ..builds.planning import builds_in, is_named, step_of, with_build
from ..knowledge import known_distribution, system_package
from ..toolchains import stand_in_step, with_compilers
from .rule import ANYWHERE, PROJECT, RUNNING, Case, NoRemedy, Remedy, first_group, rule

_MODULE = r"No module named '?([\w.]+)|cannot import name '?(\w+)"
_LIBRARY = (
    r"cannot find -l([\w+-]+)|([\w.+-]+\.so)[\d.]*: (?:cannot open shared|invalid ELF|wrong ELF)"
    r"|([\w.+-]+\.(?:a|so|o))'?: (?:No such file|linker input file not found)"
)
_PROGRAM = (
    r"(?:No such file or directory|Exec format error|Permission denied): '([^'\n]+)'"
    r"|([\w.+-]+): (?:(?:command )?not found|No such file|cannot execute binary)|(?:find or load main class|access jarfile) (\S+)"
)


def _has(case: Case, build: Build) -> bool:
    return step_of(build, case.recipe).command in (step.command for step in case.recipe.steps)


def _build_for(case: Case, missing: str, module: bool) -> Build | None:
    repository = case.survey.repository
    name = missing.rpartition(".")[2] if module else posixpath.basename(missing)
    if known_distribution(missing) if module else not re.fullmatch(r"[\w+-]+(\.(a|so|o|x|e|exe|out|bin|jar))?", name):
        return None
    build = build_of(repository, name := plain_name(name))
    default = default_build(repository, missing.rpartition(".")[2]) if module else None
    if build and name not in build.gives:
        # A Makefile mentions the system's libraries and programs too, and a setup.py the packages that it needs.
        sources = repository.matching(rf"(lib)?{re.escape(name)}(/.*|\.\w+)")
        build = build if sources and not system_package(name) and not (default and build.gives) else None
    return build or default


@rule(ANYWHERE, f"{_MODULE}|{_LIBRARY}|{_PROGRAM}")
def own_part_is_not_built(case: Case, match: Match[str]) -> Remedy | NoRemedy | None:
    missing, module, recipe = first_group(match), bool(match[1] or match[2]), case.recipe
    if case.dependency or recipe.project == "published" or not (build := _build_for(case, missing, module)):
        return None
    name, step = posixpath.basename(missing), step_of(build, recipe)
    if step.command == case.package or (step.when == "after" and case.stage not in RUNNING):
        return None
    if _has(case, build):
        return _within_reach(case, build, missing, module)
    if any(step in earlier.steps for earlier in (case.plan.recipe, *(r for _, r in case.tried))):
        return NoRemedy(f"`{name}` comes from that build.", blames=step.command)
    if any(builds_in(own.command)[:1] == builds_in(step.command)[-1:] for own in recipe.steps):
        return None  # the user's own command does it
    added = with_build(recipe, case.survey, build)
    if case.stage == "setup":  # the build that failed needs this one
        added = replace(added, steps=(step, *recipe.steps))
    if module and "." not in missing and match[1]:
        added = added.adding(paths=[] if build.folder in case.survey.roots[:1] else [build.folder])
    if build.kind == "default":
        how = f"Nothing says how to build `{name}`, so {build.origin} is compiled with the default options."
        return Remedy(added, how)
    return Remedy(added, f"`{name}` is not yet built, so `{step.command}` is run, following {build.origin}.")


def _within_reach(case: Case, build: Build, missing: str, module: bool) -> Remedy | None:
    """It is built, but not where it is looked for."""
    recipe, name = case.recipe, posixpath.basename(missing)
    if (
        recipe.project == "build"
        and case.stage in RUNNING
        and (module or "/site-packages/" in case.log.rpartition("Error")[2])
    ):
        sentence = f"The packaging leaves out `{name}`, so the code is used where it lies."
        if (in_place := recipe.adding(paths=case.survey.roots)) != recipe:
            return Remedy(in_place, sentence)
    if module:
        folders = [] if "." in missing else [build.folder]
        return Remedy(recipe.adding(paths=folders), f"`{name}` is built in {build.folder}, which is put on the path.")
    if not re.search(rf"(?m)(^|\s|-l){re.escape(name)}[\d.]*(: cannot open shared|: No such|$)", case.log) or not (
        ".so" in name or f"-l{name}" in case.log
    ):
        return None
    files = quote(f"{name}*" if ".so" in name else f"lib{name}.[as]*")
    copy = Step(
        f'find "$TOOLMAKER_REPO" -name {files} -exec cp {{}} "$CONDA_PREFIX/lib" \\;', step_of(build, recipe).when
    )
    sentence = f"`{name}` is built but not installed, so it is copied into the environment."
    return Remedy(
        recipe.adding(steps=[copy], variables=[("LD_LIBRARY_PATH", "$CONDA_PREFIX/lib")] * (case.stage in RUNNING)),
        sentence,
    )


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


@rule(
    ANYWHERE,
    r"(?<![\w.+/-])(g77|g95|f77|f9[05]|ifort|ifx|pgf90|icc|icpc|clang(?:\+\+)?|(?:gcc|g\+\+|gfortran)-[\w.-]+): (?:(?:[Cc]ommand )?not found|No such file)",
)
def authors_compiler(case: Case, match: Match[str]) -> Remedy:
    name = match[1]
    ours = "g++" if re.search(r"\+\+|icpc", name) else "gcc" if re.match("icc|clang|gcc", name) else "gfortran"
    recipe = with_compilers(case.recipe, ours == "gfortran").adding(steps=[stand_in_step(ours, name)])
    return Remedy(recipe, f"The build asks for {name}, which is not to be had, so {ours} takes its place.")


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
