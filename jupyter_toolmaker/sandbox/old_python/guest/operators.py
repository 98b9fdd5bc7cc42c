"""Syntax that old Pythons lack, as functions."""

import sys
from typing import Any, Dict, List

from .ordering import keys_in_order

as_list, as_tuple, as_set = list, tuple, set


def joined(*parts: Any) -> List[Any]:
    return [item for part in parts for item in keys_in_order(part)]


def unpacked(values: Any, before: int, after: int) -> List[Any]:
    items = list(keys_in_order(values))
    end = len(items) - after
    if end < before:
        raise ValueError("not enough values to unpack (expected at least {})".format(before + after))
    return items[:before] + [items[before:end]] + items[end:]


def each_unpacked(rows: Any, before: int, after: int) -> Any:
    return (unpacked(row, before, after) for row in rows)


def keyword(given: Dict[str, Any], name: str, *default: Any) -> Any:
    if name not in given and not default:
        raise TypeError("missing the keyword-only argument {!r}".format(name))
    return given.pop(name, *default)


def no_keywords(given: Dict[str, Any]) -> None:
    if given:
        raise TypeError("got an unexpected keyword argument {!r}".format(min(given)))


def matmul(left: Any, right: Any) -> Any:
    if max(getattr(side, "ndim", 0) for side in (left, right)) > 2:  # where `dot` means another thing
        return sys.modules["numpy"].matmul(left, right)
    if not hasattr(left, "dot") or (hasattr(right, "nnz") and not hasattr(left, "nnz")):
        return right.T.dot(sys.modules["numpy"].asarray(left).T).T
    return left.dot(right)
