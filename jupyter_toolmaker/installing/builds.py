"""The command that compiles a source with no packaging."""

import re

from .repository import Repository


def _compile_line(repository: Repository) -> str:
    """The README's own command for compiling, if the files that it names are there."""
    text = "".join(repository.text(name) for name in repository.matching(r"README[\w.]*")[:1])
    for line in re.findall(r"(?m)^[\s$>`]*((?:gcc|g\+\+|cc|gfortran) [\w ./=+*,-]+?)[\s`]*$", text):
        sources = re.findall(r"\S+\.(?:c|cc|cpp|cxx|f|f90)\b", line)
        if sources and all("*" in name or name.removeprefix("./") in repository for name in sources):
            return str(line)
    return ""


def build_command(repository: Repository) -> str:
    if "CMakeLists.txt" in repository:
        return "cmake -B build -DCMAKE_BUILD_TYPE=Release && make -C build -j2"
    for name in repository.matching("(GNU)?makefile"):
        if (folder := name.rpartition("/")[0]) in ("", "src"):
            return "make -C src" if folder else "make"
    return "sh ./configure && make" if "configure" in repository else _compile_line(repository)
