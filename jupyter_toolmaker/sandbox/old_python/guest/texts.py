"""Text as Python 3 has it. On Python 2 it is `str` if it is ASCII, and `unicode` otherwise."""

import re
import sys
from typing import Any

from .ordering import pairs_of

PYTHON2 = sys.version_info[0] == 2
UNICODE: Any = type(b"".decode())
LONG: Any = type(2**64)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_BRACKETS: Any = {list: "[]", tuple: "()", set: "{}", dict: "{}"}


def is_binary(value: Any) -> bool:
    """Tell whether this is a `str` of Python 2 that holds bytes, and not text."""
    return PYTHON2 and isinstance(value, str) and type(native(value)) is str and bool(_BEYOND_ASCII.search(value))


def native(value: Any) -> Any:
    if not PYTHON2:
        return value
    try:
        return (
            UNICODE(value, "utf-8") if isinstance(value, str) and _BEYOND_ASCII.search(value) else value.encode("ascii")
        )
    except UnicodeError:
        return value


def _quoted(value: Any) -> Any:
    if is_binary(value):
        return "b" + repr(value)
    quote = '"' if "'" in value and '"' not in value else "'"
    escaped = re.sub(r"[\x00-\x1f\x7f\\]", lambda found: repr(str(found.group()))[1:-1], value)
    return quote + escaped.replace(quote, "\\" + quote) + quote


def shown(value: Any) -> Any:
    """What `repr` gives on Python 3."""
    kind = type(value)
    if kind in (str, UNICODE):
        return _quoted(value)
    if kind not in _BRACKETS or not value:
        return str(value) if kind is LONG else "set()" if kind is set else repr(value)
    items = [shown(k) + ": " + shown(v) for k, v in pairs_of(value)] if kind is dict else [shown(v) for v in value]
    opening, closing = _BRACKETS[kind]
    return opening + ", ".join(items) + ("," if kind is tuple and len(items) == 1 else "") + closing


def text(value: Any = "", *encoding: str, **options: str) -> Any:
    """What `str` gives on Python 3. That of Python 2 keeps only 12 digits of a float."""
    if encoding or options:
        return native(bytes(value).decode(*encoding, **options))
    if isinstance(value, float):
        return repr(float(value))
    return value if type(value) is UNICODE else shown(value) if type(value) in _BRACKETS else str(value)


class _Float(float):
    def __str__(self) -> str:
        return repr(float(self))

    def __format__(self, spec: str) -> str:
        if re.search(r"[.eEfFgGn%]", spec):
            return format(float(self), spec)
        digits = len(re.sub(r"e.*|\D", "", str(self)).lstrip("0"))
        return format(float(self), "{}.{}".format(spec, max(digits, 2))) if spec else str(self)


def in_full(value: Any) -> Any:
    return _Float(value) if PYTHON2 and isinstance(value, float) else value


def formatted(value: Any, conversion: str, spec: str) -> Any:
    if conversion or (not spec and type(value) in (float, list, tuple, set, dict)):
        value = shown(value) if conversion in ("r", "a") else text(value)
    return format(in_full(value), UNICODE(spec) if type(value) is UNICODE else spec)


def concatenated(*parts: Any) -> Any:
    return "".join(parts)


def percent(template: Any, values: Any) -> Any:
    if type(values) is dict:
        return template % {key: in_full(value) for key, value in values.items()}
    return template % (tuple(in_full(value) for value in values) if isinstance(values, tuple) else in_full(values))
