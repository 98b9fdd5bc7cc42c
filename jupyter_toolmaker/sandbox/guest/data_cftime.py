"""The dates of climate models' calendars, for the codec."""

from typing import Any, List

import cftime

from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError

_KINDS = (
    "datetime DatetimeNoLeap DatetimeAllLeap Datetime360Day DatetimeJulian DatetimeGregorian DatetimeProlepticGregorian"
)
_VERSION = tuple(int(part) for part in cftime.__version__.split(".")[:2])
_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond")


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if not isinstance(value, cftime.datetime):
        return NotImplemented
    encoder.expect(value, where, *(getattr(cftime, name) for name in _KINDS.split()))
    kind = type(value).__name__ if type(value).__name__ in _KINDS.split() else "datetime"
    fields = [getattr(value, name) for name in _FIELDS]
    return {"cftime.date": [kind, fields, value.calendar, value.has_year_zero if _VERSION >= (1, 5) else None]}


def as_date(_: Decoder, kind: str, fields: List[int], calendar: str, year_zero: Any) -> Any:
    if kind not in _KINDS.split():
        raise CodecError("A date of an unknown class was sent.")
    settings = {"calendar": calendar} if kind == "datetime" else {}
    if year_zero is not None and _VERSION >= (1, 5):
        settings["has_year_zero"] = year_zero
    elif fields[0] < 1 and year_zero is not None:
        raise CodecError("cftime {} may count the years before 1 otherwise. Shift them.".format(cftime.__version__))
    return getattr(cftime, kind)(*fields, **settings)


def plain(value: Any) -> Any:
    return (
        {"date": value.isoformat(), "calendar": value.calendar}
        if isinstance(value, cftime.datetime)
        else NotImplemented
    )
