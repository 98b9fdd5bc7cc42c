"""Which of the stand-ins in `guest/toolboxes.m` some MATLAB code needs."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

_FLAGGED = r"""(?<![\w.]){}\s*\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*\))*\))*,\s*['"](all|omitnan)['"]"""
# Octave has these, so they are replaced only for code that shows this.
REPLACED_FOR = {
    "inputParser": r"\baddOptional\b",
    "hanning": r"\bhanning\s*\(",
    **{name: rf"\b{name}\s*\(" for name in ("ifft", "ifft2", "ifftn")},
    "waitbar": r"\bwaitbar\s*\(",
    "verLessThan": r"\bverLessThan\b",
    "corr": r"""(?i)\]\s*=\s*corr\s*\(|\bcorr\s*\(.*['"](type|rows)['"]""",
} | {name: _FLAGGED.format(name) for name in ("sum", "prod", "max", "min", "any", "all")}


@cache
def stand_ins() -> dict[str, str]:
    text = (Path(__file__).parent / "guest/toolboxes.m").read_text(encoding="utf-8")
    blocks = re.finditer(r"(?ms)^(?:classdef|function(?: (?:\[[^]]*\]|\w+) =)?) (\w+).*?^end\n", text)
    return {block[1]: block[0] for block in blocks}


def _calls(code: str, name: str) -> bool:
    if name in REPLACED_FOR:
        return bool(re.search(REPLACED_FOR[name], code))
    own = re.search(rf"(?m)^\s*function\b.*\b{name}\b|(?<![\w.]){name}\s*=(?!=)", code)
    return not own and bool(re.search(rf"(?<![\w.]){name}\b", code))


def called_by(codes: Iterable[str], defined: Collection[str]) -> list[str]:
    """The stand-ins that this code calls, other than the functions that its source has `defined`."""
    names = stand_ins().keys() - {*defined}
    return sorted({name for code in codes for name in names & {*re.findall(r"\w+", code), *REPLACED_FOR} if _calls(code, name)})  # fmt: skip


def files_for(names: Iterable[str]) -> dict[str, str]:
    """The text of each of these stand-ins, and of those that they call."""
    needed = list(names)
    for name in needed:
        used = stand_ins().keys() & {*re.findall(r"(?<![\w\"])\w+(?= ?\()", stand_ins()[name])}
        needed += sorted(used - {*needed, *REPLACED_FOR})
    return {name: stand_ins()[name] for name in needed}
