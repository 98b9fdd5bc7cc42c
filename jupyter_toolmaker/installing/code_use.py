"""Finding which of the source's files, and which outside packages, a tool's code uses."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..core import syntax
from ..core.spec.names import imported_modules
from ..sandbox.environments.requirements import name_of
from .installable import installable
from .knowledge import HUGE_PACKAGES, STANDARD, known_distribution
from .repository import SIDELINE
from .survey import Survey


@dataclass(frozen=True)
class CodeUse:
    files: list[str]  # the source's files that would run
    paths: list[str]  # the source's folders that must be on sys.path
    distributions: list[str]
    code: str | None = None  # the tool's


def _core_of(name: str) -> str:
    return re.sub(r"^python-|^py|-python$|-?py$|-", "", name_of(name))


def named_by_authors(survey: Survey) -> list[str]:
    """The packages that any of the source's files say to install, be it only in a README's `pip install`."""
    own = survey.own_names
    lines = installable((line for declared in survey.declarations for line in declared.installs), gpu=False)
    return [name for name in dict.fromkeys(name_of(line) for line in lines if "@" not in line) if name not in own]


def _distributions(survey: Survey, modules: list[str]) -> Iterator[str]:
    named = {_core_of(name): name for name in named_by_authors(survey)}
    for module in modules:
        top = module.partition(".")[0]
        if known := known_distribution(module):
            yield known
        elif _core_of(top) in named and not survey.repository.import_folders(top, True):
            yield named[_core_of(top)]


def use_of(survey: Survey, code: str | None) -> CodeUse:
    """Find what `code` uses. With no code yet, start from the source's packages, or its scripts if it is unpackaged."""
    repository, paths = survey.repository, survey.roots
    everything = [name for name in repository.matching(r"[^/]+\.(py|ipynb)") if not name.endswith("setup.py")]
    if code is not None:
        imports = imported_modules(syntax.parse(code).body, optional=True)  # the examples may not reach every branch
        named = set(re.findall(r"([\w.-]+\.(?:py|ipynb))\b", code))
        scripts = [name for name in everything if posixpath.basename(name) in named]
    elif survey.packaging:
        imports, scripts = survey.packages, []
    else:
        imports, scripts = [], [name for name in everything if not SIDELINE.search(name)][:200] or everything[:50]
    tops = {name.partition(".")[0] for name in imports if not known_distribution(name)} - STANDARD
    folders = [repository.import_folders(top) for top in sorted(tops)]
    paths = list(dict.fromkeys([*paths, *(found[0] for found in folders if found and not set(found) & set(paths))]))
    files, outside = repository.follow_imports(imports, scripts, paths)
    wanted = list(dict.fromkeys(_distributions(survey, outside)))
    if code is None and not survey.packaging:
        texts = [repository.code(name) for name in scripts]
        wanted = [d for d in wanted if d not in HUGE_PACKAGES or sum(d in text for text in texts) * 4 >= len(texts)]
    return CodeUse(files, paths, wanted, code)
