"""Comparing a stored output with a new one: numbers within a tolerance, and nothing that depends on the run."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from ..evidence.comparing import TOLERANCE

Verdict = Literal["same", "differs", ""]  # nothing, if the two cannot be compared

_ABOUT_THE_RUN = re.compile(
    r"(?im)^.*(\b(cpu|wall|run|elapsed|execution|total|computation|training)[ _]?times?\b|\belapsed\b|\btook\b|per loop|"
    r"\bit/s|\bs/it\b|\bETA\b|memory usage|\b(date|time) *[:=]|\d ?(ms|[uµn]s|secs?|seconds|minutes)\b|\bin [\d.]+ ?s\b|"
    r"\d+s/(step|epoch)|Warning\b|Populating the interactive).*$"
)
_ADDRESSES_AND_CLOCKS = re.compile(
    r"\[?<[\w.]+[^<>\n]*\bat 0x[0-9a-fA-F]+>\]?|\[?<(Figure|matplotlib|Axes|IPython|seaborn|Container|a list of|function|class)[^\n]*|"
    r"\b0x[0-9a-fA-F]{6,}L?|(\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d:\d\d([.,]\d+)?|(?<![\w.])(/[\w.@-]+){2,}|\x1b\[[\d;]*m"
)
# How a version of Python, numpy or pandas words the same value.
_NOTATION = re.compile(
    r"<BLANKLINE>|\bdtype[=:] *\S+|\bshape=\([^)]*\)|\bnp\.\w+(?=\()|\b[ub](?=['\"])|(?<=\d)L\b|\[\d+ rows x \d+ columns\]|"
    r"\b(array|matrix|set|frozenset|OrderedDict|dict_\w+|\w*Index)(?=\()|\b(Length|Freq|Name): \S+|\bnp\.|(?<=[ea])_\b|\s#\s.*"
)
_NUMBER = r"[-+]?(?:\d+\.(?!\.\.)\d*|\.\d+|\d+)(?:[eE][-+]?\d{1,5})?"
_TOKEN = re.compile(rf"(?<![\w.]){_NUMBER}(?:\.\.\.)?|\.\.\.|-?inf\b|\w+")
_MOST_TOKENS = 5000
_NEXT_TO_ZERO = Decimal("1e-10")
_ROUND_OFF = Decimal("1e-18"), Decimal("1e-13")


def _tokens(text: str) -> list[str]:
    for pattern in (_ABOUT_THE_RUN, _ADDRESSES_AND_CLOCKS, _NOTATION):
        text = pattern.sub(" ", text)
    return [token.replace("NaN", "nan") for token in _TOKEN.findall(text)[:_MOST_TOKENS]]


def _last_place(number: str) -> Decimal:
    """The value of a number's last digit, if it shows so many that it was probably rounded there."""
    digits, _, exponent = number.lower().partition("e")
    many = "." in digits and len(re.sub(r"\D", "", digits).lstrip("0")) >= 4
    decimals = len(digits.partition(".")[2])
    return Decimal(f"1e{int(exponent or 0) - decimals}") if many or decimals >= 6 else Decimal(0)


def _alike(want: str, got: str) -> bool:
    stored = want.removesuffix("...")
    if not (re.fullmatch(_NUMBER, stored) and re.fullmatch(_NUMBER, got)):
        return want == got
    if re.fullmatch(r"[-+\d]+", stored + got):
        return got.startswith(stored) if stored != want else stored.lstrip("+") == got.lstrip("+")
    old, new = Decimal(stored), Decimal(got)  # they may lie beyond what a float holds
    cut = Decimal(f"1e-{len(stored.partition('.')[2])}") if stored != want else Decimal(0)
    # What is left of a zero is noise, but two small numbers may both be measured, as p-values are.
    noise = (
        _NEXT_TO_ZERO if not (old and new) or _ROUND_OFF[0] < max(abs(old), abs(new)) < _ROUND_OFF[1] else Decimal(0)
    )
    rounding = max(_last_place(stored), _last_place(got)) * Decimal("0.51")
    return abs(old - new) <= max(cut, rounding, abs(old) * Decimal(TOLERANCE), noise)


def _match(want: Sequence[str], got: Sequence[str]) -> bool:
    """`...` in `want` stands for anything."""
    first, *rest = ([*part.split()] for part in re.split(r"(?:^| )\.\.\.(?= |$)", " ".join(want)))

    def fits(part: list[str], start: int) -> bool:
        return 0 <= start <= len(got) - len(part) and all(map(_alike, part, got[start : start + len(part)]))

    if not rest or not fits(first, 0):
        return not rest and len(first) == len(got) and fits(first, 0)
    place = len(first)
    for part in rest[:-1]:
        place = next((start + len(part) for start in range(place, len(got) + 1) if fits(part, start)), len(got) + 1)
    return place <= len(got) - len(rest[-1]) and fits(rest[-1], len(got) - len(rest[-1]))


def _in_any_order(want: str, got: str) -> bool:
    """Compare two dicts or sets item by item, since old Pythons print them in no fixed order."""

    def items(text: str) -> list[list[str]]:
        keyed = re.split(r"[{}]|,(?=\s*[^,:{}]*:)", text) if ":" in text else re.split(r"[{},]", text)
        return sorted(filter(None, map(_tokens, keyed)))

    stored, new = items(want), items(got)
    return len(stored) == len(new) and all(map(_match, stored, new))


def compare(want: str, got: str) -> Verdict:
    stored, new = _tokens(want), _tokens(got)
    if not set(stored) - {"..."}:
        return ""
    if _match(stored, new) or (re.search(r"\{|\bset\(", want) and _in_any_order(want, got)):
        return "same"
    # A library that shortens a long value does so at another place in each version.
    return "" if "..." in new and len(new) != len(stored) else "differs"


def has_a_value(text: str) -> bool:
    """Tell a result from a message such as "Done"."""
    return any(re.match(r"[-+.]?\d|True|False|nan$", token) for token in _tokens(text)) or bool(
        re.search(r"^\W*['\"]", text)
    )
