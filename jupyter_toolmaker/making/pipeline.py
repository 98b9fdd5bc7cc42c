"""Making a tool that does not exist yet. `run_pipeline` shows all the stages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..core.events import Emit, Finished, Listener, Note, Phase, Started, reported
from ..core.files import staging
from ..core.lock import Source
from ..core.options import Options
from ..core.python_versions import is_old
from ..core.recipe import Recipe
from ..core.record import FORMAT, Record
from ..core.render.own_code import with_its_example
from ..core.spec.tasks import GRANT
from ..core.threads import in_background
from ..installing.other_languages import plan_with_scripts
from ..installing.plan import Plan
from ..installing.repairs import Repairs
from ..installing.survey import Survey, survey
from ..installing.wrap import wrapped_use
from ..models.budget import Budget
from ..models.client import ModelClient, connect
from ..sandbox.context import RunContext, granted
from ..sandbox.environments.builder import Built, EnvironmentBuilder, Failed
from ..sandbox.environments.conda_index import one_index
from ..sandbox.launch import python_guest
from ..sandbox.selection import choose_backend
from ..sources.fetch import Sources
from .agent.drafting import draft
from .agent.loop import model_as_author
from .attempts import Attempt, Author, Candidate
from .authors.head_start import HeadStart
from .emulation import where_it_runs
from .evaluator import Evaluator
from .evidence.stand_ins import stand_in_cases
from .history import begin_journal, earlier_replies, finish_request, previous_code, record_failure, was_interrupted
from .inputs import Inputs, cell_requests, check_inputs
from .own_code import user_as_author
from .recording import Made, data_of, record_of, store
from .request import MakeRequest
from .several_functions import Function, all_against_authors, in_one_environment


@dataclass(frozen=True)
class Make:
    """The making of one tool: what is asked, and what it may use."""

    request: MakeRequest
    inputs: Inputs
    namespace: Mapping[str, Any]
    context: RunContext
    budget: Budget
    client: Callable[[], ModelClient]  # connects when it is first called, and then returns the same client


@one_index()
def run_pipeline(makes: Sequence[Make], scratch: Path) -> list[Made]:
    """source -> survey -> recipe -> environment -> candidates -> evidence -> records, one for each tool of a cell"""
    request, inputs, context = makes[-1].request, makes[-1].inputs, makes[-1].context
    source, tree = _fetch(request, context)
    found = _survey(source, tree, inputs.paper, context.emit)
    evaluators = [_evaluator(make, found, scratch / str(number)) for number, make in enumerate(makes)]
    first = _plan(found, _code(makes[-1], found), request.options, context)
    builder, kept = EnvironmentBuilder(context, source, tree), None
    functions = [_function(make, evaluator, builder, first) for make, evaluator in zip(makes, evaluators, strict=True)]
    head_start = HeadStart(context, found)
    functions[-1] = replace(functions[-1], head_start=head_start)
    if is_old(first.recipe.python):  # Translating the worker takes a second, which the build spends waiting.
        in_background(partial(python_guest, True))
    try:
        head_start.fetch_ahead(first.recipe)
        made = in_one_environment(
            functions, _first_recipe(first, request, evaluators), partial(build_and_repair, builder, first)
        )
        made = all_against_authors(made, functions, builder, first)
        kept = made[-1].built.lock
    finally:
        head_start.drop()
        builder.remove_all_but(kept)
    return [_made(*parts, first) for parts in zip(makes, made, evaluators, strict=True)]


def build_and_repair(builder: EnvironmentBuilder, plan: Plan, function: Function, first: Recipe) -> Candidate:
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
        if function.head_start:
            function.head_start.begin(verdict)
        step = author.send(repairs.unrepaired() if isinstance(verdict, Failed) else evaluator.with_evidence(verdict))
    return step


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
    scratch.mkdir()
    if inputs.model and spec.form == "words":
        spec, cases = draft(make.client(), found, spec.text, make.namespace, options, inputs.stand_ins)
    if inputs.model and options.private and cases.hold_user_data:
        made_up = stand_in_cases(cases, inputs.stand_ins, scratch)
        return Evaluator(make.context, options, found, spec, made_up, scratch, real_cases=cases)
    return Evaluator(make.context, options, found, spec, cases, scratch)


def _plan(found: Survey, code: str | None, options: Options, context: RunContext) -> Plan:
    context.emit(Phase("Installing"))
    first = plan_with_scripts(found, code, options, context)
    context.emit(Note(first.reasons[0].rstrip("."), "\n".join(first.reasons[1:])))
    return first


def _code(make: Make, found: Survey) -> str | None:
    wrap = make.request.options.wrap
    return wrapped_use(wrap, found.repository) if wrap else make.inputs.code


def _first_recipe(first: Plan, request: MakeRequest, evaluators: Sequence[Evaluator]) -> Recipe:
    """The planned recipe, with what the examples and the task need."""
    task = request.body.task
    variables = [(name, GRANT.sub(r"${\1}", value)) for name, value in (task.variables if task else ())]
    libraries = [name for evaluator in evaluators for name in evaluator.cases.libraries(evaluator.spec)]
    return first.recipe.adding(requirements=libraries, variables=variables)


def _function(make: Make, evaluator: Evaluator, builder: EnvironmentBuilder, first: Plan) -> Function:
    """Choose the user or a model as the function's author."""
    evaluator = replace(evaluator, published=first.recipe.project == "published")

    def author(recipe: Recipe) -> Author:
        if code := _code(make, evaluator.survey):
            return user_as_author(make.client, evaluator, builder.shell, recipe, code)
        previous = previous_code(make.request, evaluator.spec)
        return model_as_author(make.client(), evaluator, builder.shell, recipe, make.inputs.paper, previous)

    return Function(evaluator, author)


