"""Ranking passages of text by the words that they share with a query (BM25)."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

_STEM = 6


def words(text: str) -> list[str]:
    """Split text into crude word stems, so that `fitModel`, `fit_model` and "fit model" give the same ones."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", text)
    return [part.lower().removesuffix("s")[:_STEM] for part in parts if len(part) > 1]


class Index:
    """The word counts of some passages, computed once for many queries."""

    def __init__(self, passages: Iterable[str] = ()) -> None:
        self._sizes: list[int] = []
        self._counts: dict[str, dict[int, int]] = {}  # for each word, how often each passage has it
        for passage in passages:
            self.add(passage)

    def add(self, passage: str) -> None:
        count = Counter(words(passage))
        for word, times in count.items():
            self._counts.setdefault(word, {})[len(self._sizes)] = times
        self._sizes.append(count.total())

    def scores(self, query: str) -> list[float]:
        total = len(self._sizes)
        found, mean = [0.0] * total, sum(self._sizes) / max(total, 1) or 1
        for word, wanted in Counter(words(query)).items():
            holding = self._counts.get(word, {})
            weight = math.log(1 + (total - len(holding) + 0.5) / (len(holding) + 0.5)) * math.sqrt(wanted)
            for number, times in holding.items():
                found[number] += weight * times / (times + 1.2 * (0.25 + 0.75 * self._sizes[number] / mean))
        return found


def scores(query: str, passages: Sequence[str]) -> list[float]:
    return Index(passages).scores(query)


def best(query: str, passages: Sequence[str], room: int) -> list[str]:
    """The best passages that together fit in `room` characters, in their original order."""
    ranked, chosen = scores(query, passages), []
    for number in sorted(range(len(passages)), key=lambda number: -ranked[number]):
        if len(passages[number]) <= room:
            room -= len(passages[number])
            chosen.append(number)
    return [passages[number] for number in sorted(chosen)]


def split(text: str, size: int = 1200) -> list[str]:
    """Split text into passages of about `size` characters, at blank lines where there are any."""
    passages = [""]
    for paragraph in re.split(r"\n\s*\n", text):
        for start in range(0, len(paragraph), 2 * size):
            if len(passages[-1]) > size:
                passages.append("")
            passages[-1] += paragraph[start : start + 2 * size] + "\n\n"
    return [passage.strip() for passage in passages if passage.strip()]
