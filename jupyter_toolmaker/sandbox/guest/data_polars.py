"""polars' DataFrame and Series, for the codec. Each column is an Arrow file, so that one which fails can be named."""

import io
from typing import Any, List

import polars as pl

from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError

_POLARS = "polars " + pl.__version__
_RENAMED = {"Utf8": "String"}
# With these in a file's schema, polars takes a column's bytes for pointers to Python objects.
_POINTERS = (b"POLARS_EXTENSION_TYPE", b"_POLARS_PYTHON_OBJECT")


def _kind(series: Any) -> str:
    name = getattr(series.dtype, "__name__", type(series.dtype).__name__)
    return str(_RENAMED.get(name, name))


def _column(encoder: Encoder, series: Any, where: str) -> List[Any]:
    if _kind(series) == "Object":
        raise CodecError("{} has Python objects in `{}`. Give that column a type first.".format(where, series.name))
    file, settings = io.BytesIO(), {"compat_level": pl.CompatLevel.oldest()} if hasattr(pl, "CompatLevel") else {}
    series.to_frame().write_ipc(file, **settings)
    return [series.name, _kind(series), encoder.content(file.getvalue(), where)]


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if not (isinstance(value, (pl.Series, pl.DataFrame)) and hasattr(pl.DataFrame, "write_ipc")):
        return NotImplemented
    if isinstance(value, pl.Series):
        encoder.expect(value, where, pl.Series)
        return {"polars.series": _column(encoder, value, where)}
    encoder.expect(value, where, pl.DataFrame)
    return {"polars.frame": [[_column(encoder, series, where) for series in value.get_columns()]]}


def as_series(decoder: Decoder, name: str, kind: str, content: bytes) -> Any:
    if any(mark in content for mark in _POINTERS):
        raise CodecError("A column of pointers was sent.")
    try:
        series = pl.read_ipc(io.BytesIO(content)).get_columns()[0]
    except BaseException as error:  # a panic in Rust is no Exception
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise CodecError(
            "{} cannot read the column `{}`, of type {}. Cast it to another type first.".format(_POLARS, name, kind)
        ) from None
    if _kind(series) != kind:
        problem = "{} cannot hold the column `{}` as {}".format(_POLARS, name, kind)
        decoder.lose(problem, "it is {}".format(_kind(series)), "Cast it to another type first.")
    return series


def as_frame(decoder: Decoder, columns: List[Any]) -> Any:
    return pl.DataFrame([as_series(decoder, *column) for column in columns] or None)


def update_series(decoder: Decoder, value: Any, *column: Any) -> None:
    value._s = as_series(decoder, *column)._s


def update_frame(decoder: Decoder, value: Any, columns: List[Any]) -> None:
    value._df = as_frame(decoder, columns)._df


def plain(value: Any) -> Any:
    if isinstance(value, pl.Series):
        return value.to_list()
    return value.to_dicts() if isinstance(value, pl.DataFrame) else NotImplemented
