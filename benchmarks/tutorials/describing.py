"""What a statement gave, as JSON that does not depend on the versions of numpy and pandas. It runs on both sides."""

import json
import re
import types

_SAMPLE = 60
handle_described = None  # in the kernel: describes a handle's object where that lives, or returns None


def _text(text):
    return re.sub(r"0x[0-9a-fA-F]{6,}|\bid=\d+", "ADDRESS", text)[:3000]


def _sample(values, depth):
    step = max(len(values) // _SAMPLE, 1)
    return [len(values)] + [describe(value, depth) for value in values[::step]]


def _array(value, depth):
    import numpy as np

    value = np.asarray(value)
    total = float(np.nansum(abs(value.astype(complex)))) if value.dtype.kind in "fiubc" else None
    if value.dtype.kind in "mM":
        value = value.astype(value.dtype.kind + "8[ns]").astype("int64")
    return [list(value.shape), total, _sample(value.ravel()[:: max(value.size // _SAMPLE, 1)].tolist(), depth)]


def _pairs(pairs, depth):
    return sorted(
        ([json.dumps(describe(key, depth)), describe(item, depth)] for key, item in pairs), key=lambda p: p[0]
    )


def _of_a_field(value, name, depth):
    if name == "AnnData":
        return [describe(part, depth) for part in (value.X, value.obs, value.var, dict(value.obsm), sorted(value.uns))]
    if name == "DataArray":
        return [
            list(value.dims),
            _array(value.values, depth),
            {k: _array(v.values, depth) for k, v in value.coords.items()},
        ]
    if name == "Dataset":
        return {key: describe(value[key], depth) for key in value.variables}
    if name == "DataFrame":
        columns = [_array(value.iloc[:, n].tolist(), depth) for n in range(min(value.shape[1], _SAMPLE))]
        return [describe(value.index, depth), describe(value.columns, depth), columns]
    if name == "Series":
        return [describe(value.index, depth), _array(value.tolist(), depth)]
    if name.endswith("Index") and type(value).__module__.startswith("pandas"):
        return _sample([str(label) for label in value], depth)
    return _array(value.toarray(), depth) if hasattr(value, "toarray") else None


def describe(value, depth=0):
    remote = handle_described and handle_described(value, depth)
    if remote:
        return json.loads(remote)
    kind, depth = type(value), depth + 1
    library = kind.__module__.partition(".")[0]
    if value is None or kind in (bool, int, float):
        return value
    if kind is str:
        return _text(value)
    if isinstance(value, (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType)):
        return value.__name__
    if library in ("matplotlib", "mpl_toolkits") or depth > 5:
        return kind.__name__
    if library == "numpy" and hasattr(value, "tolist"):
        return _array(value, depth) if kind.__name__ == "ndarray" or value.shape else describe(value.tolist(), depth)
    if library in ("cftime", "datetime") or kind.__name__.lower().endswith("dtype"):
        return str(value)
    if kind is list or isinstance(value, tuple):
        return _sample(value, depth)
    if isinstance(value, (set, frozenset)):
        return sorted(json.dumps(describe(item, depth)) for item in value)
    if isinstance(value, dict):
        return _pairs(list(value.items())[:200], depth)
    found = _of_a_field(value, kind.__name__, depth)
    if found is not None:
        return found
    state = {name: item for name, item in getattr(value, "__dict__", {}).items() if name[0] != "_"}
    plain = {
        name: item for name, item in state.items() if type(item) in (int, float) or type(item).__name__ == "ndarray"
    }
    return [kind.__name__, _text(repr(value)), _pairs(plain.items(), depth)]


def seen(value, printed, names, variables):
    """A statement's value, what it gave to `print`, and afterwards the variables that it names."""
    named = {name: describe(variables[name]) for name in names if name in variables}
    return json.dumps([describe(value), describe(printed), named], sort_keys=True)
