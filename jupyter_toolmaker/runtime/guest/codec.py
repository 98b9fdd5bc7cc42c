"""Values as JSON plus raw buffers, between any two Pythons. Nothing is pickled, and decoding runs no sender's code."""

import collections
import collections.abc
import contextlib
import datetime
import enum
import io
import json
import os
import struct
import sys
from typing import IO, Any, Dict, List, Tuple

MAX_MESSAGE = 16 * 2**30
MAX_JSON = 2**30
_DEEPEST = 60


class CodecError(TypeError):
    """A value cannot cross between the kernel and the sandbox."""


class Place:
    """A file in the sandbox's input or output area. It becomes a real path on arrival, wherever that area is."""

    def __init__(self, area: str, name: str, as_path: bool = False) -> None:
        self.area, self.name, self.as_path = area, name, as_path


class Attributes(Dict[str, Any]):
    """What is left of a library's own result object: its public attributes, by key or by name."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def named_tuple(name: str, fields: Tuple[str, ...], values: Tuple[Any, ...]) -> Any:
    """A namedtuple that also takes its fields' names as keys."""

    def item(self: Any, key: Any) -> Any:
        return self._asdict()[key] if isinstance(key, str) else tuple.__getitem__(self, key)

    make: Any = collections.namedtuple
    members = {"__getitem__": item, "__slots__": (), "__reduce__": lambda _: (named_tuple, (name, fields, values))}
    return type(name, (make(name if name.isidentifier() else "Result", fields, rename=True),), members)(*values)


def _zone(value: Any) -> Any:
    """A time zone's name, or its fixed offset in seconds."""
    if value is None:
        return None
    name = getattr(value, "key", None) or getattr(value, "zone", None)
    name = name or getattr(value, "_filename", "").rpartition("zoneinfo/")[2]
    return name or (value.utcoffset(None) or datetime.timedelta()).total_seconds()


def _timezone(zone: Any) -> Any:
    return zone if isinstance(zone, str) else datetime.timezone(datetime.timedelta(seconds=zone))


