"""Turning what was typed into a value. It is parsed, never run, and where it could mean two things the user is asked."""

import json
import re
from contextlib import suppress
from typing import Any

from ..core import syntax
from ..core.table_columns import Unclear, is_number, marks_of, number

_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_DIGITS = r"[-+−]?\d[\d.eE+-]*"
_RUN = re.compile(rf"{_DIGITS}(?:,\s*{_DIGITS})+")  # numbers with commas between them, inside one pair of brackets
_BRACKETS = re.compile(r"\[([^][]*)\]|\(([^()]*)\)")


def literal(text: str) -> Any:
    """A Python literal or JSON. Raises ValueError for anything else."""
    for parse in (syntax.literal, json.loads):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    raise ValueError(text)


def _inside(text: str) -> str:
    return found[1] or found[2] or "" if (found := _BRACKETS.fullmatch(text)) else text


def _ask(text: str, readings: list[Any]) -> Unclear:
    written = list(dict.fromkeys(map(repr, readings)))
    return Unclear(
        f"{text[:60]!r} may mean {' or '.join(one[:60] for one in written)}. Write decimals with a point.",
        {one if len(one) <= 40 else f"{one[:40]}…": one for one in written},
    )


def _numbers(text: str, words: list[str]) -> list[int | float]:
    if not (marks := marks_of(words)):
        raise ValueError(text)
    if marks[1:] and any("," in word for word in words):
        raise _ask(text, [[number(word, mark) for word in words] for mark in marks])
    return [number(word, marks[0]) for word in words]


def one_number(text: str) -> int | float:
    try:
        return _numbers(text, [text])[0]
    except Unclear:
        raise _ask(text, [number(text, mark) for mark in ".,"]) from None


def _refuse_decimal_commas(text: str) -> None:
    """In `1,5, 2,5` and in `0,5`, Python would take each decimal comma for the end of a number."""
    for run in _RUN.findall(_QUOTED.sub("''", text)):
        words = re.split(r",\s+", run)
        alone = run == text and is_number(run)
        if (words[1:] or alone) and any("," in word for word in words) and (marks := marks_of(words)):
            if run != _inside(text).strip():
                raise Unclear(f"The commas in {run[:60]!r} may be decimal commas. Write decimals with a point, and a space after each comma.")  # fmt: skip
            decimals = [[number(word, mark) for word in words] for mark in marks]
            raise _ask(text, [*decimals, [number(part.strip(), ".") for part in run.split(",")]])


def any_value(text: str) -> Any:
    """A literal, or numbers with spaces or semicolons between them, as a column that is pasted from a spreadsheet."""
    _refuse_decimal_commas(text)
    with suppress(ValueError):
        return literal(text)
    inside = _inside(text).strip()
    words = [word.strip() for word in re.split(r";" if ";" in inside else r",?\s+", inside.rstrip(";,"))]
    if not words[1:] or any(re.fullmatch(r"0\d+", word) for word in words):  # as in `1 000`
        raise ValueError(text)
    return _numbers(text, words)


def texts(text: str) -> list[str]:
    """A list of texts, with or without quotes. Without them, `007` and `1E3` stay as they are."""
    with suppress(ValueError):
        if isinstance(value := literal(text), str | list | tuple) and all(isinstance(one, str) for one in value):
            return [value] if isinstance(value, str) else list(value)
    if re.search(r"""[][{}"]|(^|\s)'""", inside := _inside(text)):
        raise ValueError(text)
    return [
        word.strip() for word in re.split(r"[;\t\n]" if re.search(r"[;\t\n]", inside) else ",", inside) if word.strip()
    ]
