"""Deciding what a column of text holds: numbers, with which decimal mark, or IDs and words."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from ..errors import ArgumentError

MARKS = {".": "a decimal point", ",": "a decimal comma"}
_SPACES = " \u00a0\u202f\u2009'’"  # these group thousands whatever the decimal mark is
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+−]?\d+)?"
        rf"|[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+(?:[{mark}]\d*)?|(?i:inf|infinity))",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_AS_PYTHON = {mark: str.maketrans(f"{mark}−", ".-", other + _SPACES) for mark, other in (".,", ",.")}
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "-nan", "-NaN", "NULL"}
NO_NUMBER = _MISSING | {"None", "null"}  # among words these are words, such as the treatment "None"
_WHOLE, _PADDED, _CODE = re.compile(r"[-+]?\d+"), re.compile(r"0\d+(E\d+)?"), re.compile(r"\d+E\d+")
_ID = re.compile(r"(?i:(?<![a-z])(id|barcode|accession)s?)$|[a-z]I[Dd]$")
_LABEL = re.compile(r"(?i)(?<![a-z])(sample|well|clone|strain|name|code|label|plate)s?$")
_WITH_A_SIGN = re.compile(r"[<>≤≥$€£] ?[-\d.,]+|[-\d.,]+ ?[%€]")


class Unclear(ArgumentError):
    """An input that can be read in more ways than one. `choices` has a label for each, and what to give for it."""

    def __init__(self, cause: str, choices: Mapping[str, Any] | None = None) -> None:
        self.cause, self.choices = cause, dict(choices or {})
        super().__init__("\n".join([cause, *(f"  {label}: {given}" for label, given in self.choices.items())]))


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def marks_of(texts: Collection[str]) -> str:
    """The decimal marks with which all of these are numbers."""
    return "".join(mark for mark, pattern in _NUMBER.items() if all(map(pattern.fullmatch, texts)))


def number(text: str, mark: str) -> int | float:
    plain = text.translate(_AS_PYTHON[mark])
    return int(plain) if _WHOLE.fullmatch(plain) else float(plain)


@dataclass
class Column:
    name: str
    cells: Sequence[str]
    lines: Sequence[int]
    kind: Literal["number", "true or false", "text"] = "text"
    mark: str = ""  # the decimal mark, if a cell has a point or a comma
    notes: list[str] = field(default_factory=list)

    @cached_property
    def _filled(self) -> list[str]:
        return [cell for cell in dict.fromkeys(self.cells) if cell not in NO_NUMBER]

    @cached_property
    def marks(self) -> str:
        return marks_of(self._filled)

    def _place(self, cell: str) -> str:
        return f"{cell[:40]!r} in line {self.lines[self.cells.index(cell)]}"

    def _first(self, pattern: re.Pattern[str]) -> str:
        return next(filter(pattern.fullmatch, self._filled), "")

    def _holds_ids(self) -> bool:
        """Whether reading its cells as numbers would change what they name."""
        if any("." in cell or "," in cell for cell in self._filled):
            return bool(_ID.search(self.name))
        if self._first(_PADDED):
            return True
        others = [cell for cell in self._filled if not _WHOLE.fullmatch(cell)]
        if not others:
            exact = 2**53 if not NO_NUMBER.isdisjoint(self.cells) else 2**63  # a gap makes floats of the rest
            return any(len(cell) > 20 or abs(int(cell)) >= exact for cell in self._filled if len(cell) > 15)
        if _ID.search(self.name):
            return True
        if not all(map(_CODE.fullmatch, others)):
            return False
        if _LABEL.search(self.name):
            return True
        raise Unclear(
            f"Column `{self.name}` has {self._place(others[0])}, which may be an ID or the number {float(others[0]):g}.",
            {"They are IDs": {"text": (self.name,)}, "They are numbers": {"numbers": (self.name,)}},
        )

    def _note_text(self, cell: str, expected: bool) -> None:
        if not expected:
            self.notes.append(f"Column `{self.name}` is read as text and not as numbers, for {self._place(cell)}.")

    def classify(self, as_numbers: bool) -> None:
        """Set `kind`. With `as_numbers`, the user has said that it holds numbers."""
        if self.marks:
            self.kind = "number" if as_numbers or not self._holds_ids() else "text"
            if self.kind == "text" and (padded := self._first(_PADDED)):
                self._note_text(padded, expected=bool(_ID.search(self.name) or _LABEL.search(self.name)))
            return
        words = [cell for cell in self._filled if not is_number(cell)]
        if not words:
            point, comma = (next(c for c in self._filled if not _NUMBER[other].fullmatch(c)) for other in ",.")
            raise Unclear(
                f"Column `{self.name}` mixes decimal marks: {self._place(point)} and {self._place(comma)}. "
                "Use one of them throughout.",
                {"They are text": {"text": (self.name,)}},
            )
        if as_numbers:
            raise Unclear(f"Column `{self.name}` has {self._place(words[0])}, which is no number. Mend or empty it.")
        if all(cell.lower() in ("true", "false") for cell in self._filled):
            self.kind = "true or false"
        elif 2 * sum(map(is_number, self.cells)) >= sum(map(bool, self.cells)) or all(map(_WITH_A_SIGN.fullmatch, words)):  # fmt: skip
            self._note_text(words[0], expected=bool(_ID.search(self.name)))
        elif absent := next((cell for cell in self.cells if cell and cell in _MISSING), ""):
            self.notes.append(f"In column `{self.name}`, {self._place(absent)} is read as a missing value.")

    def choose_mark(self, given: str, elsewhere: Collection[str], separator: str) -> None:
        """Set `mark`. `elsewhere` are the marks that the table's other columns are certain of."""
        if not (cell := next((cell for cell in self._filled if "." in cell or "," in cell), "")):
            return
        if len(self.marks) == 1 or given:
            self.mark = self.marks if len(self.marks) == 1 else given
            return
        # Every cell is like 1.234 or 1,234. Spreadsheets use semicolons where the comma is the decimal mark.
        written, usual = "." if "." in cell else ",", "," if separator == ";" else "."
        if len(elsewhere) != 1 and written != usual:
            raise Unclear(
                f"Column `{self.name}` has {self._place(cell)}, which may be {number(cell, '.')} or {number(cell, ',')}.",
                {f"It is {number(cell, mark)}": {"decimal": mark} for mark in MARKS},
            )
        self.mark = next(iter(elsewhere)) if len(elsewhere) == 1 else usual
        if self.mark != written or (self.mark == "," and not elsewhere):
            self.notes.append(f"In column `{self.name}`, {self._place(cell)} is read as {number(cell, self.mark)}.")

    def values(self, count: int | None = None) -> list[Any]:
        """The first `count` cells, or all, with NaN for a missing one."""
        cells, nan = self.cells[:count], float("nan")
        if self.kind == "text":
            return [nan if cell in _MISSING else cell for cell in cells]
        if self.kind == "number":
            if self.mark == ".":
                with suppress(ValueError):  # most columns are plain, and this is ten times as fast
                    return list(map(float, cells))
            return [nan if cell in NO_NUMBER else number(cell, self.mark or ".") for cell in cells]
        return [nan if cell in NO_NUMBER else cell.lower() == "true" for cell in cells]

    @property
    def missing(self) -> int:
        return sum(map((_MISSING if self.kind == "text" else NO_NUMBER).__contains__, self.cells))
