"""Taking a bundle in. Everything is checked first, then the cache is filled, and the toolbox changes last."""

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
from .contents import lies_here
from .recorded import MAX_DATA, Recorded, check_recorded, read_recorded, recorded_parts
from .trust import check_grants, check_record

_MAX_RECORD = 64 * 2**20


@dataclass(frozen=True)
class Arrival:
    """A checked bundle, unpacked in `folder` for as long as `unpacking` lasts."""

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


def examined(folder: Path, record: Record | None = None) -> Arrival:
    """`record` is given where it travels beside the bundle, as in a notebook."""
    record = record or _read_record(folder / "tool.json")
    check_record(record)
    source = record.lock.source
    if source and lies_here(source) and not (folder / "source").is_dir():
        raise damaged(f"it names {source.location[:200]!r} on this machine as its source, and does not bring it")
    if sum(path.stat().st_size for path in files_under(folder / "data", "").values()) > 2 * MAX_DATA:
        raise damaged("its examples' data is far too large")
    for name, path in files_under(folder / "downloads", "").items():
        if name != f"{file_hash(path)}/{path.name}":
            raise damaged(f"{path.name!r} is not the file that was locked")
    return Arrival(replace(record, lock=replace(record.lock, carried="")), check_recorded(folder / "data"), folder)


def _hash(folder: Path) -> str:
    return content_hash(folder, sorted(files_under(folder, "")))


def set_apart(folder: Path, settings: Toolmaker) -> str:
    """Keep a staged folder of `source` and `wheels`, and return the key for `Lock.carried`."""
    key = digest("carried", _hash(folder))
    publish(folder, carried_folder(settings, key))
    return key


def _keep_unvouched(folder: Path, lock: Lock, settings: Toolmaker) -> str:
    source, tree = lock.source, folder / "source"
    if source and tree.is_dir():
        home = settings.cache_path / "sources" / source.revision
        if source.kind == "folder" and _hash(tree) == source.revision:
            home.parent.mkdir(exist_ok=True)
            publish(tree, home)
        if home.is_dir():
            remove_tree(tree)
    with staging(settings.cache_path / "sources") as apart:
        for name in ("source", "wheels"):
            if (folder / name).is_dir():
                (folder / name).rename(apart / name)
        return set_apart(apart, settings) if any(apart.iterdir()) else ""


def fill_cache(arrival: Arrival, settings: Toolmaker) -> Record:
    """Returns the record as it runs here."""
    for name, path in files_under(arrival.folder / "downloads", "").items():
        stored = settings.cache_path / "downloads" / name
        if not stored.exists():
            stored.parent.mkdir(parents=True, exist_ok=True)
            path.replace(stored)
    lock = arrival.record.lock
    return replace(arrival.record, lock=replace(lock, carried=_keep_unvouched(arrival.folder, lock, settings)))


def store(arrival: Arrival, record: Record, toolbox: Toolbox) -> Record:
    """A version that the toolbox has already gains only what it lacks. No name is changed."""
    parts = recorded_parts(arrival.recorded).items()
    data = {name.removeprefix("data/"): part.read_bytes() if isinstance(part, Path) else part for name, part in parts}
    journal, folder = arrival.folder / "journal.jsonl", toolbox.folder(record.version)
    toolbox.add(record, journal if journal.is_file() else None, data)
    held, known = toolbox.read(record.version), read_recorded(folder / "data")
    if not known or len(known.cases.examples) < len(arrival.recorded.cases.examples):
        for name in sorted(data, key=lambda name: name == "cases"):  # which makes the others count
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
        arrival = examined(folder)
        check_grants(arrival.record, granted or Options())
        return store(arrival, fill_cache(arrival, settings), Toolbox(settings.home_path))
