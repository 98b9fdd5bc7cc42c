"""Making a tool that does not exist yet."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from msgspec.structs import replace

from ..core.events import Finished, Listener, Note, Phase, Started, reported
from ..core.files import staging
from ..core.lock import Source
from ..core.network import without_credentials
from ..core.record import FORMAT, Check, Record, Spec
from ..core.spec.names import self_contained
from ..core.spec.tasks import GRANT
from ..core.texts import masked
from ..installing.plan import plan
from ..installing.survey import survey
from ..models.budget import Budget
from ..models.client import ModelClient, connect
from ..models.interface import Model
from ..sandbox.context import RunContext, granted
from ..sandbox.guest.codec import packed
from ..sandbox.selection import choose_backend
from ..sources.fetch import Sources
from ..toolbox.versions import version_of
from .agent.drafting import draft
from .agent.loop import write_tool
from .agent.pages import paper_text
from .evidence.cases import Cases, capture
from .evidence.stand_ins import given_stand_ins, stand_in_cases
from .evidence.trial import with_learnt_outputs, without_secrets
from .history import begin_journal, conclude, cut_short, earlier_replies, previous_code, record_failure, timestamp
from .own_code import from_the_user
from .request import MakeRequest
from .tool_builder import Candidate, ToolBuilder
from .wrap import wrapped_name, wrapped_use


@dataclass(frozen=True)
class _Ready:
    """All that can be checked before any long work has been."""

    spec: Spec
    code: str | None
    cases: Cases
    model: Model | None
    paper: str
    stand_ins: Mapping[str, Any]


def get_ready(request: MakeRequest, namespace: Mapping[str, Any], words: str | None = None) -> _Ready:
    spec, code, options = request.body.spec, request.body.code, request.options
    if options.wrap:
        spec = replace(spec, name=wrapped_name(options.wrap))
    cases = capture(spec, {spec.name, options.name or spec.name}, namespace, request.body.data, words)
    if code or options.wrap:
        return _Ready(spec, code and self_contained(code, namespace), cases, None, "", {})
    stand_ins = given_stand_ins(options.stand_in, namespace)
    if options.private:
        with TemporaryDirectory() as folder:  # so that a missing stand-in is asked for now
            stand_in_cases(cases, stand_ins, Path(folder))
    return _Ready(
        spec, None, cases, connect(request.settings), paper_text(options.paper) if options.paper else "", stand_ins
    )


def make_new(
    request: MakeRequest,
    namespace: Mapping[str, Any],
    listener: Listener,
    within: Budget | None = None,
    words: str | None = None,
) -> Record:
    """If a model wrote the order, its examples get only the variables and files that the user's `words` name."""
    settings, options, secrets = request.settings, request.options, granted(request.options.env)
    ready, budget = get_ready(request, namespace, words), Budget(settings, options.max_cost, within)
    earlier = earlier_replies(request)
    if ready.model and not earlier:
        budget.allow_a_call()
    backend, target = choose_backend(settings, options.sandbox)
    path = request.toolbox.new_journal(request.identity)
    context = RunContext(
        settings, backend, target, begin_journal(path, listener, secrets), secrets, budget.seconds_left
    )
    try:
        name = options.name or ready.spec.name
        context.emit(Started(path.stem, name, request.source, request.body.spec.text, FORMAT, options.rebuild))
        record, data = _make(
            request,
            ready,
            namespace,
            context,
            budget,
            partial(ModelClient, context=context, budget=budget, earlier=earlier),
        )
        context.emit(Finished(record.name, record.version))
        request.toolbox.add(record, path, data)
    except BaseException as error:
        record_failure(error, cut_short(error), context.emit, path, secrets)
        raise
    conclude(request, record)
    return record


def _fetch(request: MakeRequest, context: RunContext) -> Source | None:
    if not request.source:
        return None
    context.emit(Phase("Fetching"))
    with reported(context.emit, f"Fetching {request.source}"):
        return request.resolve(context.emit)


def _papers(request: MakeRequest) -> tuple[str, ...]:
    """As a record may name them: with no password, and no folder of the user's."""
    paper, task = request.options.paper, request.body.task
    given = [without_credentials(paper) if "://" in paper else Path(paper).name] if paper else []
    return (*given, *(task.papers if task else ()))


def _make(
    request: MakeRequest,
    ready: _Ready,
    namespace: Mapping[str, Any],
    context: RunContext,
    budget: Budget,
    advise: Callable[[Model], ModelClient],
) -> tuple[Record, dict[str, bytes]]:
    options, source = request.options, _fetch(request, context)
    tree = Sources.of(request.settings, context.emit).tree(source) if source else None
    found, client = survey(source, tree), ready.model and advise(ready.model)
    if source:
        context.emit(Note(str(source), found.summary()))
    spec, cases = ready.spec, ready.cases
    if client and spec.form == "words":
        spec, cases = draft(client, found, spec.text, namespace, options, ready.stand_ins)
    context.emit(Phase("Installing"))
    first = plan(
        found,
        wrapped_use(options.wrap, found.repository) if options.wrap else ready.code,
        options,
        context.target.platform,
    )
    context.emit(Note(first.reasons[0].rstrip("."), "\n".join(first.reasons[1:])))
    made: Candidate | None = None
    with ExitStack() as stack:
        scratch = stack.enter_context(staging(request.settings.cache_path / "outputs"))
        hidden = client and options.private and cases.hold_user_data
        seen = stand_in_cases(cases, ready.stand_ins, scratch) if hidden else cases
        builder = ToolBuilder(context, options, found, tree, first, spec, seen, scratch, cases if hidden else None)
        installer = builder.installer
        stack.callback(installer.close, lambda key: bool(made and made.lock.key == key))
        if task := request.body.task:
            installer.recipe = installer.recipe.adding(
                variables=[(n, GRANT.sub(r"${\1}", v)) for n, v in task.variables]
            )
        if client:
            made = write_tool(client, builder, ready.paper, previous_code(request, spec))
        else:
            made = from_the_user(builder, ready.code, advise)
        spec = with_learnt_outputs(made.spec, made.trial)
    key, usage = request.key(source), budget.usage(request.settings.model)
    record = Record(
        format=FORMAT,
        name=options.name or spec.name,
        version="",
        key=key,
        created=timestamp(),
        author="model" if client else "wrap" if options.wrap else "user",
        sandbox=context.backend.name,
        options=options.defining(),
        spec=spec,
        code=made.code,
        recipe=installer.recipe,
        lock=made.lock,
        usage=usage if client or usage.calls else replace(usage, model=""),
        evidence=msgspec.convert(without_secrets(msgspec.to_builtins(made.trial.checks), context), tuple[Check, ...]),
        patch=masked(installer.builder.patches.get(made.lock.key, ""), context.secrets),
        papers=_papers(request),
        cold=made.trial.cold,
    )
    results = without_secrets([call.result for call in made.trial.calls], context)
    return replace(record, version=version_of(record)), {
        "cases": cases.to_bytes(),
        "results": packed({"results": results}),
    }
