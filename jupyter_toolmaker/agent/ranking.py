"""Which passages bear on a task, by the words they share with it (BM25)."""

import math
import re
from collections import Counter
from collections.abc import Sequence

_STEM = 6


def words(text: str) -> list[str]:
    """`fitModel`, `fit_model` and "fit model" alike, cut to a crude stem."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", text)
    return [part.lower().removesuffix("s")[:_STEM] for part in parts if len(part) > 1]


def scores(query: str, passages: Sequence[str]) -> list[float]:
    counts = [Counter(words(passage)) for passage in passages]
    wanted, mean = Counter(words(query)), sum(c.total() for c in counts) / max(len(counts), 1) or 1
    holding = Counter(word for count in counts for word in count.keys() & wanted.keys())
    rarity = {word: math.log(1 + (len(counts) - n + 0.5) / (n + 0.5)) for word, n in holding.items()}

    def score(count: Counter[str]) -> float:
        damping = 1.2 * (0.25 + 0.75 * count.total() / mean)
        return sum(
            rarity[w] * math.sqrt(wanted[w]) * count[w] / (count[w] + damping) for w in count.keys() & wanted.keys()
        )

    return [score(count) for count in counts]


def best(query: str, passages: Sequence[str], room: int) -> list[str]:
    """The best passages that fit in `room` characters, in their own order."""
    ranked, chosen = scores(query, passages), []
    for number in sorted(range(len(passages)), key=lambda number: -ranked[number]):
        if len(passages[number]) <= room:
            room -= len(passages[number])
            chosen.append(number)
    return [passages[number] for number in sorted(chosen)]


def split(text: str, size: int = 1200) -> list[str]:
    """Passages of about `size` characters that end at blank lines where there are any."""
    passages = [""]
    for paragraph in re.split(r"\n\s*\n", text):
        for start in range(0, len(paragraph), 2 * size):
            if len(passages[-1]) > size:
                passages.append("")
            passages[-1] += paragraph[start : start + 2 * size] + "\n\n"
    return [passage.strip() for passage in passages if passage.strip()]
