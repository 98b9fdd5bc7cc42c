"""Known facts about packages, loaded from `knowledge.toml`."""

import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
_IMPORTS: dict[str, str] = {name: name for name in _TABLES["familiar"].split()} | _TABLES["imports"]
KNOWN_DISTRIBUTIONS = frozenset(map(canonicalize_name, _IMPORTS.values()))
WHEELS_ONLY = tuple(_TABLES["wheels_only"].split())
HUGE_PACKAGES = frozenset(_TABLES["giants"].split())
PYTHON2_MODULES = frozenset(_TABLES["python2_modules"].split())
RENAMED: dict[str, str] = _TABLES["renamed"]
BACKPORTS: dict[str, str] = _TABLES["backports"]
CPU_BUILDS: dict[str, str] = _TABLES["cpu"]
CUDA_ONLY = re.compile(_TABLES["cuda_only"])
STANDARD = sys.stdlib_module_names | {"distutils", "imp", "cgi", "imghdr", "toolmaker_notebooks"}


@dataclass(frozen=True)
class Removal:
    what: str
    error: str
    until: str
    pin: str = ""
    use: str = ""
    minor: bool = False


REMOVALS = sorted((Removal(**entry) for entry in _TABLES["removed"]), key=lambda removal: removal.until)


def known_distribution(module: str) -> str | None:
    parts = module.split(".")
    return _IMPORTS.get(".".join(parts[:2])) or _IMPORTS.get(parts[0])


def system_package(name: str) -> str | None:
    """The conda package that provides a header, a library or a program."""
    return next((package for package, pattern in _TABLES["system"].items() if re.fullmatch(pattern, name)), None)
