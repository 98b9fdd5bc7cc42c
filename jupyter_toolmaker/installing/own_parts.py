"""Telling whether a missing module or program may be the repository's own, so that no package is taken for it."""

import os
import posixpath
import re

from .repository import Repository

_COMPILED = r"pyx|pyf|f|for|f77|f9[05]|f0[38]|c|cc|cpp|cxx|cu|i|rs|go|nim|jl"
_BUILD_FILES = r"(gnu)?makefile[^/]*|[^/]+\.(mk|cmake|sh|toml|cfg|md|rst)|cmakelists\.txt|meson\.build|sconstruct|(readme|install)[^/]*"
_MOST_FILES = 3000
_BUILD_IT = "Add --run with the command that builds it."

# How build files, READMEs and sources name a module that is built. NAME stands for the module.
_BUILDS_MODULE = (
    r"""(?:Extension|add_extension|extension_module|set_source)\(\s*(?:name\s*=\s*)?["'](?:[\w.]+\.)?NAME["']""",
    r"""\bmodule_?name\s*=\s*["']NAME["']""",
    r"(?i:f2py)(?:.|\\\n)*?\s-m\s*NAME\b",
    r"(?:PYBIND11_MODULE|PYBIND11_PLUGIN|BOOST_PYTHON_MODULE|NB_MODULE|(?i:\w+_add_(?:module|library)))\s*\(\s*NAME\b",
    r'\bPyInit_NAME\b|Py_InitModule\d?\s*\(\s*"NAME"',
    r"^\s*(?:%module(?:\(.*\))?|python module)\s+NAME\b",
    r"#\[pymodule\]\s*(?:pub )?fn NAME\b",
    r"(?<![\w.-])NAME\.(?:so|pyd)\b",
)
_BUILDS_PROGRAM = (
    r"\s-o\s*(?:\S*/)?NAME(?![\w.+/-])",
    r"""(?i:executable)\s*\(\s*["']?NAME(?![\w.+-])""",
    r"^\s*(?i:\w*(?:PROG|PROGRAM|TARGET|EXE|EXEC|EXECUTABLE|BIN|BINARY)S?)\s*[:+?]?=(?:.*\s)?NAME(?![\w.+/-])",
    r"""(?:^|["'])\s*NAME\s*=\s*["']?[\w.]+:\w""",  # an entry point
    r"^\s*(?i:program)\s+NAME\s*$",
)


def _mentioned_in(repository: Repository, name: str, files: str, patterns: tuple[str, ...]) -> str:
    """The first of these `files` in which one of the patterns holds for `name`, or ""."""
    pattern = re.compile("|".join(patterns).replace("NAME", re.escape(name)), re.MULTILINE)
    texts = ((file, repository.text(file)) for file in repository.matching(files)[:_MOST_FILES])
    return next((file for file, text in texts if name in text and pattern.search(text)), "")


def _folder_named(repository: Repository, name: str) -> str:
    """A folder of this name, in any case, that holds code or nothing at all. One of data or results provides nothing."""
    if code := repository.matching(rf"{re.escape(name)}/(.*/)?[^/]+\.(py|so|{_COMPILED})"):
        return re.sub(rf"(?i)((^|/){re.escape(name)})/.*", r"\1", code[0])
    for parent, folders, files in os.walk(repository.root):
        if not folders and not files and os.path.basename(parent).lower() == name.lower():
            return os.path.relpath(parent, repository.root)
    return ""


def _in_a_missing_submodule(repository: Repository, name: str) -> str:
    """What a submodule holds cannot be told from its name, so any that is missing counts, but for the manual's."""
    for path in re.findall(r"(?m)^\s*path\s*=\s*(.+?)\s*$", repository.text(".gitmodules")):
        if not re.match(r"docs?/|\.", path) and not any(file.startswith(f"{path}/") for file in repository.files):
            return (
                f"`{name}` may be in the repository's submodule {path}, which is missing. "
                f"Add --prepare with a command that fetches it."
            )
    return ""


