"""Searching for tools: those that contain a query's words, and those nearest to it in words and meaning."""

import heapq
import logging
import re
import threading
import time
from collections import Counter
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ...core.ranking import Index, words
from ...core.settings import Toolmaker
from ...core.spelling import slips
from ...core.texts import printable
from ..catalog import Catalog, Listing

if TYPE_CHECKING:
    from .meaning import MeaningIndex

_QUERY_CHARACTERS = 1000
_NEAREST = 10
_BATCH_SECONDS = 1.0  # how long the background thread holds the lock, and so may keep a search waiting
# These three were chosen on the tuning queries of benchmarks/search_queries.yaml.
_WORD_WEIGHT = 0.02  # what one point of BM25 is worth in cosine
_MIN_SIMILARITY = 0.22  # for a tool that shares no word with the query
_MIN_SHARE = 0.6  # a match needs this fraction of the best score
# Rare in docstrings and common in questions, so BM25 would give them too much weight.
_COMMON = """a about after all an and any are as at be been between by can could do does for from had has have
how i if in into is it its me my of on one or our should so than that the their them these they this those through
to up us was we were what when where which who why will with would you your"""
_STOP_WORDS = frozenset(_COMMON.split())
_WORD = re.compile(r"[^\W\d_]{4,}")  # in a shorter one, a slip cannot be told from another word
_MOST_CORRECTED = 12


