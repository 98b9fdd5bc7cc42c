"""Keeping what the manager has seen of the user's data out of what it passes on: to the web agent, and into a stub."""

import re

from ..core.record import Spec

_MOST_DIGITS = 3  # a number with more, or a word with more letters, is not made up alike by chance
_MOST_LETTERS = 6


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+(?:\.\d+)?", text.casefold()))


class Redactor:
    def __init__(self, question: str, previews: list[str]) -> None:
        """What the user wrote in the question may be passed on."""
        self._asked = _words(question)
        self._seen = _words("\n".join(previews)) - self._asked
        # A preview begins with a name and, for a table, its columns, which a general example may well share.
        self._values = _words("\n".join(line for text in previews for line in text.split("\n")[2:])) - self._asked

    def saw(self, text: str) -> None:
        self._seen |= _words(text) - self._asked

    def for_the_web(self, text: str) -> str:
        return " ".join(word for word in text.split() if not _words(word) & self._seen)

    def copied(self, stub: Spec) -> list[str]:
        """The data's particular numbers anywhere in the stub, and its particular words in its examples' strings."""
        numbers = {w for w in _words(stub.text) & self._seen if len(re.sub(r"\D", "", w).strip("0")) > _MOST_DIGITS}
        strings = re.findall(r"""'[^'\n]*'|"[^"\n]*\"""", "\n".join(example.source for example in stub.examples))
        return sorted(numbers | {w for w in _words(" ".join(strings)) & self._values if len(w) > _MOST_LETTERS})