class Encoder:
    """With `loose`, an object of an unknown class becomes its attributes and is not refused."""

    def __init__(self, loose: bool = False) -> None:
        self.loose = loose
        self.buffers: List[Any] = []
        self.inside: List[int] = []

    def encode(self, value: Any, where: str) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) in self.inside or len(self.inside) > _DEEPEST:
            raise CodecError("{} contains itself or is nested too deeply. Use plain data.".format(where))
        self.inside.append(id(value))
        try:
            libraries = (("pandas", self.pandas), ("numpy", self.numpy), ("scipy.sparse", self.sparse))
            for name, encode in libraries:
                node = encode(sys.modules[name], value, where) if name in sys.modules else NotImplemented
                if node is not NotImplemented:
                    return node
            return self.builtin(value, where)
        finally:
            self.inside.pop()

    def items(self, values: Any, where: str) -> List[Any]:
        plain = (bool, int, float, str)
        return [v if type(v) in plain else self.encode(v, "{}[{}]".format(where, i)) for i, v in enumerate(values)]

    def buffer(self, content: Any) -> int:
        self.buffers.append(content)
        return len(self.buffers) - 1

    def builtin(self, value: Any, where: str) -> Any:
        if isinstance(value, enum.Enum):
            return self.encode(value.value, where)
        if isinstance(value, (list, range, collections.deque)):
            return self.items(value, where)
        if isinstance(value, collections.abc.Mapping):
            pairs = [[self.encode(k, where), self.encode(v, "{}[{!r}]".format(where, k))] for k, v in value.items()]
            return {"attributes" if isinstance(value, Attributes) else "dict": [pairs]}
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            fields = list(value._fields)
            return {"named": [type(value).__name__, fields, self.items(value, where)[: len(fields)]]}
        for kind in (tuple, frozenset, set):
            if isinstance(value, kind):
                return {kind.__name__: [self.items(value, where)]}
        for scalar in (int, float, str):
            if isinstance(value, scalar):
                return scalar(value)
        if isinstance(value, (bytes, bytearray)):
            return {"bytes": [self.buffer(value)]}
        if isinstance(value, complex):
            return {"complex": [value.real, value.imag]}
        if "decimal" in sys.modules and isinstance(value, sys.modules["decimal"].Decimal):
            return {"decimal": [str(value)]}
        if isinstance(value, Place):
            return {"place": [value.area, value.name, value.as_path]}
        if isinstance(value, os.PathLike):
            return {"path": [os.fsdecode(value)]}
        return self.time(value, where)

    def time(self, value: Any, where: str) -> Any:
        if isinstance(value, datetime.datetime):
            offset = value.utcoffset()
            fields = [*list(value.timetuple()[:6]), value.microsecond]
            return {
                "datetime": [
                    fields,
                    None if offset is None else offset.total_seconds(),
                    _zone(value.tzinfo),
                    value.fold,
                ]
            }
        if isinstance(value, datetime.date):
            return {"date": [value.year, value.month, value.day]}
        if isinstance(value, datetime.time) and value.tzinfo is None:
            return {"time": [value.hour, value.minute, value.second, value.microsecond]}
        if isinstance(value, datetime.timedelta):
            return {"timedelta": [value.days, value.seconds, value.microseconds]}
        return self.unknown(value, where)

    def unknown(self, value: Any, where: str) -> Any:
        if not self.loose:
            kind = type(value)
            raise CodecError(
                "{} is a {}.{}, which cannot cross between the kernel and the sandbox. "
                "Use plain data, arrays, DataFrames or a file.".format(where, kind.__module__, kind.__name__)
            )
        if isinstance(value, collections.abc.Iterator):
            return self.items(value, where)
        if hasattr(value, "__array__"):
            return self.encode((value.detach().cpu() if hasattr(value, "detach") else value).__array__(), where)
        pairs = []
        drawing = type(value).__module__.startswith("matplotlib")
        for name in () if drawing or callable(value) or len(self.inside) > 8 else dir(value):
            try:
                if not name.startswith("_") and not callable(getattr(value, name)):
                    pairs.append([name, self.encode(getattr(value, name), "{}.{}".format(where, name))])
            except Exception:  # a property that does not apply, or one that leads back to this object
                continue
        return {"attributes": [pairs]} if pairs else repr(value)

    def numpy(self, np: Any, value: Any, where: str) -> Any:
        if isinstance(value, np.generic):
            if value.dtype.kind in "mMV":
                return {"scalar": [self.numpy(np, np.asarray(value), where)]}
            return self.encode({"f": float, "c": complex}.get(value.dtype.kind, np.generic.item)(value), where)
        if not isinstance(value, np.ndarray):
            return NotImplemented
        if hasattr(value, "mask") and hasattr(value, "filled"):
            return {"masked": self.items([np.asarray(value), np.ma.getmaskarray(value)], where)}
        value = np.asarray(value)
        if value.dtype.hasobject or value.dtype.kind == "T":
            return {"objects": [list(value.shape), self.items(value.ravel().tolist(), where)]}
        transposed = value.flags.f_contiguous and not value.flags.c_contiguous
        flat = np.ascontiguousarray(value.T if transposed else value).reshape(-1)
        dtype = self.encode(value.dtype.descr if value.dtype.names else value.dtype.str, where)
        return {
            "array": [dtype, list(value.shape), transposed, self.buffer(flat.view(np.uint8) if flat.nbytes else b"")]
        }

    def sparse(self, sparse: Any, value: Any, where: str) -> Any:
        if not sparse.issparse(value):
            return NotImplemented
        packed = value if value.format in ("csr", "csc") else value.tocsr()
        parts = self.items([packed.data, packed.indices, packed.indptr], where)
        return {"sparse": [value.format, type(value).__name__.endswith("array"), [int(n) for n in value.shape], parts]}

    def pandas(self, pd: Any, value: Any, where: str) -> Any:
        if isinstance(value, pd.DataFrame):
            axes = self.items([value.index, value.columns], where)
            kinds = set(value.dtypes)
            if len(kinds) == 1 and all(isinstance(k, sys.modules["numpy"].dtype) and k.kind in "biufc" for k in kinds):
                return {"matrix": [*axes, self.encode(value.values, where)]}
            places = ("{}[{!r}]".format(where, name) for name in value.columns)
            return {"frame": [*axes, [self.column(pd, value.iloc[:, i], place) for i, place in enumerate(places)]]}
        if isinstance(value, pd.Series):
            return {"series": [self.column(pd, value, where), *self.items([value.index, value.name], where)]}
        if isinstance(value, pd.MultiIndex):
            return {"levels": [self.items([value.get_level_values(n) for n in range(value.nlevels)], where)]}
        if isinstance(value, pd.RangeIndex):
            start, step = int(value[0]) if len(value) else 0, int(value[1] - value[0]) if len(value) > 1 else 1
            return {"range": [start, start + step * len(value), step, self.encode(value.name, where)]}
        if isinstance(value, pd.Index):
            regular = getattr(value, "freqstr", None) if isinstance(value, pd.DatetimeIndex) else None
            return {
                "index": [
                    self.column(pd, pd.Series(value, dtype=value.dtype), where),
                    self.encode(value.name, where),
                    regular,
                ]
            }
        if isinstance(value, pd.Categorical):
            return {"values": [self.column(pd, pd.Series(value), where)]}
        if value is pd.NaT or value is getattr(pd, "NA", pd.NaT):
            return {"missing": ["NaT" if value is pd.NaT else "NA"]}
        if isinstance(value, pd.Timestamp):
            return {"timestamp": [self.encode(value.to_datetime64(), where), _zone(value.tzinfo)]}
        if isinstance(value, pd.Period):
            return {"period": [int(value.ordinal), value.freqstr]}
        if type(value) is getattr(pd, "Interval", None):
            return {"interval": self.items([value.left, value.right, value.closed], where)}
        return NotImplemented

    def column(self, pd: Any, series: Any, where: str) -> Any:
        kind, np = str(series.dtype), sys.modules["numpy"]
        if kind == "category":
            return {
                "categories": self.items([series.cat.codes.values, series.cat.categories, series.cat.ordered], where)
            }
        if getattr(series.dtype, "tz", None):
            return {
                "zoned": [
                    self.encode(series.dt.tz_convert("UTC").dt.tz_localize(None).values, where),
                    _zone(series.dtype.tz),
                ]
            }
        if kind.startswith("Sparse"):
            return {"column": [self.encode(np.asarray(series), where)]}
        # Before pandas 3, text has no type of its own.
        text = kind == "object" and int(pd.__version__.split(".")[0]) < 3 and len(series) > 0
        text = text and all(isinstance(item, str) or (isinstance(item, float) and item != item) for item in series)
        if isinstance(series.dtype, np.dtype) and not text:
            return {"column": [self.encode(series.values, where)]}
        values = [None if missing else item for item, missing in zip(series.tolist(), pd.isnull(series).tolist())]
        return {"typed": ["str" if text else kind, self.items(values, where)]}


