"""pandas' values, for the codec, between any two of its versions since 0.18."""

import contextlib
import datetime
from typing import Any, List

import numpy as np
import pandas as pd

from . import data_datetime
from .decoder import Decoder
from .encoder import Encoder
from .libraries import module_for
from .values import CodecError

_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
_OFFSET = pd.offsets.BaseOffset if _VERSION >= (1, 1) else pd.DateOffset
_INTERVAL: Any = getattr(pd, "Interval", ())  # both are new in 0.20
_INTERVAL_INDEX: Any = getattr(pd, "IntervalIndex", ())
_PANDAS = "pandas " + pd.__version__


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    with encoder.table():
        if isinstance(value, (pd.DataFrame, pd.Series)):
            encoder.expect(value, where, pd.Series if value.ndim == 1 else pd.DataFrame)
            return described(encoder, value, where)
        node = index(encoder, value, where) if isinstance(value, pd.Index) else _other(encoder, value, where)
    if node is not NotImplemented and not type(value).__module__.startswith("pandas"):
        encoder.subclass(value, where, next(k.__name__ for k in type(value).__mro__ if "pandas" in k.__module__))
    return node


def is_matrix(frame: Any) -> bool:
    kinds = set(frame.dtypes)
    return len(kinds) == 1 and all(isinstance(kind, np.dtype) and kind.kind in "biufc" for kind in kinds)


def described(encoder: Encoder, value: Any, where: str) -> Any:
    if isinstance(value, pd.Series):
        parts = [column(encoder, value, where), index(encoder, value.index, where), encoder.encode(value.name, where)]
        node = {"series": parts}
    else:
        axes = [index(encoder, value.index, where), index(encoder, value.columns, where)]
        if is_matrix(value):
            node = {"matrix": [*axes, encoder.content(value.values, where)]}
        else:
            places = ("{}[{!r}]".format(where, name) for name in value.columns)
            node = {"frame": [*axes, [column(encoder, value.iloc[:, i], place) for i, place in enumerate(places)]]}
    # Before pandas 1.0, `value.attrs` could be a column.
    attrs = vars(value).get("_attrs") or vars(value).get("attrs")
    unique = _VERSION >= (1, 2) and not value.flags.allows_duplicate_labels
    if not (attrs or unique):
        return node
    try:
        with encoder.attempt():
            return {"described": [node, encoder.content(attrs or {}, where + ".attrs"), unique]}
    except CodecError:
        encoder.lose(where, "has `attrs` that are not plain data", "one without them")
        return node


def index(encoder: Encoder, value: Any, where: str) -> Any:
    if isinstance(value, pd.MultiIndex):
        codes = value.codes if hasattr(value, "codes") else value.labels
        levels = [index(encoder, level, where) for level in value.levels]
        positions = [encoder.content(np.asarray(code), where) for code in codes]
        order = encoder.encode(value.sortorder, where)
        return {"multi_index": [levels, positions, order, encoder.items(value.names, where)]}
    name = encoder.encode(value.name, where)
    if isinstance(value, pd.RangeIndex):
        prefix = "" if _VERSION >= (0, 25) else "_"
        return {"range": [*(int(getattr(value, prefix + part)) for part in ("start", "stop", "step")), name]}
    if isinstance(value, pd.PeriodIndex):
        labels = {"periods": [encoder.content(value.asi8, where), _offset(encoder, value.freq, where)]}
    elif isinstance(value, _INTERVAL_INDEX):
        labels = {"intervals": [index(encoder, value.left, where), index(encoder, value.right, where), value.closed]}
    else:
        labels = column(encoder, pd.Series(value, dtype=object if value.dtype == object else None), where)
    regular = isinstance(value, (pd.DatetimeIndex, pd.TimedeltaIndex)) and value.freq is not None
    return {"index": [labels, name, _offset(encoder, value.freq, where) if regular else None]}


