"""A parameter sweep: one papermill run of a notebook for each set of parameters, gathered into one table."""

import itertools
import json
import math
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
import yaml
from tqdm.auto import tqdm

from ..core.settings import child_variables, settings_here
from ..core.texts import printable
from ..errors import SpecError
from ..sandbox.guest.json_values import jsonable

MAX_RUNS = 10_000
_MIME_TYPE = "application/vnd.jupyter-toolmaker.result+json"
_GATHER = """# Added by the sweep.
from IPython.display import display as _display
from jupyter_toolmaker.runtime.plain import jsonable as _jsonable

_display({{"{mime_type}": {{"result": _jsonable({name})}}}}, raw=True)"""
Grid = Mapping[str, Any] | Iterable[Mapping[str, Any]]  # or a DataFrame


def _runs(grid: Grid) -> list[dict[str, Any]]:
    if isinstance(grid, Mapping):
        axes = [values if isinstance(values, list) else [values] for values in map(_listed, grid.values())]
        count = math.prod(map(len, axes))
        rows: Iterable[Any] = (dict(zip(grid, values, strict=True)) for values in itertools.product(*axes))
    else:
        rows, count = grid.to_dict("records") if isinstance(grid, pd.DataFrame) else grid, 0
    runs = [] if count > MAX_RUNS else [jsonable(row) for row in itertools.islice(rows, MAX_RUNS + 1)]
    if max(count, len(runs)) > MAX_RUNS:
        raise SpecError(f"That is more than {MAX_RUNS:,} runs, each with a kernel of its own. Use `tool.map` instead.")
    if not runs or not all(isinstance(run, dict) and run for run in runs):
        raise SpecError('There is nothing to sweep. Give values by name, as in {"penalty": [1, 10]}.')
    return runs


def _listed(values: Any) -> Any:
    return jsonable(list(values[: MAX_RUNS + 1]) if isinstance(values, range) else values)


def _prepared(notebook: Path, runs: list[dict[str, Any]], result: str | None) -> Any:
    try:
        read = nbformat.reads(notebook.read_text("utf-8-sig"), 4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        raise SpecError(f"{notebook} cannot be read as a notebook ({error}). Check the path.") from None
    cell = next((cell for cell in read.cells if "parameters" in cell.metadata.get("tags", ())), None)
    if cell is None:
        raise SpecError(f"{notebook} has no cell tagged `parameters`. Tag the one that sets them.")
    known = re.findall(r"(?m)^(\w+)\s*[:=]", cell.source)
    if unknown := sorted({name for run in runs for name in run} - set(known)):
        raise SpecError(f"`{unknown[0]}` is not a parameter of {notebook.name}. It has: {', '.join(known)}.")
    name = result or str(read.metadata.get("toolmaker", {}).get("result", "result"))
    if not name.isidentifier():
        raise SpecError(f"`{name}` is not the name of a variable. Name the one that holds each run's result.")
    read.cells.append(nbformat.v4.new_code_cell(_GATHER.format(mime_type=_MIME_TYPE, name=name)))
    return nbformat.v4.upgrade(read)  # an older notebook's cells have no ids, and the new one has


def _outcome(done: Path, stderr: str) -> tuple[Any, str]:
    """A run's result and an empty text, or None and the reason why it has no result."""
    cells = json.loads(done.read_bytes())["cells"] if done.exists() else []
    for output in (output for cell in reversed(cells) for output in cell.get("outputs", ())):
        if _MIME_TYPE in output.get("data", {}):
            return output["data"][_MIME_TYPE]["result"], ""
        if output["output_type"] == "error":
            return None, printable(f"{output['ename']}: {output['evalue']}").strip().partition("\n")[0]
    return None, printable(stderr).strip().rpartition("\n")[2] or "The run ended without a result."


def _row(parameters: dict[str, Any], result: Any, error: str, done: Path) -> dict[str, Any]:
    flat = (
        pd.json_normalize(result).to_dict("records")[0] if isinstance(result, dict) and result else {"result": result}
    )
    own = {"error": error or None, "notebook": str(done)}
    values = {} if error else {f"result.{k}" if k in parameters or k in own else k: v for k, v in flat.items()}
    return parameters | values | {f"sweep.{k}" if k in parameters else k: v for k, v in own.items()}


def sweep(
    notebook: str | Path, grid: Grid, *, folder: str | Path | None = None, workers: int = 1, result: str | None = None
) -> pd.DataFrame:
    """Run a notebook through papermill once for each set of parameters, and return one row for each run.

    `grid` is lists of values by name, whose every combination is run, or the runs themselves as dicts or a DataFrame.
    A row holds the parameters, the notebook's variable `result` (a dict becomes columns), `error` if the run failed,
    and the path of the run's own notebook, in `folder`. Runs start in the notebook's folder, beside its toolmaker.lock.
    """
    path, runs = Path(notebook).expanduser(), _runs(grid)
    if workers < 1:
        raise SpecError(f"There cannot be {workers} workers. Give 1 or more.")
    prepared, variables = _prepared(path, runs, result), child_variables(settings_here())
    home = Path(folder or f"toolmaker-output/{path.stem}-sweep").expanduser()
    home.mkdir(parents=True, exist_ok=True)
    batch = _new_folder(home)
    nbformat.write(prepared, batch / "input.ipynb")
    children: list[subprocess.Popen[str]] = []

    def run(number: int, parameters: dict[str, Any]) -> dict[str, Any]:
        done, given = batch / f"run-{number:04}.ipynb", batch / f"run-{number:04}.yaml"
        given.write_text(yaml.safe_dump(parameters))
        # papermill reads braces in its paths as fields, so it is given bare names.
        command = [sys.executable, "-P", "-m", "papermill", "input.ipynb", done.name, "-f", given.name]
        command += ["--cwd", str(path.absolute().parent), "--no-progress-bar", "--start-timeout", "300"]
        children.append(child := subprocess.Popen(
            command, cwd=batch, env=variables, text=True, errors="replace",
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
        ))  # fmt: skip
        stderr = child.communicate()[1]
        return _row(parameters, *_outcome(done, stderr), done)

    threads = ThreadPoolExecutor(min(workers, len(runs)))
    try:
        rows = list(tqdm(threads.map(run, itertools.count(1), runs), path.name, len(runs), disable=None))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for child in children:
            child.terminate()
    table = pd.DataFrame(rows)
    last = [name for name in rows[0] if name not in runs[0]][-2:]
    return table[[*(name for name in table.columns if name not in last), *last]]


def _new_folder(parent: Path) -> Path:
    """Create the next numbered folder, so that no sweep overwrites another's runs."""
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (parent / str(number)).mkdir()
            break
    return parent / str(number)
