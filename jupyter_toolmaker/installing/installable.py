"""Turning the dependencies that authors declare into ones that can be installed on this platform today."""

import re
from collections.abc import Iterable

from packaging.specifiers import SpecifierSet

from ..sandbox.environments.requirements import name_of, parse_requirement
from .knowledge import CPU_BUILDS, CUDA_ONLY, KNOWN_DISTRIBUTIONS, RENAMED, STANDARD

# What an export lists because conda, one operating system or the author's editor needed it.
_INCIDENTAL = re.compile(
    r"_.*|-.*|lib.*|m2w?.*|msys2.*|vs20.*|vc|ucrt|win(certstore|pty|-.*)|pywin.*|pypiwin32|appnope|mkl.*|intel.*|blas|llvm-openmp|ld-impl.*"
    r"|ca-certificates|openssl|readline|ncurses|sqlite|tk|xz|zlib|zstd|bzip2|tzdata|icu|qt.*|pyqt.*|xorg-.*|pip|wheel"
    r"|setuptools|python(-abi|-app)?|anaconda.*|conda.*|navigator.*|spyder.*|jupyter.*|notebook|nb(convert|format|client|classic)|ipykernel|numpy-base"
    r"|pkg-resources|enum34|futures|functools32"
)
_STILL_WANTED = {"librosa", "libsvm", "libsbml", "libpysal"}


def _is_incidental(name: str, gpu: bool) -> bool:
    if name in _STILL_WANTED:
        return False
    return bool(_INCIDENTAL.fullmatch(name) or (not gpu and CUDA_ONLY.match(name)))


def installable(lines: Iterable[str], gpu: bool) -> list[str]:
    """Clean up requirements: drop the author's local paths, update old names, and leave out CUDA without a GPU."""
    kept = []
    for requirement in filter(None, map(parse_requirement, lines)):
        name = name_of(requirement.name)
        if name in STANDARD or (_is_incidental(name, gpu) and not name.startswith("lib")):
            continue
        if (requirement.url or "").startswith("file:"):
            requirement.url = None
        if name in RENAMED and name not in ("opencv-python", "pytorch", "pytables", "matplotlib-base"):
            requirement.specifier = SpecifierSet()  # its versions are not the real package's
        requirement.name = RENAMED.get(name) or (None if gpu else CPU_BUILDS.get(name)) or requirement.name
        if not gpu:  # as in tensorflow[and-cuda] and jax[cuda12]
            requirement.extras = {extra for extra in requirement.extras if not re.search(r"cuda|gpu", extra)}
        # A local version such as +cu113 lives on another index.
        requirement.specifier = SpecifierSet(re.sub(r"\+[\w.]+", "", str(requirement.specifier)))
        kept.append(str(requirement))
    return kept


def from_conda(entries: list[str], imported: set[str], gpu: bool) -> tuple[list[str], list[str]]:
    """Split conda entries into pip requirements, where the index has the same package, and conda specs."""
    exported = sum(entry.count("=") == 2 and "==" not in entry for entry in entries) > len(entries) / 2
    requirements, specs = [], []
    for entry in entries:
        name = name_of(entry)
        # The build string belongs to the author's platform.
        version = re.sub(r"^(==?[^=]+)=.*|^ (\S+) .*", r"\1\2", re.sub(r"^[\w.-]+", "", entry.strip())).strip()
        version = f"={version}" if version[:1].isdigit() else version
        if RENAMED.get(name, CPU_BUILDS.get(name, name)) in KNOWN_DISTRIBUTIONS:
            requirements += installable([name + version], gpu)
        # An export lists indirect dependencies too, so only what the code mentions is surely wanted.
        elif not _is_incidental(name, gpu) and (not exported or name.replace("-", "_") in imported):
            specs.append(re.split(r"[\s<>=!~]", entry.strip())[0] + version)
    return requirements, specs
