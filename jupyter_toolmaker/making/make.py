"""Making a tool that does not exist yet."""

import datetime
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import replace

from ..agent.budget import Budget
from ..agent.counsel import Counsel, connect
from ..agent.drafting import draft
from ..agent.loop import write_tool
from ..agent.mending import mend
from ..agent.pages import paper_text
from ..environments.failure import Failure
from ..environments.site import Site, choose_backend, granted
from ..environments.workbench import reported
from ..errors import BudgetError, InstallError, MakeError, ModelError, ToolmakerError
from ..events import Attempt, Failed, Finished, ModelCall, Note, Phase, Started, Verdict
from ..evidence.cases import Cases, capture, packed
from ..evidence.stand_ins import her_stand_ins, stand_in_cases
from ..evidence.trial import with_learnt_outputs
from ..files import staging
from ..install.plan import plan
from ..install.survey import survey
from ..install.wrap import wrapped_name, wrapped_use
from ..lock import Source, digest
from ..models.protocol import Model
from ..network import without_credentials
from ..record import FORMAT, Record, Spec
from ..sandbox.commands import masked
from ..sources.fetch import Sources
from ..spec.names import self_contained
from ..spec.tasks import GRANT
from ..store.journal import Journal, Listener, read_journal
from ..workshop import Candidate, Workshop
from .order import Order

_WHAT_YOU_CAN_DO = (
    "If the fault is not in your function, add to the recipe: --with REQUIREMENT, --conda PACKAGE, --run COMMAND, "
    "--prepare COMMAND, --asset URL, --python VERSION or --date DAY. With TOOLMAKER_MODEL set, a model looks into it."
)


@dataclass(frozen=True)
class _Ready:
    """All that can be checked before any long work has been."""

    spec: Spec
    code: str | None
    cases: Cases
    model: Model | None
    paper: str
    stand_ins: Mapping[str, Any]


def _get_ready(order: Order, namespace: Mapping[str, Any]) -> _Ready:
    spec, code, options = order.request.spec, order.request.code, order.options
    if options.wrap:
        spec = replace(spec, name=wrapped_name(options.wrap))
    cases = capture(spec, {spec.name, options.name or spec.name}, namespace, order.request.data)
    if code or options.wrap:
        return _Ready(spec, code and self_contained(code, namespace), cases, None, "", {})
    stand_ins = her_stand_ins(options.stand_in, namespace)
    if options.private:
        with TemporaryDirectory() as folder:  # so that a missing stand-in is asked for now
            stand_in_cases(cases, stand_ins, Path(folder))
    return _Ready(
        spec, None, cases, connect(order.settings), paper_text(options.paper) if options.paper else "", stand_ins
    )


def _earlier_replies(order: Order) -> list[ModelCall]:
    """What the model said in the last make of this order, if that one was cut short and not refused."""
    journals = [] if order.options.rebuild else order.toolbox.unfinished(order.identity)
    events = [entry.event for entry in read_journal(journals[-1])] if journals else []
    if events and isinstance(events[-1], Failed) and not events[-1].resumable:
        return []
    return [event for event in events if isinstance(event, ModelCall)]


def _previous_code(order: Order, spec: Spec) -> str:
    """With a hint, the model goes on from the last code written for this function."""
    if not order.options.hint:
        return ""
    written = [(record.created, record.code) for record in order.toolbox.versions() if record.spec.text == spec.text]
    for entries in map(read_journal, order.toolbox.unfinished()[-20:]):
        if entries and isinstance(started := entries[0].event, Started) and started.spec == order.request.spec.text:
            written += [(_timestamp(e.time), e.event.code) for e in entries if isinstance(e.event, Attempt)]
    return max(written, default=("", ""))[1]


def _timestamp(seconds: float | None = None) -> str:
    moment = datetime.datetime.fromtimestamp(seconds or time.time(), datetime.UTC)
    return moment.isoformat(timespec="milliseconds")


