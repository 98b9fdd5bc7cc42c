"""Everything that can be learnt about a source without running it."""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..core.lock import Source
from ..sandbox.environments.requirements import name_of
from .declarations import Declared, find_declarations, in_prose
from .python_packaging import Packaging, find_packaging
from .repository import SIDELINE, Repository

_COMPILED = {"C": r"c", "C++": r"cpp|cc|cxx", "Cython": r"pyx", "Fortran": r"f|f77|f9[05]|for"}
_LANGUAGES = _COMPILED | {"R": r"r", "MATLAB": r"m", "Julia": r"jl", "Java": r"java|jar", "Perl": r"pl|pm"}


@dataclass(frozen=True)
class Survey:
    source: Source | None
    repository: Repository
    packaging: Packaging | None
    declarations: list[Declared]
    languages: list[str]

    @property
    def compiled(self) -> bool:
        return bool(_COMPILED.keys() & self.languages)

    def is_only(self, language: str) -> bool:
        return self.languages == [language] and not self.repository.matching(r"[^/]+\.(py|ipynb)")

    @property
    def folder(self) -> str:
        return self.packaging.folder if self.packaging else ""

    @cached_property
    def roots(self) -> list[str]:
        """The folders that the source's own imports start from."""
        inner = (posixpath.join(self.folder, name) for name in ("src", "lib", "python"))
        used = [folder for folder in inner if self.repository.matching(rf"{re.escape(folder)}/.*\.py")]
        return list(dict.fromkeys(["", self.folder, *used]))

    @property
    def packages(self) -> list[str]:
        """The source's own top-level packages and, where it has none, its modules."""
        if self.repository.root_package and self.packaging:
            return [self.repository.root_package]
        found = [(posixpath.dirname(n), n) for n in self.repository.matching(r"__init__\.py") if not SIDELINE.search(n)]
        packages = [posixpath.basename(f) for f, _ in found if f and posixpath.dirname(f) in self.roots]
        modules = [name for name in self.repository.matching(r"[^/]+\.py") if posixpath.dirname(name) in self.roots]
        stems = (posixpath.basename(name).removesuffix(".py") for name in modules)
        return packages or [s for s in stems if s not in ("setup", "conftest", "__init__") and not s.startswith("test")]

    @property
    def own_names(self) -> set[str]:
        """The names under which the source itself could be asked for as a requirement."""
        return {name_of(named.name) for named in (self.packaging, self.source) if named}

    def summary(self) -> str:
        lines = [f"{len(self.repository.files):,} files" + "".join(f", {language}" for language in self.languages)]
        lines.append(
            f"Packaged as {self.packaging.name or 'a Python project'}" if self.packaging else "No Python packaging"
        )
        if self.declarations:
            lines.append("Needs are stated in " + ", ".join(declared.file for declared in self.declarations[:8]))
        return "\n".join(lines)


def survey(source: Source | None, tree: Path | None, paper: str = "") -> Survey:
    repository = Repository(tree / source.subdir if tree and source else None)
    packaging = find_packaging(repository)
    name = (packaging and packaging.name) or (posixpath.basename(source.subdir) or source.name if source else "")
    if "__init__.py" in repository and name.isidentifier() and not repository.import_folders(name):
        repository.root_package = name
    languages = [
        language
        for language, suffixes in _LANGUAGES.items()
        if any(not SIDELINE.search(name) for name in repository.matching(rf"[^/]+\.({suffixes})"))
    ]
    declarations = find_declarations(repository) + ([in_prose("the paper", " ".join(paper.split()))] if paper else [])
    return Survey(source, repository, packaging, declarations, languages)