class Decoder:
    """Each kind of node has a method named `as_` and the kind, which gets the node's decoded parts."""

    def __init__(self, buffers: List[Any]) -> None:
        self.buffers = buffers

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) if isinstance(item, (list, dict)) else item for item in node]
        if isinstance(node, dict):
            ((kind, parts),) = node.items()
            return getattr(self, "as_" + kind)(*self.decode(parts))
        return node

    as_dict, as_attributes, as_tuple, as_set, as_frozenset = dict, Attributes, tuple, set, frozenset
    as_complex, as_date, as_time, as_timedelta = complex, datetime.date, datetime.time, datetime.timedelta

    # Each import is made where it is needed, since a worker's start pays for all that are made above.
    def as_decimal(self, text: str) -> Any:
        import decimal

        return decimal.Decimal(text)

    def as_path(self, text: str) -> Any:
        import pathlib

        return pathlib.Path(text)

    def as_named(self, name: str, fields: List[str], values: List[Any]) -> Any:
        return named_tuple(name, tuple(fields), tuple(values))

    def as_bytes(self, number: int) -> bytes:
        return bytes(self.buffers[number])

    def as_place(self, area: str, name: str, as_path: bool) -> Any:
        root = os.environ[{"input": "TOOLMAKER_INPUT", "output": "TOOLMAKER_OUTPUT"}[area]]
        path = root + "/" + name if name else root
        return self.as_path(path) if as_path else path

    def as_datetime(self, fields: Any, offset: Any, zone: Any, fold: int) -> datetime.datetime:
        value = datetime.datetime(*fields).replace(fold=fold)
        value = value if offset is None else value.replace(tzinfo=_timezone(offset))
        try:
            return value.astimezone(__import__("zoneinfo").ZoneInfo(zone)) if isinstance(zone, str) else value
        except (ImportError, KeyError):  # the instant is still right with the offset alone
            return value

    def as_array(self, dtype: Any, shape: List[int], transposed: bool, number: int) -> Any:
        import numpy as np

        if np.dtype(dtype).hasobject:
            raise CodecError("An array of pointers was sent.")
        flat = np.frombuffer(self.buffers[number], dtype) if len(self.buffers[number]) else np.zeros(0, dtype)
        return flat.reshape(shape[::-1]).T if transposed else flat.reshape(shape)

    def as_scalar(self, array: Any) -> Any:
        return array[()]

    def as_masked(self, values: Any, mask: Any) -> Any:
        import numpy as np

        return np.ma.MaskedArray(values, mask)

    def as_objects(self, shape: List[int], items: List[Any]) -> Any:
        import numpy as np

        array = np.empty(len(items), object)
        for position, item in enumerate(items):
            array[position] = item
        return array.reshape(shape)

    def as_sparse(self, layout: str, array: bool, shape: List[int], parts: List[Any]) -> Any:
        from scipy import sparse

        name = "csc" if layout == "csc" else "csr"
        kind = name + ("_array" if array and hasattr(sparse, "csr_array") else "_matrix")
        packed = getattr(sparse, kind)(tuple(parts), shape=tuple(shape))
        packed.check_format()  # scipy's C code trusts the indices
        return packed.asformat(layout if layout in ("csc", "coo", "lil", "dok", "dia", "bsr") else "csr")

    @property
    def pd(self) -> Any:
        import pandas

        return pandas

    def as_column(self, values: Any) -> Any:
        return self.pd.Series(values, dtype=object if values.dtype.hasobject else None)

    def as_categories(self, codes: Any, categories: Any, ordered: bool) -> Any:
        return self.pd.Series(self.pd.Categorical.from_codes(codes, categories, ordered=ordered))

    def as_zoned(self, values: Any, zone: Any) -> Any:
        zone = (
            zone if isinstance(zone, str) or self.pd.__version__ >= "1" else sys.modules["pytz"].FixedOffset(zone / 60)
        )
        zone = _timezone(zone) if isinstance(zone, float) else zone
        return self.pd.Series(values).dt.tz_localize("UTC").dt.tz_convert(zone)

    def as_typed(self, kind: str, items: List[Any]) -> Any:
        try:
            if kind != "str" or int(self.pd.__version__.split(".")[0]) >= 3:
                return self.pd.Series(self.pd.array(items, dtype=kind))
        except (AttributeError, TypeError, ValueError, ImportError):
            pass  # This pandas has no such type, so the nearest one that it infers must do.
        return self.pd.Series(
            [float("nan") if item is None else item for item in items], dtype=None if items else object
        )

    def as_values(self, column: Any) -> Any:
        return column.values

    def as_index(self, column: Any, name: Any, regular: Any) -> Any:
        index = self.pd.Index(column, dtype=object if column.dtype == object else None, tupleize_cols=False)
        try:
            index = self.pd.DatetimeIndex(index, freq=regular) if regular else index
        except ValueError:
            index = self.pd.DatetimeIndex(index, freq="infer")  # frequencies were renamed in pandas 2.2
        index.name = name
        return index

    def as_range(self, start: int, stop: int, step: int, name: Any) -> Any:
        return self.pd.RangeIndex(start, stop, step, name=name)

    def as_levels(self, levels: List[Any]) -> Any:
        return self.pd.MultiIndex.from_arrays(levels, names=[level.name for level in levels])

    def as_series(self, column: Any, index: Any, name: Any) -> Any:
        column.index, column.name = index, name
        return column

    def as_matrix(self, index: Any, columns: Any, values: Any) -> Any:
        return self.pd.DataFrame(values, index=index, columns=columns, copy=False)

    def as_frame(self, index: Any, names: Any, columns: List[Any]) -> Any:
        frame = self.pd.concat(columns, axis=1) if columns else self.pd.DataFrame(index=index)
        frame.index, frame.columns = index, names
        return frame

    def as_missing(self, name: str) -> Any:
        return self.pd.NaT if name == "NaT" else getattr(self.pd, "NA", None)

    def as_timestamp(self, instant: Any, zone: Any) -> Any:
        stamp = self.pd.Timestamp(instant)
        return stamp if zone is None else stamp.tz_localize("UTC").tz_convert(_timezone(zone))

    def as_period(self, ordinal: int, frequency: str) -> Any:
        renamed = {"A": "Y", "H": "h", "T": "min", "S": "s"} if self.pd.__version__ >= "2.2" else {"Y": "A", "h": "H"}
        unit, dash, anchor = frequency.partition("-")
        return self.pd.Period(ordinal=ordinal, freq=renamed.get(unit, unit) + dash + anchor)

    def as_interval(self, left: Any, right: Any, closed: str) -> Any:
        return self.pd.Interval(left, right, closed)


