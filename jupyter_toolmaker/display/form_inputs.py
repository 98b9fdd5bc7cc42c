"""How a filled form would be read: shown before the call, so that the user sees a slip before it gives a number."""

import datetime
import os
import re
import reprlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..calling.commands import is_program
from ..calling.file_sets import entries
from ..calling.file_view import FileView, existing
from ..calling.handles import Handle
from ..calling.mount_paths import transformed
from ..core.record import Parameter, Record
from ..core.spec.annotations import as_declared
from ..core.table_columns import Unclear
from ..core.tables import TableFile
from ..errors import ArgumentError
from .form_code import Variable, call_code, call_text
from .form_results import Grid, cell_text
from .forms import missing, names_variable, typed_value

_LARGEST = 2**24  # bytes of a table that is read while the user types
_FIRST_ROWS, _FIRST_COLUMNS = 3, 30


class Input(Struct):
    said: str = ""
    notes: list[str] = []
    problem: str = ""
    choices: dict[str, str] = {}  # for a problem: what the user may have meant, and what to type for it
    table: Grid | None = None
    stamp: str = ""  # it changes with the content of the files or the variable that it names


class Reading(Struct):
    folder: str
    inputs: dict[str, Input] = {}
    problem: str = ""  # the first reason why the call cannot be made
    replaces: list[str] = []  # the files and folders that exist, and that it may write over
    call: str = ""
    code: str = ""  # for a notebook in `folder`
    code_anywhere: str = ""


def _stamp(path: str | Path) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            return f"{(status := os.stat(path)).st_mtime_ns}:{status.st_size}"
    return ""


def _spelled(path: str | Path, folder: Path) -> str:
    """The form shows its folder, so a path is written out only where it leaves that."""
    return os.path.normpath(path).removeprefix(f"{folder}/")


def _about(path: str | Path, folder: Path) -> str:
    if os.path.isdir(path):
        return f"the folder {_spelled(path, folder)}, with {len(entries(str(path))):,} entries"
    size, changed = os.path.getsize(path), datetime.datetime.fromtimestamp(os.path.getmtime(path))
    amount = f"{size:,} bytes" if size < 10**4 else f"{size / 1e3:,.0f} kB" if size < 10**7 else f"{size / 1e6:,.0f} MB"
    return f"{_spelled(path, folder)} ({amount}, changed {changed:%d %b %Y %H:%M})"


@lru_cache(32)
def _table(file: TableFile, folder: Path, parameter: str, stamp: str) -> Input:
    if stamp and (place := file.place(folder)).stat().st_size > _LARGEST:
        return Input(f"{_about(place, folder)}. It is large, so it is read only when you run it.", stamp=stamp)
    try:
        table = file.read(folder, parameter)
    except Unclear as error:
        return Input(problem=error.cause, choices=error.choices, stamp=stamp)
    columns = table.columns[:_FIRST_COLUMNS]
    rows = [list(map(cell_text, row)) for row in zip(*(column.values(_FIRST_ROWS) for column in columns), strict=True)]
    grid = Grid("", [column.name for column in columns], rows, len(columns[0].cells), [c.kind for c in columns])
    return Input(f"{table}, from {_about(file.place(folder), folder)}", table.notes, table=grid, stamp=stamp)


def _described(value: Any) -> str:
    kind = type(value).__name__
    if isinstance(value, Handle):  # whatever is asked of it is a call into its sandbox
        return f"a {kind} in its sandbox"
    if isinstance(value, list | tuple):
        what = "number" if all(type(one) in (int, float) for one in value) else "value"
        what = "text" if value and all(isinstance(one, str) for one in value) else what
        first = "  ·  ".join([*map(reprlib.repr, value[:8]), *["…"] * (len(value) > 8)])
        return f"{len(value):,} {what}{'s' * (len(value) != 1)}{': ' * bool(value)}{first}"
    if type(value) in (int, float, str):
        return f"the {'text' if kind == 'str' else 'number'} {reprlib.repr(value)}"
    if isinstance(shape := getattr(value, "shape", None), tuple) and shape:
        return f"a {kind} of {' × '.join(f'{size:,}' for size in shape)}"
    return reprlib.repr(value)


def _content(value: Any) -> object:
    """What changes when a variable is set again, or is changed in place, as far as that is cheap to tell."""
    pd, np = sys.modules.get("pandas"), sys.modules.get("numpy")
    with suppress(TypeError):  # cells that cannot be hashed
        if pd and type(value) in (pd.DataFrame, pd.Series) and value.size <= 10**6:
            return hash((pd.util.hash_pandas_object(value).to_numpy().tobytes(), *getattr(value, "columns", ())))
    if np and type(value) is np.ndarray and value.nbytes <= _LARGEST:
        return hash((value.shape, value.tobytes()))
    if type(value) in (list, tuple, dict) and len(value) <= 10**4:
        return hash(tuple(map(_content, value.items() if type(value) is dict else value)))
    return hash(repr(value)) if type(value) in (int, float, str, bool) else id(value)


