"""The time zone that a new process on this machine would have."""

import os
import zoneinfo
from contextlib import suppress
from pathlib import Path

_LOCAL = "/etc/localtime"


def time_zone() -> str:
    """The local time zone, as a value for TZ."""
    if (name := os.environ.get("TZ")) is not None:
        return name
    with suppress(OSError):
        return os.readlink(_LOCAL).partition("zoneinfo/")[2] or _LOCAL
    return _LOCAL if os.path.exists(_LOCAL) else "UTC"


def zone_rules() -> bytes:
    """The content of the local time zone's file, for a sandbox that lacks it. A zone such as `EST5` has none."""
    for folder in (os.environ.get("TZDIR", "/usr/share/zoneinfo"), *zoneinfo.TZPATH):
        with suppress(OSError), Path(folder, time_zone().lstrip(":")).open("rb") as file:
            return rules if (rules := file.read(2**15)).startswith(b"TZif") else b""
    return b""
