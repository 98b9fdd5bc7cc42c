"""The functions that an exported notebook calls. They neither read nor change the toolbox.

Notebooks that are years old call `rebuild`, so its arguments must stay compatible.
"""

import glob
import inspect
import os
import re
import shutil
import weakref
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import Image, display

from .calling.mount_paths import new_output_folder, transformed
from .calling.runner import context_for, reporting
from .core.files import staging
from .core.options import Options
from .core.record import Parameter, Record
from .core.settings import Toolmaker, settings_here
from .core.spec.annotations import fits
from .core.spec.signature import signature_of
from .display.forms import parse_value
from .display.live import ShowProgress
from .errors import ArgumentError
from .making.evidence.comparing import TOLERANCE
from .sandbox.environments.environment import ensure_built
from .sandbox.environments.file_locks import using_cache
from .sandbox.platforms import require_platform
from .sharing.bundles.archive import BundleError, read_parts
from .sharing.bundles.contents import Contents
from .sharing.bundles.notebooks import FORMAT, read_notebook, require_format
from .sharing.bundles.receiving import check_bundle, fill_cache
from .sharing.bundles.recorded import Recorded
from .sharing.bundles.trust import grant_parameter, grants_in_words
from .sharing.drift import Drift, compare
from .sharing.exports.parameters import defaults
from .sharing.relocking import relocked
from .tool import Tool
from .toolbox.store import writable

__all__ = ["Reproduction", "rebuild"]

_MOUNT_PATH = re.compile(r"/mount/(input|output)(?:/\.to-\w+)?(?:/(.*))?", re.DOTALL)


class Reproduction:
    """A tool that was rebuilt from an exported notebook, ready to be checked and run."""

    def __init__(self, record: Record, recorded: Recorded, settings: Toolmaker, folder: Path) -> None:
        self.tool = Tool(record, settings)
        self._record, self._recorded, self._settings, self._folder = record, recorded, settings, folder
        self._first_call: dict[str, Any] = {}

    def check(self, tolerance: float = TOLERANCE) -> None:
        """Run the recorded cases and show the outcome of each. Raises an error if a result has changed."""
        if isinstance(tolerance, bool) or not isinstance(tolerance, int | float) or not tolerance >= 0:
            raise ArgumentError(f"The tolerance is {tolerance!r}. Give a number such as 0.001.")
        try:
            found = compare(context_for(self._record, self._settings, None), self._record, self._recorded, tolerance)
        except Drift as drift:
            _show(drift.table.head(200))
            raise
        self._first_call = found.arguments
        print(
            f"{found.compared} of {len(found.outcomes)} recorded case(s) checked, within a tolerance of {tolerance:g}."
        )
        if found.outcomes:
            _show(pd.DataFrame([(outcome, case) for case, outcome in found.outcomes], columns=["outcome", "case"]))

    def _attached_inputs(self) -> Path:
        """Copy the examples' files to a folder under their original names, from which a tool tells their format."""
        folder = self._folder / "input"
        if folder.exists():
            return folder
        for mount in self._recorded.cases.mounts:
            (folder / mount.name).parent.mkdir(parents=True, exist_ok=True)
            if mount.host.is_dir():
                shutil.copytree(mount.host, folder / mount.name, dirs_exist_ok=True)
            else:
                shutil.copyfile(mount.host, folder / mount.name)
        return folder

    def _converted(self, parameter: Parameter, value: Any) -> Any:
        """Convert a value to its parameter's type, since `papermill -p` can give only text and numbers."""
        if parameter.annotation == "str" and type(value) in (int, float):
            return str(value)
        if not (isinstance(value, str) and value) or fits(value, parameter.annotation):
            return value
        return parse_value(parameter, value)

    def run(self, given: Mapping[str, Any], input_folder: str | None = None, output_folder: str | None = None) -> Any:
        """Call the tool on the notebook's parameters. It is skipped if the example data is missing and none was changed."""
        record = self._record
        inputs = Path(str(input_folder)).expanduser() if input_folder else self._attached_inputs()
        outputs = Path(str(output_folder or new_output_folder(Path(), record.name))).expanduser()
        values, missing = {}, []

        def local_path(name: str, value: str | os.PathLike[str]) -> Any:
            if not (found := _MOUNT_PATH.fullmatch(os.fspath(value))):
                return value
            path = ((inputs if found[1] == "input" else outputs) / (found[2] or "")).absolute()
            if found[1] == "input" and not (path.exists() or glob.glob(str(path), recursive=True)):
                missing.append(name)
            return str(path) if isinstance(value, str) else path

        for parameter in record.spec.parameters:
            name, value = parameter.name, given.get(parameter.name, ...)
            value = self._first_call.get(name, ...) if value is ... else value
            if value is not ...:
                values[name] = self._converted(parameter, transformed(value, partial(local_path, name)))
            elif parameter.default is None and parameter.kind not in ("args", "kwargs"):
                missing.append(name)
        if missing:
            advice = (
                f"No data for {', '.join(dict.fromkeys(missing))} came with this notebook. Set it, or input_folder."
            )
            written = defaults(Contents(record, [], self._recorded))
            if input_folder or any(repr(value) != repr(written.get(name)) for name, value in given.items()):
                raise ArgumentError(advice)
            print(f"Not run. {advice}")
            return None
        bound = inspect.BoundArguments(signature_of(record.spec), values)
        result = self.tool.with_options(output_dir=outputs)(*bound.args, **bound.kwargs)
        _show_files(outputs)
        return result


def _show(table: pd.DataFrame) -> None:
    with pd.option_context("display.max_colwidth", 300, "display.max_rows", 200, "display.html.use_mathjax", False):
        display(table)


def _show_files(folder: Path) -> None:
    for path in sorted(path for path in folder.rglob("*") if path.is_file())[:20]:
        print(f"wrote {path}")
        if path.suffix.lower() in (".png", ".jpg", ".jpeg") and path.stat().st_size < 5 * 2**20:
            display(Image(filename=path))


def _check_grants(record: Record, grant: str | Iterable[str]) -> None:
    words = grant.replace(",", " ").split() if isinstance(grant, str) else list(grant)
    granted = Options(network="network" in words, env=tuple(words))
    if wanted := grants_in_words(record.options.beyond(granted)):
        whole = grant_parameter(record.options)
        raise BundleError(
            f'`{record.name}` uses {wanted}, which only you can grant. If you trust it, set the parameter grant to "{whole}".'
        )


def rebuild(
    code: str, lock: str, recorded: str, attached: str, *, grant: str = "", relock: bool = False, format: int = FORMAT
) -> Reproduction:
    """Build the environment of the tool that a notebook holds."""
    require_format(format)
    record, results, files = read_notebook(code, lock, recorded, attached)
    settings = settings_here()
    with ExitStack() as stack, writable(settings), using_cache(settings):
        folder = stack.enter_context(staging(settings.cache_path / "outputs"))
        read_parts(files, folder)
        checked = check_bundle(folder, record)
        _check_grants(record, grant or "")
        record = fill_cache(checked, settings)
        phase = "Building its environment from the lock"
        with reporting(context_for(record, settings, None, relock), record, phase, ShowProgress()) as context:
            if relock:
                record = relocked(context, record)
            require_platform(record.lock, context.target, "set the parameter relock to True")
            ensure_built(context, record.lock)
        reproduction = Reproduction(record, replace(checked.recorded, results=results), settings, folder)
        weakref.finalize(reproduction, stack.pop_all().close)
    return reproduction
