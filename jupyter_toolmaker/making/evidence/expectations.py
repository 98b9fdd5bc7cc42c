"""Checking that a run gave what the spec expects: its examples' answers, its result's type, and its files."""

import doctest
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...calling.mount_paths import transformed
from ...core.record import Check, Example, Spec
from ...core.render.summaries import summary
from ...core.spec.annotations import fits
from ...core.texts import shortened
from ...sandbox.guest.values import State
from ...sandbox.messages import ExampleOutcome
from .cases import Cases
from .formats import has_its_format, may_be_empty

_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
NO_EXAMPLE = "no example calls the tool"


@dataclass(frozen=True)
class Observed:
    """One call that the examples made. Its paths are under /mount; `arguments` is None if they were not plain data."""

    arguments: dict[str, Any] | None
    result: Any


def _mismatch(example: Example, outcome: ExampleOutcome) -> str | None:
    error = outcome.error
    got = f"{error.kind}: {error.message}" if error else outcome.printed
    want = example.raises or example.want
    got = error.kind if error and ":" not in want else got
    kind, colon, message = want.partition(":")
    want = kind.rpartition(".")[2] + colon + message if example.raises else want
    # An example with nothing below it shows how to call the tool, and expects no particular answer.
    if not want or doctest.OutputChecker().check_output(f"{want}\n", f"{got.rstrip()}\n", _FLAGS):
        return None
    return f">>> {example.source}\nexpected: {want}\ngot: {shortened(got.strip(), 2000) or 'nothing'}"


def check_examples(cases: Cases, outcomes: list[ExampleOutcome]) -> Check:
    wrong = list(filter(None, map(_mismatch, cases.examples, outcomes)))
    stated = sum(bool(example.want) for example in cases.examples)
    if wrong:
        return Check("examples", "failed", "\n".join(wrong))
    return Check("examples", "passed", f"{len(cases.examples)} ran, {stated or 'none'} of them with an expected answer")


def _objects_in(result: Any, spec: Spec) -> list[str]:
    """The classes of the objects that stand where data must: anywhere in a task's result, which is JSON."""
    if isinstance(result, State):
        return [] if spec.form != "task" and fits(object(), spec.returns) else [result["class"]]
    inside = result.values() if isinstance(result, dict) else result if isinstance(result, list | tuple) else ()
    return [kind for item in inside for kind in _objects_in(item, spec)] if spec.form == "task" else []


def check_result(spec: Spec, calls: list[Observed]) -> Check:
    if not calls or not spec.returns or spec.form == "wrap":
        return Check("result", "not applicable", "no return type is declared" if calls else NO_EXAMPLE)
    if fits(object(), spec.returns) and not spec.fields:
        return Check("result", "not applicable", f"any value would pass for {spec.returns}")
    problems = []
    for result in (call.result for call in calls):
        if kinds := _objects_in(result, spec):
            problems.append(f"the result holds a {kinds[0]}, which is not the data that is declared")
            continue
        if not fits(result, spec.returns):
            problems.append(f"the result is {type(result).__name__}, not {spec.returns}")
            continue
        for key in spec.fields:
            if key.name not in result:
                problems.append(f"the key `{key.name}` is missing")
            elif not fits(result[key.name], key.type):
                problems.append(f"`{key.name}` is {summary(result[key.name], 60)}, not {key.type}")
    return Check(
        "result",
        "failed" if problems else "passed",
        "; ".join(dict.fromkeys(problems)) or f"is {spec.returns} as declared",
    )


def _output_paths(value: Any) -> list[str]:
    found: list[str] = []
    transformed(value, lambda text: found.append(os.fspath(text)))
    return [
        os.path.normpath(text).removeprefix("/mount/output/") for text in found if text.startswith("/mount/output/")
    ]


def check_files(spec: Spec, calls: list[Observed], folder: Path) -> Check:
    outputs = [parameter.name for parameter in spec.parameters if parameter.role == "output"]
    named = [[call.result, *((call.arguments or {}).get(name) for name in outputs)] for call in calls]
    names = list(dict.fromkeys(_output_paths(named)))
    if not names:
        return Check("files", "not applicable", "none is promised")
    written = [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file() and path.stat().st_size]
    unwritten = [name for name in names if not any(file.startswith(name) for file in written)]
    empty = [name for name in unwritten if (folder / name).is_file() and may_be_empty(folder / name)]
    broken = [name for name in written if not has_its_format(folder / name)]
    problems = [
        *(f"{os.path.basename(name)} is missing or empty" for name in unwritten if name not in empty),
        *(f"{os.path.basename(name)} is not what its name says" for name in broken),
    ]
    if problems:
        return Check("files", "failed", "; ".join(problems))
    if empty:
        return Check(
            "files", "inconclusive", f"{os.path.basename(empty[0])} is empty, as is right if nothing was found"
        )
    return Check("files", "passed", f"{len(written)} written and whole")
