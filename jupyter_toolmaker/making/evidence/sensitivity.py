"""Checking that a result depends on the arguments and the input files, and is not the same whatever they are."""

import inspect
import os
import re
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from ...calling.call_run import CallRun
from ...calling.calls import Function, prepare
from ...core.files import file_hash, remove_tree
from ...core.record import Check, Spec
from ...core.spec.signature import signature_of
from ...errors import ArgumentError, ToolError
from ...sandbox.protocol import Mount
from ...sandbox.session import Session
from .cases import Cases
from .comparing import TOLERANCE, distance, leaves
from .expectations import Observed
from .static_checks import fixed_keys, hidden_errors, long_numbers, unused_parameters
from .variations import NONSENSE_CONTENT, NONSENSE_VALUES, is_path, other_contents, other_values

# Parameters that control how a tool runs, and so rightly leave its result as it is.
_RUN_SETTINGS = re.compile(
    r"(n_?|num_|max_)?(jobs|threads|workers|cpus|cores|proc\w*)|verbos\w+|quiet|progress|debug|device|(batch|chunk)_?size"
)
_SEED = re.compile(r"seed|random_state")
_LARGEST_FILE = 50 * 2**20
_MOST_EXAMPLES = 4  # beside the first
_MOST_REFUSALS = 3  # a tool that has refused the mild changes will refuse the wild ones

Answer = tuple[Any, dict[str, str]]  # a result, and the hashes of the files written with it


def file_hashes(folder: Path) -> dict[str, str]:
    return {str(path.relative_to(folder)): file_hash(path) for path in folder.rglob("*") if path.is_file()}


def _has_no_path(value: Any) -> bool:
    return not any(is_path(item) for item in (value if isinstance(value, list | tuple) else [value]))


def _is_a_choice(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[a-z][\w-]{0,20}", value))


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
    files: dict[str, int] = field(
        default_factory=dict
    )  # the inputs that were varied, and their places among the mounts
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
            seconds = 3 * self.seconds + 10
            outcome = CallRun(
                self.session, function, call, folder, self.scratch, None, seconds, as_recorded=True
            ).outcome()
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

    def _is_the_same(self, answer: Answer) -> bool:
        result, files = self.baseline
        return distance(answer[0], result) <= TOLERANCE and files.items() <= answer[1].items()

    def _try(self, what: str, calls: Iterator[tuple[dict[str, Any], list[Mount]]]) -> None:
        refusals = 0
        for arguments, mounts in calls:
            if not self.has_time:
                self.same.discard(what)  # the change that would have shown it may be among those not tried
                return
            if (answer := self.answer(arguments, mounts)) is None:
                self.refused.add(what)
                if (refusals := refusals + 1) == _MOST_REFUSALS:
                    return
            elif self._is_the_same(answer):
                self.same.add(what)
            else:
                self.changed.add(what)
                return

    def _holding(self, numbers: Iterable[int], content: bytes) -> list[Mount]:
        """The mounts, with this content in place of each of these files."""
        mounts = list(self.cases.mounts)
        for number in numbers:
            (copy := self.scratch / f"input-{uuid.uuid4().hex}").write_bytes(content)
            mounts[number] = replace(mounts[number], host=copy)
        return mounts

    def _altered(self, number: int) -> Iterator[tuple[dict[str, Any], list[Mount]]]:
        original = self.cases.mounts[number].host.read_bytes()
        for content in (other for other in other_contents(original) if other != original):
            yield self.arguments, self._holding([number], content)

    def survives_nonsense(self, names: list[str], files: list[str]) -> bool:
        """Tell whether the answer stays when these arguments and files hold what nothing could be computed from."""
        mounts = self._holding((self.files[name] for name in files), NONSENSE_CONTENT)
        for value in NONSENSE_VALUES if names else NONSENSE_VALUES[:1]:
            answer = self.answer(self.arguments | dict.fromkeys(names, value), mounts) if self.has_time else None
            if not (answer and self._is_the_same(answer)):
                return False
        return True

    def _vary(self, name: str) -> None:
        others = other_values(self.arguments[name])
        self._try(name, (({**self.arguments, name: other}, self.cases.mounts) for other in others))

    def run_on(self, call: Observed, names: list[str]) -> None:
        """Vary, in another example's call, those of these arguments whose effect has not been seen."""
        other = replace(self, arguments=call.arguments or {}, baseline=(call.result, {}))  # it shares the findings
        unseen = [name for name in other.variable if name in names and name not in self.changed]
        # An example may have been prepared by those before it, and then any call would seem to change the result.
        answer = other.answer(other.arguments, self.cases.mounts) if unseen and self.has_time else None
        if answer and other._is_the_same(answer):
            for name in unseen:
                other._vary(name)

    def run(self) -> tuple[list[str], list[str]]:
        """Vary everything that there is time for. Returns the names of the arguments and of the files."""
        names = self.variable
        for name in names:
            self._vary(name)
        files, given = [], str(dict(leaves({k: v for k, v in self.arguments.items() if not _has_no_path(v)})))
        for number, mount in enumerate(self.cases.mounts[:8]):
            if f"/{mount.name}'" in given and mount.host.is_file() and mount.host.stat().st_size <= _LARGEST_FILE:
                files.append(os.path.basename(mount.name))
                self.files[files[-1]] = number
                self._try(files[-1], self._altered(number))
        return names, files


def _is_asked_for(key: str, spec: Spec) -> bool:
    return any(field.name == key for field in spec.fields) or bool(re.search(rf"\b{re.escape(key)}\b", spec.doc))


def doubts_in_the_code(spec: Spec, code: str) -> list[str]:
    """Fixed keys that nobody asked for. Such a key may as well state a setting as stand in for a result."""
    keys = set() if spec.form == "wrap" else fixed_keys(code, spec.name)
    return [f"the key `{key}` is always the same" for key in sorted(keys) if not _is_asked_for(key, spec)]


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
        *(
            f"the key `{key}` is always the same"
            for key in sorted(fixed_keys(code, spec.name))
            if _is_asked_for(key, spec)
        ),
        *(f"{place} is written out in the code" for place in sorted(copied)[:3]),
        *(f"line {line} hides an exception behind a default" for line in hidden_errors(code, spec.name)),
    ]


