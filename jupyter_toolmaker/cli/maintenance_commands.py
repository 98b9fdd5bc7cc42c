"""The commands that look after the toolbox and the machine."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path

from ..core.flags import add_make_flags, options_from
from ..core.settings import settings_here
from ..toolbox.store import Toolbox
from .registry import Commands, print_json


def _rm(given: argparse.Namespace) -> int:
    removed = Toolbox(settings_here().home_path).remove(given.name)
    name = given.name.partition("@")[0]
    print(
        f"Removed {len(removed)} version(s) of {name}: {', '.join(removed)}. `jupyter-toolmaker restore {name}` undoes "
        "that, until `jupyter-toolmaker gc` frees the space."
    )
    return 0


def _restore(given: argparse.Namespace) -> int:
    for record in Toolbox(settings_here().home_path).restore(given.name):
        print(f"{record.name}@{record.version}")
    return 0


def _gc(given: argparse.Namespace) -> int:
    from ..toolbox.cleanup import collect_garbage

    freed = collect_garbage(settings_here(), given.all, lambda text: print(text, file=sys.stderr))
    print("Freed " + ", ".join(f"{count} {kind}" for kind, count in freed.items()) + ".")
    return 0


def _doctor(_: argparse.Namespace) -> int:
    from ..installing.doctor import examine

    findings = examine(settings_here())
    for finding in findings:
        print(f"{'✓' if finding.ok else '✗' if finding.needed else '–'} {finding.name}: {finding.detail}")
    return int(any(finding.needed and not finding.ok for finding in findings))


def _bench(given: argparse.Namespace) -> int:
    from . import benchmark

    scores = [
        benchmark.run_task(folder, options_from(given), given.reference)
        for folder in benchmark.task_folders(given.tasks)
    ]
    print(f"\n{benchmark.table(scores)}", file=sys.stderr)
    print_json([asdict(score) for score in scores])
    return int(not all(score.success for score in scores))


def add_commands(commands: Commands) -> None:
    commands.add(_rm, "remove a tool, or one version of it", named=True)
    commands.add(_restore, "bring back what was removed since the last gc", named=True)
    sub = commands.add(_gc, "delete the removed tools, and free the environments and downloads that no tool needs")
    sub.add_argument("--all", action="store_true", help="also the tools' own environments; a call builds one again")
    commands.add(_doctor, "check the sandboxes, the network and the AI model")
    sub = commands.add(_bench, "make each task in a folder and run its hidden invocations")
    sub.add_argument("tasks", type=Path, metavar="TASKS_DIR")
    sub.add_argument("--reference", action="store_true", help="use each task's reference.py, and no AI model")
    add_make_flags(sub)