def _in_the_way(path: str, certain: bool) -> Iterator[str]:
    """What a call may write over, given this output: that file or folder, and the files that continue its name."""
    if os.path.isdir(path):
        yield from [f"{path}/"] * bool(entries(path))
        return
    folder, name = os.path.split(path)
    for other in (other for other in entries(folder) if other == name or (certain and other.startswith(name))):
        if os.path.isfile(beside := f"{folder}/{other}") and not re.match(r"[^\W_][^\W\d_]", other[len(name) - 1 :]):
            yield beside


class _Reader:
    def __init__(self, record: Record, folder: Path, variables: Mapping[str, Any]) -> None:
        self._record, self._folder, self._variables = record, folder, variables
        self.values: dict[str, Any] = {}
        self.absolute: dict[str, Any] = {}
        self.replaces: list[str] = []

    def _files(self, parameter: Parameter, value: Any, found: Input) -> Any:
        """Describe the files that the value names, as the call will see them. Returns it with absolute paths."""
        view, said = FileView(str(self._folder), (), is_program(self._record.spec)), list[str]()
        transformed(value, lambda text: view.see(text, "" if str(text)[:1] == "-" else parameter.role, False))
        for text, (path, real, is_input) in view.spelled.items():
            if is_input and (matches := existing(text, view.cwd, True)):
                said.append(
                    f"{len(matches):,} files that match {text}" if matches[1:] else _about(matches[0], self._folder)
                )
            elif parameter.role == "output":
                said.append(f"it writes {_spelled(path, self._folder)}")
            elif real and not any(file.startswith(real) for file in view.inputs):
                found.notes.append(f"There is no {path}. That is right only if the tool is to write it.")
        in_the_way = [file for path, certain in view.outputs.items() for file in _in_the_way(path, certain)]
        if in_the_way := [os.path.relpath(file, self._folder) + "/" * file.endswith("/") for file in in_the_way if file not in view.named]:  # fmt: skip
            found.notes.append(f"It may replace {listed(in_the_way)}. You are asked first.")
            self.replaces += in_the_way
        is_path = isinstance(value, str) and value in view.spelled and (said or found.notes)
        found.said = "; ".join(([] if is_path else [found.said]) + said[:3] + ["…"] * (len(said) > 3))
        found.stamp += " ".join(map(_stamp, sorted(view.named)))
        paths = {text: path for text, (path, real, is_input) in view.spelled.items() if real or is_input}
        return transformed(value, lambda text: paths.get(os.fspath(text), text))

    def read(self, parameter: Parameter, text: str) -> Input:
        name = parameter.name
        if names_variable(parameter, text, self._variables):
            value = self._variables[text := text.strip()]
            self.values[name] = self.absolute[name] = Variable(text)
            found = Input(f"the variable {text}: {_described(value)}", stamp=str(_content(value)))
            if isinstance(value, str | Path):
                self._files(parameter, value, found)
            return found
        value = self.values[name] = typed_value(parameter, text)
        if isinstance(value, TableFile):
            self.absolute[name] = value.changed({"path": str(place := value.place(self._folder))})
            return _table(value, self._folder, name, _stamp(place))
        checked = parameter.annotation and parameter.kind not in ("args", "kwargs") and self._record.spec.form != "wrap"
        if checked and not (value is None and parameter.default == "None"):
            as_declared(value, parameter.annotation, f"`{name}`")
        # To say that 2 was read as the number 2 would only hide what is worth saying.
        plain = text == repr(value) and not isinstance(value, list | tuple)
        found = Input("" if plain or (text == value and parameter.annotation == "str") else _described(value))
        self.absolute[name] = self._files(parameter, value, found)
        found.said = found.said.removeprefix("; ")
        return found


def listed(files: list[str]) -> str:
    names = [f"files in {file}" if file.endswith("/") else file for file in dict.fromkeys(files)]
    return ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)


def read_inputs(
    record: Record, typed: Mapping[str, str], folder: Path, variables: Mapping[str, Any] | None = None
) -> Reading:
    reading, reader, problems = Reading(str(folder)), _Reader(record, folder, variables or {}), list[str]()
    for parameter in record.spec.parameters:
        if text := typed.get(parameter.name, ""):
            try:
                found = reader.read(parameter, text)
            except Unclear as error:
                found = Input(problem=error.cause, choices=error.choices)
            except (ArgumentError, OSError) as error:
                found = Input(problem=str(error))
            reading.inputs[parameter.name] = found
            problems += filter(None, [found.problem])
        elif parameter.default is None and parameter.kind not in ("args", "kwargs"):
            problems.append(str(missing(parameter)))
    reading.replaces = list(dict.fromkeys(reader.replaces))
    try:
        if not problems:
            reading.call = call_text(record, reader.values)
        if not problems and record.spec.kind != "module":  # which is imported, and not called
            reading.code, reading.code_anywhere = (call_code(record, v) for v in (reader.values, reader.absolute))
    except ArgumentError as error:
        problems.append(str(error))
    reading.problem = "".join(problems[:1])
    return reading
