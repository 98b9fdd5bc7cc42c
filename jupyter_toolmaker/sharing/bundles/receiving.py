"""Importing a bundle. Everything is checked first, then the cache is filled, and the toolbox changes last."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ...core.files import file_hash, publish, remove_tree, staging, write_atomically
from ...core.lock import Lock, digest
from ...core.options import Options
from ...core.record import Record
from ...core.settings import Toolmaker
from ...sandbox.environments.bundled_files import carried_folder
from ...sandbox.environments.file_locks import using_cache
from ...sources.trees import content_hash
from ...toolbox.store import Toolbox, decode_record, encode_record
from .archive import damaged, files_under, read_parts
from .contents import is_local
from .recorded import MAX_DATA, Recorded, check_recorded, read_recorded, recorded_parts
from .trust import check_grants, check_record

_MAX_RECORD = 64 * 2**20


@dataclass(frozen=True)
class CheckedBundle:
    """A bundle that has been checked. Its files are in `folder` until the `unpacking` block ends."""

    record: Record
    recorded: Recorded
    folder: Path


@contextmanager
def unpacking(bundle: Path | bytes, settings: Toolmaker) -> Iterator[Path]:
    with using_cache(settings), staging(settings.cache_path / "sources") as folder:
        read_parts(bundle, folder)
        yield folder


def _read_record(path: Path) -> Record:
    if not path.is_file() or path.stat().st_size > _MAX_RECORD:
        raise damaged("its tool.json is missing or far too large")
    try:
        return decode_record(json.loads(path.read_bytes()), "The bundle's tool")
    except (ValueError, RecursionError) as error:
        raise damaged(f"its tool.json is not JSON ({error})") from None


def check_bundle(folder: Path, record: Record | None = None) -> CheckedBundle:
    """Check the bundle that is unpacked in `folder`. An exported notebook holds its `record` separately, and passes it."""
    record = record or _read_record(folder / "tool.json")
    check_record(record)
    source = record.lock.source
    if source and is_local(source) and not (folder / "source").is_dir():
        raise damaged(f"it names {source.location[:200]!r} on this machine as its source, and does not bring it")
    if sum(path.stat().st_size for path in files_under(folder / "data", "").values()) > 2 * MAX_DATA:
        raise damaged("its examples' data is far too large")
    for name, path in files_under(folder / "downloads", "").items():
        if name != f"{file_hash(path)}/{path.name}":
            raise damaged(f"{path.name!r} is not the file that was locked")
    return CheckedBundle(
        replace(record, lock=replace(record.lock, carried="")), check_recorded(folder / "data"), folder
    )


def _hash(folder: Path) -> str:
    return content_hash(folder, sorted(files_under(folder, "")))


def store_carried(folder: Path, settings: Toolmaker) -> str:
    """Move a folder with `source` and `wheels` into the cache, and return its key for `Lock.carried`."""
    key = digest("carried", _hash(folder))
    publish(folder, carried_folder(settings, key))
    return key


def _store_unverified(folder: Path, lock: Lock, settings: Toolmaker) -> str:
    """Cache the source and wheels that the lock's hashes cannot verify, where no other tool will use them."""
    source, tree = lock.source, folder / "source"
    if source and tree.is_dir():
        home = settings.cache_path / "sources" / source.revision
        if source.kind == "folder" and _hash(tree) == source.revision:
            home.parent.mkdir(exist_ok=True)
            publish(tree, home)
        if home.is_dir():
            remove_tree(tree)
    with staging(settings.cache_path / "sources") as carried:
        for name in ("source", "wheels"):
            if (folder / name).is_dir():
                (folder / name).rename(carried / name)
        return store_carried(carried, settings) if any(carried.iterdir()) else ""


def fill_cache(checked: CheckedBundle, settings: Toolmaker) -> Record:
    """Move the bundle's files into the cache, and return the record that refers to them there."""
    for name, path in files_under(checked.folder / "downloads", "").items():
        stored = settings.cache_path / "downloads" / name
        if not stored.exists():
            stored.parent.mkdir(parents=True, exist_ok=True)
            path.replace(stored)
    lock = checked.record.lock
    return replace(checked.record, lock=replace(lock, carried=_store_unverified(checked.folder, lock, settings)))


def store(checked: CheckedBundle, record: Record, toolbox: Toolbox) -> Record:
    """Add the tool to the toolbox without changing any name. A version that is already there gains only what it lacks."""
    parts = recorded_parts(checked.recorded).items()
    data = {name.removeprefix("data/"): part.read_bytes() if isinstance(part, Path) else part for name, part in parts}
    journal, folder = checked.folder / "journal.jsonl", toolbox.folder(record.version)
    toolbox.add(record, journal if journal.is_file() else None, data)
    held, known = toolbox.read(record.version), read_recorded(folder / "data")
    if not known or len(known.cases.examples) < len(checked.recorded.cases.examples):
        for name in sorted(data, key=lambda name: name == "cases"):  # last, since the others are read only if it exists
            write_atomically(folder / "data" / name, data[name])
    if journal.is_file() and not (folder / "journal.jsonl").exists():
        write_atomically(folder / "journal.jsonl", journal.read_bytes())
    # Only with the same grants, or a bundle could put its own source under what the user granted to their own tool.
    if record.lock.carried not in ("", held.lock.carried) and record.options == held.options:
        held = replace(held, lock=record.lock)
        write_atomically(folder / "tool.json", encode_record(held))
    return held


def receive(bundle: Path | bytes, settings: Toolmaker, granted: Options | None = None) -> Record:
    """Take a bundle into the toolbox and the cache. `granted` has the `network` and `env` that the user allows it."""
    with unpacking(bundle, settings) as folder:
        checked = check_bundle(folder)
        check_grants(checked.record, granted or Options())
        return store(checked, fill_cache(checked, settings), Toolbox(settings.home_path))
