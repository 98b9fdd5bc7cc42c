"""Compilers, and recipes for code that is not a Python library: make, CMake and R."""

import re
from email import message_from_string

from msgspec.structs import replace

from ..core.recipe import Recipe, Step
from ..sandbox.environments.requirements import name_of
from .knowledge import system_package
from .repository import SIDELINE, Repository
from .survey import Survey

# GCC 14 made errors of much that old C does.
GCC, OLD_GCC = "13", "9"
COMPILERS = ("gcc", "gxx", "gfortran")
_VARIABLES = (
    ("CC", "gcc"),
    ("CXX", "g++"),
    ("FC", "gfortran"),
    # Old conda Pythons name a linker and a sysroot that do not fit conda's own compilers.
    ("LDSHARED", "gcc -shared"),
    ("LDCXXSHARED", "g++ -shared"),
    ("CPATH", "$CONDA_PREFIX/include:$CONDA_PREFIX/include/eigen3"),
    ("LIBRARY_PATH", "$CONDA_PREFIX/lib"),
    ("LD_RUN_PATH", "$CONDA_PREFIX/lib"),  # not LDFLAGS, which numpy.distutils would put in place of its own
    ("CMAKE_PREFIX_PATH", "$CONDA_PREFIX"),
)
_PROGRAMS = (
    "PATH",
    ":".join([*(f"$TOOLMAKER_REPO{f}" for f in ("", "/bin", "/src", "/build", "/build/bin", "/build/src")), "$PATH"]),
)
_R_ITSELF = {"R", "base", "compiler", "datasets", "graphics", "grDevices", "grid", "methods", "parallel", "splines",
             "stats", "stats4", "tcltk", "tools", "utils"}  # fmt: skip


def with_compilers(recipe: Recipe, fortran: bool = False) -> Recipe:
    version = next((spec.split()[1] for spec in recipe.conda if spec.startswith("gcc ")), f"{GCC}.*")
    wanted = [f"{name} {version}" for name in COMPILERS[: 3 if fortran else 2]]
    # Python.h included crypt.h until 3.9.
    return recipe.adding(conda=[*wanted, "binutils", "make", "libxcrypt"], variables=_VARIABLES)


def with_old_compilers(recipe: Recipe) -> Recipe:
    return replace(
        recipe, conda=tuple(f"{name_of(s)} {OLD_GCC}.*" if name_of(s) in COMPILERS else s for s in recipe.conda)
    )


def for_compiling(recipe: Recipe, survey: Survey) -> Recipe:
    """Compilers, and the libraries whose headers the source includes and does not bring along."""
    repository = survey.repository
    sources = [name for name in repository.matching(r"[^/]+\.(c|h|cc|cpp|cxx|hpp)") if not SIDELINE.search(name)]
    own = {name.rpartition("/")[2] for name in sources}
    included = {
        h
        for name in sources[:500]
        for h in re.findall(r'(?m)^#\s*include\s*[<"](.+?)[>"]', repository.text(name, 2**14))
    }
    # Headers for MPI and the like are usually behind an #ifdef, and those libraries are large.
    libraries = {system_package(h) for h in included if h.rpartition("/")[2] not in own and not h.startswith("mpi")}
    return with_compilers(recipe, "Fortran" in survey.languages).adding(conda=sorted(filter(None, libraries)))


def r_package(name: str) -> str:
    return f"r-{name.lower()}"


def _compile_line(repository: Repository) -> str:
    """The README's own command for compiling, if the files that it names are there."""
    text = "".join(repository.text(name) for name in repository.matching(r"README[\w.]*")[:1])
    for line in re.findall(r"(?m)^[\s$>`]*((?:gcc|g\+\+|cc|gfortran) [\w ./=+*,-]+?)[\s`]*$", text):
        sources = re.findall(r"\S+\.(?:c|cc|cpp|cxx|f|f90)\b", line)
        if sources and all("*" in name or name.removeprefix("./") in repository for name in sources):
            return str(line)
    return ""


def for_other_languages(recipe: Recipe, survey: Survey) -> Recipe:
    repository = survey.repository
    description = message_from_string(repository.text("DESCRIPTION"))
    if description["Package"]:
        listed = ",".join(str(description.get(key, "")) for key in ("Depends", "Imports", "LinkingTo"))
        needs = [r_package(n) for n in re.findall(r"(?:^|,)\s*([\w.]+)", listed) if n not in _R_ITSELF]
        recipe = for_compiling(recipe, survey) if survey.compiled else recipe
        return recipe.adding(conda=["r-base", "r-jsonlite", *needs], steps=[Step("R CMD INSTALL --no-docs .")])
    if "R" in survey.languages and not survey.packages:
        return recipe.adding(conda=["r-base", "r-jsonlite"])
    if not survey.compiled:
        return recipe
    makefile = next(
        (name for name in repository.matching("(GNU)?makefile") if name.rpartition("/")[0] in ("", "src")), None
    )
    if "CMakeLists.txt" in repository:
        recipe, command = (
            recipe.adding(conda=["cmake <4"]),
            "cmake -B build -DCMAKE_BUILD_TYPE=Release && make -C build -j2",
        )
    elif makefile:
        command = "make -C src" if "/" in makefile else "make"
    elif "configure" in repository:
        command = "sh ./configure && make"
    elif not (command := _compile_line(repository)):
        return recipe
    return for_compiling(recipe, survey).adding(steps=[Step(command)], variables=[_PROGRAMS])
