"""Checking that a fork of a process which has already run the imports behaves like a fresh process."""

import contextlib
import itertools
import os
import stat
import sys
import types
from typing import Any, Dict, Iterator, List, Set

from . import descendants

# Importing one of these sooner than the code does changes nothing, as long as the variables are the same.
_LIBRARIES = {
    "numpy", "scipy", "pandas", "sklearn", "statsmodels", "matplotlib", "mpl_toolkits", "networkx", "PIL", "h5py",
    "joblib", "dateutil", "pytz", __package__,
}  # fmt: skip
_STANDARD = os.path.dirname(os.__file__) + "/"
_ITEMS, _DEPTH = 50, 4


def _file(module: Any) -> str:
    path = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
    return path if isinstance(path, str) else ""


def is_library(name: str) -> bool:
    top = name.partition(".")[0]
    path = _file(sys.modules.get(top))
    standard = path.startswith(_STANDARD) and "site-packages" not in path and top not in ("this", "antigravity")
    theirs = path.startswith(os.environ["TOOLMAKER_REPO"] + "/")
    # matplotlib reads its settings from whichever folder the code has entered by then.
    theirs = theirs or (top == "matplotlib" and os.path.exists(os.environ["TOOLMAKER_REPO"] + "/matplotlibrc"))
    known = standard or top in sys.builtin_module_names or (top in _LIBRARIES and not theirs)
    return known and not name.endswith("__main__")


def own_modules() -> Dict[str, Any]:
    """The tool's code, and the modules of its source."""
    installed: Set[str] = set()
    with contextlib.suppress(OSError), open(sys.prefix + "/.toolmaker-record", encoding="utf-8") as record:
        installed = {line.partition(",")[0].partition("/")[0].partition(".")[0] for line in record}
    repository = os.environ["TOOLMAKER_REPO"] + "/"
    return {
        name: module
        for name, module in list(sys.modules.items())
        if name == "__tool__"
        or (
            _file(module)
            and (name.partition(".")[0] in installed or os.path.abspath(_file(module)).startswith(repository))
        )
    }


def _held(value: Any, own: Dict[str, Any]) -> Iterator[Any]:
    kind = type(value)
    if issubclass(kind, (list, tuple)):
        return itertools.islice(value, _ITEMS)
    if issubclass(kind, dict):
        return itertools.islice(dict.values(value), _ITEMS)
    if kind is types.FunctionType:
        cells = []
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):
                cells.append(cell.cell_contents)
        return iter([value.__defaults__, value.__kwdefaults__, *cells])
    module = (value if issubclass(kind, type) else kind).__module__
    if module in own or kind.__name__ in ("Namespace", "SimpleNamespace"):
        return (item for name, item in list(vars(value).items()) if not name.startswith("__") or name == "__init__")
    return iter(())


def _summary(value: Any, own: Dict[str, Any], seen: Dict[int, Any], depth: int = 0) -> Any:
    kind = type(value)
    if kind in (str, bytes, bool) or (kind is int and not 2**46 < value < 2**48):  # those in between are addresses
        return hash(value)
    if kind in (float, complex) or str(kind.__module__).partition(".")[0] in ("datetime", "pathlib", "uuid"):
        return hash(str(value))
    if depth > _DEPTH or id(value) in seen:
        return 0
    seen[id(value)] = value
    with contextlib.suppress(Exception):
        if kind.__name__ == "SeedSequence":
            return hash(str(value.entropy))
        if kind.__module__ == "numpy" and not value.dtype.hasobject:
            return hash(value.flat[:1000].tobytes())
        return hash(tuple(_summary(item, own, seen, depth + 1) for item in _held(value, own)))
    return 0


def constants() -> Dict[str, Any]:
    """Hash the values in the tool's own modules, to detect any that depend on the time, chance or the folder."""
    own, summaries, clock = own_modules(), {}, False
    for name, module in own.items():
        values = [item for key, item in list(vars(module).items()) if not key.startswith("__")]
        values += vars(module).get("__opening__", {}).values()
        seen: Dict[int, Any] = {}
        summaries[name] = hash(tuple(_summary(item, own, seen) for item in values))
        clocks = [sys.modules.get("time"), sys.modules.get("datetime")]
        clocks += [getattr(clocks[0], "time", None), getattr(clocks[1], "datetime", None)]
        clock = clock or any(item is found for item in values for found in clocks if found)
    return {"modules": summaries, "clock": clock}


def descriptors() -> List[Any]:
    """List the open files and shared memory of this process, which its forks would share."""
    found: List[Any] = []
    for number in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            status = os.fstat(int(number))
            if not (stat.S_ISCHR(status.st_mode) and os.major(status.st_rdev) == 1):  # /dev/null, /dev/urandom
                found.append((status.st_dev, status.st_ino))
    with open("/proc/self/maps") as maps:
        return found + [line.split()[0] for line in maps if line.split()[1] == "rw-s"]


def obstacle(before: List[Any]) -> str:
    """Say why this process is unsafe to fork, or return "". `before` is `descriptors()` from before the imports."""
    if set(descriptors()) - set(before):
        return "leave a file, a connection, a device or shared memory open"
    # BLAS ends its threads when it sees a fork. Any that are left would be missing in the child, with their locks held.
    probe = os.fork()
    if not probe:
        os._exit(0)
    os.waitpid(probe, 0)
    if len(os.listdir("/proc/self/task")) > 1:
        return "start a thread"
    return "start a process" if descendants.reap() else ""
