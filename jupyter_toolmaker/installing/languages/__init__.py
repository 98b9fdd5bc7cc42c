"""The languages that a repository may be written in: one module each, which `interface.Language` describes."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import cast

from .interface import Language


@cache
def languages() -> list[Language]:
    modules = (import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    return sorted((cast(Language, module) for module in modules if hasattr(module, "RANK")), key=lambda x: x.RANK)


def interpreter_for(suffix: str) -> str | None:
    return next(filter(None, (language.INTERPRETERS.get(suffix.lower()) for language in languages())), None)
