"""Our success beside a plain `pip install`, and our time beside a replay of the final lock.

    python benchmarks/install.py [--sandbox NAME] [--git] [--no-baseline] [--no-pip] [TASKS_DIR ...]

Each task starts from an empty toolbox with no built environment. Downloads stay in TOOLMAKER_CACHE/benchmark, so a second run
measures both sides without the network's share. `steps` has the seconds that a make waited for each kind of step.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from shlex import join

from msgspec.structs import replace

from jupyter_toolmaker import ToolmakerError, load
from jupyter_toolmaker.cli import benchmark
from jupyter_toolmaker.core.events import Command, Exit
from jupyter_toolmaker.core.journal import read_journal
from jupyter_toolmaker.core.lock import Lock
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.recipe import Recipe, Step
from jupyter_toolmaker.core.record import Record
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.core.spec.tasks import parse_task
from jupyter_toolmaker.installing.knowledge import known_distribution
from jupyter_toolmaker.installing.repository import imports_in
from jupyter_toolmaker.installing.toolchains import with_compilers
from jupyter_toolmaker.sandbox.context import RunContext
from jupyter_toolmaker.sandbox.environments import conda
from jupyter_toolmaker.sandbox.environments.replay import replay
from jupyter_toolmaker.sandbox.selection import choose_backend
from jupyter_toolmaker.sources.address import parse_address
from jupyter_toolmaker.sources.fetch import Sources
from jupyter_toolmaker.tool import Tool

# By the start of a step's title. All other steps build.
KINDS = {
    "choosing": ("Choosing", "Asking the project"),
    "examples": ("Running the examples", "Importing"),
    "evidence": ("Gathering evidence",),
    "authors": ("Comparing with the authors",),
}


def seconds_by_kind(journal: Path) -> dict[str, float]:
    spent, kind, start = Counter[str](), "", 0.0
    for entry in read_journal(journal):
        if isinstance(event := entry.event, Command):
            kind = next((kind for kind, titles in KINDS.items() if event.title.startswith(titles)), "building")
            start = entry.time
        elif isinstance(event, Exit):
            spent[kind] += round(1000 * (entry.time - start))
    return {kind: round(spent[kind] / 1000, 1) for kind in ("building", *KINDS)}


def as_git(release: str, folder: Path, context: RunContext) -> str:
    """The release's source as a repository, committed on the day of the release."""
    sources = Sources.of(context.settings, context.emit)
    source = sources.resolve(parse_address(release))
    shutil.copytree(sources.tree(source), folder)
    when = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{source.date}T12:00:00Z")
    git = ["git", "-C", str(folder), "-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost"]
    for step in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", "Release"]):
        subprocess.run([*git, *step], check=True, env=os.environ | when)
    return f"file://{folder}"


def plain_pip_passes(folder: Path, release: str, record: Record, context: RunContext) -> bool:
    """Today's pip on Python 3.11, with a compiler, given the release and what the reference itself imports."""
    imported = sorted(set(filter(None, map(known_distribution, imports_in(record.code, lazy=True)))))
    recipe = with_compilers(Recipe("3.11"))
    packages = conda.solve(context.settings, context.target, ["python 3.11.*", "pip", *recipe.conda])
    step = Step(join(["python", "-m", "pip", "install", release.removeprefix("pypi:"), *imported]))
    lock = Lock(context.target.platform, "3.11", None, packages, variables=recipe.variables, steps=(step,))
    try:
        replay(context, lock)
    except ToolmakerError:
        return False
    tool = Tool(replace(record, lock=lock), context.settings, context.backend.name)
    passed = not any(benchmark.check_task(tool, folder).values())
    tool.close()
    context.backend.remove(lock.key)
    return passed


def measure(folder: Path, scratch: Path, given: argparse.Namespace) -> dict[str, object]:
    os.environ["TOOLMAKER_HOME"] = str(scratch / "toolbox")
    settings, task = current_settings(), parse_task((folder / "task.yaml").read_text())
    context = RunContext(settings, *choose_backend(settings, given.sandbox), lambda _: None)
    for key in context.backend.snapshots():
        context.backend.remove(key)
    source = as_git(task.source, scratch / "repository", context) if given.git else None
    score = benchmark.run_task(folder, Options(sandbox=given.sandbox), reference=True, source=source)
    row: dict[str, object] = {
        "task": folder.name,
        "ours": score.success,
        "make": score.seconds,
        "problems": score.problems,
    }
    if score.success and not given.no_baseline:
        record = load(task.spec.name).record
        context.backend.remove(record.lock.key)
        start = time.monotonic()
        replay(context, record.lock)
        replayed = time.monotonic() - start
        row["replay"], row["ratio"] = round(replayed, 1), round(score.seconds / replayed, 2)
        row["steps"] = steps = seconds_by_kind(settings.home_path / "versions" / record.version / "journal.jsonl")
        checks = steps["examples"] + steps["evidence"] + steps["authors"]
        row["ratio before the checks"] = round((score.seconds - checks) / replayed, 2)
        if not given.no_pip:
            row["pip"] = plain_pip_passes(folder, task.source, record, context)
    return row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", type=Path, default=[Path(__file__).parent / "corpus"])
    parser.add_argument("--sandbox")
    parser.add_argument("--git", action="store_true", help="give each source as a git repository, and not as pypi:")
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--no-pip", action="store_true", help="of the baselines, run only the replay")
    given, rows = parser.parse_args(), []
    os.environ["TOOLMAKER_CACHE"] = str(current_settings().cache_path / "benchmark")
    for folder in (folder for tasks in given.tasks for folder in benchmark.task_folders(tasks)):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(folder, Path(scratch), given))
        print(json.dumps(rows[-1]), flush=True)
    print(f"ours: {sum(bool(row['ours']) for row in rows)} of {len(rows)}")
    if ratios := [float(str(row["ratio"])) for row in rows if "ratio" in row]:
        if not given.no_pip:
            print(f"plain pip: {sum(bool(row.get('pip')) for row in rows)} of {len(ratios)}")
        print(f"median time of a make over a replay of its lock: {statistics.median(ratios):.2f}")
        before = (float(str(row["ratio before the checks"])) for row in rows if "ratio" in row)
        print(f"the same, less the time in its examples and checks: {statistics.median(before):.2f}")
    return int(not all(row["ours"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
