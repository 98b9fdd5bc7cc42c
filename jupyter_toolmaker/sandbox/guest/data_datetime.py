"""Dates, times and time zones, for the codec.

A zone is `[library, name or seconds]`. The library matters, since adding a day moves the clock in one and the instant in
another. Format 1 also stored a bare name, or bare seconds.
"""

import contextlib
import datetime
import importlib
import os
from typing import Any, List

from .decoder import Decoder
from .encoder import Encoder
from .values import class_name

# The libraries that can replace each one, because they do the same arithmetic.
_ALIKE = {"zoneinfo": ("zoneinfo", "dateutil"), "dateutil": ("dateutil", "zoneinfo"), "pytz": ("pytz",)}
_FINDERS = {"zoneinfo": ("zoneinfo", "ZoneInfo"), "dateutil": ("dateutil.tz", "gettz"), "pytz": ("pytz", "timezone")}


def zone_of(encoder: Encoder, zone: Any, where: str) -> Any:
    if zone is None:
        return None
    library, kind = type(zone).__module__.partition(".")[0], type(zone).__name__
    if library == "dateutil" and kind == "tzlocal":
        return ["local", ""]
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    name = name or str(getattr(zone, "_filename", "")).rpartition("zoneinfo/")[2]
    if name == "/etc/localtime":
        return ["local", ""]
    if name and library in (*_FINDERS, "backports"):
        return [library if library in _FINDERS else "zoneinfo", name]
    if library in ("datetime", *_FINDERS) and zone.utcoffset(None) is not None:
        label = zone.tzname(None)
        plain = label in (None, datetime.timezone(zone.utcoffset(None)).tzname(None))
        return ["fixed", zone.utcoffset(None).total_seconds(), *([] if plain else [label])]
    encoder.lose(
        where, "has a {} as its time zone, which has no name".format(class_name(zone)), "a fixed offset or UTC"
    )
    return ["fixed", None]


def fixed(seconds: float, *label: str) -> datetime.timezone:
    return datetime.timezone(datetime.timedelta(seconds=seconds), *label)


def spelled_out(zone: Any) -> List[Any]:
    return zone if isinstance(zone, list) else ["zoneinfo" if isinstance(zone, str) else "fixed", zone]


def found(library: str, name: str) -> Any:
    """Look a time zone up in a library. None if the library or the zone is missing on this side."""
    with contextlib.suppress(ImportError, KeyError):
        if library == "local":
            return importlib.import_module("dateutil.tz").tzlocal()
        # dateutil would read any file that it is given the path of.
        if not name.startswith(("/", ":")) and ".." not in name:
            module, finder = _FINDERS[library]
            return getattr(importlib.import_module(module), finder)(name)
    return None


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if isinstance(value, datetime.datetime):
        encoder.expect(value, where, datetime.datetime)
        fields = [value.year, value.month, value.day, value.hour, value.minute, value.second, value.microsecond]
        offset = value.utcoffset()
        seconds = None if offset is None else offset.total_seconds()
        return {"datetime": [fields, seconds, zone_of(encoder, value.tzinfo, where), getattr(value, "fold", 0)]}
    if isinstance(value, datetime.date):
        encoder.expect(value, where, datetime.date)
        return {"date": [value.year, value.month, value.day]}
    if isinstance(value, datetime.time) and (value.tzinfo is None or type(value.tzinfo) is datetime.timezone):
        encoder.expect(value, where, datetime.time)
        zone = zone_of(encoder, value.tzinfo, where)
        return {"time": [value.hour, value.minute, value.second, value.microsecond, zone, getattr(value, "fold", 0)]}
    if isinstance(value, datetime.timedelta):
        encoder.expect(value, where, datetime.timedelta)
        return {"timedelta": [value.days, value.seconds, value.microseconds]}
    return NotImplemented


def as_date(_: Decoder, year: int, month: int, day: int) -> datetime.date:
    return datetime.date(year, month, day)


def as_time(_: Decoder, hour: int, minute: int, second: int, micro: int, zone: Any = None, fold: int = 0) -> Any:
    clock = datetime.time(hour, minute, second, micro, zone and fixed(*zone[1:]))
    return clock.replace(fold=fold) if fold else clock


def as_timedelta(_: Decoder, days: int, seconds: int, microseconds: int) -> datetime.timedelta:
    return datetime.timedelta(days, seconds, microseconds)


def as_datetime(decoder: Decoder, fields: Any, offset: Any, zone: Any, fold: int) -> datetime.datetime:
    clock = datetime.datetime(*fields)
    clock = clock.replace(fold=fold) if fold else clock
    if offset is None:
        return clock
    library, name, *label = spelled_out(zone)
    if library == "fixed":
        return clock.replace(tzinfo=fixed(offset, *label))
    candidates = [found(other, name) for other in _ALIKE.get(library, ())]
    if library == "local":
        candidates = [found("local", "") or found("zoneinfo", os.environ.get("TZ", "UTC"))]
    elif library == "pytz":  # it has an object for each offset that the zone has had
        candidates += getattr(candidates[0], "_tzinfos", {}).values()
        candidates += [] if decoder.exact else [found("zoneinfo", name)]
    for candidate in filter(None, candidates):
        if clock.replace(tzinfo=candidate).utcoffset() == datetime.timedelta(seconds=offset):
            return clock.replace(tzinfo=candidate)
    if library != "pytz" and name != "UTC":  # those two never change their offset in arithmetic
        decoder.lose(
            "The time zone {} is unknown where the value arrives, or has other rules there".format(name or "tzlocal()"),
            "it has a fixed offset",
            "Convert it to UTC, or make the tool --with python-dateutil.",
        )
    return clock.replace(tzinfo=fixed(offset))
