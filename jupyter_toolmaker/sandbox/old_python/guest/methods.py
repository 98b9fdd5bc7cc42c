"""The methods of dicts and strings that old Pythons lack, or in which they differ."""

import collections
import functools
import re
from typing import Any, Dict

from . import ordering, texts


class _Keys(list):  # type: ignore[type-arg]
    def __sub__(self, other: Any) -> Any:
        return set(self).difference(other)

    def __and__(self, other: Any) -> Any:
        return set(self).intersection(other)

    def __or__(self, other: Any) -> Any:
        return set(self).union(other)

    def __eq__(self, other: Any) -> bool:
        return set(self) == set(other)

    def __ne__(self, other: Any) -> bool:
        return not self == other


def _update(*given: Any, **named: Any) -> None:
    if isinstance(given[0], collections.Counter):  # it adds them
        given[0].update(*given[1:], **named)
    else:
        ordering.update(given[0], list(given[1:]) + [named])


def _copy(mapping: Any) -> Any:
    return ordering.new_dict(mapping) if type(mapping) is dict else mapping.copy()


def _setdefault(mapping: Any, key: Any, default: Any = None) -> Any:
    ordering.note_key(mapping, key)
    return mapping.setdefault(key, default)


def _format(*given: Any, **named: Any) -> Any:
    values = [texts.in_full(value) for value in given[1:]]
    wide = any(type(value) is texts.UNICODE for value in values + list(named.values()))
    template = texts.UNICODE(given[0]) if wide else given[0]
    return template.format(*values, **{name: texts.in_full(value) for name, value in named.items()})


_OF_DICTS: Dict[str, Any] = {
    "keys": lambda mapping: _Keys(ordering.keys_in_order(mapping)),
    "values": lambda mapping: [item for _, item in ordering.pairs_of(mapping)],
    "items": ordering.pairs_of,
    "update": _update,
    "copy": _copy,
    "setdefault": _setdefault,
}
_OF_TEXTS: Dict[str, Any] = {
    "format": _format,
    "isidentifier": lambda text: bool(re.match(r"(?u)(?!\d)\w+\Z", text)),
    "removeprefix": lambda text, start: text[len(start) :] if text.startswith(start) else text,
    "removesuffix": lambda text, end: text[: len(text) - len(end)] if text.endswith(end) else text,
}
METHODS = set(_OF_DICTS) | set(_OF_TEXTS) | {"fromkeys"}


def method(owner: Any, name: str) -> Any:
    if name in _OF_DICTS and ordering.forgets_order(owner):
        return functools.partial(_OF_DICTS[name], owner)
    if name in _OF_TEXTS and isinstance(owner, (str, texts.UNICODE)):
        return functools.partial(_OF_TEXTS[name], owner)
    if name == "copy" and type(owner) is list:
        return lambda: owner[:]
    if name == "fromkeys" and owner is dict:
        return lambda keys, value=None: ordering.new_dict((key, value) for key in ordering.keys_in_order(keys))
    return getattr(owner, name)
