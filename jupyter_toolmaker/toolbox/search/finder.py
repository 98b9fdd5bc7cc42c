"""The one search: the tools that hold a query's words, and those nearest to it in words and meaning."""

import heapq
import logging
import threading
import time
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ...core.ranking import Index, words
from ...core.settings import Toolmaker
from ..catalog import Catalog, Listing

if TYPE_CHECKING:
    from .meaning import Meaning

_QUERY = 1000  # characters that count
_NEAREST = 10
_TURN = 1.0  # seconds for which the background keeps a search waiting
# These three were chosen on the tuning queries of benchmarks/search_queries.yaml.
_WORDS = 0.02  # what one point of BM25 is worth in cosine
_RELATED = 0.22  # the least nearness, for a tool that shares no word
_SHARE = 0.6  # of the best score
# Rare in docstrings and common in questions, so that BM25 would take them for telling.
_COMMON = """a about after all an and any are as at be been between by can could do does for from had has have
how i if in into is it its me my of on one or our should so than that the their them these they this those through
to up us was we were what when where which who why will with would you your"""
_FILLERS = frozenset(_COMMON.split())


class Finder:
    def __init__(self, settings: Toolmaker) -> None:
        self.catalog, self._settings, self._lock = Catalog(settings), settings, threading.Lock()
        self._held: dict[str, Listing] = {}
        self._listings: list[Listing] = []
        self._texts: list[str] = []
        self._index = Index()
        self._preparing: threading.Thread | None = None

    @cached_property
    def _meaning(self) -> "Meaning | None":
        if not (self._settings.search_by_meaning and all(map(find_spec, ("onnxruntime", "tokenizers")))):
            return None
        from .meaning import Meaning

        return Meaning(self._settings.cache_path / "search")

    def _catch_up(self) -> None:
        current = self.catalog.current()
        if current is self._held:
            return
        if any(current.get(listing.name) != listing for listing in self._listings):
            self._held, self._listings, self._texts, self._index = {}, [], [], Index()
        added = [listing for name, listing in current.items() if name not in self._held]
        for listing in added:
            self._listings.append(listing)
            self._texts.append(f"{listing.name} {listing.doc} {listing.source}".lower())
            self._index.add(f"{listing.name} {listing.name} {listing.doc} {listing.source}")
        self._held = current
        if self._meaning:
            self._meaning.hold([f"{x.name.replace('_', ' ').strip()}. {x.doc[:2000]}" for x in self._listings])

    def prepare(self) -> None:
        """Begin, in the background, the work that searches will need."""
        if not (self._preparing and self._preparing.is_alive()):
            # Not a daemon, which the interpreter would cut off inside the model. It ends by itself with the program.
            self._preparing = threading.Thread(target=self._prepare, name="toolmaker-search", daemon=False)
            self._preparing.start()

    def _prepare(self) -> None:
        while threading.main_thread().is_alive():
            with self._lock:
                self._catch_up()
                if not (self._listings and self._meaning and self._meaning.ready()):
                    return
                self._meaning.learn([0] * len(self._listings), _TURN)
                if not self._meaning.missing:
                    return
            time.sleep(0.02)  # a waiting search's chance at the lock

    def _nearness(self, query: str, urgency: list[float], seconds: float) -> list[float]:
        if not (self._listings and self._meaning and self._meaning.ready()):
            return [0.0] * len(self._listings)
        self._meaning.learn(urgency, seconds)
        if self._meaning.missing:
            if seconds > _TURN:
                logging.getLogger(__name__).warning(
                    "%d of the %d tools are new to the search, and were matched by words alone. Search again soon.",
                    len(self._meaning.missing), len(self._listings),
                )  # fmt: skip
            self.prepare()
        return self._meaning.nearness(query)

    def search(self, query: str, seconds: float = 10) -> list[Listing]:
        """Best first; with no query, all by name. `seconds` may be spent on the vectors of tools not seen before."""
        query = query.strip()[:_QUERY]
        if not query:
            return list(self.catalog.current().values())
        parts = query.lower().split()
        with self._lock:
            self._catch_up()
            listings = self._listings[:]
            shared = self._index.scores(" ".join(word for word in query.split() if word.lower() not in _FILLERS))
            # To the model, all signs and scripts that it does not know are alike.
            near = self._nearness(query, shared, seconds) if words(query) else [0.0] * len(listings)
            holding = list(range(len(listings)))
            for part in sorted(set(parts), key=len, reverse=True):
                holding = [number for number in holding if part in self._texts[number]]
        scores = {n: near[n] + _WORDS * shared[n] for n in range(len(listings)) if shared[n] or near[n] >= _RELATED}
        best = heapq.nlargest(_NEAREST, scores, key=lambda number: scores[number])
        found = {*holding, *(number for number in best if scores[number] >= _SHARE * scores[best[0]])}

        def rank(number: int) -> tuple[bool, bool, float, str]:
            name = listings[number].name.lower()
            named = all(part in name for part in parts)
            return name != "_".join(parts), not named, -scores.get(number, 0), name

        return [listings[number] for number in sorted(found, key=rank)]


_last: tuple[object, Finder] | None = None


def finder_for(settings: Toolmaker) -> Finder:
    """The same one while the settings stay as they are, so that a kernel's second search is quick."""
    global _last
    key = (settings.home_path, settings.shared_paths, settings.cache_path, settings.search_by_meaning)
    if not _last or _last[0] != key:
        _last = key, Finder(settings)
    return _last[1]
