"""Results as strict JSON."""

import base64
import datetime
import math
from collections import deque
from collections.abc import Mapping
from typing import Any

from .decoder import Decoder
from .encoder import Encoder
from .libraries import module_for, optional_library


def _with_index(table: Any) -> Any:
    try:
        return table.reset_index()
    except ValueError:  # a column has the index's name, which only pandas 1.5 and later can be told to allow
        return table.reset_index(allow_duplicates=True)


def opened(value: Any) -> Any:
    """All that a value of an optional library holds, as containers, arrays and tables. Any other value is left as it is."""
    library = optional_library(value)
    if not library:
        return value
    plain = getattr(module_for(library), "plain", None)
    if plain:
        found = plain(value)
        return value if found is NotImplemented else found
    encoder = Encoder()
    node = encoder.by_library(library, value, "result")
    if node is NotImplemented:
        return value
    decoder = Decoder([bytearray(buffer) for buffer in encoder.buffers])
    return {kind: decoder.decode(parts) for kind, parts in node.items()}


def jsonable(value: Any) -> Any:
    """Convert a value to plain JSON data. NaN and the infinities become null, since JSON lacks them."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, (bool, int, str)):
        return value
    if hasattr(type(value), "_toolmaker_outline"):  # a handle, whose object stays in its sandbox
        return repr(value)
    value = opened(value)
    if hasattr(value, "_asdict") and not isinstance(value, Mapping):
        return jsonable(value._asdict())
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset, range, deque)):
        return [jsonable(item) for item in value]
    if isinstance(value, complex):
        return jsonable({"real": value.real, "imag": value.imag})
    if isinstance(value, (bytes, bytearray)):
        return base64.b64encode(value).decode()
    kind = type(value).__name__
    if kind in ("NaTType", "NAType"):
        return None
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if kind == "DataFrame":
        labelled = type(value.index).__name__ != "RangeIndex"
        table = _with_index(value) if labelled else value
        if table.columns.is_unique:
            return jsonable(table.to_dict("records"))
        return jsonable({"columns": list(table.columns), "data": list(table.itertuples(False, None))})
    if kind == "Series" and type(value.index).__name__ != "RangeIndex" and value.index.is_unique:
        return jsonable(value.to_dict())
    value = value.toarray() if hasattr(value, "toarray") else value
    return jsonable(value.tolist()) if hasattr(value, "tolist") else str(value)
