"""What a repair takes from a stored version, and the record that it gives."""

import dataclasses
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from ..core.events import Note
from ..core.record import Check, Record, Usage
from ..core.settings import Toolmaker
from ..core.texts import masked, shortened
from ..errors import ArgumentError, SpecError
from ..installing.origins import origins
from ..installing.plan import Plan
from ..sandbox.guest.codec import unpacked
from ..toolbox.relatives import REPAIRED
from ..toolbox.store import holder
from ..toolbox.versions import version_of
from .attempts import Candidate
from .authors.choosing import with_authors_check
from .evaluator import Evaluator
from .evidence.cases import Cases, capture
from .evidence.comparing import TOLERANCE
from .evidence.gathering import in_words, spread
from .evidence.trial import without_secrets
from .history import timestamp
from .recording import Made, data_of
from .steady_builder import versions_in


@dataclasses.dataclass(frozen=True)
class StoredExamples:
    cases: Cases  # empty if their data is not on this machine
    files: dict[str, bytes]  # those of the version's `data` folder
    as_recorded: bool = False  # they have the inputs from which the stored results came


def stored_examples(record: Record, settings: Toolmaker, namespace: Mapping[str, Any]) -> StoredExamples:
    """A version's examples: as they were stored, or else with the user's variables and files of the same names."""
    data = holder(record.version, settings).folder(record.version) / "data"
    paths = (path for path in data.rglob("*") if path.is_file()) if os.access(data, os.R_OK) else ()
    files = {str(path.relative_to(data)): path.read_bytes() for path in paths}
    cases = Cases.from_bytes(files["cases"]) if "cases" in files else Cases()
    # An imported tool's inputs lie in that folder.
    cases = dataclasses.replace(cases, mounts=[dataclasses.replace(m, host=data / m.host) for m in cases.mounts])
    if cases.examples and all(mount.host.exists() for mount in cases.mounts):
        return StoredExamples(cases, files, True)
    with suppress(SpecError, ArgumentError):
        if not cases.mounts:
            return StoredExamples(capture(record.spec, record.names, namespace), files)
    return StoredExamples(Cases(), files)


def _drift(old: Record, made: Candidate, evaluator: Evaluator, examples: StoredExamples) -> str:
    """How the examples' results differ from the stored ones, if those were repeatable, or ""."""
    steady = any((check.name, check.status) == ("repeatable", "passed") for check in old.evidence)
    if not (steady and examples.as_recorded and "results" in examples.files):
        return ""
    now = without_secrets([call.result for call in made.trial.calls], evaluator.context)
    difference = spread(list(unpacked(examples.files["results"])["results"]), now)
    return f"the examples' results differ {in_words(difference)} from before" if difference > TOLERANCE else ""


def _evidence(old: Record, made: Candidate, evaluator: Evaluator, repair: Check) -> tuple[Check, ...]:
    checks = msgspec.convert(without_secrets(msgspec.to_builtins(made.trial.checks), evaluator.context), list[Check])
    if (old.spec.examples or old.spec.invocation) and not evaluator.cases.examples:
        checks[0] = Check("examples", "inconclusive", "their data is not on this machine, so they were not run again")
    replaced = {REPAIRED, "rebuilt", *(check.name for check in checks)}
    return (*checks, *(check for check in old.evidence if check.name not in replaced), repair)


def repaired(
    old: Record, made: Candidate, evaluator: Evaluator, examples: StoredExamples, plan: Plan, usage: Usage, called: str
) -> Made:
    """The version that follows `old`, after a repair for a call of the tool `called`."""
    context, lock, recipe = evaluator.context, made.built.lock, made.built.recipe
    then, now = versions_in(old.lock), versions_in(lock)
    moved = {name: f"{name} {then[name]} → {now.get(name, 'removed')}" for name in then if then[name] != now.get(name)}
    if drift := _drift(old, made, evaluator, examples):
        context.emit(Note(f"Warning: {old.name} has changed", drift))
    kept = (
        shortened(f"these had to change: {', '.join(moved.values())}", 1000)
        if moved
        else "every package kept its version"
    )
    detail = "; ".join(filter(None, [f"from {old.version}, so that a later call of {called} passes", kept, drift]))
    made = with_authors_check(made, evaluator)
    reasons, departures = origins(evaluator.survey, plan, old.options, recipe, lock)
    # The paper is not at hand any more, so what it stated is known only from the old record.
    reasons |= {name: origin for name, origin in old.origins if name not in moved}
    still = [text for text in old.departures if not any(text.lower().startswith(f"{name} ") for name in moved)]
    record = replace(
        old,
        created=timestamp(),
        sandbox=context.backend.name,
        recipe=recipe,
        lock=lock,
        usage=old.usage if old.author == "model" or not usage.calls else usage,
        evidence=_evidence(old, made, evaluator, Check(REPAIRED, "failed" if drift else "passed", detail)),
        patch=masked(made.built.patch, context.secrets),
        cold=old.cold or made.trial.cold,
        origins=tuple(reasons.items()),
        departures=tuple(dict.fromkeys([*still, *departures])),
    )
    data = data_of(made, examples.cases, context) if examples.cases.examples else {}
    if examples.as_recorded:
        data["cases"] = examples.files["cases"]
    return Made(replace(record, version=version_of(record)), examples.files | data)
