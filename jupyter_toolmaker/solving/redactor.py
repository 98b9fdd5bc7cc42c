"""Keeping what the manager has seen of the user's data out of what it passes on: to the web agent, and into a stub."""

import re

from ..core.record import Spec

_MOST_DIGITS = 3  # a number with more digits, or a word with more letters, does not match the data by chance
_MOST_LETTERS = 6


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+(?:\.\d+)?", text.casefold()))


class Redactor:
    def __init__(self, question: str, previews: list[str]) -> None:
        """The words of the question are not secret, since the user wrote them."""
        self._asked = _words(question)
        self._seen = _words("\n".join(previews)) - self._asked
        # A preview begins with a name and, for a table, its columns, which a general example may well share.
        self._values = _words("\n".join(line for text in previews for line in text.split("\n")[2:])) - self._asked

    def saw(self, text: str) -> None:
        self._seen |= _words(text) - self._asked

    def for_the_web(self, text: str) -> str:
        """The text without any word that was seen in the data."""
        return " ".join(word for word in text.split() if not _words(word) & self._seen)

    def copied(self, stub: Spec) -> list[str]:
        """What a stub copies from the data: long numbers anywhere in it, and long words in its examples' strings."""
        numbers = {w for w in _words(stub.text) & self._seen if len(re.sub(r"\D", "", w).strip("0")) > _MOST_DIGITS}
        strings = re.findall(r"""'[^'\n]*'|"[^"\n]*\"""", "\n".join(example.source for example in stub.examples))
        return sorted(numbers | {w for w in _words(" ".join(strings)) & self._values if len(w) > _MOST_LETTERS})
