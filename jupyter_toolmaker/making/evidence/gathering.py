"""All the checks on a candidate whose examples have run, within one budget of time."""

import dataclasses
import math
import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ...calling.calls import Function
from ...core.events import reported
from ...core.files import staging
from ...core.record import Check, Spec
from ...installing.outages import raise_if_outage
from ...installing.repository import Repository
from ...sandbox.context import RunContext
from ...sandbox.environments.failure import Failure
from ...sandbox.session import Session
from .cases import Cases
from .comparing import TOLERANCE, distance, leaves
from .expectations import NO_EXAMPLE
from .repository_use import check_repository_use
from .sensitivity import Probe, check_sensitivity, doubts_in_the_code, faults_in_the_code, file_hashes
from .trial import Trial, try_out
from .variations import is_path
from .warm_calls import warm_calls


@dataclass(frozen=True)
class Subject:
    """The tool that is being checked, and how to open a sandbox for it."""

    context: RunContext
    spec: Spec
    code: str
    cases: Cases
    names: set[str]
    repository: Repository | None
    session: Callable[[], AbstractContextManager[Session]]
    cold: bool | None = None  # whether each call is a fresh process, if the tool has a record that says so


def spread(first: list[object], second: list[object]) -> float:
    return max(map(distance, first, second), default=0.0) if len(first) == len(second) else math.inf


def in_words(difference: float) -> str:
    return "in more than their numbers" if math.isinf(difference) else f"by up to {difference:.2%}"


def _repeatable(trial: Trial, again: Trial) -> Check:
    difference = spread([call.result for call in trial.calls], [call.result for call in again.calls])
    if difference <= TOLERANCE:
        return Check("repeatable", "passed", "two runs, in separate sandboxes, agree")
    seeds = [
        name
        for call in trial.calls
        for name, value in (call.arguments or {}).items()
        if "seed" in name and value is not None
    ]
    if seeds:
        return Check("repeatable", "failed", f"two runs with the same `{seeds[0]}` differ {in_words(difference)}")
    return Check("repeatable", "inconclusive", f"the tool is stochastic: two runs differ {in_words(difference)}")


def _not_compared(trial: Trial, again: Trial) -> str:
    """Why it shows nothing that two runs agree, or "". That is so if a tool returns only None or its files' names."""
    if any(value is not None and not is_path(value) for call in trial.calls for _, value in leaves(call.result)):
        return ""
    first, second = file_hashes(trial.outputs), file_hashes(again.outputs)
    if differing := sorted({name for name, _ in first.items() ^ second.items()}):
        return f"it returns no values, and {differing[0]} differs between two runs, if only by a time written in it"
    if first or any(call.result is not None for call in trial.calls):
        return ""
    return "it returns nothing and writes nothing that could be compared"


def _with_warm_calls(subject: Subject, probe: Probe, repeatable: Check, steady: bool) -> Check:
    """Add the check of warm calls. If they differ from a fresh process, the probe goes on with cold calls."""
    alike, seen = True, "each call is a fresh process"
    if not subject.cold:
        alike, seen = warm_calls(probe, stochastic=not steady)
    if not alike:
        probe.function = dataclasses.replace(probe.function, cold=True)
        if subject.cold is False:
            return Check("repeatable", "failed", "warm calls differ from a fresh process: make it again with --rebuild")
    return replace(repeatable, detail=f"{repeatable.detail}; {seen}") if seen else repeatable


def _only_read(why: str) -> Check:
    return Check("responds", "inconclusive", f"only the code was read, since {why}")


def _checks_by_running(subject: Subject, trial: Trial, scratch: Path) -> tuple[Check, Check, bool]:
    """Run the tool again. Returns the checks `responds` and `repeatable`, and whether calls need a fresh process."""
    budget = min(subject.context.settings.evidence_seconds, subject.context.seconds_left())
    if not trial.calls or trial.seconds > budget:
        why = (
            f"not tried: one run takes {trial.seconds:.0f} s, more than TOOLMAKER_EVIDENCE_SECONDS"
            if trial.calls
            else NO_EXAMPLE
        )
        return Check("responds", "inconclusive", why), Check("repeatable", "inconclusive", why), False
    deadline = time.monotonic() + budget
    with subject.session() as session:
        try:
            again = try_out(
                session, subject.spec, subject.code, subject.cases, subject.names, scratch / "again", quiet=True
            )
        except Failure as failure:
            raise_if_outage(failure, subject.context.settings.cache_path)
            repeatable = Check("repeatable", "failed", f"a second run fails: {failure}")
            return Check("responds", "inconclusive", "not tried"), repeatable, False
        repeatable, call = _repeatable(trial, again), trial.calls[0]
        steady = repeatable.status == "passed"
        if steady and (why := _not_compared(trial, again)):
            repeatable = Check("repeatable", "inconclusive", why)
        if call.arguments is None:
            return _only_read("its arguments are not plain data"), repeatable, False
        # Files with a time in them differ from run to run, and several calls leave each other's.
        stable = (
            dict(file_hashes(trial.outputs).items() & file_hashes(again.outputs).items())
            if len(trial.calls) == 1
            else {}
        )
        function = Function(subject.spec.name, subject.spec, subject.code, bool(subject.cold), session.network)
        probe = Probe(
            session, function, again.cases, call.arguments, (call.result, stable), again.seconds, deadline, scratch
        )
        repeatable = _with_warm_calls(subject, probe, repeatable, steady)
        response = check_sensitivity(probe, trial.calls[1:]) if steady else _only_read("its result changes by itself")
        return response, repeatable, probe.function.cold


def _of_the_tool(examples: Check, subject: Subject, trial: Trial) -> Check:
    """Examples that hold say nothing about a tool which none of them so much as names."""
    words = {word for example in subject.cases.examples for word in re.findall(r"\w+", example.source)}
    if examples.status == "passed" and not trial.calls and not words & subject.names:
        return Check("examples", "inconclusive", f"they hold, but {NO_EXAMPLE}")
    return examples


def gather(subject: Subject, trial: Trial) -> Trial:
    """The trial with three more checks: whether the repository ran, whether the result responds, and whether it repeats."""
    context = subject.context
    with staging(context.settings.cache_path / "outputs") as scratch, reported(context.emit, "Gathering evidence"):
        response, repeatable, cold = _checks_by_running(subject, trial, scratch)
    results, stochastic = [call.result for call in trial.calls], bool(trial.calls) and repeatable.status != "passed"
    if faults := faults_in_the_code(subject.spec, subject.code, results, stochastic):
        response = Check("responds", "failed", "; ".join(faults))
    elif response.status != "failed" and (doubts := doubts_in_the_code(subject.spec, subject.code)):
        response = Check("responds", "inconclusive", "; ".join([*doubts, response.detail]))
    examples, use = (
        _of_the_tool(trial.checks[0], subject, trial),
        check_repository_use(trial, subject.code, subject.repository),
    )
    return dataclasses.replace(trial, checks=[examples, *trial.checks[1:], use, response, repeatable], cold=cold)
