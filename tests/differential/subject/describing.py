"""All that can be told of a value, as JSON that is the same in every version of its library. It runs on Python 3.6."""

import collections
import datetime
import decimal
import enum
import fractions
import warnings

import numpy as np
import pandas as pd
from dateutil import tz
from scipy import sparse


class Celsius(float):
    def __str__(self):
        return f"{float(self)} C"


class Padded(dict):
    def __missing__(self, key):
        return 0


class Units(np.ndarray):
    pass


class Survey(pd.DataFrame):
    pass


Arm = enum.IntEnum("Arm", "treated control")
Fit = collections.namedtuple("Fit", "slope error")


def with_attrs(table, **attrs):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        table.attrs = attrs
    return table


def twice(value):
    return [value, value]


def build(source):
    return eval(source, dict(globals(), decimal=decimal, fractions=fractions, tz=tz))


def _kind(values):
    """Versions differ in the unit that they give to times, and in whether text has a type."""
    name, kind = str(values.dtype), getattr(values.dtype, "kind", "O")
    if kind in ("m", "M"):
        return kind
    return "objects" if name in ("str", "object") or name.startswith(("period", "interval")) else name


def _cells(values, seen):
    found = [
        _kind(values),
        [describe(cell.item() if type(cell).__module__ == "numpy" else cell, seen) for cell in values],
    ]
    if str(values.dtype) == "category":
        held = getattr(values, "values", values)
        found += [_index(held.categories, seen), bool(held.ordered)]
    return found


def _index(index, seen):
    if isinstance(index, pd.MultiIndex):
        codes = index.codes if hasattr(index, "codes") else index.labels
        return [[_index(level, seen) for level in index.levels], [list(map(int, code)) for code in codes]]
    found = [describe(index.name, seen), _cells(index, seen), isinstance(index, (pd.RangeIndex, pd.PeriodIndex))]
    if isinstance(index, (pd.DatetimeIndex, pd.TimedeltaIndex)) and index.freq is not None:
        found.append([describe(index[0] + index.freq * steps, seen) for steps in range(1, 12)])
    return found


def _pandas(value, seen):
    if isinstance(value, (pd.DataFrame, pd.Series)):
        columns = [value] if value.ndim == 1 else [value.iloc[:, n] for n in range(value.shape[1])]
        names = describe(value.name, seen) if value.ndim == 1 else _cells(value.columns, seen)[1]
        attrs = describe(dict(getattr(value, "attrs", {})))
        return [names, _index(value.index, seen), [_cells(column, seen) for column in columns], attrs]
    if isinstance(value, pd.Index):
        return _index(value, seen)
    if isinstance(value, pd.Timedelta):
        return int(value.to_timedelta64().astype("m8[ns]").astype("i8"))
    if isinstance(value, pd.Timestamp):
        return [value.isoformat(), value.tzinfo and (value + pd.Timedelta(days=180)).isoformat()]
    if isinstance(value, pd.Period):
        return [value.start_time.isoformat(), (value + 1).start_time.isoformat()]
    if isinstance(value, pd.Interval):
        return [float(value.left), float(value.right), value.closed]
    return _cells(value, seen) if isinstance(value, pd.Categorical) else str(value)


def _array(value, seen):
    dtype = value.dtype
    fields = [[name, dtype.fields[name][0].str, dtype.fields[name][1]] for name in dtype.names or ()]
    plain = np.asarray(value)
    cells = plain.astype("i8").tolist() if dtype.kind in "mM" else plain.tolist()
    cells = [str(cell) for cell in plain.ravel()] if dtype.char == "g" else cells
    found = [dtype.str, fields, list(value.shape), describe(cells, seen)]
    if isinstance(value, np.ma.MaskedArray):
        found += [
            np.ma.getmaskarray(value).tolist(),
            describe(np.asarray(value.filled()).tolist()),
            bool(value.hardmask),
        ]
    return found


def _sparse(value):
    stored = value.tocoo() if value.format in ("lil", "dok") else value
    return [list(value.shape), value.toarray().tolist(), sorted(stored.data.ravel().tolist())]


def _python(value, seen):
    if isinstance(value, dict):
        factory = getattr(value, "default_factory", None)
        return [[[describe(k, seen), describe(v, seen)] for k, v in value.items()], factory and describe(factory())]
    if isinstance(value, (set, frozenset)):
        return sorted(map(repr, map(describe, value)))
    if isinstance(value, (list, tuple, collections.deque)):
        return [[describe(item, seen) for item in value], getattr(value, "maxlen", None)]
    if isinstance(value, datetime.datetime):
        later = value + datetime.timedelta(days=180)
        return [value.isoformat(), value.fold, later.isoformat(), value.year > 1971 and value.timestamp()]
    if isinstance(value, datetime.timedelta):
        return [value.days, value.seconds, value.microseconds]
    if isinstance(value, datetime.time):
        return [value.isoformat(), value.fold]
    return hex(value) if isinstance(value, int) else ascii(value)


def describe(value, seen=None):
    """An object that is met twice is described by when it was first met."""
    seen = [] if seen is None else seen
    if isinstance(value, (list, dict, set, np.ndarray, pd.DataFrame, pd.Series)):
        for number, earlier in enumerate(seen):
            if earlier is value:
                return ["again", number]
        seen.append(value)
    kind = "Index" if isinstance(value, pd.Index) else type(value).__name__.rstrip("_")
    if any(base.__module__.startswith("pandas") for base in type(value).__mro__):
        return [kind, _pandas(value, seen)]
    if isinstance(value, (np.ndarray, np.generic)):
        return [kind.replace("float128", "longdouble"), _array(np.asanyarray(value), seen)]
    return [kind, _sparse(value) if sparse.issparse(value) else _python(value, seen)]


def change(value, how):
    """Change the value in place, or else the first object in it that can be. Returns whether any could."""
    if isinstance(value, (list, tuple, dict)) and how % 2:
        items = value.values() if isinstance(value, dict) else value
        if any(change(item, how // 2) for item in items):
            return True
    if isinstance(value, (list, collections.deque, bytearray)):
        value.reverse() if how % 4 < 2 else None
        value.append(7)
    elif isinstance(value, dict):
        value.pop(next(iter(value), None), None)
        value["added"] = 2
    elif isinstance(value, set):
        value.add("added")
    elif isinstance(value, pd.DataFrame):
        if how % 3 == 0 and len(value):
            value.drop(value.index[:1], inplace=True)
        elif how % 3 == 1 and value.shape[1]:
            del value[value.columns[0]]
        value["added"] = 1.5
    elif isinstance(value, pd.Series):
        value.iloc[:1] = value.values[-1:] if _kind(value) in ("float64", "int64", "bool") else value.iloc[-1]
        value.name = "changed"
    elif isinstance(value, np.ma.MaskedArray) and value.size:
        value[-1] = np.ma.masked
    elif isinstance(value, np.ndarray) and value.ndim and value.size:
        value[...] = value[::-1].copy()
    elif sparse.issparse(value) and value.format in ("csr", "csc", "coo"):
        value.data *= 2
    else:
        return False
    return True


def act(action, value, how):
    if action == "build":
        return build(value)
    if action == "change":
        return change(value, how)
    return value if action == "echo" else describe(value)
