"""numpy's arrays and scalars, and scipy's sparse matrices, for the codec."""

import contextlib
from typing import Any, List

import numpy as np

from . import generators
from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError
from .versions import PYTHON2

_VIEWS = ("matrix", "recarray")
_MAX_TEXTS = 100_000  # in an array whose items are looked at as paths


def _dtype(dtype: Any) -> Any:
    """Encode a dtype. numpy's own `descr` would turn the gaps between fields into fields."""
    if dtype.subdtype:
        return {"tuple": [[_dtype(dtype.subdtype[0]), {"tuple": [list(dtype.subdtype[1])]}]]}
    if dtype.names is None:
        return dtype.str
    fields = [dtype.fields[name] for name in dtype.names]
    parts = [
        ["names", list(dtype.names)], ["formats", [_dtype(field[0]) for field in fields]],
        ["offsets", [field[1] for field in fields]], ["titles", [(*field, None)[2] for field in fields]],
        ["itemsize", dtype.itemsize], ["aligned", bool(getattr(dtype, "isalignedstruct", False))],
    ]  # fmt: skip
    return {"dict": [parts]}


def _copy_fields(source: Any, target: Any) -> None:
    for name in source.dtype.names:
        if source.dtype[name].base.names:
            _copy_fields(source[name], target[name])
        else:
            target[name] = source[name]


def _scalar(encoder: Encoder, value: Any, where: str) -> Any:
    kind = value.dtype.kind
    if type(value).__module__ != "numpy":
        encoder.subclass(value, where, value.dtype.name)
    if kind in "mMV" or value.dtype.char in "gG":
        array = _plain(encoder, np.asarray(value), where)
        return {"scalar": [{"viewed": ["recarray", array]} if isinstance(value, np.record) else array]}
    node = encoder.encode({"f": float, "c": complex}.get(kind, np.generic.item)(value), where)
    return {"number": [value.dtype.str, node]} if encoder.exact else node


def _texts(encoder: Encoder, value: Any, where: str) -> Any:
    """Encode an array of text item by item if the encoder replaces any of it, or else return None."""
    texts = value.ravel().tolist()
    with encoder.table():
        nodes = encoder.items(texts, where)
    return {"texts": [value.dtype.str, list(value.shape), nodes]} if nodes != texts else None


def _plain(encoder: Encoder, value: Any, where: str) -> Any:
    dtype, shape = value.dtype, list(value.shape)
    if dtype.names and dtype.hasobject:
        fields = [encoder.content(value[name], "{}[{!r}]".format(where, name)) for name in dtype.names]
        return {"records": [_dtype(dtype), shape, fields]}
    if dtype.hasobject or dtype.kind == "T":
        with encoder.table():
            items = encoder.items(value.ravel().tolist(), where)
        missing = encoder.items([dtype.na_object] if hasattr(dtype, "na_object") else [], where)
        return {"strings": [shape, items, missing]} if dtype.kind == "T" else {"objects": [shape, items]}
    if PYTHON2 and dtype.kind == "S" and not encoder.exact:  # its text, if it can be read as such
        with contextlib.suppress(UnicodeError):
            return _plain(encoder, np.char.decode(value, "utf-8") if value.size else value.astype("U"), where)
    replaced = encoder.text and dtype.kind == "U" and value.size <= _MAX_TEXTS and _texts(encoder, value, where)
    if replaced:
        return replaced
    if dtype.names and any(not field[0] or isinstance(field[1], list) for field in _described(dtype)):
        value, whole = np.zeros(shape, dtype), value  # the gaps in a view hold the fields that were left out of it
        _copy_fields(whole, value)
    transposed = value.flags.f_contiguous and not value.flags.c_contiguous
    flat = np.ascontiguousarray(value.T if transposed else value).reshape(-1)
    return {"array": [_dtype(dtype), shape, transposed, encoder.buffer(flat.view(np.uint8) if flat.nbytes else b"")]}


def _described(dtype: Any) -> Any:
    try:
        return dtype.descr
    except ValueError:  # its fields are out of order
        return [("", "")]


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if isinstance(value, np.generic):
        return _scalar(encoder, value, where)
    if encoder.exact and generators.is_generator(value):
        with encoder.copies():
            return {"numpy.generator": encoder.items(generators.state_of(value), where)}
    if encoder.exact and isinstance(value, np.dtype):
        return {"numpy.dtype": [_dtype(value)]}
    if not isinstance(value, np.ndarray):
        return NotImplemented
    if type(value) not in (np.ndarray, np.memmap) and isinstance(value, np.ma.MaskedArray):
        return _masked(encoder, value, where)
    encoder.expect(value, where, np.ndarray, np.memmap, np.matrix, np.recarray)
    node = _plain(encoder, np.asarray(value), where)
    view = next((name for name in _VIEWS if type(value) is getattr(np, name)), None)
    return {"viewed": [view, node]} if view else node


