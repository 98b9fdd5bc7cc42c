"""xarray's Dataset and DataArray, for the codec."""

from typing import Any, Dict, List

import numpy as np
import pandas as pd
import xarray as xr

from . import data_pandas
from .decoder import Decoder
from .encoder import Encoder

_RICH_INDEXES = (pd.MultiIndex, pd.DatetimeIndex, pd.CategoricalIndex, pd.IntervalIndex, pd.PeriodIndex)
_XARRAY = "xarray " + xr.__version__


def _settings(encoder: Encoder, encoding: Any, where: str) -> Any:
    """Encode how a variable is to be written to a file."""
    spelled = {key: item.str if isinstance(item, np.dtype) else item for key, item in encoding.items()}
    return encoder.content(spelled, where + ".encoding")


def _values(encoder: Encoder, variable: Any, where: str) -> Any:
    if isinstance(variable, xr.IndexVariable):
        index = variable.to_index()
        return encoder.content(index if isinstance(index, _RICH_INDEXES) else variable.values, where)
    if variable.chunks:
        encoder.note(where, "is computed in chunks", "it was computed, and crossed as one array")
        return encoder.content(variable.values, where)
    data = variable.data
    return (encoder.encode if data is variable._data else encoder.content)(data, where)


def _variable(encoder: Encoder, name: Any, variable: Any, where: str) -> List[Any]:
    return [
        encoder.encode(name, where), encoder.items(variable.dims, where), _values(encoder, variable, where),
        encoder.content(dict(variable.attrs), where + ".attrs"), _settings(encoder, variable.encoding, where),
    ]  # fmt: skip


def _coordinates(encoder: Encoder, value: Any, where: str) -> List[Any]:
    indexes = getattr(value, "xindexes", {})
    stacked = [value.indexes[name] for name in value.dims if name in indexes and _is_plain(indexes[name])]
    stacked = stacked if hasattr(value, "xindexes") else list(value.indexes.values())
    levels = [name for index in stacked if isinstance(index, pd.MultiIndex) for name in index.names]
    found = []
    for name, coordinate in value.coords.items():
        place, own = "{}[{!r}]".format(where, name), coordinate.dims == (name,)
        if name in levels:  # its index holds it
            if coordinate.attrs:
                encoder.lose(place, "is a level of an index and has attrs", "one without them")
            continue
        if hasattr(value, "xindexes") and (own != (name in indexes) or (own and not _is_plain(indexes[name]))):
            encoder.lose(place, "is not indexed as xarray does by default", "a coordinate with the default index")
        found.append(_variable(encoder, name, coordinate.variable, place))
    return found


def _is_plain(index: Any) -> bool:
    return type(index).__name__ in ("PandasIndex", "PandasMultiIndex")


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if isinstance(value, xr.DataArray):
        encoder.expect(value, where, xr.DataArray)
        variable = _variable(encoder, value.name, value.variable.to_base_variable(), where)
        return {"xarray.array": [variable, _coordinates(encoder, value, where)]}
    if not isinstance(value, xr.Dataset):
        return NotImplemented
    encoder.expect(value, where, xr.Dataset)
    data = [_variable(encoder, n, value.variables[n], "{}[{!r}]".format(where, n)) for n in value.data_vars]
    attrs, encoding = encoder.content(dict(value.attrs), where + ".attrs"), _settings(encoder, value.encoding, where)
    return {"xarray.dataset": [data, _coordinates(encoder, value, where), attrs, encoding]}


def _built(decoder: Decoder, name: Any, dims: List[Any], values: Any, attrs: Any, encoding: Dict[str, Any]) -> Any:
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM" and np.datetime_data(values.dtype)[0] != "ns":
        values = data_pandas.in_range(values)
    if isinstance(encoding.get("dtype"), str):
        encoding["dtype"] = np.dtype(encoding["dtype"])
    variable = (xr.IndexVariable if isinstance(values, pd.Index) else xr.Variable)(dims, values, attrs, encoding)
    if isinstance(values, pd.api.extensions.ExtensionArray) and isinstance(variable.dtype, np.dtype):
        problem = "{} cannot hold `{}` as {}".format(_XARRAY, name, values.dtype)
        decoder.lose(problem, "it is {}".format(variable.dtype), "Convert it with .astype() first.")
    return variable


