"""A build for a module whose Fortran or Cython source is there, though nothing says how to compile it."""

import posixpath
import re
from dataclasses import replace
from shlex import join

from ..repository import SIDELINE, Repository
from .build import Build, relative
from .shell_lines import FORTRAN

BY_DEFAULT = "# default options for"  # ends such a command, so that a recipe shows it
# f2py takes a kind that it cannot work out for single precision, and the module then gives wrong numbers.
_REFUSE_UNKNOWN_KINDS = (
    """awk '{ print } /is mapped to C "float"/ { unknown = $2 } END { if (unknown) """
    """{ print "f2py: error: the precision of " unknown " is not known"; exit 1 } }'"""
)


def _with_used_modules(repository: Repository, file: str) -> list[str]:
    """A Fortran file, after the files that define the modules which it uses."""
    defined = {
        module.lower(): name
        for name in reversed(repository.matching(rf"[^/]+\.({FORTRAN})")[:500])
        for module in re.findall(r"(?im)^\s*module\s+(\w+)\s*(?:!.*)?$", repository.text(name))
    }
    ordered, seen = list[str](), set[str]()

    def visit(name: str) -> None:
        seen.add(name)
        for module in re.findall(r"(?im)^\s*use[\s:]+(\w+)", repository.text(name)):
            if (other := defined.get(module.lower())) and other not in seen:
                visit(other)
        ordered.append(name)

    visit(file)
    return ordered


def _f2py(repository: Repository, module: str, file: str) -> Build | None:
    folder, text = posixpath.dirname(file), repository.text(file)
    if not re.search(r"(?i)\b(subroutine|function)\s+\w", text):
        return None
    signatures = [
        name for name in repository.matching(rf"{re.escape(module)}\.pyf") if posixpath.dirname(name) == folder
    ]
    files = [f"./{relative(name, folder)}" for name in (*signatures, *_with_used_modules(repository, file))]
    lapack = ["-llapack", "-lblas"] if re.search(r"(?i)call\s+[sdcz](ge|sy|he|po|tr)[a-z]{2,3}\s*\(", text) else []
    command = join(["f2py", "-c", *([] if signatures else ["-m", module]), *files, *lapack])
    return Build(
        folder, f"set -o pipefail && {command} 2>&1 | {_REFUSE_UNKNOWN_KINDS}", "default", file, frozenset([module])
    )


def _cythonize(repository: Repository, module: str, file: str) -> Build | None:
    folder, name = posixpath.split(file)
    if not (text := repository.text(file)).strip():
        return None
    command = join(["cythonize", "-i", *(["--cplus"] if "libcpp" in text else []), f"./{name}"])
    if re.search(r"cimport numpy|from numpy\S* cimport", text):
        command = f"""CPATH="$CPATH:$(python -c 'import numpy; print(numpy.get_include())')" {command}"""
    return Build(folder, command, "default", file, frozenset([module]), text)


def default_build(repository: Repository, module: str) -> Build | None:
    """None if there is no such source, or if several files could be it."""
    files = repository.matching(rf"{re.escape(module)}\.(pyx|{FORTRAN})")
    files = [name for name in files if not SIDELINE.search(name)] or files
    if len(files) != 1:
        return None
    build = (_cythonize if files[0].lower().endswith(".pyx") else _f2py)(repository, module, files[0])
    return build and replace(build, command=f"{build.command} {BY_DEFAULT} {module}")
