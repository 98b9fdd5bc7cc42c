"""Messages between the kernel and a sandbox: a JSON header, then the buffers that its values refer to."""

import contextlib
import io
import json
import struct
from typing import IO, Any, Dict, List, Optional, Tuple

from .decoder import Decoder
from .encoder import Encoder
from .libraries import ARRAYS
from .values import CodecError, Encoded
from .versions import PYTHON2

__all__ = ["CodecError", "Decoder", "Encoded", "Encoder"]

MAX_MESSAGE = 16 * 2**30
MAX_JSON = 2**30


def pack(fields: Dict[str, Any], encoder: Optional[Encoder] = None) -> List[Any]:
    """Encode a message as pieces to write one after the other. Arrays are not copied."""
    encoder = encoder or Encoder()
    tree = {
        name: value if value is None or type(value) is bool else encoder.encode(value, name)
        for name, value in fields.items()
    }
    header = json.dumps([tree, [len(buffer) for buffer in encoder.buffers]]).encode()
    return [struct.pack("<Q", len(header)), header, *encoder.buffers]


def _allocate(size: int) -> Any:
    if size < 2**22 or PYTHON2:
        return bytearray(size)
    import mmap  # Its pages are not written twice, and are large: a gigabyte arrives in half the time.

    room = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with contextlib.suppress(AttributeError, OSError):
        room.madvise(mmap.MADV_HUGEPAGE)
    return room


def _read_exactly(stream: IO[bytes], size: int, limit: int) -> Any:
    if size > limit:
        raise CodecError("The value is larger than the limit of {} GB. Pass it as a file.".format(limit // 2**30))
    content = _allocate(size)
    view, reader = memoryview(content), getattr(stream, "readinto")  # noqa: B009 - not in typing's IO
    while len(view):
        count = reader(view)
        if not count:
            raise EOFError
        view = view[count:]
    return content


def receive(stream: IO[bytes]) -> Tuple[Dict[str, Any], List[Any]]:
    """Read a whole message without decoding it, so that a bad value cannot leave the stream half read."""
    (size,) = struct.unpack("<Q", _read_exactly(stream, 8, 8))
    tree, sizes = json.loads(str(_read_exactly(stream, size, MAX_JSON), "utf-8"))
    buffers, room = [], MAX_MESSAGE
    for size in sizes:
        buffers.append(_read_exactly(stream, size, room))
        room -= size
    return tree, buffers


def unpack(tree: Dict[str, Any], buffers: List[Any], decoder: Optional[Decoder] = None) -> Dict[str, Any]:
    decoder = decoder or Decoder(buffers)
    return {
        name: decoder.decode(node) if node and isinstance(node, (list, dict)) else node for name, node in tree.items()
    }


def copy_of(
    value: Any, where: str, loose: bool = False, exact: bool = False, encoder: Optional[Encoder] = None,
    decoder: Optional[Decoder] = None,
) -> Any:  # fmt: skip
    """Encode and decode a value, to get the copy that the other side would receive."""
    if encoder is None:
        encoder = Encoder(loose, exact)
        encoder.unwanted = () if exact else ARRAYS
    tree = encoder.encode(value, where)
    # To an old numpy, an array of one byte is also a number, and `bytearray` would take it for a size.
    decoder = decoder or Decoder([])
    decoder.buffers = [bytearray(memoryview(buffer)) for buffer in encoder.buffers]
    return decoder.decode(tree)


def recorded(result: Any, loose: bool, libraries: Optional[List[str]]) -> Any:
    """A copy of a result for a caller that takes no handles. An object is its attributes if `loose`, or else its state."""
    encoder = Encoder(loose)
    encoder.libraries, encoder.hold, encoder.unwanted = libraries, encoder.state_of, ARRAYS
    return copy_of(result, "result", encoder=encoder)


def packed(fields: Dict[str, Any], exact: bool = False) -> bytes:
    """Encode a message as one piece of bytes, to be stored."""
    return b"".join(pack(fields, encoder=Encoder(exact=exact)))


def unpacked(content: bytes) -> Dict[str, Any]:
    return unpack(*receive(io.BytesIO(content)))
