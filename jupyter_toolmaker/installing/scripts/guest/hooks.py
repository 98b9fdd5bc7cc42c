"""The start of a `sitecustomize`, by which a program's Python is watched while the program itself runs unchanged."""

import importlib
import os
import sys
from typing import Any, Callable, Dict


class AfterImport:
    def __init__(self, hooks: Dict[str, Callable[[Any], None]]) -> None:
        self.hooks = hooks

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.hooks:
            return None
        hook = self.hooks.pop(name)
        spec: Any = importlib.import_module("importlib.util").find_spec(name)
        self.hooks[name] = hook  # this may be a mere test of whether it is installed
        if spec:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), hook(module))
        return spec

    def find_module(self, name: str, path: Any = None) -> Any:
        return self if name in self.hooks else None

    def load_module(self, name: str) -> Any:
        self.hooks.pop(name)(importlib.import_module(name))
        return sys.modules[name]


def watch(hooks: Dict[str, Callable[[Any], None]]) -> None:
    """Call each hook on its module once that is imported, and load the `sitecustomize` that this one hides."""
    sys.path.remove(os.path.dirname(__file__))
    this = sys.modules["_toolmaker_watch"] = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = this
    for name in [name for name in hooks if name in sys.modules]:
        hooks.pop(name)(sys.modules[name])
    sys.meta_path.insert(0, AfterImport(hooks))
