"""The order of a dict's keys, which Pythons before 3.6 forget.

It is kept beside the dict, so the tool's function sees the order of Python 3, and the repository's code a plain dict.
"""

import collections
from typing import Any, Dict, List

_orders: Dict[int, Any] = {}  # each dict, which must not be freed while its id is here, and its keys


def forgets_order(value: Any) -> bool:
    return isinstance(value, dict) and type(value).keys is dict.keys


def keys_in_order(value: Any) -> Any:
    """A dict's keys, with those that other code has added last. Anything else is returned as it is."""
    if not forgets_order(value):
        return value
    _, noted = _orders.get(id(value), (None, ()))
    places = {key: place for place, key in enumerate(noted)}
    return sorted(value, key=lambda key: places.get(key, len(noted)))


def pairs_of(value: Any) -> List[Any]:
    if hasattr(value, "keys"):
        return [(key, value[key]) for key in (keys_in_order(value) if forgets_order(value) else value.keys())]
    return [tuple(pair) for pair in value]


def items_in_order(value: Any) -> Any:
    return collections.OrderedDict(pairs_of(value)) if forgets_order(value) else value


def note_key(mapping: Any, key: Any) -> None:
    if key not in mapping and (mapping or id(mapping) in _orders):
        if id(mapping) not in _orders:
            _orders[id(mapping)] = mapping, list(mapping)
        _orders[id(mapping)][1].append(key)


def update(mapping: Any, parts: Any) -> Any:
    for part in parts:
        for key, item in pairs_of(part):
            note_key(mapping, key)
            mapping[key] = item
    return mapping


def new_dict(*parts: Any) -> Any:
    return update({}, parts)


class _Noting(object):
    def __init__(self, mapping: Any) -> None:
        self._mapping = mapping

    def __getitem__(self, key: Any) -> Any:
        note_key(self._mapping, key)  # a defaultdict adds it now
        return self._mapping[key]

    def __setitem__(self, key: Any, item: Any) -> None:
        note_key(self._mapping, key)
        self._mapping[key] = item


def noting_keys(value: Any) -> Any:
    """Stands for `value` in `value[key] = item`."""
    return _Noting(value) if forgets_order(value) else value