def column(encoder: Encoder, series: Any, where: str) -> Any:
    kind = str(series.dtype)
    if kind == "geometry" and encoder.sends("geopandas"):
        return module_for("geopandas").column(encoder, series, where)
    if kind == "category":
        codes, categories = encoder.content(series.cat.codes.values, where), series.cat.categories
        return {"categories": [codes, index(encoder, categories, where), bool(series.cat.ordered)]}
    if getattr(series.dtype, "tz", None):
        instants = encoder.content(series.dt.tz_convert("UTC").dt.tz_localize(None).values, where)
        return {"zoned": [instants, data_datetime.zone_of(encoder, series.dtype.tz, where), _shift(series)]}
    if kind.startswith(("period[", "interval")):
        return {"labels": [index(encoder, pd.Index(series.values if "interval" in kind else series.array), where)]}
    if kind.startswith("Sparse"):
        dense = np.asarray(series).astype(series.dtype.subtype)
        return {"thinned": [encoder.content(dense, where), encoder.encode(series.dtype.fill_value, where)]}
    # Before pandas 3, text has no type of its own.
    text = kind == "object" and _VERSION < (3, 0) and any(isinstance(item, str) for item in series)
    text = text and all(isinstance(item, str) or (isinstance(item, float) and item != item) for item in series)
    if isinstance(series.dtype, np.dtype) and not text:
        return {"column": [encoder.content(series.values, where)]}
    values = [None if missing else item for item, missing in zip(series.tolist(), pd.isnull(series).tolist())]
    return {"typed": ["str" if text else kind, encoder.items(values, where)]}


def _shift(series: Any) -> int:
    """The sum of the offsets from UTC. The two sides compare it to see if they have the same rules for a zone."""
    known = series.dropna()
    ahead = known.dt.tz_localize(None).values - known.dt.tz_convert("UTC").dt.tz_localize(None).values
    return int(ahead.astype("m8[s]").astype("i8").sum())


def _offset(encoder: Encoder, value: Any, where: str) -> Any:
    """Encode a frequency by its class and settings. Its name omits the holidays, and changes between versions."""
    kind = next(k for k in type(value).__mro__ if getattr(pd.offsets, k.__name__, None) is k)
    encoder.expect(value, where, kind)
    settings = dict(value.kwds)
    calendar = settings.pop("calendar", None)
    if calendar is not None:
        settings["holidays"] = calendar.holidays
        if (np.busdaycalendar(weekmask=settings["weekmask"]).weekmask != calendar.weekmask).any():
            settings["weekmask"] = "".join(str(int(day)) for day in calendar.weekmask)
    return {"offset": [kind.__name__, int(value.n), bool(value.normalize), encoder.content(settings, where + ".freq")]}


def _other(encoder: Encoder, value: Any, where: str) -> Any:
    if value is pd.NaT or value is getattr(pd, "NA", pd.NaT):
        return {"missing": ["NaT" if value is pd.NaT else "NA"]}
    if isinstance(value, pd.Timestamp):
        offset = value.tzinfo and value.utcoffset().total_seconds()
        instant = encoder.content(value.to_datetime64(), where)
        return {"timestamp": [instant, data_datetime.zone_of(encoder, value.tzinfo, where), offset]}
    if isinstance(value, pd.Timedelta):
        return {"duration": [encoder.content(value.to_timedelta64(), where)]}
    if isinstance(value, pd.Period):
        return {"period": [int(value.ordinal), _offset(encoder, value.freq, where)]}
    if isinstance(value, _INTERVAL):
        return {"interval": [*encoder.items([value.left, value.right], where), value.closed]}
    if isinstance(value, _OFFSET):
        return _offset(encoder, value, where)
    if isinstance(value, pd.Categorical):
        return {"values": [column(encoder, pd.Series(value), where)]}
    if _VERSION >= (0, 24) and isinstance(value, pd.api.extensions.ExtensionArray):
        return {"extension": [column(encoder, pd.Series(value), where)]}
    return NotImplemented


