"""`gc`: deleting removed tools, and freeing what no other needs, which is fetched or built again if it is needed later."""

import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..core.files import discard
from ..core.settings import Toolmaker
from ..errors import SandboxError, ToolboxError
from ..sandbox.environments.conda import program_hashes
from ..sandbox.environments.file_locks import alone_in_cache
from ..sandbox.selection import BACKENDS, start_backend
from .store import Toolbox

# What is younger than this may belong to a process that is still at work.
_GRACE_SECONDS = 6 * 3600
# The cache may have been put in a folder that has a `downloads` or an `outputs` of the user's own.
_OUR_NAMES = re.compile(r"[0-9a-f]{12}|[0-9a-f]{32,64}|\.[0-9a-f]{32}\.partial")


@dataclass
class _Needs:
    versions: set[str] = field(default_factory=set)
    environments: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    assets: set[str] = field(default_factory=set)
    downloads: set[str] = field(default_factory=set)
    unknown: list[Path] = field(default_factory=list)  # versions that are damaged, or from a newer release


def _needs(toolboxes: Iterable[Toolbox]) -> _Needs:
    needs = _Needs(downloads=program_hashes())  # an offline bundle includes these programs
    for toolbox in toolboxes:
        for version in toolbox.stored():
            try:
                lock = toolbox.read(version).lock
            except ToolboxError:
                needs.unknown.append(toolbox.folder(version))
                continue
            needs.environments.add(lock.key)
            needs.versions.add(version)
            needs.sources.update([lock.source.revision, lock.carried] if lock.source else [lock.carried])
            needs.assets.update(asset.key for asset in lock.assets)
            needs.downloads.update(package.sha256 for package in (*lock.pypi, *lock.conda))
            needs.downloads.update(file.sha256 for asset in lock.assets for file in asset.files)
    return needs


def _unwanted(folder: Path, wanted: Collection[str] = ()) -> list[Path]:
    return [path for path in folder.glob("*") if _OUR_NAMES.fullmatch(path.name) and path.name not in wanted]


def _remove_old(paths: Iterable[Path], grace: float) -> int:
    count = 0
    for path in list(paths):
        with suppress(FileNotFoundError):  # its own process has just finished with it
            if not grace or time.time() - path.lstat().st_mtime > grace:
                discard(path)
                count += not path.name.startswith(".")
    return count


def _free_environments(settings: Toolmaker, wanted: Collection[str], warn: Callable[[str], None]) -> int:
    count = 0
    for name in BACKENDS:
        if not (settings.cache_path / "environments" / name).is_dir():
            continue
        try:
            backend, _ = start_backend(name, settings)
            count += sum(backend.remove(key) for key in backend.snapshots() if key not in wanted)
            backend.sweep()
        except SandboxError as error:
            warn(f"The environments of {name} are kept. {error}")
    return count


def collect_garbage(settings: Toolmaker, everything: bool, warn: Callable[[str], None]) -> Counter[str]:
    """Free the cache, and count what was freed. `everything` also frees needed environments that no call is using."""
    toolbox, cache = Toolbox(settings.home_path), settings.cache_path
    freed = Counter(environments=0, sources=0, assets=0, downloads=0)
    with alone_in_cache(settings) as alone:
        needs, grace = _needs([toolbox, *map(Toolbox, settings.shared_paths)]), 0 if alone else _GRACE_SECONDS
        # Plain files first: on a full disk, a sandbox may not start until there is some room.
        _remove_old(toolbox.home.glob("removed/*"), 0)
        _remove_old(toolbox.leftovers(), grace)
        _remove_old(_unwanted(cache / "outputs"), _GRACE_SECONDS)  # calls write here without locking the cache
        _remove_old(_unwanted(cache / "programs"), _GRACE_SECONDS)
        _remove_old(_unwanted(cache / "results", needs.versions), grace)
        freed["downloads"] = _remove_old(_unwanted(cache / "downloads", needs.downloads | needs.sources), grace)
        if needs.unknown:  # A local source or asset may have no other copy.
            warn(f"Sources and assets are kept, since {needs.unknown[0]} cannot be read and may need them.")
        else:
            freed["sources"] = _remove_old(_unwanted(cache / "sources", needs.sources), grace)
            freed["assets"] = _remove_old(_unwanted(cache / "assets", needs.assets), grace)
        if not alone:
            warn("A make or a build is running, so environments and recent downloads are kept. Run gc again after it.")
            return freed
        # Environments hold copies of conda's packages, never links.
        _remove_old((marker.parent for marker in cache.glob("conda/packages/.cache.lock")), 0)
        for name in ("stamps", "listings", "conda", "environments/docker"):
            _remove_old(_unwanted(cache / name), 0)
        freed["environments"] = _free_environments(settings, () if everything else needs.environments, warn)
    return freed
