"""Reading a CSV or TSV file that is given where a tool takes a DataFrame. Every front end reads it here."""

import ast
import bz2
import csv
import gzip
import itertools
import lzma
import os
import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..errors import ArgumentError, ToolWarning
from . import syntax
from .record import Parameter, Spec
from .spec.annotations import members
from .table_columns import MARKS, Column, Unclear
from .table_layout import SEPARATORS, Row, layout, rows_of, separator_of

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_SAVE = 'In Excel, choose Save As and then "CSV UTF-8".'
_MOST_NOTES = 8
_CALL = re.compile(r"(jupyter_toolmaker\.)?read_table\(")

csv.field_size_limit(max(csv.field_size_limit(), 2**30))  # a cell may hold a whole sequence


@dataclass(frozen=True)
class Table:
    """A file as it was read. It needs no pandas, so that the Jupyter server can describe one."""

    columns: list[Column]
    separator: str
    row_names: bool
    notes: list[str]  # where the user might have meant something else

    def __str__(self) -> str:
        rows, count, gaps = len(self.columns[0].cells), len(self.columns), sum(c.missing for c in self.columns)
        facts = [f"{rows:,} row{'s' * (rows != 1)} and {count:,} column{'s' * (count != 1)}"]
        facts += [f"separated by {SEPARATORS.get(self.separator, repr(self.separator))}"] * (count > 1)
        facts += [f"with {MARKS[',']}"] * any(column.mark == "," for column in self.columns)
        return ", ".join(facts + [f"{gaps:,} missing value{'s' * (gaps != 1)}"] * bool(gaps))

    def frame(self) -> Any:
        import pandas  # slow to import

        frame = pandas.DataFrame({column.name: column.values() for column in self.columns})
        return frame.set_index(self.columns[0].name).rename_axis(None) if self.row_names else frame


