"""Values on their way to another language and back, as a tree of typed arrays with named attributes.

A node is written as its kind, its shape, its items in column-major order, and its attributes. Numbers keep their bits.
"""

import datetime
import numbers
import os
import struct
import sys
from typing import IO, Any, Dict, List, Optional, Sequence

import numpy as np

EXACT_INTEGERS = 2**53


class Node:
    def __init__(self, kind: str, shape: Sequence[int], items: Any, attributes: Optional[Dict[str, "Node"]] = None):
        """`kind` is "null", "text", "list", or the name of a numpy type."""
        self.kind, self.shape, self.items, self.attributes = kind, tuple(shape), items, attributes or {}

    def having(self, name: str, texts: Sequence[Optional[str]]) -> "Node":
        self.attributes[name] = Node("text", [len(texts)], list(texts))
        return self

    def texts(self, name: str) -> List[Any]:
        return list(self.attributes[name].items) if name in self.attributes else []


def _write_counts(file: IO[bytes], counts: Sequence[int]) -> None:
    file.write(struct.pack("<{}i".format(len(counts)), *counts))


def _write_texts(file: IO[bytes], texts: Sequence[Optional[str]]) -> None:
    encoded = [None if text is None else text.encode("utf-8", "surrogateescape") for text in texts]
    _write_counts(file, [-1 if text is None else len(text) for text in encoded])
    file.write(b"".join(filter(None, encoded)))


def write(file: IO[bytes], node: Node) -> None:
    _write_texts(file, [node.kind])
    _write_counts(file, [len(node.shape), *node.shape])
    if node.kind == "text":
        _write_texts(file, node.items)
    elif node.kind == "list":
        for item in node.items:
            write(file, item)
    elif node.kind != "null":
        file.write(np.asarray(node.items, node.kind).tobytes())
    _write_counts(file, [len(node.attributes)])
    for name, attribute in node.attributes.items():
        _write_texts(file, [name])
        write(file, attribute)


def _read_counts(file: IO[bytes], count: int) -> Sequence[int]:
    return struct.unpack("<{}i".format(count), file.read(4 * count))


def read_texts(file: IO[bytes], count: int) -> List[Any]:
    return [None if n < 0 else file.read(n).decode("utf-8", "surrogateescape") for n in _read_counts(file, count)]


def read(file: IO[bytes]) -> Node:
    (kind,), shape = read_texts(file, 1), _read_counts(file, *_read_counts(file, 1))
    count = int(np.prod(shape, dtype="int64"))
    items: Any = []
    if kind == "text":
        items = read_texts(file, count)
    elif kind == "list":
        items = [read(file) for _ in range(count)]
    elif kind != "null":
        items = np.frombuffer(file.read(count * np.dtype(kind).itemsize), kind).copy()
    pairs = [(read_texts(file, 1)[0], read(file)) for _ in range(*_read_counts(file, 1))]
    return Node(kind, shape, items, dict(pairs))


def objects(items: Sequence[Any], shape: Sequence[int]) -> Any:
    """An array of these items, which numpy does not look into."""
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array.reshape(shape, order="F")


