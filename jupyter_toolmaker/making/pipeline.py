"""Making a tool that does not exist yet. `run_pipeline` shows all the stages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..core.events import Emit, Finished, Listener, Note, Phase, Started, reported
from ..core.files import staging
from ..core.lock import Source
from ..core.options import Options
from ..core.recipe import Recipe
from ..core.record import FORMAT, Record
from ..core.spec.tasks import GRANT
from ..installing.plan import Plan, plan
from ..installing.repairs import Repairs
from ..installing.survey import Survey, survey
from ..installing.wrap import wrapped_use
from ..models.budget import Budget
from ..models.client import ModelClient, connect
from ..sandbox.context import RunContext, granted
from ..sandbox.environments.builder import Built, EnvironmentBuilder, Failed
from ..sandbox.selection import choose_backend
from ..sources.fetch import Sources
from .agent.drafting import draft
from .agent.loop import model_as_author
from .attempts import Attempt, Author, Candidate
from .authors.choosing import checked_against_authors
from .evaluator import Evaluator
from .evidence.stand_ins import stand_in_cases
from .history import begin_journal, earlier_replies, finish_request, previous_code, record_failure, was_interrupted
from .inputs import Inputs, check_inputs
from .own_code import user_as_author
from .recording import data_of, record_of
from .request import MakeRequest


@dataclass(frozen=True)
class Make:
    """One run of the pipeline: what is asked, and what it may use."""

    request: MakeRequest
    inputs: Inputs
    namespace: Mapping[str, Any]
    context: RunContext
    budget: Budget
    client: Callable[[], ModelClient]  # connects when it is first called, and then returns the same client


def run_pipeline(make: Make, scratch: Path) -> tuple[Record, dict[str, bytes]]:
    """source -> survey -> recipe -> environment -> candidate -> evidence -> record"""
    request, context = make.request, make.context
    source, tree = _fetch(request, context)
    found = _survey(source, tree, make.inputs.paper, context.emit)
    evaluator = _evaluator(make, found, scratch)
    code = wrapped_use(request.options.wrap, found.repository) if request.options.wrap else make.inputs.code
    first = _plan(found, code, request.options, context)
    evaluator = replace(evaluator, published=first.recipe.project == "published")
    builder = EnvironmentBuilder(context, source, tree)
    repairs = Repairs(context, found, first, evaluator.predates_data)
    author = _author(make, evaluator, builder, first.recipe, code)
    step = next(author)
    try:
        while isinstance(step, Attempt):
            repairs.begin(step.code, step.guess, step.named)
            recipe: Recipe | None = step.recipe
            while recipe:  # the repair loop
                built = builder.build(recipe, repairs.improve)
                verdict = evaluator.evaluate(step.code, built) if isinstance(built, Built) else built
                recipe = repairs.repair(verdict) if isinstance(verdict, Failed) else None
            verdict = repairs.unrepaired() if isinstance(verdict, Failed) else evaluator.with_evidence(verdict)
            step = author.send(verdict)
        step = checked_against_authors(step, first, evaluator, partial(builder.build, improve=repairs.improve))
    finally:
        builder.remove_all_but(step.built.lock if isinstance(step, Candidate) else None)
    record = record_of(request, step, found, first, make.budget.usage(request.settings.model), context)
    return record, data_of(step, evaluator.real_cases or evaluator.cases, context)


def _fetch(request: MakeRequest, context: RunContext) -> tuple[Source | None, Path | None]:
    if not request.source:
        return None, None
    context.emit(Phase("Fetching"))
    with reported(context.emit, f"Fetching {request.source}"):
        source = request.resolve(context.emit)
    return source, Sources.of(request.settings, context.emit).tree(source) if source else None


def _survey(source: Source | None, tree: Path | None, paper: str, emit: Emit) -> Survey:
    found = survey(source, tree, paper)
    if source:
        emit(Note(str(source), found.summary()))
    return found


def _evaluator(make: Make, found: Survey, scratch: Path) -> Evaluator:
    """Set up the examples. Plain words first become a stub, and with --private a model sees only stand-ins."""
    inputs, options = make.inputs, make.request.options
    spec, cases = inputs.spec, inputs.cases
    if inputs.model and spec.form == "words":
        spec, cases = draft(make.client(), found, spec.text, make.namespace, options, inputs.stand_ins)
    if inputs.model and options.private and cases.hold_user_data:
        made_up = stand_in_cases(cases, inputs.stand_ins, scratch)
        return Evaluator(make.context, options, found, spec, made_up, scratch, real_cases=cases)
    return Evaluator(make.context, options, found, spec, cases, scratch)


def _plan(found: Survey, code: str | None, options: Options, context: RunContext) -> Plan:
    context.emit(Phase("Installing"))
    first = plan(found, code, options, context.target.platform)
    context.emit(Note(first.reasons[0].rstrip("."), "\n".join(first.reasons[1:])))
    return first


def _author(make: Make, evaluator: Evaluator, builder: EnvironmentBuilder, recipe: Recipe, code: str | None) -> Author:
    """Choose the user or a model as the author, and add what the examples and the task need to the first recipe."""
    task = make.request.body.task
    variables = [(name, GRANT.sub(r"${\1}", value)) for name, value in (task.variables if task else ())]
    recipe = recipe.adding(requirements=evaluator.cases.libraries(evaluator.spec), variables=variables)
    if code:
        return user_as_author(make.client, evaluator, builder.shell, recipe, code)
    previous = previous_code(make.request, evaluator.spec)
    return model_as_author(make.client(), evaluator, builder.shell, recipe, make.inputs.paper, previous)


def make_new(
    request: MakeRequest,
    namespace: Mapping[str, Any],
    on_event: Listener,
    within: Budget | None = None,
    words: str | None = None,
) -> Record:
    """Run the pipeline with a journal and a budget, and store its tool.

    If a model wrote the request, its examples get only the variables and files that the user's `words` name.
    """
    settings, options, secrets = request.settings, request.options, granted(request.options.env)
    inputs, budget = check_inputs(request, namespace, words), Budget(settings, options.max_cost, within)
    earlier = earlier_replies(request)
    if inputs.model and not earlier:
        budget.allow_a_call()
    backend, target = choose_backend(settings, options.sandbox)
    path = request.toolbox.new_journal(request.identity)
    emit = begin_journal(path, on_event, secrets)
    context = RunContext(settings, backend, target, emit, secrets, budget.seconds_left)
    client = cache(lambda: ModelClient(inputs.model or connect(settings), context, budget, earlier))
    try:
        name = options.name or inputs.spec.name
        emit(Started(path.stem, name, request.source, request.body.spec.text, FORMAT, options.rebuild))
        with staging(settings.cache_path / "outputs") as scratch:
            record, data = run_pipeline(Make(request, inputs, namespace, context, budget, client), scratch)
        emit(Finished(record.name, record.version))
        request.toolbox.add(record, path, data)
    except BaseException as error:
        record_failure(error, was_interrupted(error), emit, path, secrets)
        raise
    finish_request(request, record)
    return record