def pack(fields: Dict[str, Any], loose: bool = False) -> List[Any]:
    """A message, as pieces to write one after the other. Arrays are not copied."""
    encoder = Encoder(loose)
    tree = {name: encoder.encode(value, name) for name, value in fields.items()}
    header = json.dumps([tree, [len(buffer) for buffer in encoder.buffers]]).encode()
    return [struct.pack("<Q", len(header)), header, *encoder.buffers]


def _room(size: int) -> Any:
    if size < 2**22:
        return bytearray(size)
    import mmap  # Its pages are not written twice, and are large: a gigabyte arrives in half the time.

    room = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with contextlib.suppress(AttributeError, OSError):
        room.madvise(mmap.MADV_HUGEPAGE)
    return room


def _exactly(stream: IO[bytes], size: int, limit: int) -> Any:
    if size > limit:
        raise CodecError("The value is larger than the limit of {} GB. Pass it as a file.".format(limit // 2**30))
    content = _room(size)
    view, reader = memoryview(content), getattr(stream, "readinto")  # noqa: B009 - not in typing's IO
    while len(view):
        count = reader(view)
        if not count:
            raise EOFError
        view = view[count:]
    return content


def receive(stream: IO[bytes]) -> Tuple[Dict[str, Any], List[Any]]:
    """A whole message, still encoded, so that a value which cannot be decoded leaves the stream in order."""
    (size,) = struct.unpack("<Q", _exactly(stream, 8, 8))
    tree, sizes = json.loads(str(_exactly(stream, size, MAX_JSON), "utf-8"))
    buffers, room = [], MAX_MESSAGE
    for size in sizes:
        buffers.append(_exactly(stream, size, room))
        room -= size
    return tree, buffers


def unpack(tree: Dict[str, Any], buffers: List[Any]) -> Dict[str, Any]:
    return {name: Decoder(buffers).decode(node) for name, node in tree.items()}


def copy_of(value: Any, where: str, loose: bool = False) -> Any:
    """The value as the other side would get it."""
    encoder = Encoder(loose)
    tree = encoder.encode(value, where)
    return Decoder([bytearray(buffer) for buffer in encoder.buffers]).decode(tree)


def packed(fields: Dict[str, Any]) -> bytes:
    """A message in one piece, to be stored."""
    return b"".join(pack(fields))


def unpacked(content: bytes) -> Dict[str, Any]:
    return unpack(*receive(io.BytesIO(content)))