def _made(make: Make, candidate: Candidate, evaluator: Evaluator, first: Plan) -> Made:
    usage, cases = make.budget.usage(make.request.settings.model), evaluator.real_cases or evaluator.cases
    record = record_of(make.request, candidate, evaluator.survey, first, usage, make.context)
    return Made(record, data_of(candidate, cases, make.context), cases.hold_user_data)


def make_new(
    request: MakeRequest,
    namespace: Mapping[str, Any],
    on_event: Listener,
    within: Budget | None = None,
    words: str | None = None,
) -> Record:
    """Run the pipeline with a journal and a budget, store its tools, and return the last function's.

    If a model wrote the request, its examples get only the variables and files that the user's `words` name.
    """
    settings, options, secrets = request.settings, request.options, granted(request.options.env)
    asked = [(one, check_inputs(one, namespace, words)) for one in cell_requests(request)]
    model = next((inputs.model for _, inputs in asked if inputs.model), None)
    budget, earlier = Budget(settings, options.max_cost, within), earlier_replies(request)
    if model and not earlier:
        budget.allow_a_call()
    backend, target = choose_backend(settings, options.sandbox)
    path = request.toolbox.new_journal(request.identity)
    emit = begin_journal(path, on_event, secrets)
    context = RunContext(settings, backend, target, emit, secrets, budget.seconds_left)
    client = cache(lambda: ModelClient(model or connect(settings), context, budget, earlier))
    try:
        name = options.name or asked[-1][1].spec.name
        emit(Started(path.stem, name, request.source, with_its_example(request.body.spec), FORMAT, options.rebuild))

        def run(context: RunContext) -> list[Made]:
            with staging(settings.cache_path / "outputs") as scratch:
                return run_pipeline([Make(*one, namespace, context, budget, client) for one in asked], scratch)

        made = where_it_runs(run, context, options.sandbox)
        record = made[-1].record
        emit(Finished(record.name, record.version))
        store(request.toolbox, made, path, any(one.guarded for one in made))
    except BaseException as error:
        record_failure(error, was_interrupted(error), emit, path, secrets)
        raise
    for other in made[:-1]:
        request.select(other.record)
    finish_request(request, record)
    return record
