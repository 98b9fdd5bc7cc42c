"""Finding the table in a file's text: its separator, its line of names, and the lines that are not data."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from .table_columns import NO_NUMBER, Unclear, is_number

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_SAMPLE = 200  # lines
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|mean|average):?")


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones at the end
    written: int  # the number of cells with those
    after_gap: bool


def separator_of(text: str) -> str:
    """The separator that leaves the fewest lines with another one inside a cell that is no number."""
    lines = list(itertools.islice(filter(str.strip, io.StringIO(text, newline=None)), _SAMPLE))

    def misfit(separator: str) -> tuple[int, bool]:
        others = set(SEPARATORS) - {separator}
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        count = sum(any(others & set(cell) and not is_number(cell.strip()) for cell in row) for row in rows)
        return count, bool(count) and all(len(row) < 2 for row in rows)

    return min(SEPARATORS, key=misfit)


def rows_of(text: str, separator: str) -> Iterator[Row]:
    """The rows that are not empty."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True)
    line, gap = 1, False
    try:
        for written in reader:
            cells = list(map(str.strip, written))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells, len(written), gap)
            line, gap = reader.line_num + 1, not cells
    except csv.Error:
        raise Unclear(f'Line {line} has a quote (") that does not close at the end of its cell. Mend it.') from None


def _left_out(rows: list[Row], what: str) -> list[str]:
    if not rows:
        return []
    more = f", and {len(rows) - 1} more" if rows[1:] else ""
    return [f"Left out as {what}: line {rows[0].line} ({rows[0].cells[0][:40]!r}){more}."]


def _titles(rows: list[Row]) -> int:
    """How many rows stand above the names. They are narrower than the table, and are lone texts or set apart."""
    for count, row in enumerate(rows[:_SAMPLE]):
        above, below = rows[:count], rows[count + 1 : count + _SAMPLE]
        if not (above and below and all(len(title.cells) < len(row.cells) for title in above)):
            continue
        lone = all(len(title.cells) == 1 or title.cells[0].startswith("#") for title in above)
        has_names = not any(map(is_number, row.cells)) or not row.cells[0]
        has_numbers = any(is_number(cell) for data in below for cell in data.cells)
        if (row.after_gap and (lone or has_names)) or (lone and has_names and has_numbers):
            return count
    return 0


def _is_like_data(row: Row, below: list[Row]) -> bool:
    def shape(cell: str) -> str:
        return "0" if is_number(cell) else re.sub(r"\d+", "0", cell)

    if not any(map(is_number, row.cells)) or row.cells == [str(n) for n in range(len(row.cells))]:  # pandas' names
        return False
    shapes = {(n, shape(cell)) for data in below[:_SAMPLE] for n, cell in enumerate(data.cells)}
    return not below or all((n, shape(cell)) in shapes for n, cell in enumerate(row.cells))


def _is_like_names(row: Row, below: list[Row]) -> bool:
    """Whether a row has no number, and has a word above two or more of them, as a line of units has."""
    if any(map(is_number, row.cells)):
        return False
    for n, cell in enumerate(row.cells):
        under = [data.cells[n] for data in below[:_SAMPLE] if n < len(data.cells) and data.cells[n] not in NO_NUMBER]
        if cell not in NO_NUMBER and under[1:] and all(map(is_number, under)):
            return True
    return False


def _find_names(rows: list[Row], header_line: int | None) -> int:
    if header_line:
        if (at := next((n for n, row in enumerate(rows) if row.line == header_line), None)) is None:
            raise Unclear(f"Line {header_line} has no names of columns. Give the line that has as `header_line`.")
        return at
    if _is_like_data(header := rows[at := _titles(rows)], rows[at + 1 :]):
        raise Unclear(
            f"Line {header.line} looks like data, and not like the names of the columns. Add a line of names above it.",
            {"It has no names": {"header_line": 0}, "These are the names": {"header_line": header.line}},
        )
    if rows[at + 1 :] and _is_like_names(second := rows[at + 1], rows[at + 2 :]):
        raise Unclear(
            f"Line {second.line} has words where the lines below have numbers, like units or a second line of names. "
            "Keep one line of names.",
            {
                f"Leave out line {second.line}": {"skip": (second.line,)},
                f"Line {second.line} has the names": {"header_line": second.line},
                "It is data": {"header_line": header.line},
            },
        )
    return at


def _check_widths(header: Row, rows: list[Row], separator: str) -> None:
    """A row with a value too many would put its numbers under the wrong names."""
    named = len(header.cells)
    for row in rows:
        if row.cells == header.cells and named > 1:
            raise Unclear(f"Line {row.line} has the names of the columns again. Keep one table in a file.")
        if len(row.cells) > named and not row.written == header.written >= len(row.cells):
            choices: dict[str, object] = {}
            if all(other.written == named + 1 for other in rows):
                choices["The first value names the row"] = {"row_names": True}
            if not any(map(is_number, row.cells)):
                choices[f"The table begins in line {row.line}"] = {"header_line": row.line}
            comma = " A decimal comma between commas does that: save it with semicolons." * (separator == ",")
            raise Unclear(
                f"Line {row.line} has {len(row.cells)} values, but line {header.line} names {named} "
                f"column{'s' * (named > 1)}. Give each column a name.{comma}",
                choices,
            )


def _without_remarks(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The data, and the lone texts that begin with # or stand apart below it."""
    end = len(rows)
    while end > 1 and len(rows[end - 1].cells) == 1 and not is_number(rows[end - 1].cells[0]):
        end -= 1
    end = next((n for n in range(end, len(rows)) if rows[n].after_gap), len(rows))
    remarks = {row.line: row for row in rows[:end] if len(row.cells) == 1 and row.cells[0].startswith("#")}
    return [row for row in rows[:end] if row.line not in remarks], [*remarks.values(), *rows[end:]]


def layout(
    rows: list[Row], separator: str, header_line: int | None, row_names: bool
) -> tuple[list[str], list[Row], list[str]]:
    """The names, of which some may be empty, the rows of data, and what the user should know of how they were found."""
    if header_line == 0:
        return [str(n) for n in range(max(len(row.cells) for row in rows))], rows, []
    at = _find_names(rows, header_line)
    header, data, notes = rows[at], rows[at + 1 :], [] if header_line else _left_out(rows[:at], "a title")
    if row_names and data and data[0].written > header.written:
        header = header._replace(cells=["", *header.cells], written=header.written + 1)
    if len(header.cells) > 1:
        data, remarks = _without_remarks(data)
        notes += _left_out(remarks, "a remark")
    _check_widths(header, data, separator)
    if short := [row for row in data if row.written < len(header.cells)]:
        notes.append(
            f"Line {short[0].line} has only {short[0].written} of {len(header.cells)} values"
            f"{f', and {len(short) - 1} more are short' if short[1:] else ''}. The last columns are read as missing there."
        )
    if data[1:] and _TOTAL.fullmatch(label := data[-1].cells[0]) and all(row.cells[0] != label for row in data[:-1]):
        notes.append(f"Line {data[-1].line} ({label!r}) is read as data. If it sums up the other rows, delete it.")
    width = max(len(row.cells) for row in (header, *data))
    return header.cells + [""] * (width - len(header.cells)), data, notes
