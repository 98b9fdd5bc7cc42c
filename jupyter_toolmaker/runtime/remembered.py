"""The result cache: a call is answered from it if the tool, the arguments and the input files' content are the same."""

import hashlib
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from ..files import file_hash, write_atomically
from .calls import Call, Outcome
from .guest import codec

_FORMAT = 1


@lru_cache(2**16)
def _hashed(path: Path, stamp: tuple[int, ...]) -> str:
    return file_hash(path)


def _content(path: Path) -> object:
    if path.is_dir():
        files = sorted(Path(parent, name) for parent, _, names in os.walk(path) for name in names)
        return [(str(file.relative_to(path)), _content(file)) for file in files]
    if not path.is_file():
        return None
    status = path.stat()
    return _hashed(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _key(call: Call, output_dir: Path | None) -> str:
    asked = {
        "format": _FORMAT, "args": call.args, "kwargs": sorted(call.kwargs.items()), "outputs": call.files.outputs,
        "inputs": [_content(path) for path in call.files.read], "folder": output_dir,
    }  # fmt: skip
    key = hashlib.sha256()
    for piece in codec.pack(asked):
        key.update(piece)
    return key.hexdigest()


def remembered(folder: Path, call: Call, output_dir: Path | None, perform: Callable[[], Outcome]) -> Outcome:
    """An entry holds only while the files that its call wrote are as it left them. An error is not kept."""
    try:
        key = _key(call, output_dir)
    except codec.CodecError:
        return perform()  # which says what is wrong with the argument
    entry = folder / key[:2] / key[2:]
    try:
        kept = codec.unpacked(entry.read_bytes())
        if all(_content(path) == content for path, content in kept["files"].items()):
            return Outcome(kept["result"], list(kept["files"]), kept["figures"])
    except (OSError, EOFError, ValueError, TypeError):
        pass  # It is missing or damaged, and either way is made anew.
    outcome = perform()
    files = {path: _content(path) for path in outcome.files}
    folder.mkdir(0o700, parents=True, exist_ok=True)
    write_atomically(entry, codec.packed({"result": outcome.result, "files": files, "figures": outcome.figures}))
    return outcome