class Finder:
    def __init__(self, settings: Toolmaker) -> None:
        self.catalog, self._settings, self._lock = Catalog(settings), settings, threading.Lock()
        self._indexed: dict[str, Listing] = {}
        self._listings: list[Listing] = []
        self._texts: list[str] = []
        self._index = Index()
        self._vocabulary: Counter[str] | None = None  # made for the first misspelling
        self._preparing: threading.Thread | None = None

    @cached_property
    def _meaning(self) -> "MeaningIndex | None":
        if not (self._settings.search_by_meaning and all(map(find_spec, ("onnxruntime", "tokenizers")))):
            return None
        from .meaning import MeaningIndex

        return MeaningIndex(self._settings.cache_path / "search")

    def _update_index(self) -> None:
        current = self.catalog.current()
        if current is self._indexed:
            return
        if any(current.get(listing.name) != listing for listing in self._listings):
            self._indexed, self._listings, self._texts, self._index = {}, [], [], Index()
        added = [listing for name, listing in current.items() if name not in self._indexed]
        for listing in added:
            self._listings.append(listing)
            self._texts.append(f"{listing.name} {listing.doc} {listing.source}".lower())
            self._index.add(f"{listing.name} {listing.name} {listing.doc} {listing.source}")
        self._indexed, self._vocabulary = current, None
        if self._meaning:
            self._meaning.set_texts([f"{x.name.replace('_', ' ').strip()}. {x.doc[:2000]}" for x in self._listings])

    def prepare(self) -> None:
        """Start indexing and embedding the tools in the background, so that later searches are quick."""
        if not (self._preparing and self._preparing.is_alive()):
            # Not a daemon, which the interpreter would cut off inside the model. It ends by itself with the program.
            self._preparing = threading.Thread(target=self._prepare, name="toolmaker-search", daemon=False)
            self._preparing.start()

    def _prepare(self) -> None:
        while threading.main_thread().is_alive():
            with self._lock:
                self._update_index()
                if not (self._listings and self._meaning and self._meaning.ready()):
                    return
                self._meaning.embed_missing([0] * len(self._listings), _BATCH_SECONDS)
                if not self._meaning.missing:
                    return
            time.sleep(0.02)  # let a waiting search take the lock

    def _similarities(self, query: str, urgency: list[float], seconds: float) -> list[float]:
        if not (self._listings and self._meaning and self._meaning.ready()):
            return [0.0] * len(self._listings)
        self._meaning.embed_missing(urgency, seconds)
        if self._meaning.missing:
            if seconds > _BATCH_SECONDS:
                logging.getLogger(__name__).warning(
                    "%d of the %d tools are new to the search, and were matched by words alone. Search again soon.",
                    len(self._meaning.missing), len(self._listings),
                )  # fmt: skip
            self.prepare()
        return self._meaning.similarities(query)

    def search(self, query: str, seconds: float = 10) -> list[Listing]:
        """The matches, best first, or all tools if the query is empty. Embedding new tools may take `seconds`."""
        query = query.strip()[:_QUERY_CHARACTERS]
        if not query:
            return list(self.catalog.current().values())
        parts = query.lower().split()
        with self._lock:
            self._update_index()
            listings = self._listings[:]
            bm25 = self._index.scores(" ".join(word for word in query.split() if word.lower() not in _STOP_WORDS))
            # To the model, all signs and scripts that it does not know are alike.
            near = self._similarities(query, bm25, seconds) if words(query) else [0.0] * len(listings)
            containing = list(range(len(listings)))
            for part in sorted(set(parts), key=len, reverse=True):
                containing = [number for number in containing if part in self._texts[number]]
        scores = {
            n: near[n] + _WORD_WEIGHT * bm25[n] for n in range(len(listings)) if bm25[n] or near[n] >= _MIN_SIMILARITY
        }
        best = heapq.nlargest(_NEAREST, scores, key=lambda number: scores[number])
        found = {*containing, *(number for number in best if scores[number] >= _MIN_SHARE * scores[best[0]])}

        def rank(number: int) -> tuple[bool, bool, float, str]:
            name = listings[number].name.lower()
            named = all(part in name for part in parts)
            return name != "_".join(parts), not named, -scores.get(number, 0), name

        return [listings[number] for number in sorted(found, key=rank)]

    def _respelt(self, word: str) -> str:
        """The word, or if no tool has it, the tools' commonest that is one slip away, or two in a long word."""
        stem = re.sub(r"(?<=...)(s|es|ed|ing)$", "", word)
        if word in _STOP_WORDS or any(stem in text for text in self._texts):
            return word
        known = self._vocabulary = self._vocabulary or Counter(_WORD.findall(" ".join(self._texts)))
        most, letters = 1 + (len(word) > 7), set(word)
        likely = (one for one in known if abs(len(one) - len(word)) <= most and len(letters - set(one)) <= most)
        distance, _, best = min(((slips(word, one), -known[one], one) for one in likely), default=(0, 0, word))
        return best if distance <= most else word

    def corrected(self, query: str) -> str:
        """The query in the tools' own spelling, if it looks misspelt, or else ""."""
        query = query.strip()[:_QUERY_CHARACTERS].lower()
        typed = [word for word in dict.fromkeys(_WORD.findall(query)) if word not in _STOP_WORDS][:_MOST_CORRECTED]
        with self._lock:
            self._update_index()
            meant = {word: self._respelt(word) for word in typed}
            if list(meant.values()) == typed:
                return ""
            # A word that no tool has is often a right one, so a query that finds something needs better grounds.
            one_tool_fits = any(all(word in text for word in meant.values()) for text in self._texts)
            if not one_tool_fits and any(self._index.scores(" ".join(typed))):
                return ""
        return _WORD.sub(lambda word: meant.get(word[0], word[0]), query)

    def guess(self, query: str) -> str:
        """The sentence that offers the corrected query, or ""."""
        return f'Did you mean "{printable(meant)}"?' if (meant := self.corrected(query)) else ""


_last: tuple[object, Finder] | None = None


def finder_for(settings: Toolmaker) -> Finder:
    """Return the same `Finder` while the settings are unchanged, so that a kernel's second search is quick."""
    global _last
    key = (settings.home_path, settings.shared_paths, settings.cache_path, settings.search_by_meaning)
    if not _last or _last[0] != key:
        _last = key, Finder(settings)
    return _last[1]