class TableFile(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A file, with what the user has said of how to read it. `read_table` describes the fields."""

    path: str
    separator: str = ""
    decimal: Literal["", ".", ","] = ""
    encoding: str = ""
    header_line: int | None = None
    skip: tuple[int, ...] = ()
    row_names: bool = False
    text: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()

    def __str__(self) -> str:
        _, *options = msgspec.to_builtins(self).items()
        written = (f"{name}={list(value) if isinstance(value, tuple) else value!r}" for name, value in options)
        return f"read_table({', '.join([repr(self.path), *written])})"

    def _text(self, path: Path) -> str:
        if path.suffix.lower() in _WORKBOOKS:
            raise Unclear(f"It is a workbook, which may hold several tables. {_SAVE}")
        if not os.path.isfile(path):
            raise Unclear("There is no such file. Check the path.")
        try:
            with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
                text = str(file.read(), self.encoding or "utf-8-sig")
        except UnicodeDecodeError as error:
            line = len(error.object[: error.start + 1].splitlines())
            near = error.object.splitlines()[line - 1][:60].decode("ascii", "replace").replace("\0", "")
            raise Unclear(
                f"Line {line} ({near!r}) is not {self.encoding or 'UTF-8'} text. Windows saves characters such as µ, ° "
                f"and é in another encoding. {_SAVE}",
                {}
                if self.encoding or b"\0" in error.object
                else {"It is Western Windows text": {"encoding": "cp1252"}},
            ) from None
        except (OSError, EOFError, LookupError, lzma.LZMAError, zlib.error) as error:
            raise Unclear(f"{getattr(error, 'strerror', None) or error}.") from None
        if "\0" in text:
            raise Unclear(f"It is not {self.encoding or 'UTF-8'} text. {_SAVE}")
        return text.replace("\u00a0", " ")  # a pasted no-break space would make two groups of one

    def _columns(self, names: list[str], rows: list[Row], notes: list[str]) -> list[Column]:
        lines, columns = [row.line for row in rows], dict[str, Column]()
        cells = itertools.chain(itertools.zip_longest(*(row.cells for row in rows), fillvalue=""), itertools.repeat(("",) * len(rows)))  # fmt: skip
        for place, (written, held) in enumerate(zip(names, cells, strict=False)):
            if not (written or any(held)):
                continue
            name = written or f"Unnamed: {place}"  # as pandas names it
            if name in columns:
                name = next(f"{name}.{n}" for n in itertools.count(1) if f"{name}.{n}" not in (*columns, *names))
                notes.append(f"Two columns are named `{written}`. The later one is read as `{name}`.")
            elif not written and columns:
                notes.append(f"Column {place + 1} has no name, and is read as `{name}`.")
            columns[name] = Column(name, held, lines)
        if unknown := [name for name in (*self.text, *self.numbers) if name not in columns]:
            raise Unclear(f"It has no column `{unknown[0]}`. It has: {', '.join(list(columns)[:30])}.")
        return list(columns.values())

    def _table(self, text: str) -> Table:
        separator = self.separator
        if stated := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text):  # Excel's way to name it
            text, separator = text[stated.end() :], separator or stated[1]
        separator = separator or separator_of(text)
        if not (rows := [row for row in rows_of(text, separator) if row.line not in self.skip]):
            raise Unclear("It is empty.")
        names, rows, notes = layout(rows, separator, self.header_line, self.row_names)
        columns = self._columns(names, rows, notes)
        for column in (column for column in columns if column.name not in self.text):
            column.classify(as_numbers=column.name in self.numbers)
        numeric = [column for column in columns if column.kind == "number"]
        certain = {column.marks for column in numeric if len(column.marks) == 1}
        for column in numeric:
            column.choose_mark(self.decimal, certain, separator)
        notes += (note for column in columns for note in column.notes)
        more = [f"There are {len(notes) - _MOST_NOTES} more such notes."] * (len(notes) > _MOST_NOTES)
        return Table(columns, separator, self.row_names, notes[:_MOST_NOTES] + more)

    def place(self, folder: Path = Path()) -> Path:
        return (folder / os.path.expanduser(self.path)).absolute()

    def changed(self, options: dict[str, Any]) -> "TableFile":
        more = {name: (*getattr(self, name), *options[name]) for name in ("skip", "text", "numbers") if name in options}
        return msgspec.structs.replace(self, **options | more)

    def read(self, folder: Path = Path(), parameter: str = "") -> Table:
        path = self.place(folder)
        try:
            return self._table(self._text(path))
        except Unclear as error:
            lead = f"`{parameter}` cannot be read as a table from {path}" if parameter else f"{path} cannot be read as a table"  # fmt: skip
            choices = {label: str(self.changed(options)) for label, options in error.choices.items()}
            raise Unclear(f"{lead}. {error.cause}", choices) from None


def _table_file(path: Any, **options: Any) -> TableFile:
    try:
        file = msgspec.convert({"path": path, **options}, TableFile)
    except msgspec.ValidationError as error:
        names = ", ".join(TableFile.__struct_fields__[1:])
        raise ArgumentError(f"read_table() cannot take that ({error}). It takes a path, and: {names}.") from None
    if file.separator[1:] or file.separator in ('"', "\n", "\r"):
        raise ArgumentError(f"The separator is {file.separator!r}. Give one character, such as ';'.")
    return file


def is_reading(text: str) -> bool:
    return bool(_CALL.match(text))


def named_table(text: str) -> TableFile:
    """The file that a text names: a path, or a call of `read_table` with plain values, which is parsed and never run."""
    if not is_reading(text):
        return TableFile(text)
    try:
        match syntax.parse_expression(text):
            case ast.Call(ast.Name() | ast.Attribute(ast.Name()), [path], options):
                return _table_file(syntax.literal(path), **{str(o.arg): syntax.literal(o.value) for o in options})
    except (SyntaxError, ValueError, TypeError):
        pass
    raise ArgumentError(f"{text[:80]!r} cannot be read. Write it as read_table('plate.csv', decimal=',').")


def takes_table(parameter: Parameter) -> bool:
    """Whether a text that is given for this parameter can only be a table's file."""
    kinds = {kind for kind, _ in members(parameter.annotation)}
    return "dataframe" in kinds and kinds.isdisjoint(("str", "path")) and parameter.kind not in ("args", "kwargs")


def with_tables(
    spec: Spec,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    on_note: Callable[[str], None],
    inputs: Path | None = None,
) -> tuple[list[Any], dict[str, Any]]:
    """The arguments, with a DataFrame for each text that names a table. `inputs` is the folder at /mount/input."""

    def read(parameter: Parameter | None, value: Any) -> Any:
        if not (parameter and isinstance(value, str) and takes_table(parameter)):
            return value
        file = named_table(value)
        if inputs and file.path.startswith("/mount/input/"):
            file = file.changed({"path": str(inputs / file.path.removeprefix("/mount/input/"))})
        return frame_for(parameter.name, file, on_note)

    named = {parameter.name: parameter for parameter in spec.parameters}
    ordered = dict(enumerate(p for p in spec.parameters if p.kind in ("positional", "either")))
    return (
        [read(ordered.get(n), value) for n, value in enumerate(args)],
        {name: read(named.get(name), value) for name, value in kwargs.items()},
    )


def frame_for(parameter: str, file: TableFile, on_note: Callable[[str], None]) -> Any:
    """The DataFrame for a parameter, in a front end that cannot show it before the call."""
    table = file.read(parameter=parameter)
    for note in table.notes:
        on_note(f"{Path(file.path).name}: {note}")
    return table.frame()


def warn(note: str) -> None:
    warnings.warn(note, ToolWarning, stacklevel=4)


def read_table(
    path: str | os.PathLike[str], *, separator: str = "", decimal: str = "", encoding: str = "",
    header_line: int | None = None, skip: Iterable[int] = (), row_names: bool = False, text: Iterable[str] = (),
    numbers: Iterable[str] = (),
) -> Any:  # fmt: skip
    """Read a CSV or TSV file as a DataFrame, as the forms do. Where a file is ambiguous, the error names the option.

    separator    the character between cells
    decimal      "." or ",", for a column in which every number is like 1.234 or 1,234
    encoding     that of a file which is not UTF-8, such as "cp1252"
    header_line  the line with the names of the columns, from 1; or 0 if there is none
    skip         the lines to leave out
    row_names    the first value of each row is its name, as R writes a table
    text         the columns to keep as text
    numbers      the columns to read as numbers, though they look like IDs
    """
    text, numbers = ([names] if isinstance(names, str) else list(names) for names in (text, numbers))
    file = _table_file(
        os.fspath(path), separator=separator, decimal=decimal, encoding=encoding, header_line=header_line,
        skip=list(skip), row_names=row_names, text=text, numbers=numbers,
    )  # fmt: skip
    return frame_for("", file, warn)