def make_new(order: Order, namespace: Mapping[str, Any], listener: Listener) -> Record:
    settings, options, secrets = order.settings, order.options, granted(order.options.env)
    ready, budget = _get_ready(order, namespace), Budget(settings, options.max_cost)
    earlier = _earlier_replies(order)
    if ready.model and not earlier:
        budget.allow_a_call()
    backend, target = choose_backend(settings, options.sandbox)
    path = order.toolbox.new_journal(order.identity)
    journal = Journal(path, [listener], lambda text: without_credentials(masked(text, secrets)))
    site = Site(settings, backend, target, journal.emit, secrets, budget.seconds_left)
    try:
        site.emit(Started(path.stem, options.name or ready.spec.name, order.source, order.request.spec.text, FORMAT))
        record, data = _make(
            order, ready, namespace, site, budget, partial(Counsel, site=site, budget=budget, earlier=earlier)
        )
        site.emit(Finished(record.name, record.version))
        order.toolbox.add(record, path, data)
    except BaseException as error:
        cut_short = isinstance(error, KeyboardInterrupt | BudgetError) or (
            isinstance(error, ModelError) and error.passing
        )
        site.emit(Failed("Interrupted." if isinstance(error, KeyboardInterrupt) else str(error), cut_short))
        if isinstance(error, ToolmakerError):
            error.args = (masked(f"{error.args[0]}\nThe trajectory is kept in {path}.", secrets),)
        raise
    order.remember(record.lock.source)
    path.unlink()
    return record


def _fetch(order: Order, site: Site) -> Source | None:
    if not order.source:
        return None
    site.emit(Phase("Fetching"))
    with reported(site.emit, f"Fetching {order.source}"):
        return order.resolve(site.emit)


def _make(
    order: Order,
    ready: _Ready,
    namespace: Mapping[str, Any],
    site: Site,
    budget: Budget,
    advise: Callable[[Model], Counsel],
) -> tuple[Record, dict[str, bytes]]:
    options, toolbox, source = order.options, order.toolbox, _fetch(order, site)
    tree = Sources(order.settings.cache_path, toolbox.home, site.emit).tree(source) if source else None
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
            made = write_tool(counsel, workshop, ready.paper, _previous_code(order, spec))
        else:
            made = _from_the_user(workshop, ready.code, advise)
        spec = with_learnt_outputs(made.spec, made.trial)
    key, usage = order.key(source), budget.usage(order.settings.model)
    record = Record(
        format=FORMAT,
        name=options.name or spec.name,
        version=digest(key, spec, made.code, made.lock)[:12],
        key=key,
        created=_timestamp(),
        author="model" if counsel else "wrap" if options.wrap else "user",
        sandbox=site.backend.name,
        options=options.defining(),
        spec=spec,
        code=made.code,
        recipe=installer.recipe,
        lock=made.lock,
        usage=usage if counsel or usage.calls else replace(usage, model=""),
        evidence=tuple(
            replace(
                check,
                detail=masked(check.detail, site.secrets),
                items=tuple(masked(i, site.secrets) for i in check.items),
            )
            for check in made.trial.checks
        ),
        patch=installer.builder.patches.get(made.lock.key, ""),
    )
    return record, {
        "cases": cases.to_bytes(),
        "results": packed({"results": [call.result for call in made.trial.calls]}),
    }


def _from_the_user(workshop: Workshop, code: str | None, advise: Callable[[Model], Counsel]) -> Candidate:
    """Her own function or her `--wrap`: rules repair the environment, and a model only if they run out."""
    site = workshop.site
    attempt = partial(workshop.attempt, code) if code else partial(workshop.wrap, workshop.options.wrap or "")
    try:
        candidate = attempt()
    except Failure as failure:
        error = _unmended(workshop, failure)
        if not site.settings.model:
            raise error from None
        try:
            candidate = mend(advise(connect(site.settings)), workshop, failure, attempt, code or "")
        except ModelError as trouble:
            raise ModelError(f"{failure}\nThe model was asked to mend this, but: {trouble}", trouble.passing) from None
    for check in candidate.trial.failed:
        if check.name == "examples":
            site.emit(Verdict(False, check.detail))
            raise MakeError(f"An example does not hold:\n{check.detail}\nCorrect the function or the example.")
        site.emit(Note(f"Warning: the check `{check.name}` failed", check.detail))
    return candidate


def _unmended(workshop: Workshop, failure: Failure) -> ToolmakerError:
    running = failure.stage in ("import", "call")
    lines = [f"The {'tool fails' if running else 'install failed'}: {failure}"]
    lines += ["", *failure.log.rstrip().splitlines()[-12:], ""] if running else []
    lines += (
        ["Tried:", *(f"- {sentence}" for sentence in workshop.installer.sentences)]
        if workshop.installer.sentences
        else []
    )
    lines += (
        [f"It tried to download {failure.downloads[0]}. Calls are offline; --asset fetches it first."]
        if failure.downloads
        else []
    )
    return (MakeError if running else InstallError)("\n".join([*lines, _WHAT_YOU_CAN_DO]))
