"""Changes that a function makes to its arguments: seeing them in the sandbox, and making them in the caller's objects."""

import collections
import marshal
import os
import sys
from typing import Any, Dict, List

from . import generators
from .decoder import Decoder
from .encoder import Encoder
from .libraries import CORE, module_for, optional_library
from .values import CodecError, Parts, Shared
from .versions import PYTHON2

_PIECE = 2**20


def _is_a(value: Any, library: str, kind: str) -> bool:
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], kind))


def _is_table(value: Any) -> bool:
    return _is_a(value, "pandas", "DataFrame") or _is_a(value, "pandas", "Series")


def _checksums(buffer: Any) -> bytes:
    """A CRC of each piece, which is several times faster than a hash. A changed piece keeps it once in 4 billion times."""
    import threading
    import zlib

    whole = memoryview(buffer)
    sums = [0] * -(-len(whole) // _PIECE)

    def work(first: int) -> None:
        for number in range(first, len(sums), count):
            sums[number] = zlib.crc32(whole[number * _PIECE : (number + 1) * _PIECE])

    count = min(1 + len(sums) // 32, os.cpu_count() or 1, 8)
    threads = [threading.Thread(target=work, args=(first,)) for first in range(1, count)]
    for thread in threads:
        thread.start()
    work(0)
    for thread in threads:
        thread.join()
    return marshal.dumps(sums, 2)


class Watch:
    """Remembers a hash of each mutable object in the arguments, to find those that the call changes."""

    def __init__(self, objects: Dict[int, Any]) -> None:
        self.objects, self.size = objects, 0  # the size is what one look at them costs, in bytes of an array
        self._before: Dict[int, List[bytes]] = {}
        if objects:
            shared = Shared(objects, closed=True)
            shared.objects, self._encoder = objects, Encoder(exact=True, shared=shared)
            self._encoder.hold = lambda value: {"handle": [id(value)]}
            self._before = {number: self._state(value) for number, value in objects.items()}

    def _digest(self, node: Any) -> bytes:
        """Hash a node and its buffers without copying any array, and clear the encoder's buffers."""
        digest = marshal.dumps(node, 0 if PYTHON2 else 2)  # the last version that writes equal values alike
        buffers = self._encoder.buffers
        if not self._before:
            self.size += 10 * len(digest) + sum(map(len, buffers))  # a node takes that much longer than a buffer
        if buffers or len(digest) > 1000:
            import hashlib

            hashed = hashlib.sha1(digest)
            for buffer in buffers:
                hashed.update(buffer if len(buffer) <= _PIECE or PYTHON2 else _checksums(buffer))
            digest = hashed.digest()
        del buffers[:]
        return digest

    def _state(self, value: Any) -> List[bytes]:
        """Hash an object's own content. A table gets separate hashes for its labels and for each column."""
        encoder = self._encoder
        try:
            if type(value) in (list, dict) or not _is_table(value):
                return [self._digest(encoder.content(value, ""))]
            from . import data_pandas

            if value.ndim == 2 and data_pandas.is_matrix(value):
                return [self._digest(encoder.content(value, "")), self._labels(value)]
            rest = self._digest(encoder.content(value.iloc[:0], "")) + repr(vars(value).get("attrs")).encode()
            columns = [value] if value.ndim == 1 else (value.iloc[:, n] for n in range(value.shape[1]))
            return [rest, self._labels(value), *(self._digest(data_pandas.column(encoder, c, "")) for c in columns)]
        except CodecError:  # it has gained something that is not data
            del encoder.buffers[:]
            return [b"", b""]

    def _labels(self, table: Any) -> bytes:
        return self._digest(self._encoder.content(table.index, ""))

    def changed(self) -> Dict[int, List[Any]]:
        """The numbers of the changed objects, each with the parts of it that are unchanged if it is a table.

        The list has -1 for an unchanged index, then the old position of each unchanged column, and None for the rest.
        The caller keeps the unchanged parts, since this side's pandas may hold them in another type.
        """
        found = {}
        for number, before in self._before.items():
            now = self._state(self.objects[number])
            if now != before:
                old = {digest: position for position, digest in enumerate(before[2:])}
                columns = [n if before[n + 2 : n + 3] == [d] else old.get(d) for n, d in enumerate(now[2:])]
                found[number] = [-1 if now[1:2] == before[1:2] else None, *columns]
        return found


def new_content(encoder: Encoder, value: Any, where: str) -> Any:
    """Encode a changed object for `update`.

    One of an optional library goes as its parts. It cannot be built as it arrives: some of its parts are the caller's
    own objects, which have yet to get their changes.
    """
    node = encoder.content(value, where)
    library, _, kind = next(iter(node)).rpartition(".") if isinstance(node, dict) else ("", "", "")
    return {"parts": [library, kind, node[library + "." + kind]]} if library and library not in CORE else node


def _update_by_library(value: Any, new: Any, kept: List[Any]) -> None:
    if not isinstance(new, Parts):
        encoder = Encoder(exact=True)
        node = new_content(encoder, new, "it")
        new = Decoder([bytearray(buffer) for buffer in encoder.buffers]).decode(node)
    library = optional_library(value)
    if not isinstance(new, Parts) or new.library != library:
        raise CodecError("it is of another type now")
    change = getattr(module_for(library), "update_" + new.kind, None)
    if not change:
        raise CodecError("changes to a {} are not carried back".format(type(value).__name__))
    if _is_table(value):  # its first part is the plain table
        _update_table(value, new.parts[0], kept)
    change(Decoder([], exact=True), value, *new.parts)


def _update_table(table: Any, new: Any, kept: List[Any]) -> None:
    if not hasattr(sys.modules["pandas"].DataFrame, "isetitem"):  # before pandas 1.5, and so in a sandbox
        _update_old_table(table, new, kept)
        return
    if kept[:1] == [-1]:
        new.index = table.index
    if new.ndim == 1 and kept[1:] == [0]:
        new, whole = table.set_axis(new.index).rename(new.name), new
        new.attrs = whole.attrs
    for position, old in enumerate(kept[1:] if new.ndim == 2 else ()):
        if old is not None:
            new.isetitem(position, table.iloc[:, old].set_axis(new.index))
    table._update_inplace(new)  # as `inplace=True` does
    table.attrs = new.attrs
    table.flags.allows_duplicate_labels = new.flags.allows_duplicate_labels
    if new.ndim == 1:
        table.name = new.name


def _update_old_table(table: Any, new: Any, kept: List[Any]) -> None:
    if kept[:1] == [-1]:
        new.index = table.index
    table._update_inplace(new)
    for name in ("attrs", "name") if new.ndim == 1 else ("attrs",):
        if hasattr(type(new), name):
            object.__setattr__(table, name, getattr(new, name))


def _update_array(array: Any, new: Any) -> None:
    np = sys.modules["numpy"]
    casting = {"U": "safe", "T": "unsafe"}.get(array.dtype.kind, "equiv")  # text may have been held in another type
    if (
        array.size != new.size
        or array.dtype.names != new.dtype.names
        or not np.can_cast(new.dtype, array.dtype, casting)
    ):
        raise CodecError("its size or type is different now")
    if array.shape != new.shape:
        if not array.flags.c_contiguous:
            raise CodecError("its shape is different now")
        array.resize(new.shape, refcheck=False)
    np.asarray(array)[...] = np.asarray(new)
    if isinstance(array, np.ma.MaskedArray):
        array.soften_mask()
        if new.mask is not np.ma.nomask or array.mask is not np.ma.nomask:
            array.mask = np.ma.getmaskarray(new)
        array._fill_value, array._hardmask = new._fill_value, new.hardmask


def update(value: Any, new: Any, kept: List[Any]) -> None:
    """Make the caller's `value` hold what `new` does. Raises `CodecError` with the reason if it cannot."""
    if isinstance(new, Parts) or optional_library(new):
        _update_by_library(value, new, kept)
    elif _is_a(value, "numpy", "ndarray") and _is_a(new, "numpy", "ndarray"):
        _update_array(value, new)
    elif not isinstance(value, type(new)):
        raise CodecError("it is of another type now")
    elif generators.is_generator(value):
        generators.take_state(value, new)
    elif isinstance(value, (list, bytearray)):
        value[:] = new
    elif isinstance(value, collections.deque):
        value.clear()
        value.extend(new)
    elif "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value):
        value.__dict__ = vars(new)
    elif isinstance(value, (dict, set)):
        value.clear()
        value.update(new)
    elif _is_table(value):
        _update_table(value, new, kept)
    elif value.dtype == new.dtype and len(value) == len(new):
        value[:] = new
    else:
        raise CodecError("its size or type is different now")
