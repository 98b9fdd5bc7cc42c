"""Making up a value or a table that stands in for the user's.

A stand-in is built from column names, types and three facts about a column: whether it has gaps, whether it is never
negative, and whether it has at most five different values. No value is copied, scrubbed or perturbed.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import SpecError
from .variations import is_path

_ROWS = 60
_FEW = 5
_TABLES = {".csv": ",", ".tsv": "\t"}


def _ask_for_one(what: str) -> SpecError:
    return SpecError(
        f"--private cannot make up a stand-in for {what}. Give one that holds no real data: --stand-in NAME=OTHER."
    )


def _column(values: pd.Series, rows: int, random: np.random.Generator, what: str) -> pd.Series:
    known, kind = values.dropna(), values.dtype.kind
    if not (kind in "biufM" or isinstance(values.dtype, pd.CategoricalDtype) or all(isinstance(v, str) for v in known)):
        raise _ask_for_one(what)
    levels = known.nunique()
    codes = random.permutation(np.arange(rows) % max(levels, 1)) if levels <= _FEW else random.permutation(rows) + 1
    if kind == "M":
        made = pd.Series(pd.Timestamp("2000-01-01", tz=values.dt.tz) + pd.to_timedelta(np.arange(rows), "D")).astype(
            values.dtype
        )
    elif kind in "biuf":
        numbers = codes + random.random(rows).round(3) if kind == "f" and levels > _FEW else codes
        made = pd.Series(numbers - (rows // 2 if levels > _FEW and (known < 0).any() else 0)).astype(values.dtype)
    else:
        made = pd.Series(
            [f"level_{code}" for code in codes], dtype="category" if values.dtype == "category" else values.dtype
        )
    return made.mask(np.arange(rows) == rows - 1) if len(known) < len(values) else made


def stand_in(value: Any, what: str) -> Any:
    random = np.random.default_rng(0)
    if value is None or is_path(value):
        return value
    if isinstance(value, pd.DataFrame):
        columns = [_column(value.iloc[:, n], _ROWS, random, what) for n in range(value.shape[1])]
        return pd.concat(columns, axis=1).set_axis(value.columns, axis=1)
    if isinstance(value, pd.Series):
        return _column(value, _ROWS, random, what).rename(value.name)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return _column(pd.Series(value.ravel()), value.size, random, what).to_numpy().reshape(value.shape)
    if isinstance(value, list | tuple) and all(isinstance(item, int | float) for item in value):
        return (list if isinstance(value, list) else tuple)(
            _column(pd.Series(value), len(value), random, what).tolist()
        )
    if isinstance(value, list) and all(is_path(item) for item in value):
        return value
    if isinstance(value, bool | int | float):
        return type(value)(1)
    raise _ask_for_one(what)


def stand_in_table(path: Path, made: Path) -> Path:
    separator = _TABLES.get(path.suffix.lower())
    try:
        table = pd.read_csv(path, sep=separator, nrows=10_000) if separator else None
    except (ValueError, OSError):
        table = None
    # Where the first line is data and not a header, or another separator is in use, "column names" would be values.
    if table is None or table.shape[1] < 2 or not all(re.fullmatch(r"[^\W\d][^;\t]*", name) for name in table.columns):
        raise _ask_for_one(path.name)
    if not any(kind.kind in "iuf" for kind in table.dtypes):  # with only text, a header cannot be told from a row
        raise _ask_for_one(path.name)
    stand_in(table, path.name).to_csv(made, sep=separator, index=False)
    return made
