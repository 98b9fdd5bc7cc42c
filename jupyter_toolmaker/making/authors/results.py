"""Which of the authors' stored results an environment reproduces, and the check that says so."""

import re
import threading
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field

from msgspec.structs import replace

from ...core.events import Output, reported
from ...core.lock import Lock
from ...core.record import AUTHORS, Check
from ...core.texts import shortened
from ...installing.survey import Survey
from ...sandbox.context import RunContext
from ...sandbox.session import Session
from .finding import Unit
from .outputs import compare, has_a_value
from .running import Outcome, run_unit

# These say that something is missing here, and nothing about the results.
_CANNOT_RUN = re.compile(
    r"(?m)^[\w.]*\b(ImportError|ModuleNotFoundError|IOError|OSError|FileNotFoundError|PermissionError|\w*URLError|"
    r"ConnectionError|gaierror|SyntaxError|IndentationError|NameError|TooSlow|TclError|SkipTest|EOFError|MemoryError|"
    r"DistributionNotFound|LookupError)\b|\bnot installed\b"
)
# Code that can do without a package often prints so, in place of its result.
_SAYS_WHAT_IT_LACKS = re.compile(r"(?i)\bnot (installed|detected|importable)\b|\bno module named\b|\bplease install\b")
_MAY_VARY = re.compile(r"#.*\b(random|may vary|will vary|SKIP)\b")
_OUT_OF_TIME = "there was no time"
_MOST_ITEMS = 50
COMPARING = "Comparing with the authors' stored results"


@dataclass
class Results:
    reproduced: list[str] = field(default_factory=list)
    differences: dict[str, str] = field(default_factory=dict)  # by place, in words with both values
    varying: list[str] = field(default_factory=list)
    not_run: dict[str, str] = field(default_factory=dict)  # by place, the reason

    @property
    def compared(self) -> int:
        return len(self.reproduced) + len(self.differences)

    def check(self) -> Check:
        reason = Counter(shortened(why.partition("\n")[0], 100) for why in self.not_run.values()).most_common(1)
        unrun = f"{len(self.not_run)} could not be run (mostly: {reason[0][0]})" if reason else ""
        left_out = f"{len(self.varying)} vary from run to run and were left out" if self.varying else ""
        if not self.compared:
            if not (unrun or left_out):
                return Check(AUTHORS, "not applicable", "the repository holds nothing to compare with")
            return Check(
                AUTHORS, "inconclusive", "; ".join(filter(None, ["nothing could be compared", unrun, left_out]))
            )
        count = f"{len(self.reproduced)} of {self.compared} of the authors' stored results reproduced"
        items = tuple(f"{where}: {words}" for where, words in self.differences.items())[:_MOST_ITEMS]
        return Check(AUTHORS, "failed" if items else "passed", "; ".join(filter(None, [count, unrun, left_out])), items)


def _short(text: str, limit: int = 200) -> str:
    return shortened(" ".join(text.split()), limit)


def _both_values(want: str, got: str) -> str:
    """Of a long output, show the first line that differs."""
    lines = [[line for line in text.splitlines() if line.strip()] for text in (want, got)]
    if max(len(want), len(got)) > 200:
        pairs = zip(*lines, strict=False)
        want, got = next(((old, new) for old, new in pairs if compare(old, new) == "differs"), (want, got))
    return f"the authors got {_short(want)}; this gives {_short(got) or 'nothing'}"


def _add(results: Results, unit: Unit, outcome: Outcome) -> None:
    where, got, want = outcome.where, outcome.got, outcome.want
    stored = unit.kind == "tests" or (has_a_value(want) if unit.kind == "notebook" else bool(want.strip()))
    remark = f" ({unit.remark})" if unit.remark else ""
    if outcome.state == "raised" and not stored and unit.kind != "notebook":
        results.not_run[where] = got  # nothing shows that this example ever ran for its authors
    elif outcome.state in ("raised", "failed") and not _CANNOT_RUN.search(got):
        words = f"the authors got {_short(want) or 'no error'}; this raises " if outcome.state == "raised" else ""
        results.differences[where] = words + _short(got, 400) + remark
    elif not stored and want != "?":
        return
    elif outcome.state == "passed":
        results.reproduced.append(where)
    elif outcome.state != "printed":
        results.not_run[where] = got or _OUT_OF_TIME
    elif _MAY_VARY.search(outcome.code + want):
        results.varying.append(where)
    elif (verdict := compare(want, got)) == "same":
        results.reproduced.append(where)
    elif (
        verdict
        and _SAYS_WHAT_IT_LACKS.search(got)
        and not _SAYS_WHAT_IT_LACKS.search(want)
        and not re.search(r"\d", got)
    ):
        results.not_run[where] = got
    elif verdict:
        results.differences[where] = _both_values(want, got) + remark


def _varies(first: Outcome, second: Outcome) -> bool:
    if first.state == second.state == "printed":
        return compare(first.got, second.got) == "differs"
    return second.state in ("passed", "printed")


def _as_far_as(unit: Unit, differing: set[str]) -> Unit:
    """What must run again to repeat these parts. Each may depend on those before it, but on none after it."""
    if unit.kind == "tests":
        files = {where.partition("::")[0] for where in differing}
        return replace(unit, files=[file for file in unit.files if file in files], wanted=sorted(differing))
    last = max((number for number, snippet in enumerate(unit.snippets, 1) if snippet.where in differing), default=0)
    return replace(unit, snippets=unit.snippets[:last])


def compare_with_authors(
    context: RunContext,
    survey: Survey,
    lock: Lock,
    units: list[Unit],
    seconds: float,
    stop: threading.Event | None = None,
) -> Results:
    """Run the units within about `seconds`. One with a difference runs twice, to tell that from chance."""
    results, deadline = Results(), time.monotonic() + min(seconds, context.seconds_left() / 2)
    if not units:
        return results
    with reported(context.emit, COMPARING), closing(Session(context, lock)) as session:
        session.stop = stop
        for number, unit in enumerate(units):
            share = (deadline - time.monotonic()) / min(len(units) - number, 2)
            if share < 1:
                results.not_run[unit.files[0]] = _OUT_OF_TIME
                continue
            outcomes, before = run_unit(session, survey, unit, share), set(results.differences)
            for outcome in outcomes:
                _add(results, unit, outcome)
            if differing := set(results.differences) - before:
                again = _as_far_as(unit, differing)
                second = {outcome.where: outcome for outcome in run_unit(session, survey, again, share)}
                for first in outcomes:
                    if first.where in differing and _varies(first, second.get(first.where, first)):
                        results.varying.append(first.where)
                        del results.differences[first.where]
        check = results.check()
        context.emit(Output("\n".join([check.detail, *check.items])))
    return results
