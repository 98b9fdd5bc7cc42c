"""Compilers, and the libraries that compiled code needs."""

import re
from shlex import quote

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
VENDORS = r"(?:mpi)?(?:ifort|ifx|icc|icx|icpc|icpx)|pgf90|pgfortran"
INTEL_MODULES = "$CONDA_PREFIX/lib/intel-modules"
# Intel's options in GCC's spelling; -O2 is its default. Those that only tune or check are dropped, and GCC objects to any other.
_TRANSLATION = """\
while [ $# -gt 0 ]; do
  case $1 in
    -r8|-autodouble) words+=(-fdefault-real-8 -fdefault-double-8);;
    -i8) words+=(-fdefault-integer-8);;
    -qopenmp|-openmp|-fiopenmp|-mp) words+=(-fopenmp);;
    -fpp) words+=(-cpp);;
    -free|-FR) words+=(-ffree-form);;
    -fixed|-FI) words+=(-ffixed-form);;
    -132|-extend[-_]source) words+=(-ffixed-line-length-132); [ "$2" = 132 ] && shift;;
    -save) words+=(-fno-automatic);;
    -zero) words+=(-finit-local-zero);;
    -fast) words+=(-O3);;
    -module) words+=("-J$2"); shift;;
    -convert) words+=("-fconvert=${2/_/-}"); shift;;
    -mkl*|-qmkl*) libraries="-llapack -lblas";;
    -assume) case $2 in byterecl|buffered_io) shift;; *) words+=("$1");; esac;;
    -fp-model|-diag-disable|-align) shift;;
    -check|-warn|-debug|-heap-arrays) case $2 in -*|*.*) ;; *) shift;; esac;;
    -fp-model=*|-diag-*|-x[A-Z]*|-xhost|-ax*|-ip|-ipo|-traceback|-*-intel|-*prec-div|-unroll*|-ftz|-fpe*|-CB|-nologo) ;;
    *) words+=("$1");;
  esac
  shift
done
"""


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
    path = f'"$CONDA_PREFIX/bin/{theirs}"'
    if not re.fullmatch(VENDORS, theirs):
        return Step(f"ln -sf {ours} {path}", "before")
    lenient = " -std=legacy -fdec -ffree-line-length-none" * ("fort" in ours)
    modules = f'[ -d "{INTEL_MODULES}" ] && words+=("-I{INTEL_MODULES}" "-L{INTEL_MODULES}" -lifport)'
    script = f'#!/bin/bash\n{_TRANSLATION}{modules}\nexec {ours} -O2{lenient} "${{words[@]}}" $libraries'
    return Step(f"printf '%s\\n' {quote(script)} > {path} && chmod +x {path} # {ours} for {theirs}", "before")


def stand_ins(recipe: Recipe) -> list[tuple[str, str]]:
    commands = "\n".join(step.command for step in recipe.steps)
    linked = re.findall(r'(?m)^ln -sf (gcc|g\+\+|gfortran) "\$CONDA_PREFIX/bin/(.+)"$', commands)
    return linked + re.findall(rf'(?m)" # (\S+) for ({VENDORS})$', commands)


def with_mpi(recipe: Recipe, fortran: bool) -> Recipe:
    """Open MPI, set to use our compilers and to run in a sandbox, where the user is root and there is no other host."""
    variables = {
        "OMPI_CC": "gcc", "OMPI_CXX": "g++", "OMPI_FC": "gfortran", "OMPI_MCA_plm": "isolated", "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_pml": "ob1", "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }  # fmt: skip
    return with_compilers(recipe, fortran).adding(conda=["openmpi 4.*"], variables=variables.items())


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
