"""The code of each tool that has run in this process. One that keeps objects may serve any tool of its environment."""

import sys
import types
from typing import Any, Dict, Optional

from . import tool_code
from .tool_code import Fields

_modules: Dict[str, types.ModuleType] = {}


def note(code: str) -> None:
    """Remember that `code` has just been loaded."""
    _modules[code] = sys.modules["__tool__"]


def namespace(code: str) -> Fields:
    """The code's globals. It is run once, so that the tools of one cell share their classes."""
    if code not in _modules:
        tool_code.load({"code": code})
        note(code)
    sys.modules["__tool__"] = _modules[code]
    return vars(_modules[code])


def code_of(variables: Fields) -> Optional[str]:
    return next((code for code, module in _modules.items() if vars(module) is variables), None)


def code_defining(value: Any) -> Optional[str]:
    """The code in which this function or class is a global."""
    modules = _modules if value.__module__ == "__tool__" else {}
    return next((code for code, module in modules.items() if vars(module).get(value.__name__) is value), None)
