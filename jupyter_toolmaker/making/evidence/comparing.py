"""Measuring how far apart two results are."""

import math
from collections.abc import Iterator
from typing import Any

from ...sandbox.guest.json_values import jsonable, opened

# Threads add floating-point numbers in no fixed order.
TOLERANCE = 1e-6


def leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each plain value in a result, with its place."""

    def walk(node: Any, where: str) -> Iterator[tuple[str, Any]]:
        if isinstance(node, dict | list):
            for key, item in node.items() if isinstance(node, dict) else enumerate(node):
                yield from walk(item, f"{where}[{key!r}]")
        else:
            yield where, node

    return walk(jsonable(value), "result")


def distance(first: Any, second: Any) -> float:
    """The largest relative difference between the numbers of two results; infinite if anything else differs."""
    first, second = opened(first), opened(second)
    if type(first).__name__ == type(second).__name__ == "ndarray" and first.dtype.kind == second.dtype.kind == "f":
        import numpy as np  # a large array must not become a list

        if first.shape != second.shape or (np.isfinite(first) != np.isfinite(second)).any():
            return math.inf
        a, b = first[np.isfinite(first)], second[np.isfinite(first)]
        return float((abs(a - b) / np.maximum(np.maximum(abs(a), abs(b)), 1e-9)).max(initial=0))
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        return max((distance(first[key], second[key]) for key in first), default=0.0)
    one, other, largest = dict(leaves(first)), dict(leaves(second)), 0.0
    if one.keys() != other.keys():
        return math.inf
    for a, b in ((one[place], other[place]) for place in one if one[place] != other[place]):
        if not (isinstance(a, int | float) and isinstance(b, int | float)):
            return math.inf
        largest = max(largest, abs(a - b) / max(abs(a), abs(b), 1e-9))
    return largest
