"""Repair rules. Each is a symptom, a remedy and a sentence; each has a fixture in `tests/installing/repairs.yaml`."""

from . import ageing, building, compiling, resolving, running
from .rule import Case, Remedy, Rule

__all__ = ["RULES", "Case", "Remedy", "Rule"]

# The first rule that changes the recipe is applied. The exact come first, then the sweeping, and last the guesses.
RULES: list[Rule] = sorted(
    (
        rule
        for module in (compiling, ageing, building, running, resolving)
        for rule in vars(module).values()
        if isinstance(rule, Rule)
    ),
    key=lambda rule: ("exact", "sweeping", "guess").index(rule.kind),
)