def in_range(values: Any) -> Any:
    """Convert times to nanoseconds for pandas before 2, and refuse those that would overflow."""
    if _VERSION >= (2, 0) or values.dtype.kind not in "mM":
        return values
    fine = values.astype(values.dtype.kind + "8[ns]")
    wrong = np.atleast_1d(fine.astype(values.dtype).astype("i8") != values.astype("i8"))
    if wrong.any():
        raise CodecError(
            "{} cannot hold {}: it has only the years 1678 to 2261, and spans of 292 years. "
            "Leave such values out, or pass them as periods or numbers.".format(
                _PANDAS, np.atleast_1d(values)[wrong][0]
            )
        )
    return fine


def _zone(zone: Any) -> Any:
    library, name, *label = data_datetime.spelled_out(zone)
    if library == "fixed":
        if not name and not label:
            return "UTC"
        return data_datetime.fixed(name, *label) if _VERSION >= (1, 0) else __import__("pytz").FixedOffset(name / 60)
    found = data_datetime.found(library, name) if library != "zoneinfo" or _VERSION >= (1, 5) else None
    found = found or data_datetime.found("zoneinfo" if _VERSION >= (3, 0) else "pytz", name)
    if not found:
        raise CodecError("{} does not know the time zone {}. Convert it to UTC.".format(_PANDAS, name))
    return found


def _other_rules(decoder: Decoder, zone: Any) -> None:
    problem = "{} has other rules for the time zone {} at these dates".format(_PANDAS, zone[1] or "tzlocal()")
    decoder.lose(problem, "the instants are right but the clock times differ", "Convert them to UTC or a fixed offset.")


def as_column(_: Decoder, values: Any) -> Any:
    return pd.Series(in_range(values), dtype=object if values.dtype.hasobject else None)


def as_categories(_: Decoder, codes: Any, categories: Any, ordered: bool) -> Any:
    return pd.Series(pd.Categorical.from_codes(codes, categories, ordered=ordered))


def as_zoned(decoder: Decoder, values: Any, zone: Any, shift: Any = None) -> Any:
    series = pd.Series(in_range(values)).dt.tz_localize("UTC").dt.tz_convert(_zone(zone))
    if shift is not None and zone[0] != "fixed" and shift != _shift(series):
        _other_rules(decoder, zone)
    return series


def as_typed(decoder: Decoder, kind: str, items: List[Any]) -> Any:
    if kind != "str" or _VERSION >= (3, 0):
        with contextlib.suppress(AttributeError, TypeError, ValueError, ImportError):
            return pd.Series(pd.array(items, dtype=kind))
    text = kind.startswith("str") or not items
    series = pd.Series([float("nan") if item is None else item for item in items], dtype=object if text else None)
    if any(item is not None and item != held for item, held in zip(items, series.tolist())):
        raise CodecError(
            "{} has no {} columns, and its nearest type would round these values. "
            "Fill or drop the missing ones, or pass the column as text.".format(_PANDAS, kind)
        )
    if not text:
        decoder.note("{} has no {} columns".format(_PANDAS, kind), "such a column became {}".format(series.dtype))
    return series


def as_thinned(decoder: Decoder, values: Any, fill: Any) -> Any:
    if _VERSION < (0, 24):
        decoder.note(_PANDAS + " has no sparse columns", "such a column became a dense one")
        return as_column(decoder, values)
    return pd.Series(pd.arrays.SparseArray(values, fill_value=fill))


def as_labels(_: Decoder, labels: Any) -> Any:
    return pd.Series(labels)


def as_periods(_: Decoder, ordinals: Any, frequency: Any) -> Any:
    if _VERSION >= (2, 2):
        return pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)
    return pd.PeriodIndex(ordinal=ordinals, freq=frequency)


def as_intervals(_: Decoder, left: Any, right: Any, closed: str) -> Any:
    return pd.IntervalIndex.from_arrays(left, right, closed)


def as_values(_: Decoder, series: Any) -> Any:
    return series.values.copy()


def as_extension(_: Decoder, series: Any) -> Any:
    return getattr(series, "array", series.values)


