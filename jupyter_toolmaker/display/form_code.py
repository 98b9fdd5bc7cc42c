"""A form's call, and its result, as code for a notebook's cell. Whatever was typed or returned stays a literal."""

import keyword
import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from ..core.record import Record
from ..core.tables import TableFile
from .forms import placed

_MOST_VALUES, _LONGEST = 20_000, 300_000  # beyond these a cell is too slow to edit


@dataclass(frozen=True)
class Variable:
    name: str


class _Inexpressible(Exception):
    pass


def variable_for(record: Record) -> str:
    return f"{record.name.lower()}_{'object' if record.spec.kind == 'class' else 'result'}"


class _Source:
    """Writes values as expressions, and collects the imports that those need."""

    def __init__(self, line: float = 100) -> None:
        self.imports: set[str] = set()
        self._line = line

    def _using(self, line: str, expression: str) -> str:
        self.imports.add(line)
        return expression

    def _joined(self, opening: str, items: list[str], closing: str) -> str:
        """On one line, unless its items are long themselves."""
        if len(line := ", ".join(items)) <= self._line or all(len(item) < 26 for item in items):
            return f"{opening}{line}{closing}"
        return "\n".join([opening, *("    " + item.replace("\n", "\n    ") + "," for item in items), closing])

    def call(self, function: str, args: list[Any], kwargs: Mapping[str, Any]) -> str:
        named = (
            f"**{self.of({name: value})}" if keyword.iskeyword(name) else f"{name}={self.of(value)}"
            for name, value in kwargs.items()
        )
        return self._joined(f"{function}(", [*map(self.of, args), *named], ")")

    def of(self, value: Any) -> str:
        if isinstance(value, Variable):
            return value.name
        if isinstance(value, TableFile):
            return self._using("import jupyter_toolmaker", f"jupyter_toolmaker.{value}")
        if type(value) is float and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or value is ... or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        if isinstance(value, PurePath):
            return self._using("from pathlib import Path", f"Path({str(value)!r})")
        if type(value) in (list, tuple, set, dict):
            return self._container(value)
        return self._of_library(value)

    def _container(self, value: Any) -> str:
        if type(value) is dict:
            return self._joined("{", [f"{self.of(key)}: {self.of(item)}" for key, item in value.items()], "}")
        items = list(map(self.of, value))
        if type(value) is tuple and len(items) == 1:
            return f"({items[0]},)"
        opening, closing = ("[", "]") if type(value) is list else ("(", ")") if type(value) is tuple else ("{", "}")
        return self._joined(opening, items, closing) if items else repr(value)

    def _column(self, column: Any) -> str:
        """The values of a Series or an Index, with their type unless pandas infers it."""
        pd, kind = sys.modules["pandas"], column.dtype
        if isinstance(kind, pd.CategoricalDtype):
            named = [f"categories={self._column(kind.categories)}", f"ordered={kind.ordered}"]
            return self._joined("pd.Categorical(", [self.of(column.tolist()), *named], ")")
        values = [None if one is pd.NA or one is pd.NaT else one for one in column.tolist()]
        values = [one and str(one) for one in values] if kind.kind == "M" else values
        if values and str(kind) in ("int64", "float64", "bool", "object", "str"):
            return self.of(values)
        return f"pd.array({self.of(values)}, dtype={str(kind)!r})"

    def _index(self, index: Any) -> str:
        if index.nlevels > 1:
            levels = ", ".join(self._column(index.get_level_values(n)) for n in range(index.nlevels))
            return f"pd.MultiIndex.from_arrays([{levels}], names={self.of(list(index.names))})"
        return f"pd.Index({self._column(index)}, name={self.of(index.name)})"

    def _of_library(self, value: Any) -> str:
        np, pd = sys.modules.get("numpy"), sys.modules.get("pandas")
        if np and isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return self.of(value.item())
        if np and type(value) is np.ndarray and value.dtype.kind in "biufU" and 0 < value.size <= _MOST_VALUES:
            return self._using("import numpy as np", f"np.array({self.of(value.tolist())}, dtype={str(value.dtype)!r})")
        if not (pd and type(value) in (pd.Series, pd.DataFrame) and value.size <= _MOST_VALUES and not value.attrs):
            raise _Inexpressible
        self.imports.add("import pandas as pd")
        plain = value.index.name is None and value.index.equals(pd.RangeIndex(len(value)))
        index = [] if plain else [f"index={self._index(value.index)}"]
        if value.ndim == 1:
            return self._joined("pd.Series(", [self._column(value), *index, f"name={self.of(value.name)}"], ")")
        if not value.columns.is_unique:
            raise _Inexpressible
        columns = self._joined("{", [f"{self.of(name)}: {self._column(one)}" for name, one in value.items()], "}")
        named = f".rename_axis(columns={self.of(list(value.columns.names))})" * any(value.columns.names)
        return self._joined("pd.DataFrame(", [columns, *index], ")") + named

    def cell(self, variable: str, expression: str, comment: str = "") -> str:
        imports = [*sorted(self.imports, key=lambda line: (line.startswith("from"), line)), ""] if self.imports else []
        return "\n".join([*imports, *filter(None, [comment]), f"{variable} = {expression}", variable])


def call_text(record: Record, values: Mapping[str, Any]) -> str:
    """The call on one line, to say what gave a result."""
    text = _Source(math.inf).call(record.name, *placed(record, values)).replace("jupyter_toolmaker.read_", "read_")
    return text if len(text) <= 300 else f"{text[:300]}…"


def call_code(record: Record, values: Mapping[str, Any]) -> str:
    source = _Source()
    return source.cell(variable_for(record), source.call(record.name, *placed(record, values)))


def result_code(record: Record, call: str, result: Any) -> str:
    """A cell that holds the result itself, or "" if it is too large or has no exact spelling."""
    source = _Source()
    try:
        expression = source.of(result)
    except (_Inexpressible, RecursionError):
        return ""
    comment = f"# What the form got from {call}"
    return source.cell(variable_for(record), expression, comment) if len(expression) <= _LONGEST else ""
