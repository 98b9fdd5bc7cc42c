"""Search by meaning: the similarity of a query to each text that has been embedded so far."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...core.lock import digest
from .embedding import REVISION, WIDTH, Model, fetched
from .vectors import VectorCache

_BATCH = 200


class MeaningIndex:
    def __init__(self, folder: Path) -> None:
        self._folder, self._vectors = folder, VectorCache(folder / f"vectors-{REVISION[:8]}")
        self._model: Model | None = None
        self._broken = False
        self.set_texts([])

    def set_texts(self, texts: Sequence[str]) -> None:
        self._texts, self._keys = texts, [digest(text.encode(errors="replace"))[:32] for text in texts]
        self._matrix = np.zeros((len(texts), WIDTH), np.float32)
        self._typical = np.zeros(len(texts), np.float32)
        self.missing = set(range(len(texts)))

    def ready(self) -> bool:
        if not self._model and not self._broken:
            try:
                paths = fetched(self._folder)
                self._model = Model(*paths) if paths else None
            except Exception as error:  # onnxruntime's errors have no common class
                self._broken = True
                logging.getLogger(__name__).warning(
                    "Searches go by words alone, since the embedding model does not load (%s). Delete %s, or install "
                    "jupyter-toolmaker[search] again.", error, self._folder,
                )  # fmt: skip
        return self._model is not None

    def embed_missing(self, urgency: Sequence[float], seconds: float) -> None:
        """Load or compute the missing vectors, the most urgent first, for at most `seconds`."""
        assert self._model
        if not self.missing:
            return
        self._vectors.read_new_files()
        deadline, new = time.monotonic() + seconds, dict[str, NDArray[np.float32]]()
        for number in sorted(self.missing, key=lambda number: -urgency[number]):
            key = self._keys[number]
            if key not in self._vectors.known and key not in new and time.monotonic() < deadline:
                new[key] = self._model.embed(self._texts[number])
                if len(new) == _BATCH:
                    self._vectors.add(new)
                    new = {}
        if new:
            self._vectors.add(new)
        for number in [number for number in self.missing if self._keys[number] in self._vectors.known]:
            self._matrix[number] = self._vectors.known[self._keys[number]]
            self.missing.remove(number)
        if held := len(self._keys) - len(self.missing):
            self._typical = self._cosines(self._matrix.sum(axis=0) / held)
            self._typical -= self._typical.sum() / held
            self._typical[list(self.missing)] = 0

    def _cosines(self, vector: NDArray[np.float32]) -> NDArray[np.float32]:
        # Not `@`, whose threads take longer to wake on a busy machine than the sum does.
        return np.asarray(np.einsum("ij,j->i", self._matrix, vector))

    def similarities(self, query: str) -> list[float]:
        """Each text's cosine with the query, lowered for a text like all the others, which is near to any query."""
        assert self._model
        return list((self._cosines(self._model.embed(query)) - self._typical).tolist())
