"""`gc`: freeing what no tool in the toolbox needs. Anything freed is fetched or built again when it is."""

import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from .environments.site import BACKENDS, start_backend
from .errors import SandboxError
from .events import Failed, Finished
from .files import remove_tree
from .settings import Toolmaker
from .store.journal import read_journal
from .store.toolbox import Toolbox

# A running make has fetched things that no tool names yet.
_GRACE_SECONDS = 6 * 3600


def _sweep(folder: Path, wanted: Collection[str], grace: float) -> int:
    stale = [
        path for path in folder.glob("*") if path.name not in wanted and time.time() - path.lstat().st_mtime > grace
    ]
    for path in stale:
        remove_tree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return len(stale)


def collect_garbage(settings: Toolmaker) -> Counter[str]:
    toolbox, cache, freed = Toolbox(settings.home_path), settings.cache_path, Counter[str]()
    locks = [record.lock for record in toolbox.versions()]
    keys = {lock.key for lock in locks}
    for name in (name for name in BACKENDS if (cache / "environments" / name).is_dir()):
        with suppress(SandboxError):  # a daemon that is not running keeps its images until it is
            backend, _ = start_backend(name, settings)
            freed["environments"] += sum(backend.remove(key) for key in backend.snapshots() if key not in keys)
            backend.sweep()
    busy = any(
        time.time() - path.stat().st_mtime < _GRACE_SECONDS and not _ended(path) for path in toolbox.unfinished()
    )
    grace = _GRACE_SECONDS if busy else 0
    assets = [asset for lock in locks for asset in lock.assets]
    revisions = {lock.source.revision for lock in locks if lock.source}
    files = {package.sha256 for lock in locks for package in lock.pypi} | {
        f.sha256 for asset in assets for f in asset.files
    }
    freed["sources"] = _sweep(cache / "sources", revisions, grace)
    freed["assets"] = _sweep(cache / "assets", {asset.key for asset in assets}, grace)
    freed["downloads"] = _sweep(cache / "downloads", files | revisions, grace)
    # Environments hold copies of these, never links.
    _sweep(cache / "conda/packages", (), grace)
    _sweep(cache / "stamps", (), grace)
    _sweep(cache / "outputs", (), _GRACE_SECONDS)
    return freed


def _ended(journal: Path) -> bool:
    return any(isinstance(entry.event, Failed | Finished) for entry in read_journal(journal)[-1:])
