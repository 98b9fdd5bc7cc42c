"""GeoPandas' tables, for the codec, since 0.8: a pandas table whose geometry columns have a reference system."""

from typing import Any, List

import geopandas as gpd
import numpy as np
import pandas as pd

from . import data_pandas
from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError


def _system(values: Any) -> Any:
    crs = getattr(values, "crs", None)
    return None if crs is None else [crs.to_wkt(), crs.srs]


def column(encoder: Encoder, series: Any, where: str) -> Any:
    with encoder.copies():  # geometries do not change, and there may be millions
        return {"geopandas.column": [encoder.items(series.values, where), _system(series.values)]}


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if not isinstance(value, (gpd.GeoSeries, gpd.GeoDataFrame)):
        return NotImplemented
    if not hasattr(getattr(getattr(gpd, "array", None), "GeometryArray", None), "crs"):
        return NotImplemented
    encoder.expect(value, where, gpd.GeoSeries if value.ndim == 1 else gpd.GeoDataFrame)
    table = data_pandas.described(encoder, value, where)
    if value.ndim == 1:
        return {"geopandas.series": [table]}
    return {"geopandas.frame": [table, encoder.encode(value._geometry_column_name, where)]}


def _crs(wkt: str, spelled: str) -> Any:
    import pyproj

    # A code lets this side's database define the system, as it would natively. Other spellings can name files.
    authority, _, code = spelled.partition(":")
    try:
        if authority.isalpha() and code.isalnum():
            return pyproj.CRS.from_authority(authority, code)
    except pyproj.exceptions.CRSError:
        pass
    try:
        return pyproj.CRS.from_wkt(wkt)
    except pyproj.exceptions.CRSError:
        raise CodecError(
            "pyproj {} cannot read the reference system {}. Convert it with .to_crs() first.".format(
                pyproj.__version__, spelled[:80]
            )
        ) from None


def as_column(_: Decoder, shapes: List[Any], system: Any) -> Any:
    if not hasattr(getattr(getattr(gpd, "array", None), "GeometryArray", None), "crs"):
        raise CodecError("geopandas {} has no reference system for a column. Pass a file.".format(gpd.__version__))
    items = np.empty(len(shapes), object)
    for position, shape in enumerate(shapes):
        items[position : position + 1].fill(shape)  # before shapely 2, assigning would take it for a sequence
    return pd.Series(gpd.array.GeometryArray(items, crs=system and _crs(*system)))


def as_series(_: Decoder, series: Any) -> Any:
    value = gpd.GeoSeries(series.values, index=series.index, name=series.name)
    value.attrs = series.attrs
    return value


def as_frame(decoder: Decoder, table: Any, active: Any) -> Any:
    value = gpd.GeoDataFrame(table)
    value.attrs = table.attrs
    update_frame(decoder, value, table, active)
    return value


def update_series(_: Decoder, value: Any, table: Any) -> None:
    """The change to the plain table is all there is."""


def update_frame(_: Decoder, value: Any, table: Any, active: Any) -> None:
    if active is not None or gpd.GeoDataFrame._geometry_column_name is None:
        value._geometry_column_name = active
    if "_crs" in value._metadata and active in value.columns:  # before 0.11 the frame has one too
        value._crs = getattr(value[active].values, "crs", None)


def plain(value: Any) -> Any:
    if isinstance(value, gpd.GeoSeries):
        return {"crs": value.crs and value.crs.to_string(), "geometry": pd.Series(list(value), value.index, object)}
    if not isinstance(value, gpd.GeoDataFrame):
        return NotImplemented
    systems = {name: value[name].values.crs for name in value.columns[value.dtypes.astype(str) == "geometry"]}
    systems = {name: crs and crs.to_string() for name, crs in systems.items()}
    return {"crs": systems, "geometry": value._geometry_column_name, "rows": pd.DataFrame(value)}
