"""The commands that share a tool or repeat its results: export, import, relock and sweep."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from .. import api
from ..core.files import write_atomically
from ..core.options import parse_options
from ..core.settings import settings_here
from ..display.live import ShowProgress
from ..errors import SpecError
from ..making.evidence.comparing import TOLERANCE
from ..toolbox.lookup import find
from ..toolbox.store import Toolbox
from .registry import Commands


def _export(given: argparse.Namespace) -> int:
    tool = api.load(given.name, given.sandbox)
    print(tool.export(given.to, given.format, offline=given.offline, with_data=given.with_data))
    return 0


def _import(given: argparse.Namespace) -> int:
    from ..sharing.importing import import_bundle

    settings = settings_here()
    granted = parse_options({"network": given.network, "env": given.env, "sandbox": given.sandbox})
    record = import_bundle(given.path, settings, granted, given.relock, given.tolerance, ShowProgress())
    if record.lock.carried:
        print(
            "It brings a source or wheels that its lock cannot vouch for. No other tool will use them.", file=sys.stderr
        )
    if others := [r.version for r in Toolbox(settings.home_path).versions(record.name) if r.version != record.version]:
        print(f"`{record.name}` now stands for this version. Still here: {', '.join(others)}.", file=sys.stderr)
    print(f"In a notebook, `%usetool {record.name}` defines it. `verify` repeats its maker's checks.", file=sys.stderr)
    print(f"{record.name}@{record.version}")
    return 0


def _relock(given: argparse.Namespace) -> int:
    from ..sharing.importing import relock

    settings = settings_here()
    record = relock(find(given.name, settings), settings, given.sandbox, given.tolerance, ShowProgress())
    print(f"{record.name}@{record.version}")
    return 0


def _grid(text: str) -> Any:
    try:
        grid = json.loads(text)
    except ValueError as error:
        raise SpecError(f"""--grid is not JSON ({error}). Write it as '{{"name": [1, 2]}}'.""") from None
    return grid if isinstance(grid, dict | list) else []


def _sweep(given: argparse.Namespace) -> int:
    from ..sharing.sweeping import sweep

    table = sweep(given.notebook, _grid(given.grid), folder=given.folder, workers=given.workers, result=given.result)
    text = table.to_csv(index=False)
    if given.to:
        write_atomically(given.to, text.encode())
    else:
        print(text, end="")
    if failed := int(table.iloc[:, -2].notna().sum()):
        print(f"{failed} of {len(table)} runs failed. The table's last two columns say why and where.", file=sys.stderr)
    return int(bool(failed))


def _add_relock_flags(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--sandbox", metavar="NAME")
    sub.add_argument("--tolerance", type=float, default=TOLERANCE, help="the relative difference that still verifies")


def add_commands(commands: Commands) -> None:
    sub = commands.add(_export, "write a tool in a form that others can run", named=True)
    sub.add_argument(
        "--format", metavar="bundle|notebook|docker|apptainer|toolarena", help="by default, by PATH's ending"
    )
    sub.add_argument("--to", type=Path, required=True, metavar="PATH", help="a file, or a folder for the last two")
    sub.add_argument("--offline", action="store_true", help="carry the source, every package and the assets")
    sub.add_argument("--with-data", action="store_true", help="carry the data that its examples read")
    sub.add_argument("--sandbox", metavar="NAME", help="where the export is tried out")
    sub = commands.add(_import, "add the tool of a bundle or an exported notebook to the toolbox")
    sub.add_argument("path", type=Path, metavar="PATH")
    sub.add_argument("--network", action="store_true", help="let its calls use the network, if it asks to")
    sub.add_argument("--env", action="append", metavar="NAME", help="grant a variable that it asks for")
    sub.add_argument("--relock", action="store_true", help="resolve the same versions for this platform, and verify")
    _add_relock_flags(sub)
    sub = commands.add(_relock, "resolve a tool's versions again for this platform, and verify", named=True)
    _add_relock_flags(sub)
    sub = commands.add(_sweep, "run a notebook for each set of parameters, and print one table as CSV")
    sub.add_argument("notebook", type=Path, metavar="NOTEBOOK")
    sub.add_argument("--grid", required=True, metavar="JSON", help="lists of values by name, or an array of runs")
    sub.add_argument("--to", type=Path, metavar="FILE.csv")
    sub.add_argument("--folder", type=Path, metavar="DIR", help="keeps each run's notebook")
    sub.add_argument("--workers", type=int, default=1, metavar="N", help="runs at a time")
    sub.add_argument("--result", metavar="NAME", help="the notebook's variable to gather; by default, result")