def check_sensitivity(probe: Probe, later_calls: Sequence[Observed] = ()) -> Check:
    names, files = probe.run()
    if not names and not files:
        return Check("responds", "not applicable", "the example gives nothing that can be varied")
    # Many honest results survive every sensible change: a median, a clipped value, a list of faults that is empty.
    # So the check fails only if the result survives nonsense too, or is a measurement made from no data.
    values = [value for _, value in leaves(probe.baseline[0])]
    measured = any(isinstance(value, float) and not value.is_integer() for value in values)
    if files and {*files} <= probe.same - probe.changed - probe.refused:
        from_no_data = measured and not names
        if from_no_data or (any(values) and probe.survives_nonsense([], files)):
            return Check("responds", "failed", f"the result is the same even if {', '.join(files)} is empty")
    # A word that chooses a method may give the default for every other word, and for nonsense too.
    only_choices = not files and all(_is_a_choice(probe.arguments[name]) for name in names)
    unmoved = not probe.changed and probe.same >= {*names, *files}
    if measured and unmoved and not only_choices and probe.survives_nonsense(names, files):
        return Check("responds", "failed", "the result is the same whatever the arguments, even nonsense")
    # A first example is often the trivial case, such as an empty list, in which an argument cannot show its effect.
    for call in later_calls[:_MOST_EXAMPLES]:
        probe.run_on(call, names)
    return _findings(probe, [*names, *files])


def _findings(probe: Probe, inputs: list[str]) -> Check:
    shown = [name for name in inputs if name in probe.changed]
    unseen = [name for name in inputs if name in probe.same - probe.changed]
    # The values are made up, so errors show that the tool looks at the argument, and not that it takes no other value.
    looked = [name for name in inputs if name in probe.refused - probe.same - probe.changed]
    untried = [name for name in inputs if name not in (*shown, *unseen, *looked)]
    parts = {
        "follows": shown,
        "only errors came of the values tried for": looked,
        "no effect was seen, on this example, of": unseen,
        "not varied:": untried,
    }
    detail = "; ".join(f"{words} {', '.join(found)}" for words, found in parts.items() if found)
    return Check("responds", "passed" if shown and not unseen and not untried else "inconclusive", detail)
