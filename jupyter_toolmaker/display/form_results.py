"""A whole result as tables and texts, which the panel and the widget show, copy and save."""

import base64
import csv
import io
import itertools
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..calling.calls import Outcome
from ..calling.handles import Handle
from ..core.texts import printable
from ..sandbox.guest.json_values import opened
from ..sandbox.guest.values import Attributes

_MOST_PARTS, _DEEPEST, _MOST_FIGURES = 40, 4, 20
_MOST_CELLS = 1_000_000  # in one table, since a browser holds them all
_PNG = b"\x89PNG"


class Grid(Struct, frozen=True, tag="table"):
    title: str
    columns: list[str]
    rows: list[list[str]]  # with every digit, and "" for a missing value
    total: int  # more than there are rows, if it was cut
    kinds: list[str] = []  # what each column of an input was read as


class Text(Struct, frozen=True, tag="text"):
    title: str
    text: str


Part = Grid | Text


def _is_a(value: Any, library: str, kind: str) -> bool:
    return library in sys.modules and issubclass(type(value), getattr(sys.modules[library], kind))


def _is_single(value: Any) -> bool:
    if isinstance(value, str):
        return "\n" not in value.strip()
    return not (isinstance(value, Handle) or hasattr(value, "__len__") or hasattr(value, "shape")) or _is_a(value, "numpy", "generic")  # fmt: skip


