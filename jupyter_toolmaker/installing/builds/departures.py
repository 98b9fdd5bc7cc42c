"""How a recipe's builds depart from those of the authors."""

import re
from collections.abc import Iterator, Sequence

from ...core.recipe import Recipe
from ..toolchains import stand_ins
from .build import Build
from .modules import BY_DEFAULT
from .planning import step_of

ABSENT_JULIA_PACKAGES = "TOOLMAKER_JULIA_ABSENT"


def build_departures(planned: Sequence[Build], recipe: Recipe) -> Iterator[str]:
    commands = [step.command for step in recipe.steps]
    for build in planned:
        if (command := step_of(build, recipe).command) not in commands:
            yield f"The build `{command}`, from {build.origin}, failed and was left out."
    for module in re.findall(rf"{BY_DEFAULT} (\w+)$", "\n".join(commands), re.MULTILINE):
        yield f"`{module}` was compiled with the default options, since the source does not say which its authors used."
    if absent := dict(recipe.variables).get(ABSENT_JULIA_PACKAGES):
        yield f"Julia's packages {absent} could not be installed and were left out. Code that uses one of their names fails."
    for ours, theirs in stand_ins(recipe):
        yield f"It was compiled with {ours}, where its build asks for {theirs}."
