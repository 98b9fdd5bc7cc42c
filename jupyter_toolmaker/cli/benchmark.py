"""`bench`: make each task of a folder, and run the invocations that the make never saw."""

import json
import math
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..calling.mount_paths import task_mounts
from ..core.journal import read_journal
from ..core.options import Options
from ..core.record import Invocation
from ..core.render.trajectory import Trajectory
from ..core.settings import settings_here
from ..core.spec.bodies import read_text
from ..core.spec.tasks import parse_task
from ..display.consent import ask_the_user
from ..display.live import ShowProgress
from ..errors import SpecError, ToolmakerError
from ..making.entry import find_or_make
from ..making.evidence.comparing import TOLERANCE
from ..making.request import new_request
from ..sandbox.guest.json_values import jsonable
from ..tool import Tool
from ..toolbox.store import Toolbox


@dataclass(frozen=True)
class Score:
    task: str
    success: bool
    passed: int
    invocations: int
    seconds: float
    model_calls: int
    tokens: int
    cost: float | None
    problems: list[str]


def differences(got: Any, want: Any, rtol: float, where: str = "result") -> list[str]:
    """Describe each place where `got` differs from `want`. Extra keys in `got` are allowed."""
    if isinstance(want, dict) and isinstance(got, dict):
        missing = [f"{where} lacks {key!r}" for key in want if key not in got]
        return missing + [
            d for key in want if key in got for d in differences(got[key], want[key], rtol, f"{where}[{key!r}]")
        ]
    if isinstance(want, list) and isinstance(got, list) and len(got) == len(want):
        return [
            d for n, pair in enumerate(zip(got, want, strict=True)) for d in differences(*pair, rtol, f"{where}[{n}]")
        ]
    close = (
        isinstance(want, float)
        and isinstance(got, int | float)
        and math.isclose(got, want, rel_tol=rtol, abs_tol=1e-12)
    )
    return [] if close or got == want else [f"{where} is {got!r:.80}, not {want!r:.80}"]


def check_invocation(
    tool: Tool, invocation: Invocation, data: Path, expected: dict[str, Any], rtol: float
) -> list[str]:
    with TemporaryDirectory() as folder:
        try:
            outcome = tool.with_options(output_dir=folder).call_mounted(
                [], invocation.arguments, task_mounts(invocation, data)
            )
        except ToolmakerError as error:
            return [error.args[0]]
        files = [Path(folder, name) for name in expected.get("files", ())]
        missing = [f"{file.name} is missing or empty" for file in files if not (file.is_file() and file.stat().st_size)]
    got, want = jsonable(outcome.result), jsonable(expected.get("result", {}))
    return differences(got, want, expected.get("rtol", rtol)) + missing


def check_task(tool: Tool, folder: Path) -> dict[str, list[str]]:
    """For each of the task's invocations, how the tool's result differs from `expected.json`."""
    task, expected = parse_task(read_text(folder / "task.yaml")), _expected(folder)
    invocations = ({"example": task.spec.invocation} if task.spec.invocation else {}) | task.tests
    return {
        name: check_invocation(tool, invocation, folder / "data", expected[name], expected.get("rtol", TOLERANCE))
        if name in expected
        else ["expected.json has no entry for it"]
        for name, invocation in invocations.items()
    }


def _expected(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(folder / "expected.json")))
    except (ValueError, TypeError) as error:
        raise SpecError(f"{folder / 'expected.json'} is not a JSON object ({error}). Correct it.") from None


def run_task(folder: Path, options: Options, reference: bool, source: str | None = None) -> Score:
    settings = settings_here()
    toolbox, start = Toolbox(settings.home_path), time.monotonic()
    failed_before = set(toolbox.unfinished())
    try:
        _expected(folder)  # a task that cannot be scored is not worth a make
        request = new_request(
            source, folder / "task.yaml", options, settings, folder / "reference.py" if reference else None
        )
        tool = Tool(find_or_make(request, {}, ShowProgress(), ask_the_user), settings, options.sandbox)
    except ToolmakerError as error:
        spent = Trajectory.of(
            entry for path in set(toolbox.unfinished()) - failed_before for entry in read_journal(path)
        )
        seconds, problem = round(time.monotonic() - start, 1), str(error).partition("\n")[0]
        return Score(folder.name, False, 0, 0, seconds, spent.calls, spent.tokens, spent.cost, [problem])
    found = check_task(tool, folder)
    tool.close()
    usage = tool.record.usage  # of the make itself, even if the toolbox already had the tool
    problems = [f"{name}: {problem}" for name in found for problem in found[name][:3]]
    passed = sum(not problems for problems in found.values())
    return Score(
        folder.name, not problems, passed, len(found), usage.seconds, usage.calls, usage.tokens, usage.cost, problems
    )


def task_folders(folder: Path) -> list[Path]:
    found = sorted(path.parent for path in (*folder.glob("task.yaml"), *folder.glob("*/task.yaml")))
    if not found:
        raise SpecError(f"{folder} holds no tasks. Each is a folder with task.yaml and expected.json.")
    return found


def table(scores: list[Score]) -> str:
    width = max(len(score.task) for score in scores)
    lines = [f"{'task':{width}}  success  invocations  seconds  calls   tokens     cost"]
    for s in scores:
        cost = "–" if s.cost is None else f"${s.cost:.3f}"
        done = f"{s.passed}/{s.invocations}"
        lines.append(
            f"{s.task:{width}}  {'yes' if s.success else 'NO':7}  {done:>11}  {s.seconds:7.1f}  {s.model_calls:5}  {s.tokens:7}  {cost:>7}"
        )
    lines += [f"{score.task}: {problem}" for score in scores for problem in score.problems]
    return "\n".join([*lines, f"{sum(score.success for score in scores)} of {len(scores)} tasks succeeded"])