def is_pandas(value: Any, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def _family(item: Any) -> str:
    """What a vector of such items would hold, or "" if it is no single value."""
    if item is None:
        return "missing"
    if isinstance(item, (bool, np.bool_)):
        return "bool"
    if isinstance(item, (int, float, complex, np.number)):
        return "number"
    if isinstance(item, datetime.date):
        return "time" if isinstance(item, datetime.datetime) else "date"
    return "text" if isinstance(item, (str, os.PathLike)) else ""


def _is_grid(value: Any) -> bool:
    """Tell whether nested lists have the form of a matrix of numbers, or of a larger array."""
    if not (value and all(isinstance(row, list) and row and len(row) == len(value[0]) for row in value)):
        return False
    inner = [item for row in value for item in row]
    return set(map(_family, inner)) - {"missing"} in ({"number"}, {"bool"}) or _is_grid(inner)


class Values:
    """Converts one call's arguments and result. Each language overrides what is its own."""

    language = ""

    def __init__(self) -> None:
        self.arrays = False  # whether the caller gave an array, and so gets vectors as arrays

    def refuse(self, where: str, what: str, advice: str = "") -> Exception:
        return TypeError("`{}` is {}, which cannot cross to {}. {}".format(where, what, self.language, advice).strip())

    def encode(self, value: Any, where: str) -> Node:
        if value is None:
            return Node("null", [], [])
        if isinstance(value, (np.ndarray, np.generic)):
            self.arrays = self.arrays or value.ndim > 0
            return self.array(value, where)
        if _family(value):
            return self.items([value], (), where)
        if isinstance(value, (bytes, bytearray)):
            return Node("uint8", [len(value)], np.frombuffer(value, "uint8"))
        if isinstance(value, dict):
            return self.mapping(value, where)
        if isinstance(value, (list, tuple, range)):
            return self.sequence(value, where)
        for kind, method in (("DataFrame", self.frame), ("Series", self.series), ("Categorical", self.series)):
            if is_pandas(value, kind):
                self.arrays = True
                return method(value, where)
        if hasattr(value, "tocoo") and value.ndim == 2:
            self.arrays = True
            return self.sparse(value.tocoo(), where)
        raise self.refuse(where, "a " + type(value).__name__, "Give numbers, text, lists, dicts or arrays.")

    def sparse(self, value: Any, where: str) -> Node:
        raise self.refuse(where, "a sparse matrix", "Give its .toarray().")

    def triplets(self, value: Any, where: str) -> Node:
        """The arguments of `sparse` in MATLAB and in Julia."""
        parts = [value.row.astype("int64") + 1, value.col.astype("int64") + 1, value.data, *map(int, value.shape)]
        return self.listed(parts, [len(parts)], where).having("class", ["sparse"])

    def listed(self, items: Sequence[Any], shape: Sequence[int], where: str) -> Node:
        return Node("list", shape, [self.encode(item, "{}[{}]".format(where, n)) for n, item in enumerate(items)])

    def mapping(self, value: Dict[Any, Any], where: str) -> Node:
        if not all(isinstance(key, str) for key in value):
            raise self.refuse(where, "a dict whose keys are not all text", "Convert them with str().")
        items = [self.encode(item, "{}[{!r}]".format(where, key)) for key, item in value.items()]
        return Node("list", [len(items)], items).having("names", list(value))

    def sequence(self, value: Any, where: str) -> Node:
        if isinstance(value, list) and _is_grid(value):
            grid = np.array(value, object)
            return self.items(list(grid.ravel("F")), grid.shape, where)
        return self.items(list(value), [len(value)], where)

    def array(self, value: Any, where: str) -> Node:
        if np.ma.is_masked(value):
            raise self.refuse(where, "a masked array", "Give its .filled(nan).")
        flat, kind = np.asarray(value).ravel("F"), value.dtype.kind
        if kind in "OU":
            return self.items(flat.tolist(), value.shape, where)
        if kind == "M":
            days = np.datetime_data(flat.dtype)[0] in "YMWD"
            return self.items(flat.astype("M8[D]" if days else "M8[us]").tolist(), value.shape, where)
        if kind not in "biufc" or flat.dtype.char in "gG":
            raise self.refuse(where, "an array of " + flat.dtype.name, "Convert it with .astype().")
        return self.numbers(flat, value.shape, where)

    def items(self, items: List[Any], shape: Sequence[int], where: str) -> Node:
        """A vector if the items are of one family, and else a list. None is a missing value."""
        families = set(map(_family, items)) - {"missing"} if items else {"number"}
        family = families.pop() if len(families) == 1 else ""
        if family == "text":
            return self.text([item if item is None else os.fspath(item) for item in items], shape, where)
        if family in ("date", "time"):
            return self.dates(items, shape, where, family == "time")
        if not family:
            return self.listed(items, shape, where)
        present = [item for item in items if item is not None]
        if any(isinstance(item, numbers.Integral) and abs(int(item)) > EXACT_INTEGERS for item in present):
            return self.large_integers(items, shape, where)
        array = np.array(present)
        if len(present) < len(items):
            return self.with_missing(array, np.array([item is None for item in items]), shape, where)
        return self.numbers(array, shape, where)

    def text(self, items: List[Any], shape: Sequence[int], where: str) -> Node:
        return Node("text", shape, items)

    def dates(self, items: List[Any], shape: Sequence[int], where: str, timed: bool) -> Node:
        raise self.refuse(where, "a date", "Give it as text or as a number.")

    def large_integers(self, items: List[Any], shape: Sequence[int], where: str) -> Node:
        raise self.refuse(where, "an integer beyond 2**53", "A double would round it: give float(...) if that will do.")

    def numbers(self, flat: Any, shape: Sequence[int], where: str) -> Node:
        return Node(flat.dtype.name, shape, flat)

    def doubles(self, flat: Any, shape: Sequence[int], where: str) -> Node:
        if flat.dtype.kind in "iu" and flat.size and max(int(flat.max()), -int(flat.min())) > EXACT_INTEGERS:
            return self.large_integers(flat.tolist(), shape, where)
        return Node("complex128" if flat.dtype.kind == "c" else "float64", shape, flat)

    def with_missing(self, present: Any, missing: Any, shape: Sequence[int], where: str) -> Node:
        flat = np.full(len(missing), np.nan, complex if present.dtype.kind == "c" else float)
        flat[~missing] = present
        return self.numbers(flat, shape, where)

    def series(self, value: Any, where: str) -> Node:
        if isinstance(value.dtype, np.dtype) and value.dtype.kind != "O":
            return self.array(value.to_numpy(), where)
        items = [None if absent else item for item, absent in zip(value.tolist(), value.isna())]
        return self.items(items, [len(items)], where)

    def frame(self, value: Any, where: str) -> Node:
        raise self.refuse(where, "a data frame", 'Give its .to_numpy(), or its .to_dict("list").')

    def decode(self, node: Node) -> Any:
        if node.kind == "null":
            return None
        if node.kind not in ("text", "list"):
            if len(node.shape) > 1 or (node.shape and self.arrays):
                return np.ascontiguousarray(node.items.reshape(node.shape, order="F"))
            return node.items.tolist() if node.shape else node.items.item()
        items = [self.decode(item) for item in node.items] if node.kind == "list" else node.items
        if "names" in node.attributes:
            return dict(zip(node.texts("names"), items))
        return objects(items, node.shape).tolist()
