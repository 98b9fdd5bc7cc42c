"""The commands that compile a source's own parts: those that its documents state, and those that its files imply."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from ..repository import SIDELINE, Repository
from .build import Build, inside, plain_names
from .instructions import Reader
from .makefiles import read_makefile
from .shell_lines import SOURCE, comments_of, stated_commands
from .tools import MOST_FILES, cmake_build, make_build, script_build, setup_build

_DOCUMENTS = (
    r"(read_?me|install(ation|ing)?|build(ing)?|compil(e|ing|ation))([_-]\w+)?(\.(md|rst|txt|org|markdown|linux))?"
)
_SCRIPTS = r"[\w-]*(install|build|compil|make|setup|f2py)[\w-]*\.(ba)?sh|compile"


def _documents(repository: Repository) -> list[str]:
    names = [name for name in repository.matching(_DOCUMENTS) if name.count("/") <= 3]
    ours = (
        n
        for n in names
        if not SIDELINE.search(n) or re.fullmatch(r"(?i)docs?/(source/)?(install|build|compil)[^/]*", n)
    )
    return [name for name in ours if not repository.text(name, 2).startswith("#!")][:MOST_FILES]


@lru_cache(4)
def stated_builds(repository: Repository) -> list[Build]:
    """The builds that READMEs and INSTALL files state, in their order. The shallowest documents come first."""
    found: dict[tuple[str, object], Build] = {}
    for name in _documents(repository):
        earlier = set(found)
        for build in Reader(repository, name).read(stated_commands(repository.text(name, 2**17))):
            if not any(build.gives and build.gives == found[key].gives for key in earlier):
                found.setdefault((build.folder, build.command), build)
    return list(found.values())


def _usual_builds(repository: Repository) -> Iterator[Build | None]:
    """What a programmer would try on seeing these files."""
    for name in repository.matching(r"CMakeLists\.txt")[:MOST_FILES]:
        if re.search(r"(?i)\bproject\s*\(|cmake_minimum", repository.text(name)) or "/" not in name:
            yield cmake_build(repository, name)
    for name in repository.matching(r"(gnu)?makefile")[:MOST_FILES]:
        yield make_build(repository, posixpath.dirname(name), name, [])
    for name in repository.matching(r"configure(\.ac)?")[:MOST_FILES]:
        folder = posixpath.dirname(name)
        if name.endswith("configure") or inside(folder, "configure") not in repository:
            first = "autoreconf -fi && " if name.endswith(".ac") else ""
            text = "\n".join(map(repository.text, repository.matching(r"Makefile\.(am|in)")[:MOST_FILES]))
            gives = " ".join(re.findall(r"_(?:PROGRAMS|(?:LT)?LIBRARIES)\s*=(.*)", text)).split()
            yield Build(folder, f"{first}sh ./configure && make", "configure", name, plain_names(gives), text)


def is_general(build: Build) -> bool:
    """Tell whether the source as a whole states this build, and not the README of one of its folders."""
    return "/" not in build.origin or bool(SIDELINE.search(build.origin))


def main_builds(repository: Repository) -> list[Build]:
    """The builds of the source as a whole: those stated, after the usual one unless they take its place."""
    stated = list(filter(is_general, stated_builds(repository)))
    usual = [build for build in _usual_builds(repository) if build and build.folder in ("", "src")]
    return stated if any(build.kind in ("make", "configure", "script") for build in stated) else usual[:1] + stated


def build_command(repository: Repository) -> str:
    return next((build.command_from("") for build in main_builds(repository)), "")


def _implied_builds(repository: Repository) -> Iterator[Build | None]:
    yield from _usual_builds(repository)
    for file in repository.matching(r"(gnu)?makefile")[:MOST_FILES]:
        for target in read_makefile(repository.text(file)).compiling_targets[:200]:
            yield make_build(repository, posixpath.dirname(file), file, [target]) if not target.endswith(".o") else None
    for file in repository.matching(r"\w*(setup|build|compile)\w*\.py")[:MOST_FILES]:
        folder, script = posixpath.split(file)
        yield setup_build(
            repository, folder, file, ["python", script, *(["build_ext"] if "setup(" in repository.text(file) else [])]
        )
    for file in repository.matching(_SCRIPTS)[:MOST_FILES]:
        yield script_build(repository, posixpath.dirname(file), file, [posixpath.basename(file)])


@lru_cache(4)
def _unstated_builds(repository: Repository) -> list[Build]:
    return [build for build in _implied_builds(repository) if build]


def _in_comments(repository: Repository, name: str) -> Iterator[Build]:
    """The line that compiles a file is often in a comment at its top, or in a script that also runs it."""
    for file in repository.matching(rf"[^/]+\.({SOURCE}|py|r|sh)")[:1000]:
        if name in (text := repository.text(file, 4000)):
            lines = (c for c in stated_commands(comments_of(text)) if c.kind in ("compiler", "files"))
            yield from Reader(repository, file).read(lines)


def build_of(repository: Repository, name: str) -> Build | None:
    """The authors' way to build the module, library or program of this plain name."""
    stated = stated_builds(repository)
    if build := next((build for build in stated if name in build.gives), None):
        return build
    mentions = re.compile(rf"(?<![\w-])(lib)?{re.escape(name)}(?![\w-])").search
    unstated = [*_unstated_builds(repository), *_in_comments(repository, name)]
    giving = next((build for build in unstated if name in build.gives), None)
    # A stated `make` or script may reach it through others.
    general = (build for build in stated if build.kind != "compiler" and mentions(build.text))
    unread = (build for build in unstated if not build.gives and mentions(build.text))
    return giving or next(general, None) or next(unread, None)
