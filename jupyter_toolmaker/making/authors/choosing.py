"""Adding the authors' results to an accepted candidate, and letting them choose the environment if that is in doubt."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import msgspec

from ...core.events import Note
from ...core.python_versions import series
from ...core.recipe import Recipe
from ...installing import timeline
from ...installing.knowledge import WHEELS_ONLY
from ...installing.plan import Plan
from ...installing.timeline import PYTHON2
from ...sandbox.environments.builder import Built, Failed
from ...sandbox.environments.requirements import name_of
from ..attempts import Candidate
from ..evaluator import Evaluator
from .finding import find_units
from .results import Results, compare_with_authors

_YEARS_BACK = (2, 4)
# Fewer differences than this share are mostly tests that failed for their authors too, and not worth further builds.
_ENOUGH_DIFFERENCES = 0.1


def _other_recipes(candidate: Candidate, plan: Plan, evaluator: Evaluator) -> Iterator[Recipe]:
    """The environments that the authors may have had instead. What they or the user stated is never varied."""
    recipe, pythons = candidate.built.recipe, plan.python.possible
    if plan.python.other_major and series(recipe.python) == PYTHON2:
        yield timeline.moved_to(msgspec.structs.replace(recipe, python=pythons[0]), recipe.date, pythons)
    elif plan.python.other_major:
        yield plan.on_python2(recipe, evaluator.survey)
    stated = {name_of(line) for line in (*recipe.requirements, *recipe.constraints, *recipe.pins) if "==" in line}
    if (
        not plan.fixed_date
        and {name_of(package.name) for package in candidate.built.lock.pypi} & {*WHEELS_ONLY} - stated
    ):
        allowed = timeline.narrowed(pythons, plan.python.stated)
        for years in _YEARS_BACK:
            yield timeline.moved_to(recipe, timeline.shifted(recipe.date, -365 * years), allowed)


def moved_to(candidate: Candidate, built: Built, evaluator: Evaluator) -> Candidate | None:
    """The candidate in another environment, if it does as well there on its examples and checks."""
    if candidate.built.lock == built.lock:
        return replace(candidate, built=built)
    evaluator = replace(evaluator, spec=candidate.spec, cases=evaluator.real_cases or evaluator.cases)
    moved = evaluator.with_evidence(evaluator.evaluate(candidate.code, built))
    failed = {check.name for check in candidate.trial.failed}
    if not isinstance(moved, Candidate) or {check.name for check in moved.trial.failed} - failed:
        return None
    repeated = {check.name for check in moved.trial.checks}
    return replace(moved, trial=moved.trial.adding(*(c for c in candidate.trial.checks if c.name not in repeated)))


def _results(candidate: Candidate, built: Built, evaluator: Evaluator) -> Results | None:
    context, survey = evaluator.context, evaluator.survey
    if not (survey.source and context.settings.authors_seconds):
        return None
    units = find_units(survey, candidate.code, candidate.trial.ran)
    return compare_with_authors(context, survey, built.lock, units, context.settings.authors_seconds)


def _with_results(candidate: Candidate, results: Results, evaluator: Evaluator) -> Candidate:
    if results.differences:
        evaluator.context.emit(
            Note("Warning: some of the authors' results differ", "\n".join(results.check().items[:5]))
        )
    return replace(candidate, trial=candidate.trial.adding(results.check()))


def with_authors_check(candidate: Candidate, evaluator: Evaluator) -> Candidate:
    """Add the comparison with the authors' results, in the environment that the candidate has."""
    results = _results(candidate, candidate.built, evaluator)
    return _with_results(candidate, results, evaluator) if results else candidate


def checked_against_authors(
    candidate: Candidate,
    plan: Plan,
    evaluator: Evaluator,
    build: Callable[[Recipe], Built | Failed],
    known: Results | None,
) -> Candidate:
    """The same, but in another environment if that reproduces more of them. `known` are its results, if any."""
    context, tried = evaluator.context, {candidate.built.recipe}
    if not (best := known or _results(candidate, candidate.built, evaluator)):
        return candidate
    for recipe in _other_recipes(candidate, plan, evaluator):
        if not best.differences or len(best.differences) < _ENOUGH_DIFFERENCES * best.compared:
            break
        if recipe in tried:
            continue
        tried.add(recipe)
        context.emit(Note(f"Trying {timeline.described(recipe)}", "It may reproduce more of the authors' results."))
        if not isinstance(built := build(recipe), Built) or not (results := _results(candidate, built, evaluator)):
            continue
        better = len(results.differences) < len(best.differences) and len(results.reproduced) > len(best.reproduced)
        if better and (moved := moved_to(candidate, built, evaluator)):
            candidate, best = replace(moved, chosen_by_results=True), results
            context.emit(Note(f"Keeping {timeline.described(recipe)}", best.check().detail))
    return _with_results(candidate, best, evaluator)