def unbuilt_module(repository: Repository, name: str) -> str:
    """If the repository has the makings of this module, a sentence that says so and what to do. Otherwise ""."""
    stem = re.escape(name.strip("_") or name)  # SWIG makes `_name` of name.i
    found = repository.matching(rf"_?{stem}(_?module)?\.({_COMPILED}|py\.in|pyx\.in)")
    if generated := re.fullmatch(r"(\w+)_pb2(_grpc)?", name):
        found = repository.matching(rf"{generated[1].replace('_', '[_-]')}\.proto") or ["a .proto file"]
    elif generated := re.fullmatch(r"ui_(\w+)|(\w+)_(?:ui|rc)", name):
        found += repository.matching(rf"{generated[1] or generated[2]}\.(ui|qrc)")
    files = rf"{_BUILD_FILES}|[^/]+\.(py|h|hpp|{_COMPILED})"
    where = found[0] if found else _mentioned_in(repository, name, files, _BUILDS_MODULE)
    return where and f"`{name}` is the repository's own module (see {where}), and is not yet built. {_BUILD_IT}"


def own_module(repository: Repository, name: str) -> str:
    """If anything in the repository could provide this module, a sentence that says what, and what to do."""
    stem, own = re.escape(name), f"`{name}` seems to be the repository's own"
    if unbuilt := unbuilt_module(repository, name):
        return unbuilt
    if found := repository.matching(rf"{stem}(\.[\w-]+)?\.(so|pyd|dylib|dll|pyc)"):
        return f"{own}, but {found[0]} is not on the path or was built for another system. {_BUILD_IT}"
    if found := repository.matching(rf"{stem}\.ipynb"):
        return f"{own} notebook, {found[0]}. Add --run with a command that converts it to {name}.py."
    if found := repository.matching(rf"{stem}(-\d[^/]*)?\.(zip|egg|whl|tgz|tar(\.\w+)?)"):
        return f"{own}, packed in {found[0]}. Add --run with a command that unpacks it."
    links = [file for file in repository.matching(stem) if (repository.root / file).is_symlink()]
    if where := next(iter(repository.matching(rf"{stem}\.py") + links), "") or _folder_named(repository, name):
        spelt = posixpath.basename(where).removesuffix(".py")
        if spelt != name:
            return f"{own} {where}, in another letter case. Add --prepare with a command that renames it."
        empty = f"{own} {where}, which holds no such module. Add --prepare with a command that puts it there."
        return _in_a_missing_submodule(repository, name) or empty
    if where := _mentioned_in(repository, name, r"\.gitignore", (r"(?:^|/)NAME\.py\s*$",)):
        return f"{own}: {where} keeps {name}.py out of it. Add --prepare with a command that writes that file."
    return _in_a_missing_submodule(repository, name)


def own_program(repository: Repository, name: str, known: bool = False) -> str:
    """The same for a program. A `known` one, such as `make`, is the repository's only if a file has just that name."""
    if "/" in name:
        return f"`{name}` is the repository's own program, and is not yet built or not in that folder. {_BUILD_IT}"
    stem = re.escape(name)
    if found := [file for file in repository.matching(stem) if not known or posixpath.basename(file) == name]:
        return f'`{name}` is the repository\'s own {found[0]}, which is not on PATH. Add --run to copy it to "$CONDA_PREFIX/bin".'
    if known:
        return ""
    where = (
        next(iter(repository.matching(rf"{stem}\.({_COMPILED}|exe)")), "")
        or _mentioned_in(repository, name, r"(gnu)?makefile[^/]*|[^/]+\.mk", (r"^(?:\S*/)?NAME\s*:(?!=)",))
        or _mentioned_in(repository, name, rf"{_BUILD_FILES}|setup\.py|[^/]+\.(f|for|f\d\d)", _BUILDS_PROGRAM)
        or _folder_named(repository, name)
    )
    if where:
        return (
            f"`{name}` is the repository's own program (see {where}), and is not yet built or not on PATH. {_BUILD_IT}"
        )
    return _in_a_missing_submodule(repository, name)


def own_r_package(repository: Repository, name: str) -> str:
    """The same for an R package."""
    if where := _mentioned_in(repository, name, "DESCRIPTION", (r"^Package:\s*NAME\s*$",)):
        folder = posixpath.dirname(where) or "."
        return f"`{name}` is the repository's own R package, not yet installed. Add --run 'R CMD INSTALL {folder}'."
    if found := repository.matching(rf"{re.escape(name)}_\d[^/]*\.tar\.gz"):
        return f"`{name}` is the repository's own R package, not yet installed. Add --run 'R CMD INSTALL {found[0]}'."
    return _in_a_missing_submodule(repository, name)
