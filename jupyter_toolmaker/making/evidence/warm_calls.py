"""Checking that warm calls, which reuse a process and its imports, give what a fresh process gives."""

from dataclasses import replace
from typing import Any

from .comparing import TOLERANCE, distance
from .sensitivity import Answer, Probe
from .variations import other_values

_ROUNDS, _DRAWS = 2, 6


def _same(one: Answer | None, other: Answer | None, files: dict[str, str]) -> bool:
    """Compare two answers. Only the `files` that two fresh processes write alike are compared."""
    if not (one and other):
        return one is other
    return distance(one[0], other[0]) <= TOLERANCE and all(one[1].get(name) == other[1].get(name) for name in files)


def _check_deterministic(probe: Probe) -> tuple[bool, str]:
    def ask(arguments: dict[str, Any], cold: bool = False) -> Answer | None:
        return probe.answer(arguments, probe.cases.mounts, replace(probe.function, cold=True) if cold else None)

    others = (
        {**probe.arguments, name: other} for name in probe.variable for other in other_values(probe.arguments[name])
    )
    other = next(others, probe.arguments)
    # A worker's first call is a fresh process, and so was the example's.
    inputs, count = [(probe.arguments, probe.baseline), (other, ask(other))], 0
    for arguments, fresh in inputs * _ROUNDS:
        if not probe.has_time or probe.afresh:
            break
        warm, count = ask(arguments), count + 1
        if not _same(warm, fresh, probe.baseline[1]):
            probe.session.close()  # The example may have prepared its call, so a plain cold call decides.
            return _same(warm, ask(arguments, cold=True), probe.baseline[1]), ""
    return True, f"so do {count} warm calls, on {1 if other is probe.arguments else 2} input(s)" if count else ""


def _check_stochastic(probe: Probe) -> tuple[bool, str]:
    """Check that the warm calls of a random tool, whose results cannot be compared, do not all draw the same numbers."""
    answers = list[Answer | None]()
    while len(answers) <= _DRAWS and probe.has_time and not probe.afresh:
        answers.append(probe.answer(probe.arguments, probe.cases.mounts))
        if len(answers) > 2 and not _same(answers[1], answers[-1], {}):
            return True, "so do warm calls"
    return len(answers) <= _DRAWS or not answers[1], ""


def warm_calls(probe: Probe, stochastic: bool) -> tuple[bool, str]:
    """Return whether warm calls may be used, and what was seen. The probe's session must not have served a call."""
    alike, seen = (_check_stochastic if stochastic else _check_deterministic)(probe)
    if not alike:
        return False, "warm calls do not, so each call is a fresh process"
    return True, f"each call imports afresh, since its imports {probe.afresh}" if probe.afresh else seen
