"""The languages that a repository may be written in: one module each, which `interface.Language` describes."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import cast

from .interface import Language


@cache
def languages() -> list[Language]:
    names = (found.name for found in pkgutil.iter_modules(__path__) if found.name != "interface")
    return sorted((cast(Language, import_module(f"{__name__}.{name}")) for name in names), key=lambda x: x.RANK)


def interpreter_for(suffix: str) -> str | None:
    return next(filter(None, (language.INTERPRETERS.get(suffix.lower()) for language in languages())), None)
