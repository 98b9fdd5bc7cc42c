"""Texts' vectors, kept in the cache so that each is computed once.

Each batch is a file that never changes, so processes share the folder with no lock, on a network file system too.
"""

import io
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...core.files import write_atomically
from .embedding import WIDTH

_ROW = np.dtype([("key", "S32"), ("vector", np.float16, WIDTH)])


class VectorCache:
    def __init__(self, folder: Path) -> None:
        self._folder, self._read = folder, set[Path]()
        self.known: dict[str, NDArray[np.float16]] = {}

    def read_new_files(self) -> None:
        for path in set(self._folder.glob("*.npy")) - self._read:
            self._read.add(path)
            with suppress(OSError, ValueError, EOFError, TypeError):  # a damaged batch is computed again
                rows = np.load(path).astype(_ROW, casting="no", copy=False)
                self.known.update(zip((key.decode() for key in rows["key"]), rows["vector"], strict=True))

    def add(self, vectors: Mapping[str, NDArray[np.float32]]) -> None:
        rows, content = np.array(list(vectors.items()), _ROW), io.BytesIO()
        self.known.update(zip(vectors, rows["vector"], strict=True))
        np.save(content, rows)
        path = self._folder / f"{uuid.uuid4().hex}.npy"
        self._read.add(path)
        with suppress(OSError):  # a full disk must not stop a search
            write_atomically(path, content.getvalue())
