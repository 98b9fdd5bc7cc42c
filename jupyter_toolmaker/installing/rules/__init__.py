"""Repair rules. Each is a symptom, a remedy and a sentence, and has a fixture in `tests/installing/repairs.yaml`."""

import pkgutil
from importlib import import_module

from .rule import Rule

# Among rules of one kind, those of these modules come first and in this order.
_FIRST = ("own_builds", "compiling", "ageing", "building", "running", "resolving")
_MODULES = dict.fromkeys([*_FIRST, *(found.name for found in pkgutil.iter_modules(__path__))])

# The first rule that changes the recipe is applied. Exact rules come first, then broad ones, then those
# that give something up, and at the end guesses.
RULES: list[Rule] = sorted(
    (
        rule
        for name in _MODULES
        for rule in vars(import_module(f"{__name__}.{name}")).values()
        if isinstance(rule, Rule)
    ),
    key=lambda rule: ("exact", "broad", "last", "guess").index(rule.kind),
)
