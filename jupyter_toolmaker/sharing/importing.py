"""`import` and `relock`: adding a tool that was made elsewhere to this toolbox."""

import sys
from dataclasses import replace
from pathlib import Path

from ..calling.runner import context_for, reporting
from ..core.events import Listener
from ..core.files import remove_tree
from ..core.options import Options
from ..core.record import Record
from ..core.settings import Toolmaker
from ..sandbox.emulation import backend_for
from ..sandbox.environments.file_locks import using_cache
from ..sandbox.platforms import host_target, require_platform
from ..toolbox.pins import pins_here
from ..toolbox.store import Toolbox
from .bundles.archive import BundleError, files_under
from .bundles.contents import stored_folder
from .bundles.notebooks import is_notebook, tool_in
from .bundles.receiving import check_bundle, fill_cache, store, unpacking
from .bundles.recorded import Recorded, read_recorded
from .bundles.trust import check_grants


def _verified(
    record: Record, recorded: Recorded, settings: Toolmaker, sandbox: str | None, tolerance: float, on_event: Listener
) -> Record:
    from .relocking import verified  # slow to import

    phase = "Resolving the same versions again"
    with reporting(context_for(record, settings, sandbox, relock=True), record, phase, on_event) as context:
        return verified(context, record, recorded, tolerance)


def import_bundle(
    path: Path, settings: Toolmaker, granted: Options, relock: bool, tolerance: float, on_event: Listener
) -> Record:
    """Add the tool of a bundle or an exported notebook. None of its code is run, except in a sandbox when `relock` is set."""
    if not path.is_file():
        raise BundleError(f"There is no file at {path}. Give a bundle or a notebook that `export` wrote.")
    toolbox = Toolbox(settings.home_path)
    held, results, parts = tool_in(path) if is_notebook(path) else (None, None, path)
    with unpacking(parts, settings) as folder:
        checked = check_bundle(folder, held)
        if held:
            checked = replace(checked, recorded=replace(checked.recorded, results=results))
        check_grants(checked.record, granted)
        if relock:
            remove_tree(folder / "wheels")  # built for the other platform
        record = fill_cache(checked, settings)
        if relock:
            record = _verified(record, checked.recorded, settings, granted.sandbox, tolerance, on_event)
        elif sys.platform != "linux" or settings.docker_platform or record.lock.platform != host_target().platform:
            target = backend_for(record, settings, granted.sandbox, relock=False)[1]
            require_platform(record.lock, target, "add --relock")
        record = store(checked, record, toolbox)
        toolbox.select(record)
    return record


def relock(record: Record, settings: Toolmaker, sandbox: str | None, tolerance: float, on_event: Listener) -> Record:
    """Lock the tool again for this platform. The new version takes over its name, and its pin in this folder if any."""
    toolbox, pins, folder = Toolbox(settings.home_path), pins_here(settings), stored_folder(record, settings)
    recorded = (read_recorded(folder / "data") if folder else None) or Recorded()
    here = recorded if all(mount.host.exists() for mount in recorded.cases.mounts) else Recorded()
    with using_cache(settings):
        new = _verified(record, here, settings, sandbox, tolerance, on_event)
        files = files_under(folder / "data", "") if folder else {}
        data = {name: path.read_bytes() for name, path in files.items() if path.is_file()}
        journal = folder / "journal.jsonl" if folder and (folder / "journal.jsonl").exists() else None
        toolbox.add(new, journal, data)
        toolbox.select(new)
    if (pinned := pins.named(record.name)) and pinned.version == record.version:
        pins.pin(None, new)
    return new
