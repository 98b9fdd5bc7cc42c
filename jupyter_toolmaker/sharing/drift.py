"""Running the recorded cases again, and saying where their results differ."""

import reprlib
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ..core.files import staging
from ..core.record import Record
from ..core.texts import printable, shortened
from ..errors import ToolmakerError
from ..making.evidence.comparing import distance, leaves
from ..making.evidence.trial import Trial, try_out, without_secrets
from ..sandbox.context import RunContext
from ..sandbox.environments.failure import Failure
from ..sandbox.session import Session
from .bundles.recorded import Recorded, calls_per_example, stable_json

_SHOWN_ROWS = 40
_ABSENT = "(absent)"
_short = reprlib.Repr()
_short.maxstring = _short.maxother = 60


class Drift(ToolmakerError):
    """A tool no longer gives its recorded results. `table` has a row for each value that differs."""

    def __init__(self, table: pd.DataFrame, tolerance: float) -> None:
        more = f"\n… and {len(table) - _SHOWN_ROWS:,} more" if len(table) > _SHOWN_ROWS else ""
        super().__init__(
            f"The tool has drifted: {len(table):,} recorded value(s) differ by more than {tolerance:g}.\n"
            f"{printable(table.head(_SHOWN_ROWS).to_string(index=False))}{more}\n"
            "If differences of this size do not matter for your purpose, run again with a larger tolerance."
        )
        self.table = table


@dataclass
class Comparison:
    outcomes: list[tuple[str, str]] = field(default_factory=list)  # each case, and what became of it
    compared: int = 0  # calls whose results were compared with the recorded ones
    arguments: dict[str, Any] = field(default_factory=dict)  # of the first call


def _run(context: RunContext, record: Record, recorded: Recorded) -> Trial:
    session, names = Session(context, record.lock, record.options.network), record.names
    with closing(session), staging(context.settings.cache_path / "outputs") as outputs:
        return try_out(session, record.spec, record.code, recorded.cases, names, outputs, quiet=True)


def _results(context: RunContext, trial: Trial) -> list[Any]:
    return list(stable_json(without_secrets([call.result for call in trial.calls], context)))


def _differences(then: Any, now: Any) -> list[tuple[str, Any, Any, float]]:
    one, other = dict(leaves(then)), dict(leaves(now))
    pairs = ((place, one.get(place, _ABSENT), other.get(place, _ABSENT)) for place in one | other)
    return [(place, a, b, distance(a, b)) for place, a, b in pairs if a != b]


def _labels(record: Record, recorded: Recorded) -> list[str]:
    """For each recorded call, the case that made it."""
    counts, examples = calls_per_example(record, recorded), recorded.cases.examples
    if counts is None:
        return [f"call {number} of the examples" for number in range(1, len(recorded.results or ()) + 1)]
    return [example.source for example, count in zip(examples, counts, strict=True) for _ in range(count)]


def _drift(rows: list[tuple[str, str, Any, Any, float]], tolerance: float) -> Drift:
    shown = [
        (shortened(" ".join(case.split()), 40), place, _short.repr(then), _short.repr(now), f"{apart:.2g}")
        for case, place, then, now, apart in sorted(rows, key=lambda row: -row[4])
    ]
    return Drift(pd.DataFrame(shown, columns=["case", "value", "recorded", "now", "relative difference"]), tolerance)


def compare(context: RunContext, record: Record, recorded: Recorded, tolerance: float) -> Comparison:
    """Run the recorded cases again, and raise `Drift` if a result differs by more than `tolerance`."""
    passed = {check.name for check in record.evidence if check.status == "passed"}
    try:
        trial = _run(context, record, recorded)
        then, now = stable_json(recorded.results or []), _results(context, trial)
        # A second run tells randomness from drift, unless the tool is known to be repeatable.
        settled = "repeatable" in passed or distance(then, now) <= tolerance
        again = now if settled else _results(context, _run(context, record, recorded))
    except Failure as failure:
        raise ToolmakerError(f"A recorded case now fails: {failure}\n{failure.log[-3000:]}") from None
    rows: list[tuple[str, str, Any, Any, float]] = [
        ("the examples", f"check `{check.name}`", "passed", check.detail, float("inf"))
        for check in trial.failed
        if check.name in passed
    ]
    if recorded.results is not None and len(then) != len(now):
        rows.append(("the examples", "calls", len(then), len(now), float("inf")))
    found = Comparison(arguments=(trial.calls[0].arguments or {}) if trial.calls else {})
    for case, was, first, second in zip(_labels(record, recorded), then, now, again, strict=False):
        if distance(first, second) > tolerance:
            found.outcomes.append((case, "not checked: it runs, but its result changes from run to run"))
            continue
        apart = _differences(was, first)
        rows += [(case, *row) for row in apart if row[3] > tolerance]
        largest = max((row[3] for row in apart), default=0)
        found.outcomes.append((case, f"agrees within {largest:.1g}" if largest else "agrees exactly"))
        found.compared += 1
    if rows:
        raise _drift(rows, tolerance)
    found.outcomes += [(case, "not checked: its data was left out") for case in recorded.left_out(record)]
    return found
