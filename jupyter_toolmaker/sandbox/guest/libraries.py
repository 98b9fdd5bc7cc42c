"""Finding the file `data_LIBRARY.py` for a library's values, among ours and among those that other packages add.

Every kernel has the `CORE` libraries. The others are *optional*: their values are sent only to a side that has them.
"""

import functools
import importlib
import os
import sys
from typing import Any, Dict, List

CORE = ("datetime", "numpy", "pandas")
ARRAYS = ("astropy",)  # their values are numpy's arrays too, and in a result only those unless more is asked for
ENTRY_POINTS = "jupyter_toolmaker.data"
_PACKAGE = __name__.rpartition(".")[0]
IN_KERNEL = _PACKAGE != "_toolmaker"


def _ours() -> List[str]:
    return sorted(name[5:-3] for name in os.listdir(os.path.dirname(__file__)) if name.startswith("data_"))


@functools.lru_cache(maxsize=1)
def added() -> Dict[str, str]:
    """The files that the kernel's packages add, by library. In a sandbox they lie among ours."""
    if not IN_KERNEL:
        return {}
    import importlib.metadata

    ours, found = _ours(), {}
    for point in importlib.metadata.entry_points(group=ENTRY_POINTS):
        # Importing it would import its package, at the start of every worker.
        top, *inner = point.module.split(".")
        package = _located(top)
        if package and point.name.isidentifier() and point.name not in ours:
            places = [os.path.join(folder, *inner) + ".py" for folder in package.submodule_search_locations or ()]
            for path in filter(os.path.isfile, places if inner else [package.origin]):
                found[point.name] = path
    return found


def _located(name: str) -> Any:
    import importlib.util

    try:
        return importlib.util.find_spec(name)
    except ValueError:  # it is imported, and does not say from where
        return None


def installed() -> List[str]:
    """The optional libraries that this kernel has. None of them is imported to find out."""
    return _installed(len(sys.modules))


@functools.lru_cache(maxsize=1)
def _optional() -> List[str]:
    return [name for name in _ours() + sorted(added()) if name not in CORE]


@functools.lru_cache(maxsize=1)
def _installed(_imported: int) -> List[str]:
    """Looking takes longer than a call, so it is done again only when something more has been imported."""
    return [name for name in _optional() if sys.modules.get(name) or _located(name) is not None]


def _load_added(name: str, path: str) -> Any:
    import importlib.util

    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return sys.modules.setdefault(name, module)


@functools.lru_cache(maxsize=256)
def module_for(library: str) -> Any:
    """The module that encodes and decodes the library's values, or None."""
    name = "{}.data_{}".format(_PACKAGE, library)
    try:
        return importlib.import_module(name) if library.isidentifier() else None
    except ImportError as error:
        if not str(error).rstrip("'").endswith("data_" + library):
            raise
    return _load_added(name, added()[library]) if library in added() else None


@functools.lru_cache(maxsize=256)
def libraries_of(kind: type) -> List[str]:
    """The libraries that define a class and its bases, nearest first."""
    names = [str(own.__module__).partition(".")[0] for own in getattr(kind, "__mro__", (kind,))]
    names = ["numpy" if name == "mtrand" else name for name in names]  # as it was called before numpy 1.17
    return sorted(set(names) - {"builtins", "__builtin__"}, key=names.index)


def optional_library(value: Any) -> str:
    """The optional library that the value's class comes from, or ""."""
    for name in libraries_of(type(value)):  # type: ignore[arg-type]
        if name not in CORE and module_for(name):
            return name
    return ""


def distribution(library: str) -> str:
    """The name by which the library is installed."""
    return str(getattr(module_for(library), "DISTRIBUTION", library))
