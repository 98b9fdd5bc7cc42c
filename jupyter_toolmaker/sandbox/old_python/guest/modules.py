"""The standard library as translated code sees it: each module, with what old Pythons lack of it."""

from __future__ import absolute_import, division

import importlib
from typing import Any, Dict

from . import library, system

# A function `for_NAME` in `library.py` or `system.py` gets the real module, or None, and returns what it lacks.
EXTENDED = {
    "collections", "contextlib", "datetime", "functools", "importlib", "inspect", "io", "json", "math", "os",
    "os.path", "shutil", "subprocess", "tempfile", "time", "traceback", "typing", "pathlib", "collections.abc",
    "importlib.util", "importlib.machinery", "enum",
}  # fmt: skip
_made: Dict[str, Any] = {}


class _Extended(object):
    def __init__(self, real: Any, added: Dict[str, Any]) -> None:
        vars(self).update(added, _real=real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            vars(self)[name] = value
        else:
            setattr(self._real, name, value)


def _submodules(real: Any) -> Any:
    return {name.partition(".")[2]: module(name) for name in EXTENDED if name.startswith(real.__name__ + ".")}


def module(name: str) -> Any:
    if name not in _made:
        function = "for_" + name.replace(".", "_")
        add = getattr(library, function, None) or getattr(system, function, _submodules)
        try:
            real = importlib.import_module(name) if name != "typing" else None
        except ImportError:
            real = None
        added = add(real)
        _made[name] = _Extended(real, added) if isinstance(added, dict) else added
    return _made[name]