def _masked(encoder: Encoder, value: Any, where: str) -> Any:
    if value is np.ma.masked:
        return {"scalar": [{"masked": [encoder.content(np.zeros(1), where), True]}, 0]}
    encoder.expect(value, where, np.ma.MaskedArray, np.ma.mvoid)
    data = encoder.content(value.data, where)
    mask = None if value.mask is np.ma.nomask else encoder.content(np.asarray(value.mask), where)
    # Reading `fill_value` would set it, to a default that a small integer type cannot hold.
    fill = None if value._fill_value is None else encoder.content(np.asarray(value._fill_value), where)
    return {"masked": [data, mask, fill, bool(value.hardmask)]}


def sparse(encoder: Encoder, value: Any, where: str) -> Any:
    if not type(value).__module__.startswith("scipy.sparse"):
        encoder.subclass(value, where, value.format + " matrix")
    layout = value.format
    if layout in ("coo", "dok"):
        listed = value.tocoo()
        parts = [listed.data, *(getattr(listed, "coords", None) or (listed.row, listed.col))]
    elif layout == "dia":
        parts = [value.data, value.offsets]
    else:
        packed = value.tocsr() if layout == "lil" else value
        parts = [packed.data, packed.indices, packed.indptr]
    array = any(kind.__name__.endswith("_array") for kind in type(value).__mro__[:2] if "scipy" in kind.__module__)
    array = array and not type(value).__name__.endswith("_matrix")
    nodes = [encoder.content(part, where) for part in parts]
    sent = {"lil": "csr", "dok": "coo"}.get(layout, layout)
    return {"sparse": [layout, array, [int(n) for n in value.shape], nodes, sent]}


def as_array(decoder: Decoder, dtype: Any, shape: List[int], transposed: bool, number: int) -> Any:
    if np.dtype(dtype).hasobject:
        raise CodecError("An array of pointers was sent.")
    if not len(decoder.buffers[number]):
        return np.zeros(shape if 0 in shape or not np.dtype(dtype).itemsize else 0, dtype).reshape(shape)
    flat = np.frombuffer(decoder.buffers[number], dtype)
    return flat.reshape(shape[::-1]).T if transposed else flat.reshape(shape)


def as_generator(_: Decoder, state: Any, seeds: Any) -> Any:
    return generators.generator_from(state, seeds)


def as_dtype(_: Decoder, dtype: Any) -> Any:
    return np.dtype(dtype)


def as_scalar(_: Decoder, array: Any, position: Any = ()) -> Any:
    return array[position]


def as_viewed(_: Decoder, view: str, array: Any) -> Any:
    return array.view(getattr(np, _VIEWS[_VIEWS.index(view)]))


def as_masked(_: Decoder, values: Any, mask: Any, fill: Any = None, hard: bool = False) -> Any:
    array: Any = np.ma.MaskedArray(values, np.ma.nomask if mask is None else mask, hard_mask=hard, shrink=mask is None)
    array._fill_value = fill
    return array


def as_objects(_: Decoder, shape: List[int], items: List[Any]) -> Any:
    array = np.empty(len(items), object)
    for position, item in enumerate(items):
        array[position] = item
    return array.reshape(shape)


def as_records(_: Decoder, dtype: Any, shape: List[int], fields: List[Any]) -> Any:
    if sum(field.size for field in fields) < np.prod(shape, dtype=float):
        raise CodecError("An array is larger than its fields.")
    array = np.zeros(shape, dtype)
    for name, field in zip(array.dtype.names or (), fields):
        array[name] = field
    return array


def as_strings(decoder: Decoder, shape: List[int], items: List[Any], missing: List[Any]) -> Any:
    kind = getattr(getattr(np, "dtypes", None), "StringDType", None)
    if not kind:
        decoder.note("numpy {} has no StringDType".format(np.__version__), "such an array holds objects")
        return as_objects(decoder, shape, items)
    return np.array(items, kind(na_object=missing[0]) if missing else kind()).reshape(shape)


def as_texts(_: Decoder, dtype: str, shape: List[int], items: List[str]) -> Any:
    array = np.array(items, "U")
    return array.astype(dtype if np.dtype(dtype).itemsize >= array.itemsize else array.dtype).reshape(shape)


def as_sparse(decoder: Decoder, layout: str, array: bool, shape: List[int], parts: List[Any], sent: str = "") -> Any:
    import scipy.sparse

    if array and not hasattr(scipy.sparse, "csr_array"):
        raise CodecError(
            "scipy {} has no sparse arrays, and `*` means another thing for its matrices. "
            "Convert it with scipy.sparse.csr_matrix() first.".format(scipy.__version__)
        )
    sent = sent or ("csc" if layout == "csc" else "csr")
    if sent not in ("csr", "csc", "bsr", "coo", "dia") or layout not in (sent, "coo", "lil", "dok", "dia", "bsr"):
        raise CodecError("A sparse matrix of an unknown format was sent.")
    kind = getattr(scipy.sparse, sent + ("_array" if array else "_matrix"))
    packed = kind((parts[0], tuple(parts[1:])) if sent == "coo" else tuple(parts), shape=tuple(shape))
    # scipy's C code trusts the indices. The formats without this method check them as they are made.
    if hasattr(packed, "check_format"):
        packed.check_format()
    return packed.asformat(layout)
