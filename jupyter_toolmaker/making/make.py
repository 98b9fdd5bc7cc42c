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

from ..agent.budget import Budget
from ..agent.counsel import Counsel, connect
from ..agent.drafting import draft
from ..agent.loop import write_tool
from ..agent.pages import paper_text
from ..environments.backends import choose_backend
from ..environments.site import Site, granted
from ..events import Finished, Note, Phase, Started, reported
from ..evidence.cases import Cases, capture
from ..evidence.stand_ins import her_stand_ins, stand_in_cases
from ..evidence.trial import with_learnt_outputs, without_secrets
from ..files import staging
from ..install.plan import plan
from ..install.survey import survey
from ..install.wrap import wrapped_name, wrapped_use
from ..lock import Source
from ..models.protocol import Model
from ..network import without_credentials
from ..record import FORMAT, Check, Record, Spec
from ..runtime.guest.codec import packed
from ..sandbox.output import masked
from ..sources.fetch import Sources
from ..spec.names import self_contained
from ..spec.tasks import GRANT
from ..store.journal import Listener
from ..store.versions import version_of
from ..workshop import Candidate, Workshop
from .history import begin_journal, conclude, cut_short, earlier_replies, previous_code, record_failure, timestamp
from .order import Order
from .own_code import from_the_user


@dataclass(frozen=True)
class _Ready:
    """All that can be checked before any long work has been."""

    spec: Spec
    code: str | None
    cases: Cases
    model: Model | None
    paper: str
    stand_ins: Mapping[str, Any]


def get_ready(order: Order, namespace: Mapping[str, Any], words: str | None = None) -> _Ready:
    spec, code, options = order.request.spec, order.request.code, order.options
    if options.wrap:
        spec = replace(spec, name=wrapped_name(options.wrap))
    cases = capture(spec, {spec.name, options.name or spec.name}, namespace, order.request.data, words)
    if code or options.wrap:
        return _Ready(spec, code and self_contained(code, namespace), cases, None, "", {})
    stand_ins = her_stand_ins(options.stand_in, namespace)
    if options.private:
        with TemporaryDirectory() as folder:  # so that a missing stand-in is asked for now
            stand_in_cases(cases, stand_ins, Path(folder))
    return _Ready(
        spec, None, cases, connect(order.settings), paper_text(options.paper) if options.paper else "", stand_ins
    )


def make_new(
    order: Order,
    namespace: Mapping[str, Any],
    listener: Listener,
    within: Budget | None = None,
    words: str | None = None,
) -> Record:
    """If a model wrote the order, its examples get only the variables and files that the user's `words` name."""
    settings, options, secrets = order.settings, order.options, granted(order.options.env)
    ready, budget = get_ready(order, namespace, words), Budget(settings, options.max_cost, within)
    earlier = earlier_replies(order)
    if ready.model and not earlier:
        budget.allow_a_call()
    backend, target = choose_backend(settings, options.sandbox)
    path = order.toolbox.new_journal(order.identity)
    site = Site(settings, backend, target, begin_journal(path, listener, secrets), secrets, budget.seconds_left)
    try:
        name = options.name or ready.spec.name
        site.emit(Started(path.stem, name, order.source, order.request.spec.text, FORMAT, options.rebuild))
        record, data = _make(
            order, ready, namespace, site, budget, partial(Counsel, site=site, budget=budget, earlier=earlier)
        )
        site.emit(Finished(record.name, record.version))
        order.toolbox.add(record, path, data)
    except BaseException as error:
        record_failure(error, cut_short(error), site.emit, path, secrets)
        raise
    conclude(order, record)
    return record


def _fetch(order: Order, site: Site) -> Source | None:
    if not order.source:
        return None
    site.emit(Phase("Fetching"))
    with reported(site.emit, f"Fetching {order.source}"):
        return order.resolve(site.emit)


def _papers(order: Order) -> tuple[str, ...]:
    """As a record may name them: with no password, and no folder of the user's."""
    paper, task = order.options.paper, order.request.task
    given = [without_credentials(paper) if "://" in paper else Path(paper).name] if paper else []
    return (*given, *(task.papers if task else ()))


def _make(
    order: Order,
    ready: _Ready,
    namespace: Mapping[str, Any],
    site: Site,
    budget: Budget,
    advise: Callable[[Model], Counsel],
) -> tuple[Record, dict[str, bytes]]:
    options, source = order.options, _fetch(order, site)
    tree = Sources.of(order.settings, site.emit).tree(source) if source else None
    found, counsel = survey(source, tree), ready.model and advise(ready.model)
    if source:
        site.emit(Note(str(source), found.summary()))
    spec, cases = ready.spec, ready.cases
    if counsel and spec.form == "words":
        spec, cases = draft(counsel, found, spec.text, namespace, options, ready.stand_ins)
    site.emit(Phase("Installing"))
    first = plan(
        found,
        wrapped_use(options.wrap, found.repository) if options.wrap else ready.code,
        options,
        site.target.platform,
    )
    site.emit(Note(first.reasons[0].rstrip("."), "\n".join(first.reasons[1:])))
    made: Candidate | None = None
    with ExitStack() as stack:
        scratch = stack.enter_context(staging(order.settings.cache_path / "outputs"))
        hidden = counsel and options.private and cases.hold_her_data
        seen = stand_in_cases(cases, ready.stand_ins, scratch) if hidden else cases
        workshop = Workshop(site, options, found, tree, first, spec, seen, scratch, cases if hidden else None)
        installer = workshop.installer
        stack.callback(installer.close, lambda key: bool(made and made.lock.key == key))
        if task := order.request.task:
            installer.recipe = installer.recipe.adding(
                variables=[(n, GRANT.sub(r"${\1}", v)) for n, v in task.variables]
            )
        if counsel:
            made = write_tool(counsel, workshop, ready.paper, previous_code(order, spec))
        else:
            made = from_the_user(workshop, ready.code, advise)
        spec = with_learnt_outputs(made.spec, made.trial)
    key, usage = order.key(source), budget.usage(order.settings.model)
    record = Record(
        format=FORMAT,
        name=options.name or spec.name,
        version="",
        key=key,
        created=timestamp(),
        author="model" if counsel else "wrap" if options.wrap else "user",
        sandbox=site.backend.name,
        options=options.defining(),
        spec=spec,
        code=made.code,
        recipe=installer.recipe,
        lock=made.lock,
        usage=usage if counsel or usage.calls else replace(usage, model=""),
        evidence=msgspec.convert(without_secrets(msgspec.to_builtins(made.trial.checks), site), tuple[Check, ...]),
        patch=masked(installer.builder.patches.get(made.lock.key, ""), site.secrets),
        papers=_papers(order),
        cold=made.trial.cold,
    )
    results = without_secrets([call.result for call in made.trial.calls], site)
    return replace(record, version=version_of(record)), {
        "cases": cases.to_bytes(),
        "results": packed({"results": results}),
    }
