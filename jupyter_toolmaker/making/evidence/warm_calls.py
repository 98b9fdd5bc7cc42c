"""Whether the calls of a warm worker give what a fresh process gives."""

from dataclasses import replace
from typing import Any

from .comparing import TOLERANCE, distance
from .sensitivity import Answer, Probe
from .variations import other_values

_ROUNDS, _DRAWS = 2, 6


def _same(one: Answer | None, other: Answer | None, files: dict[str, str]) -> bool:
    """Of the files, only those count that two fresh processes write alike."""
    if not (one and other):
        return one is other
    return distance(one[0], other[0]) <= TOLERANCE and all(one[1].get(name) == other[1].get(name) for name in files)


def _steady(probe: Probe) -> tuple[bool, str]:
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
            probe.session.close()  # An example may prepare its call, so a plain one has the last word.
            return _same(warm, ask(arguments, cold=True), probe.baseline[1]), ""
    return True, f"so do {count} warm calls, on {1 if other is probe.arguments else 2} input(s)" if count else ""


def _stochastic(probe: Probe) -> tuple[bool, str]:
    """Its calls cannot be compared, but they must not all draw the same numbers."""
    answers = list[Answer | None]()
    while len(answers) <= _DRAWS and probe.has_time and not probe.afresh:
        answers.append(probe.answer(probe.arguments, probe.cases.mounts))
        if len(answers) > 2 and not _same(answers[1], answers[-1], {}):
            return True, "so do warm calls"
    return len(answers) <= _DRAWS or not answers[1], ""


def warm_calls(probe: Probe, stochastic: bool) -> tuple[bool, str]:
    """Whether warm calls may be used, and what was seen of them. The probe's worker must not have served a call."""
    alike, seen = (_stochastic if stochastic else _steady)(probe)
    if not alike:
        return False, "warm calls do not, so each call is a fresh process"
    return True, f"each call imports afresh, since its imports {probe.afresh}" if probe.afresh else seen
