"""Checking that a result depends on the arguments and the input files, and is not the same whatever they are."""

import inspect
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from ...calling.calls import CallRun, Function, prepare
from ...core.files import file_hash, remove_tree
from ...core.record import Check, Spec
from ...core.spec.signature import signature_of
from ...errors import ArgumentError, ToolError
from ...sandbox.protocol import Mount
from ...sandbox.session import Session
from .cases import Cases
from .comparing import TOLERANCE, distance, leaves
from .static_checks import fixed_keys, hidden_errors, long_numbers, unused_parameters
from .variations import is_path, other_contents, other_values

# Parameters that control how a tool runs, and so rightly leave its result as it is.
_RUN_SETTINGS = re.compile(
    r"(n_?|num_|max_)?(jobs|threads|workers|cpus|cores|proc\w*)|verbos\w+|quiet|progress|debug|device|(batch|chunk)_?size"
)
_SEED = re.compile(r"seed|random_state")
_LARGEST_FILE = 50 * 2**20

Answer = tuple[Any, dict[str, str]]  # a result, and the hashes of the files written with it


def file_hashes(folder: Path) -> dict[str, str]:
    return {str(path.relative_to(folder)): file_hash(path) for path in folder.rglob("*") if path.is_file()}


def _has_no_path(value: Any) -> bool:
    return not any(is_path(item) for item in (value if isinstance(value, list | tuple) else [value]))


@dataclass
class Probe:
    """Calls of the tool that differ from one example's call in one thing each."""

    session: Session
    function: Function
    cases: Cases
    arguments: dict[str, Any]
    baseline: Answer  # with only those files that two runs wrote alike
    seconds: float  # how long the example took
    deadline: float
    scratch: Path
    changed: set[str] = field(default_factory=set)  # the arguments and files whose variation altered the answer
    refused: set[str] = field(default_factory=set)  # those that made the tool raise, and so were at least looked at
    same: set[str] = field(default_factory=set)
    afresh: str = ""  # why the process does not keep its imports, as the last call reported

    def answer(self, arguments: dict[str, Any], mounts: list[Mount], function: Function | None = None) -> Answer | None:
        """Call the tool, and return its result and its files' hashes, or None if it raised."""
        function, folder = function or self.function, self.scratch / "written"
        spec = msgspec.structs.replace(function.spec, form="wrap")  # so that the tool itself judges the values
        bound = inspect.BoundArguments(signature_of(spec), self.cases.as_given(arguments))
        remove_tree(folder)
        try:
            call = prepare(spec, bound.args, bound.kwargs, mounts, in_place=False)
            call = replace(call, folders=self.cases.free_folders, aliases=replace(self.cases, mounts=mounts).aliases)
            outcome = CallRun(self.session, function, call, folder, self.scratch, None, 3 * self.seconds + 10).outcome()
        except (ToolError, ArgumentError):
            return None
        self.afresh = outcome.afresh
        return outcome.result, file_hashes(folder) if self.baseline[1] else {}

    @property
    def has_time(self) -> bool:
        return time.monotonic() + self.seconds <= self.deadline

    @property
    def variable(self) -> list[str]:
        """The arguments that can be given other values."""
        return [
            name for name, value in self.arguments.items() if _has_no_path(value) and not _RUN_SETTINGS.fullmatch(name)
        ]

    def _try(self, what: str, calls: Iterator[tuple[dict[str, Any], list[Mount]]]) -> None:
        for arguments, mounts in calls:
            if not self.has_time:
                self.same.discard(what)  # the change that would have shown it may be among those not tried
                return
            answer, (result, files) = self.answer(arguments, mounts), self.baseline
            if answer is None:
                self.refused.add(what)
            elif distance(answer[0], result) > TOLERANCE or not files.items() <= answer[1].items():
                self.changed.add(what)
                return
            else:
                self.same.add(what)

    def _altered(self, number: int) -> Iterator[tuple[dict[str, Any], list[Mount]]]:
        mounts = self.cases.mounts
        original = mounts[number].host.read_bytes()
        for count, content in enumerate(other for other in other_contents(original) if other != original):
            (copy := self.scratch / f"input-{number}-{count}").write_bytes(content)
            yield self.arguments, [*mounts[:number], replace(mounts[number], host=copy), *mounts[number + 1 :]]

    def run(self) -> tuple[list[str], list[str]]:
        """Vary everything that there is time for. Returns the names of the arguments and of the files."""
        names = self.variable
        for name in names:
            others = other_values(self.arguments[name])
            self._try(name, (({**self.arguments, name: other}, self.cases.mounts) for other in others))
        files, given = [], str(dict(leaves({k: v for k, v in self.arguments.items() if not _has_no_path(v)})))
        for number, mount in enumerate(self.cases.mounts[:8]):
            if f"/{mount.name}'" in given and mount.host.is_file() and mount.host.stat().st_size <= _LARGEST_FILE:
                files.append(os.path.basename(mount.name))
                self._try(files[-1], self._altered(number))
        return names, files


def faults_in_the_code(spec: Spec, code: str, results: list[Any], stochastic: bool) -> list[str]:
    """Signs in the code that its result is not computed: ignored arguments, fixed values and hidden errors."""
    if spec.form == "wrap":
        return []
    unused = [
        name
        for name in sorted(unused_parameters(code, spec.name))
        if not _RUN_SETTINGS.fullmatch(name) and (stochastic or not _SEED.search(name))
    ]
    numbers = {
        value: place
        for result in results[:5]
        for place, value in islice(leaves(result), 10_000)
        if isinstance(value, float)
    }
    copied = {place for n in long_numbers(code) for value, place in numbers.items() if abs(n - abs(value)) <= n * 1e-9}
    return [
        *(f"the argument `{name}` is ignored" for name in unused),
        *(f"the key `{key}` is always the same" for key in sorted(fixed_keys(code, spec.name))),
        *(f"{place} is written out in the code" for place in sorted(copied)[:3]),
        *(f"line {line} hides an exception behind a default" for line in hidden_errors(code, spec.name)),
    ]


def check_sensitivity(probe: Probe) -> Check:
    names, files = probe.run()
    if not names and not files:
        return Check("responds", "not applicable", "the example gives nothing that can be varied")
    ignored = [name for name in files if name in probe.same - probe.changed - probe.refused]
    if ignored and ignored == files:
        return Check("responds", "failed", f"the result is the same even if {', '.join(ignored)} is empty")
    # A label or a count often survives small changes. A measured number that survives all of them was not measured.
    measured = any(isinstance(value, float) and not value.is_integer() for _, value in leaves(probe.baseline[0]))
    if measured and not probe.changed and probe.same >= {*names, *files}:
        return Check("responds", "failed", "the result is the same whatever the arguments")
    shown = [name for name in (*names, *files) if name in probe.changed]
    looked = [name for name in (*names, *files) if name in probe.refused - probe.changed]
    unseen = [name for name in (*names, *files) if name not in probe.changed | probe.refused]
    parts = {"follows": shown, "refuses other values of": looked, "no effect was seen, on this example, of": unseen}
    detail = "; ".join(f"{words} {', '.join(found)}" for words, found in parts.items() if found)
    return Check("responds", "passed" if shown and not unseen else "inconclusive", detail)
