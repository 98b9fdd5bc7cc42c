"""The rule for Julia packages that cannot be had. A script loads all that any of its functions needs, and one may need none."""

from re import Match

from ..languages import julia
from .rule import Case, Remedy, rule


@rule(["setup"], r"^error: Julia's packages \(([\w, ]+)\) could not be installed", "last")
def julia_packages_out_of_reach(case: Case, match: Match[str]) -> Remedy:
    sentence = f"Julia's packages {match[1]} could not be installed, so they are left out; the code may not need them."
    return Remedy(julia.without_packages(case.recipe, match[1].split(", ")), sentence)