def _with_coordinates(decoder: Decoder, value: Any, coordinates: List[Any]) -> Any:
    for name, dims, values, attrs, encoding in coordinates:
        if isinstance(values, pd.MultiIndex) and hasattr(getattr(xr, "Coordinates", None), "from_pandas_multiindex"):
            value = value.assign_coords(xr.Coordinates.from_pandas_multiindex(values, name))
            value[name].attrs = attrs
        else:
            value.coords[name] = _built(decoder, name, dims, values, attrs, encoding)
    return value


def as_array(decoder: Decoder, variable: List[Any], coordinates: List[Any]) -> Any:
    built = _built(decoder, *variable)
    value = xr.DataArray(built, name=variable[0])
    value.encoding = built.encoding
    return _with_coordinates(decoder, value, coordinates)


def as_dataset(decoder: Decoder, data: List[Any], coordinates: List[Any], attrs: Any, encoding: Any) -> Any:
    value = xr.Dataset({parts[0]: _built(decoder, *parts) for parts in data}, attrs=attrs)
    value = _with_coordinates(decoder, value, coordinates)
    value.encoding = encoding
    return value


def _keep_equal_coordinates(value: Any, new: Any) -> Any:
    """The other side may hold an index in another type, such as nanoseconds, with no change by the function."""
    for name in new.dims:
        both = name in value.coords and name in new.coords and not isinstance(new.indexes.get(name), pd.MultiIndex)
        if both and value[name].dtype != new[name].dtype and value[name].variable.identical(new[name].variable):
            new.coords[name] = value[name].variable
    return new


def update_array(decoder: Decoder, value: Any, *parts: Any) -> None:
    new = _keep_equal_coordinates(value, as_array(decoder, *parts))
    if isinstance(value.variable, xr.IndexVariable):
        value.variable.attrs = new.attrs
    else:  # the Dataset that it was taken from has the same variable
        for slot in ("_dims", "_data", "_attrs", "_encoding"):
            setattr(value.variable, slot, getattr(new.variable, slot))
    for slot in ("_coords", "_indexes", "_name"):
        setattr(value, slot, getattr(new, slot))


def update_dataset(decoder: Decoder, value: Any, *parts: Any) -> None:
    new = _keep_equal_coordinates(value, as_dataset(decoder, *parts))
    for slot in ("_variables", "_coord_names", "_dims", "_indexes", "_attrs", "_encoding"):
        setattr(value, slot, getattr(new, slot))


def _plain(variable: Any) -> Dict[str, Any]:
    data = variable.values if isinstance(variable, xr.IndexVariable) else variable.data
    if isinstance(data, np.ndarray) and data.dtype.kind in "mM":
        data = (data.astype("M8[ns]") if data.dtype.kind == "M" and _fits(data) else data).astype(str)
    return {"dims": variable.dims, "data": data, "attrs": dict(variable.attrs)}


def _fits(times: Any) -> bool:
    return bool((times.astype("M8[ns]").astype(times.dtype).astype("i8") == times.astype("i8")).all())


def plain(value: Any) -> Any:
    """In the layout of xarray's `to_dict`."""
    if not isinstance(value, (xr.DataArray, xr.Dataset)):
        return NotImplemented
    coordinates = {name: _plain(coordinate.variable) for name, coordinate in value.coords.items()}
    if isinstance(value, xr.DataArray):
        return dict(_plain(value.variable), name=value.name, coords=coordinates)
    data = {name: _plain(value.variables[name]) for name in value.data_vars}
    return {"data_vars": data, "coords": coordinates, "attrs": dict(value.attrs)}


def smaller(value: Any) -> Any:
    name = next(iter(value.sizes))
    return value.isel({name: slice(value.sizes[name] * 2 // 3)})
