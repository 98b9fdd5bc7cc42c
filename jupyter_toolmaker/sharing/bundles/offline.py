"""Gathering everything that a tool's build would download, so that it can be built with no network."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from ...core.events import Phase, reported
from ...core.files import staging
from ...core.lock import Lock, Package
from ...core.python_versions import is_old
from ...core.settings import Toolmaker
from ...sandbox.context import RunContext
from ...sandbox.environments import conda
from ...sandbox.environments.assets import asset_files
from ...sandbox.environments.bundled_files import bundled_wheels, carried_folder, downloaded, wheels_of
from ...sandbox.environments.failure import Failure
from ...sandbox.environments.packages import fetch_packages
from ...sandbox.environments.replay import builds_online, install_all, rebuilding
from ...sandbox.transfer import get
from .archive import BundleError
from .contents import source_parts
from .receiving import store_carried


def packages_built_online(settings: Toolmaker, lock: Lock) -> list[Package]:
    """The packages that need the network while they are being built."""
    if is_old(lock.python):  # pip builds them with what the lock names
        return []
    unbuilt = tuple(package for package in lock.pypi if not package.url.endswith(".whl"))
    files, built = fetch_packages(settings, unbuilt), bundled_wheels(settings, lock)
    return [package for package in unbuilt if package not in built and builds_online(package, files.get(package))]


def with_wheels(context: RunContext, lock: Lock) -> Lock:
    """Build a wheel for each package whose build needs the network, and return a lock that carries those wheels."""
    if not (wanted := packages_built_online(context.settings, lock)):
        return lock
    context.emit(Phase(f"Building {', '.join(package.name for package in wanted)} ahead"))
    with staging(context.settings.cache_path / "sources") as scratch:
        try:
            with rebuilding(context, lock) as runner:
                install_all(runner, lock)
                # These are the very wheels that uv has just installed.
                copy = 'find "$UV_CACHE_DIR"/sdists-* -type f -name "*.whl" -exec cp -t "$OURS/kept" {} +'
                runner.quietly(f'mkdir "$OURS/kept" && {copy}', needed=True)
                get(runner.sandbox, f"{runner.ours}/kept", scratch / "built", context.backend.limits.disk)
        except Failure as failure:
            raise BundleError(f"The locked environment no longer builds: {failure}\nMake it with --rebuild.") from None
        found, carried = wheels_of(lock, scratch / "built"), scratch / "apart"
        if lock.carried and carried_folder(context.settings, lock.carried).is_dir():
            shutil.copytree(carried_folder(context.settings, lock.carried), carried, symlinks=True)
        (carried / "wheels").mkdir(parents=True, exist_ok=True)
        for package in wanted:
            if package not in found:
                raise BundleError(f"Building {package.name} left no wheel to carry. Export without --offline.")
            found[package].rename(carried / "wheels" / found[package].name)
        return replace(lock, carried=store_carried(carried, context.settings))


def check_offline_build(context: RunContext, lock: Lock) -> None:
    """Check that the tool builds with no network. If its build runs any code, only trying it can show that."""
    if lock.apt:
        raise BundleError(
            f"The tool needs Debian's {', '.join(lock.apt)}, which cannot be carried. Export it with --format docker "
            "and without --offline, build the image, and move that with `docker save`."
        )
    if not (lock.steps or lock.project == "build" or any(not package.url.endswith(".whl") for package in lock.pypi)):
        return
    context.emit(Phase("Trying the build with the network off"))
    try:
        with rebuilding(context, lock, network=False) as runner:
            install_all(runner, lock)
    except Failure as failure:
        raise BundleError(
            f"The tool does not build with the network off: `{failure.package or failure.stage}` fails with: {failure}\n"
            "Make it again with what that step fetches as --asset or --with, or export without --offline."
        ) from None


def _as_downloads(files: Iterable[tuple[str, Path]]) -> dict[str, Path | bytes]:
    return {f"downloads/{sha256}/{path.name}": path for sha256, path in files}


def offline_parts(context: RunContext, lock: Lock) -> dict[str, Path | bytes]:
    settings = context.settings
    programs = [conda.known_program(settings, lock.platform, name) for name in ("uv", "bubblewrap")]
    if not all(programs):
        raise BundleError(f"There is no offline bundle for {lock.platform}. Export with --format docker instead.")
    lock = with_wheels(context, lock)
    check_offline_build(context, lock)
    with reported(context.emit, "Gathering the packages, the source and the assets"):
        packages = fetch_packages(settings, lock.pypi)
        packages |= {p: conda.package_file(settings, p) for p in (*lock.conda, *programs[0], *programs[1])}
        files = [(package.sha256, path) for package, path in packages.items()]
        for asset in lock.assets:
            files += [(file.sha256, path) for file, path in asset_files(settings, asset, context.secrets).items()]
        source = source_parts(lock, settings, always=True)
        # An archive can be checked against the lock, and its unpacked files cannot.
        if lock.source and "://" in lock.source.location and (archive := downloaded(settings, lock.source.revision)):
            source = _as_downloads([(lock.source.revision, archive)])
    wheels = {f"wheels/{wheel.name}": wheel for wheel in bundled_wheels(settings, lock).values()}
    return {**_as_downloads(files), **source, **wheels}
