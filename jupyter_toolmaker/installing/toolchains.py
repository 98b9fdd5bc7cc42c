"""Compilers, and the libraries that compiled code needs."""

import re

from msgspec.structs import replace

from ..core.recipe import Recipe, Step
from ..sandbox.environments.requirements import name_of
from .knowledge import system_package
from .repository import SIDELINE
from .survey import Survey

# GCC 14 made errors of much that old C does.
GCC, OLD_GCC = "13", "9"
COMPILERS = ("gcc", "gxx", "gfortran")
# autoreconf calls the others, and each missing one would cost a round.
AUTOTOOLS = ("autoconf", "automake", "libtool", "pkg-config", "make")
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


def with_compilers(recipe: Recipe, fortran: bool = False) -> Recipe:
    version = next((spec.split()[1] for spec in recipe.conda if spec.startswith("gcc ")), f"{GCC}.*")
    wanted = [f"{name} {version}" for name in COMPILERS[: 3 if fortran else 2]]
    # Python.h included crypt.h until 3.9.
    return recipe.adding(conda=[*wanted, "binutils", "make", "libxcrypt"], variables=_VARIABLES)


def with_old_compilers(recipe: Recipe) -> Recipe:
    return replace(
        recipe, conda=tuple(f"{name_of(s)} {OLD_GCC}.*" if name_of(s) in COMPILERS else s for s in recipe.conda)
    )


def stand_in_step(ours: str, theirs: str) -> Step:
    """A step that makes one of our compilers answer to the name of the authors'."""
    return Step(f'ln -sf {ours} "$CONDA_PREFIX/bin/{theirs}"', "before")


def stand_ins(recipe: Recipe) -> list[tuple[str, str]]:
    commands = "\n".join(step.command for step in recipe.steps)
    return re.findall(r'(?m)^ln -sf (gcc|g\+\+|gfortran) "\$CONDA_PREFIX/bin/(.+)"$', commands)


def for_compiling(recipe: Recipe, survey: Survey) -> Recipe:
    """Add compilers, and the libraries whose headers the source includes but does not contain."""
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
