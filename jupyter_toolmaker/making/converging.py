"""Bringing the functions of a cell to run in one environment, by their authors and the repair rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..core.events import Note, Phase
from ..core.recipe import Recipe
from ..errors import InstallError, MakeError
from ..installing.plan import Plan
from ..installing.repairs import Repairs
from ..sandbox.environments.builder import Built, EnvironmentBuilder, Failed
from .attempts import Attempt, Author, Candidate
from .authors.choosing import checked_against_authors
from .authors.finding import find_units
from .authors.results import compare_with_authors
from .evaluator import Evaluator

_MOST_TURNS = 3  # for each function; more means that one's repair keeps undoing another's


@dataclass(frozen=True)
class Function:
    """One function that is to become a tool."""

    evaluator: Evaluator
    author: Callable[[Recipe], Author]  # given the recipe to start from


def _accepted(function: Function, first: Recipe, builder: EnvironmentBuilder, plan: Plan) -> Candidate:
    """Build and run the author's attempts, repairing each by rule, until the author accepts one."""
    evaluator, author = function.evaluator, function.author(first)
    repairs = Repairs(evaluator.context, evaluator.survey, plan, evaluator.predates_data)
    step = next(author)
    while isinstance(step, Attempt):
        repairs.begin(step.code, step.guess, step.named)
        recipe: Recipe | None = step.recipe
        while recipe:  # the repair loop
            built = builder.build(recipe, repairs.improve)
            verdict = evaluator.evaluate(step.code, built) if isinstance(built, Built) else built
            recipe = repairs.repair(verdict) if isinstance(verdict, Failed) else None
        step = author.send(repairs.unrepaired() if isinstance(verdict, Failed) else evaluator.with_evidence(verdict))
    return step


def _moved(candidate: Candidate, built: Built, evaluator: Evaluator) -> Candidate | None:
    """The candidate in another function's environment, if it does as well there on its examples and checks."""
    if candidate.built.lock == built.lock:
        return replace(candidate, built=built)
    evaluator = replace(evaluator, spec=candidate.spec, cases=evaluator.real_cases or evaluator.cases)
    moved = evaluator.with_evidence(evaluator.evaluate(candidate.code, built))
    failed = {check.name for check in candidate.trial.failed}
    if not isinstance(moved, Candidate) or {check.name for check in moved.trial.failed} - failed:
        return None
    repeated = {check.name for check in moved.trial.checks}
    return replace(moved, trial=moved.trial.adding(*(c for c in candidate.trial.checks if c.name not in repeated)))


def in_one_environment(
    functions: Sequence[Function], recipe: Recipe, builder: EnvironmentBuilder, plan: Plan
) -> list[Candidate]:
    """A candidate for each function, all with the same lock. When one changes the recipe, the others run again."""
    if len(functions) == 1:
        return [_accepted(functions[0], recipe, builder, plan)]
    names, made = [function.evaluator.spec.name for function in functions], dict[int, Candidate]()
    turns, built = [0] * len(functions), None
    while waiting := [n for n in range(len(functions)) if n not in made or made[n].built != built]:
        number = min(waiting, key=made.__contains__)  # those that have not run yet may still change the recipe
        function = functions[number]
        builder.context.emit(Phase(f"Checking {names[number]}{' again' if number in made else ''}"))
        if built and number in made and (moved := _moved(made[number], built, function.evaluator)):
            made[number] = moved
            continue
        if turns[number] == _MOST_TURNS:
            raise MakeError(
                f"No environment suits all of {', '.join(names)}: what mends `{names[number]}` breaks another. "
                "Give each its own cell."
            )
        turns[number] += 1
        try:
            made[number] = _accepted(function, built.recipe if built else recipe, builder, plan)
        except (MakeError, InstallError) as error:
            error.args = (f"{error.args[0]}\nThis stopped at `{names[number]}`, so no tool of the cell is stored.",)
            raise
        built = made[number].built
    return [made[number] for number in range(len(functions))]


def with_authors_check(candidate: Candidate, evaluator: Evaluator) -> Candidate:
    """Add the comparison with the authors' results, in the environment that the candidate has."""
    context, survey = evaluator.context, evaluator.survey
    if not (survey.source and context.settings.authors_seconds):
        return candidate
    units = find_units(survey, candidate.code, candidate.trial.ran)
    results = compare_with_authors(context, survey, candidate.built.lock, units, context.settings.authors_seconds)
    return replace(candidate, trial=candidate.trial.adding(results.check()))


def all_against_authors(
    made: Sequence[Candidate], functions: Sequence[Function], builder: EnvironmentBuilder, plan: Plan
) -> list[Candidate]:
    """Compare each with the authors' results. The last one's may choose another environment, if it suits them all."""
    *evaluators, last = (function.evaluator for function in functions)
    repairs = Repairs(last.context, last.survey, plan, last.predates_data)
    repairs.begin(made[-1].code)
    best = checked_against_authors(made[-1], plan, last, lambda recipe: builder.build(recipe, repairs.improve))
    others = []
    for candidate, evaluator in zip(made, evaluators, strict=False):
        if not (moved := _moved(candidate, best.built, evaluator)):
            last.context.emit(Note("Going back to the first environment", f"{candidate.spec.name} needs it."))
            return list(map(with_authors_check, made, [*evaluators, last]))
        others.append(replace(moved, chosen_by_results=best.chosen_by_results))
    return [*map(with_authors_check, others, evaluators), best]
