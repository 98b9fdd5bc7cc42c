"""`verify`: gathering a stored tool's evidence again, in an environment built anew from its lock."""

import uuid
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from ..core.events import reported
from ..core.files import staging
from ..core.record import Check, Record
from ..errors import ArgumentError, SpecError, ToolmakerError
from ..installing.survey import survey
from ..making.authors.finding import find_units
from ..making.authors.results import compare_with_authors
from ..making.evidence.cases import Cases, capture
from ..making.evidence.comparing import TOLERANCE
from ..making.evidence.gathering import Subject, gather, in_words, spread
from ..making.evidence.trial import Trial, try_out, without_secrets
from ..sandbox.context import RunContext
from ..sandbox.environments.bundled_files import source_tree
from ..sandbox.environments.environment import ensure_built
from ..sandbox.environments.failure import Failure
from ..sandbox.guest.codec import unpacked
from ..sandbox.session import Session
from ..toolbox.store import holder
from .bundles.recorded import read_recorded

_MORE_TIME = 15  # nobody is waiting for the tool now


def _cases(record: Record, data: Path) -> Cases | None:
    """The tool's examples, or None if their data is not on this machine."""
    try:
        recorded = read_recorded(data)
        if recorded and recorded.left_out(record) and not recorded.cases.examples:
            return None
        cases = recorded.cases if recorded else capture(record.spec, record.names, {})
    except (SpecError, ArgumentError):
        return None
    return cases if all(mount.host.exists() for mount in cases.mounts) else None


def _stored(data: Path) -> list[object]:
    return list(unpacked((data / "results").read_bytes())["results"])


def _same_as_when_made(trial: Trial, checks: list[Check], data: Path, context: RunContext) -> Check:
    returns = any(call.result is not None for call in trial.calls)
    if not trial.calls or not (data / "results").exists() or not (returns or any(r is not None for r in _stored(data))):
        return Check("rebuilt", "inconclusive", "it builds from its lock, but no result is stored to compare with")
    difference = spread(
        _stored(data),
        without_secrets([call.result for call in trial.calls], context),
    )
    if difference <= TOLERANCE:
        return Check(
            "rebuilt", "passed", "built again from its lock, it gives the result that it gave when it was made"
        )
    steady = any(check.name == "repeatable" and check.status == "passed" for check in checks)
    detail = f"its result differs {in_words(difference)} from when it was made"
    return Check("rebuilt", "failed" if steady else "inconclusive", detail)


def verify(record: Record, context: RunContext) -> list[Check]:
    names, source = record.names, record.lock.source
    data = holder(record.version, context.settings).folder(record.version) / "data"
    # An unused variable changes the lock's key, so a new environment is built and the one in use is left alone.
    lock = replace(record.lock, variables=(*record.lock.variables, ("TOOLMAKER_VERIFYING", uuid.uuid4().hex)))
    cases = _cases(record, data)

    def session() -> closing[Session]:
        return closing(Session(context, lock, record.options.network))

    try:
        ensure_built(context, lock)
    except ToolmakerError as error:
        return [Check("rebuilt", "failed", str(error))]
    try:
        with staging(context.settings.cache_path / "outputs") as outputs:
            with session() as first, reported(context.emit, "Running the examples"):
                trial = try_out(first, record.spec, record.code, cases or Cases(), names, outputs)
            tree = source_tree(context.settings, lock, context.emit)
            found = survey(source, tree)
            repository = found.repository if source else None
            subject = Subject(
                context, record.spec, record.code, cases or Cases(), names, repository, session, record.cold
            )
            checks = gather(subject, trial).checks
        if source and (seconds := _MORE_TIME * context.settings.authors_seconds):
            units = find_units(found, record.code, trial.ran)
            checks.append(compare_with_authors(context, found, lock, units, seconds).check())
    except Failure as failure:
        return [Check("examples", "failed", str(failure))]
    finally:
        context.backend.remove(lock.key)
    if not cases:
        checks[0] = Check("examples", "inconclusive", "their data is not on this machine, so only the imports were run")
    return [*checks, _same_as_when_made(trial, checks, data, context)]