def as_index(decoder: Decoder, labels: Any, name: Any, regular: Any) -> Any:
    if not isinstance(labels, pd.Index):
        labels = pd.Index(labels, dtype=object if labels.dtype == object else None, tupleize_cols=False)
    try:
        labels = labels if regular is None else type(labels)(labels, freq=regular)
    except ValueError:  # Format 1 stored names, which pandas 2.2 changed. pandas 3 changed the length of a day.
        labels = type(labels)(labels, freq="infer")
        if not isinstance(regular, str) and labels.freq != regular:
            decoder.note(
                "{} cannot give these dates the frequency {}".format(_PANDAS, regular), "they have another, or none"
            )
    labels.name = name
    return labels


def as_range(_: Decoder, start: int, stop: int, step: int, name: Any) -> Any:
    return pd.RangeIndex(start, stop, step, name=name)


def as_levels(_: Decoder, levels: List[Any]) -> Any:
    """A MultiIndex as format 1 stored it."""
    return pd.MultiIndex.from_arrays(levels, names=[level.name for level in levels])


def as_multi_index(_: Decoder, levels: List[Any], codes: List[Any], order: Any, names: List[Any]) -> Any:
    return pd.MultiIndex(levels, codes, order, names, verify_integrity=True)


def as_series(_: Decoder, series: Any, labels: Any, name: Any) -> Any:
    series.index, series.name = labels, name
    return series


def as_matrix(_: Decoder, labels: Any, names: Any, values: Any) -> Any:
    return pd.DataFrame(values, index=labels, columns=names, copy=False)


def as_frame(_: Decoder, labels: Any, names: Any, columns: List[Any]) -> Any:
    frame = pd.concat(columns, axis=1) if columns else pd.DataFrame(index=labels)
    frame.index, frame.columns = labels, names
    return frame


def as_described(_: Decoder, value: Any, attrs: Any, unique: bool) -> Any:
    object.__setattr__(value, "attrs", attrs)
    if unique and _VERSION >= (1, 2):
        value.flags.allows_duplicate_labels = False
    return value


def as_missing(decoder: Decoder, name: str) -> Any:
    if name != "NaT" and _VERSION < (1, 0):
        return decoder.note(_PANDAS + " has no pd.NA", "it became None")
    return pd.NaT if name == "NaT" else pd.NA


def as_timestamp(decoder: Decoder, instant: Any, zone: Any, offset: Any = None) -> Any:
    stamp = pd.Timestamp(in_range(instant))
    if zone is None:
        return stamp
    stamp = stamp.tz_localize("UTC").tz_convert(_zone(["fixed", offset] if zone == ["fixed", None] else zone))
    if offset is not None and stamp.utcoffset() != datetime.timedelta(seconds=offset):
        _other_rules(decoder, zone)
    return stamp


def as_duration(_: Decoder, length: Any) -> Any:
    return pd.Timedelta(in_range(length))


def as_period(_: Decoder, ordinal: int, frequency: Any) -> Any:
    if isinstance(frequency, str):  # as format 1 stored it
        renamed = {"A": "Y", "H": "h", "T": "min", "S": "s"} if _VERSION >= (2, 2) else {"Y": "A", "h": "H"}
        unit, dash, anchor = frequency.partition("-")
        frequency = renamed.get(unit, unit) + dash + anchor
    return pd.Period(ordinal=ordinal, freq=frequency)


def as_interval(_: Decoder, left: Any, right: Any, closed: str) -> Any:
    return pd.Interval(left, right, closed)


def as_offset(_: Decoder, name: str, count: int, normalize: bool, settings: Any) -> Any:
    kind = getattr(pd.offsets, name, None)
    if not (isinstance(kind, type) and issubclass(kind, _OFFSET)):
        raise CodecError("{} has no frequency {}. Set `freq` to None first.".format(_PANDAS, name))
    if "holidays" in settings:
        settings["holidays"] = list(settings["holidays"])
    for edge in ("start", "end"):  # of business hours, of which a day had only one stretch before pandas 0.25
        if isinstance(settings.get(edge), tuple) and len(settings[edge]) == 1:
            settings[edge] = settings[edge][0]
    return kind(count, normalize=normalize, **settings)
