"""Bringing the functions of a cell to run in one environment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..core.events import Note, Phase
from ..core.recipe import Recipe
from ..errors import InstallError, MakeError
from ..installing.plan import Plan
from ..installing.repairs import Repairs
from ..sandbox.environments.builder import EnvironmentBuilder
from .attempts import Author, Candidate
from .authors.choosing import checked_against_authors, moved_to, with_authors_check
from .authors.head_start import HeadStart
from .evaluator import Evaluator

_MOST_TURNS = 3  # for each function; more means that one's repair keeps undoing another's


@dataclass(frozen=True)
class Function:
    """One function that is to become a tool."""

    evaluator: Evaluator
    author: Callable[[Recipe], Author]  # given the recipe to start from
    head_start: HeadStart | None = None


def in_one_environment(
    functions: Sequence[Function], recipe: Recipe, accepted: Callable[[Function, Recipe], Candidate]
) -> list[Candidate]:
    """A candidate for each function, all with the same lock. When one changes the recipe, the others run again."""
    if len(functions) == 1:
        return [accepted(functions[0], recipe)]
    names, made = [function.evaluator.spec.name for function in functions], dict[int, Candidate]()
    turns, built = [0] * len(functions), None
    while waiting := [n for n in range(len(functions)) if n not in made or made[n].built != built]:
        number = min(waiting, key=made.__contains__)  # those that have not run yet may still change the recipe
        function = functions[number]
        function.evaluator.context.emit(Phase(f"Checking {names[number]}{' again' if number in made else ''}"))
        if built and number in made and (moved := moved_to(made[number], built, function.evaluator)):
            made[number] = moved
            continue
        if turns[number] == _MOST_TURNS:
            raise MakeError(
                f"No environment suits all of {', '.join(names)}: what mends `{names[number]}` breaks another. "
                "Give each its own cell."
            )
        turns[number] += 1
        try:
            made[number] = accepted(function, built.recipe if built else recipe)
        except (MakeError, InstallError) as error:
            error.args = (f"{error.args[0]}\nThis stopped at `{names[number]}`, so no tool of the cell is stored.",)
            raise
        built = made[number].built
    return [made[number] for number in range(len(functions))]


def all_against_authors(
    made: Sequence[Candidate], functions: Sequence[Function], builder: EnvironmentBuilder, plan: Plan
) -> list[Candidate]:
    """Compare each with the authors' results. The last one's may choose another environment, if it suits them all."""
    *evaluators, last = (function.evaluator for function in functions)
    repairs = Repairs(last.context, last.survey, plan, last.predates_data)
    repairs.begin(made[-1].code)
    known = begun.results(made[-1]) if (begun := functions[-1].head_start) else None
    best = checked_against_authors(made[-1], plan, last, lambda recipe: builder.build(recipe, repairs.improve), known)
    others = []
    for candidate, evaluator in zip(made, evaluators, strict=False):
        if not (moved := moved_to(candidate, best.built, evaluator)):
            last.context.emit(Note("Going back to the first environment", f"{candidate.spec.name} needs it."))
            return list(map(with_authors_check, made, [*evaluators, last]))
        others.append(replace(moved, chosen_by_results=best.chosen_by_results))
    return [*map(with_authors_check, others, evaluators), best]
