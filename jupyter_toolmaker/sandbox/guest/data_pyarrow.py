"""Arrow's tables and arrays, for the codec. Each column is a stream of its own, so that one which fails can be named."""

from typing import Any, List

import pyarrow as pa

from .decoder import Decoder
from .encoder import Encoder
from .libraries import IN_KERNEL
from .values import CodecError

_PYARROW = "pyarrow " + pa.__version__


def _column(encoder: Encoder, field: Any, values: Any) -> List[Any]:
    sink, schema = pa.BufferOutputStream(), pa.schema([field])
    writer = pa.RecordBatchStreamWriter(sink, schema)
    for chunk in getattr(values, "chunks", [values]):
        writer.write_batch(pa.RecordBatch.from_arrays([chunk], schema=schema))
    writer.close()
    return [field.name, str(field.type), encoder.buffer(memoryview(sink.getvalue()))]


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if isinstance(value, (pa.Array, pa.ChunkedArray)):
        column = _column(encoder, pa.field("values", value.type), value)
        return {"pyarrow.array": [column, isinstance(value, pa.ChunkedArray)]}
    if not isinstance(value, (pa.Table, pa.RecordBatch)):
        return NotImplemented
    columns = [_column(encoder, field, values) for field, values in zip(value.schema, value.columns)]
    metadata = encoder.content(value.schema.metadata or {}, where)
    return {"pyarrow.table": [columns, metadata, isinstance(value, pa.Table)]}


def _read(decoder: Decoder, name: str, kind: str, number: int) -> Any:
    if IN_KERNEL and tuple(int(part) for part in pa.__version__.split(".")[:3] if part.isdigit()) < (14, 0, 1):
        raise CodecError("{} can unpickle what it reads. Upgrade it in the kernel to 14.0.1".format(_PYARROW))
    try:
        table = pa.ipc.open_stream(pa.py_buffer(decoder.buffers[number])).read_all()
        table.validate(full=True)  # Arrow's C++ trusts the offsets
    except (pa.ArrowException, OSError):
        raise CodecError(
            "{} cannot read the column `{}`, of type {}. Cast it to another type first.".format(_PYARROW, name, kind)
        ) from None
    if "extension<" in kind and "extension<" not in str(table.schema[0].type):
        decoder.note("{} has no {}".format(_PYARROW, kind), "`{}` has the type that stores it".format(name))
    return table


def _single(column: Any) -> Any:
    (chunk,) = column.chunks or [pa.array([], column.type)]
    return chunk


def as_array(decoder: Decoder, column: List[Any], chunked: bool) -> Any:
    values = _read(decoder, *column).column(0)
    return values if chunked else _single(values)


def as_table(decoder: Decoder, columns: List[Any], metadata: Any, chunked: bool) -> Any:
    tables = [_read(decoder, *column) for column in columns]
    schema = pa.schema([table.schema[0] for table in tables], metadata or None)
    arrays = [table.column(0) if chunked else _single(table.column(0)) for table in tables]
    return (pa.Table if chunked else pa.RecordBatch).from_arrays(arrays, schema=schema)


def plain(value: Any) -> Any:
    if isinstance(value, (pa.Array, pa.ChunkedArray)):
        return value.to_pylist()
    if not isinstance(value, (pa.Table, pa.RecordBatch)):
        return NotImplemented
    names, rows = value.schema.names, list(zip(*(column.to_pylist() for column in value.columns)))
    return (
        [dict(zip(names, row)) for row in rows] if len(set(names)) == len(names) else {"columns": names, "data": rows}
    )
