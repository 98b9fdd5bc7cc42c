"""Fetching and running the small embedding model. A slow download never holds up a search for long."""

import logging
import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...core.files import write_atomically
from ...errors import DownloadError

NAME, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
WIDTH = 384
# Each file's hash, and the seconds that a search waits for it. The small one tells soon whether there is a network.
_FILES = {
    "tokenizer.json": ("da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0", 4),
    "onnx/model_quantized.onnx": ("afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1", 60),
}
_RETRY_SECONDS = 3600
_TOKENS = 256

log = logging.getLogger(__name__)


def _download(folder: Path, name: str, sha256: str) -> None:
    from ...core.downloads import download
    from ...sandbox.environments.assets import hub_url

    with suppress(DownloadError, OSError):
        download(folder, f"{hub_url()}/{NAME}/resolve/{REVISION}/{name}", sha256)


def fetched(folder: Path) -> list[Path] | None:
    """The paths of the tokenizer and the weights, or None if they cannot be fetched. That is tried once an hour."""
    paths = [folder / "downloads" / sha256 / Path(name).name for name, (sha256, _) in _FILES.items()]
    if all(path.is_file() for path in paths):
        return paths
    tried = folder / "tried"
    offline = os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")
    if offline or (tried.exists() and time.time() - tried.stat().st_mtime < _RETRY_SECONDS):
        return None
    log.warning("Fetching %s (23 MB), once, to search by meaning.", NAME)
    for path, (name, (sha256, seconds)) in zip(paths, _FILES.items(), strict=True):
        # In a thread, since a firewall that drops packets holds a request for minutes.
        thread = threading.Thread(target=_download, args=(folder, name, sha256), daemon=True)
        thread.start()
        deadline = time.monotonic() + seconds
        while thread.is_alive() and time.monotonic() < deadline:
            if not threading.main_thread().is_alive():
                return None
            thread.join(0.1)
        if not path.is_file():
            write_atomically(tried, b"")
            log.warning("It has not arrived, so searches go by words alone. It is tried again in an hour.")
            return None
    return paths


class Model:
    def __init__(self, tokenizer: Path, weights: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # its official builds report to their maker
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # it runs beside the user's work, often on a shared login node
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        editable = Tokenizer.from_file(tokenizer)
        editable.padding, editable.truncation = None, Truncation(_TOKENS)
        self._tokenizer = editable.compile()

    def embed(self, text: str) -> NDArray[np.float32]:
        """Embed one text as a unit vector. No batches, since a quantised model's numbers depend on the whole batch."""
        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, given)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
