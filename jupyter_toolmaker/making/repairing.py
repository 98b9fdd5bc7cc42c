"""`tool.repair()`: a new version, with the same code, in whose environment a failed call passes too."""

import copy
import dataclasses
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..calling.calls import Function as Called
from ..calling.failed_calls import FailedCall
from ..calling.runner import context_for
from ..core.events import Finished, Listener, Note, Phase, Started
from ..core.files import staging
from ..core.lock import digest
from ..core.record import FORMAT, Record
from ..core.settings import Toolmaker
from ..errors import InstallError, MakeError
from ..installing.other_languages import plan_with_scripts
from ..installing.survey import Survey, survey
from ..installing.wrap import wrapped_use
from ..models.budget import Budget
from ..models.client import ModelClient, connect
from ..sandbox.context import RunContext
from ..sandbox.environments.bundled_files import source_tree
from ..sandbox.environments.file_locks import request_lock, using_cache
from ..toolbox.pins import pins_here
from ..toolbox.relatives import cell_mates, with_earlier_repairs
from ..toolbox.store import Toolbox, writable
from .evaluator import Evaluator
from .history import begin_journal, record_failure, replies_in, was_interrupted
from .own_code import user_as_author
from .pipeline import build_and_repair
from .recording import Made, store
from .repaired import StoredExamples, repaired, stored_examples
from .several_functions import Function, in_one_environment
from .steady_builder import SteadyBuilder


@dataclasses.dataclass(frozen=True)
class _Repair:
    """One run of a repair: what it works on, and what it may use."""

    records: list[Record]  # the tool whose call failed, and then the others of its cell
    failed: FailedCall
    namespace: Mapping[str, Any]
    context: RunContext
    budget: Budget
    client: Callable[[], ModelClient]


def _function(
    run: _Repair, record: Record, examples: StoredExamples, found: Survey, builder: SteadyBuilder, scratch: Path
) -> Function:
    scratch.mkdir()
    later = partial(run.failed.rehearse, function=Called.of(record)) if record is run.records[0] else None
    options = replace(record.options, wrap=None)  # the wrapper is already written
    evaluator = Evaluator(run.context, options, found, record.spec, examples.cases, scratch, later_call=later)
    # Guessing moves every package to another date, which is no answer to a bad argument.
    guess = run.failed.kind == "ImportError"
    return Function(
        evaluator, partial(user_as_author, run.client, evaluator, builder.shell, code=record.code, guess=guess)
    )


def _mend(run: _Repair, scratch: Path) -> list[Made]:
    """The new versions, or none if the call passes in the environment that there is."""
    old, context = run.records[0], run.context
    tree = source_tree(context.settings, old.lock, context.emit)
    found, builder, kept = survey(old.lock.source, tree), SteadyBuilder(context, old, tree), None
    code = wrapped_use(old.options.wrap, found.repository) if old.options.wrap else old.code
    first = plan_with_scripts(found, None if old.author == "model" else code, old.options, context)
    examples = [stored_examples(record, context.settings, run.namespace) for record in run.records]
    functions = [
        _function(run, record, own, found, builder, scratch / str(number))
        for number, (record, own) in enumerate(zip(run.records, examples, strict=True))
    ]
    try:
        made = in_one_environment(functions, old.recipe, partial(build_and_repair, builder, first))
        kept = made[0].built.lock
    except (InstallError, MakeError) as error:
        advice = "" if run.failed.lacks_something else " The fault may be in the call's arguments, or in the code."
        raise type(error)(
            f"No repair of {old.name} was found, so it stays as it is.{advice}\n{error.args[0]}"
        ) from None
    finally:
        builder.remove_all_but(kept)
    if kept == old.lock:
        return []
    usage = run.budget.usage(context.settings.model)
    return [
        repaired(record, candidate, function.evaluator, own, first, usage, old.name)
        for record, candidate, function, own in zip(run.records, made, functions, examples, strict=True)
    ]


def _mend_and_store(
    records: list[Record], failed: FailedCall, context: RunContext, namespace: Mapping[str, Any], on_event: Listener
) -> list[Record]:
    """Run the repair with a journal and a budget. An interrupted one resumes, as a make does."""
    old, settings = records[0], context.settings
    toolbox, identity, budget = Toolbox(settings.home_path), _identity(old), Budget(settings)
    interrupted = toolbox.unfinished(identity)
    earlier, path = replies_in(interrupted, False), toolbox.new_journal(identity)
    emit = begin_journal(path, on_event, context.secrets)
    context = dataclasses.replace(context, emit=emit, seconds_left=budget.seconds_left)
    client = cache(lambda: ModelClient(connect(settings), context, budget, earlier))
    try:
        emit(Started(path.stem, old.name, str(old.lock.source or ""), old.spec.text, FORMAT))
        emit(Phase(f"Repairing {old.name}@{old.version}"))
        with staging(settings.cache_path / "outputs") as scratch:
            made = _mend(_Repair(records, failed, namespace, context, budget, client), scratch)
        if others := ", ".join(one.record.name for one in made[1:]):
            emit(Note(f"The repair also serves {others}", "Run the cell again to define the new versions."))
        emit(Finished(old.name, made[0].record.version if made else old.version))
        store(toolbox, made, path, saw_user_data=True)
    except BaseException as error:
        record_failure(error, was_interrupted(error), emit, path, context.secrets)
        raise
    for journal in (*interrupted, path):
        journal.unlink(missing_ok=True)
    return [one.record for one in made]


def _identity(record: Record) -> str:
    return digest("repair", record.lock.key)


def repair(
    record: Record, failed: FailedCall, settings: Toolmaker, sandbox: str | None, namespace: Mapping[str, Any],
    on_event: Listener,
) -> Record:  # fmt: skip
    """Repair the tool and the others of its cell. The new versions take their places in the toolbox and in the pins.

    `namespace` has the variables that the examples name, for a tool that came without them.
    """
    settings = copy.copy(settings)
    settings.max_memory = str(failed.options.memory or settings.max_memory)
    toolbox, pins = Toolbox(settings.home_path), pins_here(settings)
    with writable(settings), using_cache(settings), request_lock(settings, _identity(record)):
        latest = with_earlier_repairs(record, toolbox, pins)
        records = [latest, *cell_mates(latest, toolbox, pins)]
        mended = _mend_and_store(records, failed, context_for(latest, settings, sandbox), namespace, on_event)
        # The tool itself goes last, so that a kill in between leaves it to be repaired again.
        for old, new in reversed(list(zip(records, mended, strict=False))):
            toolbox.supersede(old, new)
            if (pinned := pins.named(old.name)) and pinned.version in (old.version, record.version):
                pins.pin(None, new)
    if not mended and latest.version == record.version:
        raise MakeError(
            f"The failed call passes in a new sandbox, so the environment of {record.name} needs no repair. "
            "Call it again; if it keeps its state, `close()` it first."
        )
    return mended[0] if mended else latest
