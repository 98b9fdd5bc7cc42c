"""Putting builds into a recipe, with the toolchain that each needs."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from ...core.recipe import Recipe, Step
from ..code_use import CodeUse
from ..knowledge import system_package
from ..survey import Survey
from ..timeline import minor
from ..toolchains import AUTOTOOLS, for_compiling, with_compilers
from . import build_command, build_of, is_general, main_builds, stated_builds
from .build import Build, inside, plain_name, plain_names
from .shell_lines import BUILDING, COMPILER, Command, commands_in
from .tools import outputs_of

# What a build mentions, and the package that it then needs.
_FROM_CONDA = {
    r"\bcmake\b": ("cmake <4",),
    r"\bauto(re)?conf\b|\baclocal\b": AUTOTOOLS,
    r"\bjavac\b|^ant\b": ("openjdk",),
    r"(^|&& )ant\b": ("ant",),
    r"\bswig\b": ("swig",),
    r"\bcargo build": ("rust",),
    r"\bgo build": ("go-nocgo",),
    r"\bR CMD\b": ("r-base",),
    r"\bpkg-config\b": ("pkg-config",),
}
_FROM_INDEX = {r"f2py|numpy": "numpy", r"(?i)cython": "cython", r"pybind11": "pybind11", r"\bcffi\b": "cffi"}
_NEEDS_COMPILERS = (
    rf"(?<![\w.-])({COMPILER})(?![\w-])|f2py|(?i:cython)|\b(c?make|configure|SHLIB|cargo|build_ext|cffi)\b"
)


def step_of(build: Build, recipe: Recipe) -> Step:
    # The project's own setup.py goes second, and then finds its extensions already compiled.
    projects = build.kind == "setup" and recipe.project == "build" and build.folder == recipe.folder
    return Step(build.command_from(recipe.folder), "after" if projects else "build")


def with_build(recipe: Recipe, survey: Survey, build: Build) -> Recipe:
    text = build.command + "\n" + re.sub(r"(?m)^\s*#.*", "", build.text)
    only_java = "javac" in text and not survey.repository.matching(r"[^/]+\.(c|cc|cpp|cxx|f|f90)")
    if only_java:
        recipe = recipe.adding(conda=["make"] if "make" in text else [])
    elif re.search(_NEEDS_COMPILERS, text):
        recipe = with_compilers(for_compiling(recipe, survey), bool(re.search(r"f2py|gfortran", text)))
    conda = [package for sign, packages in _FROM_CONDA.items() if re.search(sign, text) for package in packages]
    # A Makefile's libraries are often for other targets or systems, so those wait for the linker's complaint.
    conda += filter(None, map(system_package, re.findall(r"\s-l(\w+)", build.command)))
    tools = [name for sign, name in _FROM_INDEX.items() if re.search(sign, text)]
    tools += ["meson", "ninja"] if "f2py" in text and minor(recipe.python) >= 12 else []
    stated = {re.split(r"[\s<>=!]", spec)[0] for spec in recipe.conda}
    recipe = recipe.adding(conda=[s for s in conda if s.split()[0] not in stated], requirements=tools)
    if build.kind not in ("setup", "default") and not re.match(r"f2py|cythonize", build.command):
        places = (inside(build.folder, name) for name in (".", "bin", "src", "build", "build/bin", "build/src"))
        folders = (posixpath.join("$TOOLMAKER_REPO", place).rstrip("/") for place in places)
        recipe = recipe.adding(variables=[("PATH", ":".join([*folders, "$PATH"]))])
    return recipe.adding(steps=[step_of(build, recipe)])


def is_named(build: Build, survey: Survey, use: CodeUse) -> bool:
    """Tell whether the code that would run names something that the build gives."""
    code = "\n".join([use.code or "", *map(survey.repository.code, use.files[:300])])
    return any(re.search(rf"(?<![\w-])(lib)?{re.escape(name)}(?![\w-])", code) for name in build.gives if len(name) > 1)


def _for_linking(survey: Survey) -> Iterator[Build]:
    """The builds of the source's own libraries that its setup.py links against."""
    text = survey.packaging.text if survey.packaging else ""
    if "build_clib" in text or re.search(r"\b(subprocess|os\.system)\b", text):
        return  # it builds them itself
    listed = " ".join(re.findall(r"\blibraries\s*=\s*\[([^\]]*)\]", text))
    names = [*re.findall(r"""["']([\w+-]+)["']""", listed), *re.findall(r"""["']-l([\w+-]+)""", text)]
    for name in dict.fromkeys([*names, *map(plain_name, re.findall(r"\blib[\w+-]+\.(?:a|so)\b", text))]):
        if len(name) > 1 and (build := build_of(survey.repository, name)) and name in build.gives:
            yield build


def _wanted(recipe: Recipe, survey: Survey, use: CodeUse) -> list[Build]:
    repository = survey.repository
    stated = stated_builds(repository)
    if recipe.project == "build":
        # A package's README also has builds for its developers, and its packaging compiles what it can by itself.
        compiles = survey.packaging and re.search(
            r"(?i)extension|ext[-_]modules|meson|scikit.build|cffi", survey.packaging.text
        )
        in_place = [b for b in stated if b.kind == "setup" and is_general(b)]
        named = [] if compiles else [build for build in stated if is_named(build, survey, use)]
        return [*_for_linking(survey), *named, *in_place]
    whole = main_builds(repository) if Step(build_command(repository)) in recipe.steps else filter(is_general, stated)
    return [*whole, *(build for build in stated if is_named(build, survey, use))]


def builds_in(command: str) -> list[Command]:
    return [part for part in commands_in(command) if part.kind in (*BUILDING, "script")]


def _does_the_same(part: Command, build: Build) -> bool:
    if part.words[0] not in (ours.words[0] for ours in builds_in(build.command)):
        return False
    if part.kind != "make":
        return part.kind != "compiler" or bool(plain_names(outputs_of(part)) & build.gives)
    targets = {
        word
        for before, word in pairwise(part.words)
        if before not in ("-C", "-f", "-j") and not re.search("^-|=", word)
    }
    return targets <= {"all"} or bool(plain_names(targets) & build.gives or targets & {*build.command.split()})


def is_replaced(build: Build, commands: Sequence[str]) -> bool:
    """Tell whether one of the user's commands does this build. After ours, theirs would find nothing left to do."""
    here = (c for c in commands if (build.folder in c if build.folder else not re.search(r"\bcd |\s-C", c)))
    return any(_does_the_same(part, build) for command in here for part in builds_in(command))


def with_planned_builds(recipe: Recipe, survey: Survey, use: CodeUse, own: Sequence[str]) -> tuple[Recipe, list[Build]]:
    """Add the builds that the code may need, except those that the user's `own` commands do."""
    if recipe.project == "published":
        return recipe, []
    wanted = list(dict.fromkeys(_wanted(recipe, survey, use)))
    builds = [build for build in wanted if not is_replaced(build, own)]
    # A language's module may have added the first of them, and the user's commands come after all of them.
    known = {Step(build.command_from("")) for build in wanted}
    kept = [step for step in recipe.steps if step not in known or step.command in own]
    recipe = replace(recipe, steps=())
    for build in wanted:
        added = with_build(recipe, survey, build)
        recipe = added if build in builds else replace(added, steps=recipe.steps)
    return recipe.adding(steps=kept), builds