def _whole(value: Any) -> str:
    """A value's text, with every digit of the arrays in it."""
    if (np := sys.modules.get("numpy")) and not (isinstance(value, str | int | float | np.generic)):
        with np.printoptions(threshold=_MOST_CELLS // 10, floatmode="unique"):
            return printable(str(value))
    return printable(str(value))


def cell_text(value: Any) -> str:
    if isinstance(value, float) or _is_a(value, "numpy", "floating"):
        return str(value) if value == value else ""
    return "" if value is None or type(value).__name__ in ("NAType", "NaTType") else _whole(value)


def _grid(title: str, columns: Iterable[Any], rows: Iterable[Iterable[Any]], total: int) -> Grid:
    names = [" / ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in columns]
    cells = [list(map(cell_text, row)) for row in itertools.islice(rows, _MOST_CELLS // max(len(names), 1))]
    return Grid(title, list(map(printable, names)), cells, total if names else 0)


def _of_frame(title: str, frame: Any) -> Grid:
    index, rows = frame.index, frame.itertuples(False, None)
    if index.name is None and index.equals(sys.modules["pandas"].RangeIndex(len(frame))):
        return _grid(title, frame.columns, rows, len(frame))
    labels = index if index.nlevels > 1 else zip(index)
    labelled = ((*label, *row) for label, row in itertools.zip_longest(labels, rows, fillvalue=()))
    return _grid(title, [*("" if name is None else name for name in index.names), *frame.columns], labelled, len(frame))


def _of_array(title: str, array: Any) -> Grid:
    if array.ndim == 1:
        return _grid(title, array.dtype.names or ["value"], array if array.dtype.names else zip(array), len(array))
    array = array.A if _is_a(array, "numpy", "matrix") else array
    axes = [f"axis {n}" for n in range(array.ndim - 1)] if array.ndim > 2 else []
    rows = ((*at[: len(axes)], *array[at]) for at in sys.modules["numpy"].ndindex(array.shape[:-1]))
    return _grid(title, [*axes, *range(array.shape[-1])], rows, array.size // array.shape[-1])


def _is_column(value: Any) -> bool:
    flat = _is_a(value, "numpy", "ndarray") and value.ndim == 1
    return flat or (type(value) in (list, tuple) and all(map(_is_single, value)))


def _of_mapping(title: str, value: Mapping[Any, Any], depth: int) -> Iterator[Part]:
    held = list(value.values())
    if held[1:] and all(map(_is_column, held)) and len(set(map(len, held))) == 1 and len(held[0]) > 1:
        yield _grid(title, value, zip(*held, strict=True), len(held[0]))
        return
    if all(isinstance(row, dict) and row and all(map(_is_single, row.values())) for row in held) and held[1:]:
        names = list(dict.fromkeys(name for row in held for name in row))
        yield _grid(title, ["", *names], ((key, *map(row.get, names)) for key, row in value.items()), len(value))
        return
    many = len(value) > _MOST_PARTS
    short = {key: one for key, one in value.items() if many or _is_single(one) or (_is_column(one) and len(one) < 5)}
    if short:
        yield _grid(
            title,
            ["name", "value"],
            ((key, "None" if one is None else _whole(one)) for key, one in short.items()),
            len(short),
        )
    for key in (key for key in value if key not in short):
        yield from _parts(f"{title}.{key}" if title else str(key), value[key], depth + 1)


def _of_sequence(title: str, value: Sequence[Any], depth: int) -> Iterator[Part]:
    if all(map(_is_single, value)):
        yield _grid(title, ["value"], zip(value), len(value)) if len(value) > 8 else Text(title, _whole(value))
    elif all(isinstance(row, dict) and all(map(_is_single, row.values())) for row in value):
        names = list(dict.fromkeys(name for row in value for name in row))
        yield _grid(title, names, (map(row.get, names) for row in value), len(value))
    elif type(value) is list and all(map(_is_column, value)) and len(set(map(len, value))) == 1:
        yield _grid(title, range(len(value[0])), value, len(value))
    elif len(value) > _MOST_PARTS:
        yield _grid(title, ["value"], zip(value), len(value))
    else:
        for number, item in enumerate(value):
            yield from _parts(f"{title}[{number}]", item, depth + 1)


def _parts(title: str, value: Any, depth: int) -> Iterator[Part]:
    title = printable(title)
    if isinstance(value, Handle):
        yield Text(title, repr(value))
    elif _is_a(value, "pandas", "DataFrame"):
        yield _of_frame(title, value)
    elif _is_a(value, "pandas", "Series"):
        yield _of_frame(title, value.to_frame("value" if value.name is None else value.name))
    elif _is_a(value, "numpy", "ndarray") and value.ndim and value.size:
        yield _of_array(title, value)
    elif _is_a(value, "scipy.sparse", "sparray") or _is_a(value, "scipy.sparse", "spmatrix"):
        entries = value.tocoo()
        rows = zip(entries.row, entries.col, entries.data, strict=True)
        yield _grid(f"{title} (sparse, {value.shape})".strip(), ["row", "column", "value"], rows, len(entries.data))
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        yield from _of_mapping(title, value._asdict(), depth)
    elif depth < _DEEPEST and isinstance(value, Mapping) and value:
        yield from _of_mapping(title, value, depth)
    elif depth < _DEEPEST and isinstance(value, list | tuple) and value:
        yield from _of_sequence(title, value, depth)
    elif depth < _DEEPEST and not _is_image(value) and (inside := opened(value)) is not value:
        yield from _parts(title, inside, depth + 1)
    else:
        yield Text(title, _whole(value))


def parts(result: Any) -> list[Part]:
    return list(_parts("", result, 0))


def _is_image(value: Any) -> bool:
    return _is_a(value, "PIL.Image", "Image")


def figures(outcome: Outcome) -> list[str]:
    """The call's figures, the PNG files that it wrote, and a result that is an image, each in base 64."""
    found = [*outcome.figures, *(outcome.more_figures() if outcome.more_figures else ())]
    written = [file for file in outcome.files if file.suffix.lower() == ".png" and file.stat().st_size < 2**23]
    found += (file.read_bytes() for file in written[:_MOST_FIGURES])
    found += [outcome.result._repr_png_() or b""] if _is_image(outcome.result) else []
    return [base64.b64encode(png).decode() for png in dict.fromkeys(found) if png.startswith(_PNG)][:_MOST_FIGURES]


def holds_state(result: Any) -> bool:
    """Whether the result is, or directly holds, the data of an object in place of the object."""
    held = result.values() if isinstance(result, dict) else result if isinstance(result, list | tuple) else ()
    return any(isinstance(one, Attributes) for one in (result, *held))


def delimited(part: Part, separator: str = ",") -> str:
    if isinstance(part, Text):
        return part.text
    with io.StringIO() as text:
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows([part.columns, *part.rows])
        return text.getvalue()


def file_name(tool: str, part: Part) -> str:
    words = "".join(c if c.isalnum() else " " for c in part.title[:60]).split()
    return "-".join([tool, *(words or ["result"])]) + (".csv" if isinstance(part, Grid) else ".txt")


def save(part: Part, path: Path) -> Path:
    """Write the part under that name, or the next that is free."""
    text = delimited(part)
    path.parent.mkdir(parents=True, exist_ok=True)
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in itertools.count(1))
    free = next(name for name in names if not os.path.lexists(name))
    # Without the mark, Excel takes µ for two other letters.
    with free.open("x", encoding="utf-8" if text.isascii() else "utf-8-sig", errors="replace") as file:
        file.write(text)
    return free
