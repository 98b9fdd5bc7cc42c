"""The result cache: a call is answered from it if the tool, the arguments and the input files' content are the same."""

import hashlib
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ..core.files import current_status, file_hash, may_change_unseen, write_atomically
from ..sandbox.guest import codec
from ..sandbox.time_zone import time_zone
from .calls import Call, Outcome

_FORMAT = 2  # the version of the cache's keys


@lru_cache(2**16)
def _hashed(path: Path, stamp: tuple[int, ...]) -> str:
    return file_hash(path)


def _content(path: Path) -> object:
    if path.is_dir():
        entries = sorted(Path(parent, name) for parent, folders, files in os.walk(path) for name in folders + files)
        return [(str(e.relative_to(path)), os.path.realpath(e) if e.is_dir() else _content(e)) for e in entries]
    if not path.is_file():
        return None
    if may_change_unseen(status := current_status(path)):
        return file_hash(path)
    return _hashed(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def folder_state(folders: Sequence[Path], apart: Collection[Path]) -> str:
    """A hash of the folders that a tool may read whole. They may be vast, so only their files' sizes and times count."""
    state = hashlib.sha256()
    for parent, inner, names in (found for folder in folders for found in os.walk(folder)):
        inner[:] = sorted(name for name in inner if Path(parent, name) not in apart and name != "toolmaker-output")
        state.update(ascii((parent, inner)).encode())
        for name in sorted(names):
            with suppress(FileNotFoundError):
                status = os.stat(os.path.join(parent, name))
                state.update(os.urandom(8) if may_change_unseen(status) else b"")
                state.update(ascii((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return state.hexdigest()


def _key(call: Call, output_dir: Path | None, folders: str) -> str:
    view, arguments = call.view, call.arguments
    inputs = sorted(view.inputs.keys() - set(view.whole) | view.named) if view.cwd else [m.host for m in call.mounts]
    asked = {
        "format": _FORMAT, "args": arguments.args, "kwargs": sorted(arguments.kwargs.items()), "zone": time_zone(),
        "inputs": [(path, _content(Path(path))) for path in inputs], "links": sorted(view.links.items()),
        "outputs": sorted(view.outputs), "folder": output_dir, "folders": folders, "cwd": view.cwd,
        "mounts": [mount.name for mount in call.mounts],
    }  # fmt: skip
    key = hashlib.sha256()
    for piece in codec.pack(asked, encoder=arguments.encoder()):
        key.update(piece)
    return key.hexdigest()


def cached_call(
    folder: Path, call: Call, output_dir: Path | None, folders: str, perform: Callable[[], Outcome]
) -> Outcome:
    """Return the cached outcome, or else call `perform` and cache that.

    An entry holds only while the files that its call wrote are as it left them. An error is not kept, nor a call that
    changed its arguments.
    """
    key = _key(call, output_dir, folders)
    entry = folder / key[:2] / key[2:]
    try:
        kept = codec.unpacked(entry.read_bytes())
        whole = all(map(os.path.lexists, kept["made"]))
        if whole and all(_content(path) == content for path, content in kept["files"].items()):
            return Outcome(kept["result"], list(kept["files"]), kept["figures"], notes=kept["notes"])
    except (OSError, EOFError, ValueError, TypeError, ImportError):
        pass  # It is missing or damaged, and either way is made anew.
    outcome = perform()
    if not outcome.changed:
        fields = {"result": outcome.result, "figures": outcome.figures, "notes": outcome.notes}
        fields["files"] = {path: _content(path) for path in outcome.files}
        fields["made"] = list(filter(os.path.lexists, call.view.outputs))
        try:
            content = codec.packed(fields, exact=True)
        except codec.CodecError:
            return replace(outcome, notes=[*outcome.notes, "Its result has a handle, and so was not cached."])
        folder.mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(entry, content)
    return outcome
