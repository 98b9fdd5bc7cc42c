"""Pythons, compilers, R and system libraries from conda-forge, through py-rattler. No package script is run."""

import asyncio
import datetime
import json
import re
import tomllib
from collections.abc import Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

import rattler
from rattler import exceptions

from ...core.downloads import download, file_name
from ...core.file_lock import FileLock
from ...core.files import publish, raise_if_full, staging
from ...core.lock import Package
from ...core.network import without_credentials
from ...core.settings import Toolmaker
from ...errors import DownloadError
from ..platforms import Release, release, require_system
from ..protocol import Target
from .bundled_files import downloaded
from .conda_index import gateway, one_index
from .failure import Failure
from .requirements import name_of

T = TypeVar("T")
_CUDA = "12.9"
_UNREACHABLE = "Check your network and proxy, or set TOOLMAKER_CONDA_CHANNELS to a mirror."
_TRIES = 3
# The systems that conda-forge builds for. Those of Linux are the glibc of CentOS 7 and of its successors.
_FLOORS = {"linux": ("2.17", "2.28"), "osx": ("11.0",)}


def _without_login(text: str) -> str:
    """Remove a private channel's password or token from text, since rattler's messages repeat both."""
    return re.sub(r"(://[^/\s]+)/t/[^/\s]+", r"\1", without_credentials(text))


def _with_login(settings: Toolmaker, url: str) -> str:
    for channel in (f"{name.rstrip('/')}/" for name in settings.channels):
        if url.startswith(_without_login(channel)):
            return channel + url.removeprefix(_without_login(channel))
    return url


def _unreachable(what: str, error: Exception) -> DownloadError:
    raise_if_full(str(error))
    if re.search(r"(?is)lock.*(not implemented|not supported|no locks available)", str(error)):
        return DownloadError(f"{what}: the cache's disk has no file locks. Set TOOLMAKER_CACHE to one that has.")
    return DownloadError(f"{what} ({_without_login(' '.join(str(error).split()))}). {_UNREACHABLE}")


def _run_async(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine in a new thread and loop, since a kernel's loop is already running. An interrupt cancels it."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with closing(loop), ThreadPoolExecutor(1) as thread:
        running = thread.submit(loop.run_until_complete, task)
        try:
            while not wait([running], 0.1).done:
                continue
            return running.result()
        finally:
            loop.call_soon_threadsafe(task.cancel)


def _virtual_packages(target: Target, gpu: bool) -> list[rattler.GenericVirtualPackage]:
    linux = target.platform.startswith("linux")
    versions = {"__unix": "0", **({"__linux": "5.4", "__glibc": target.system} if linux else {"__osx": target.system})}
    versions |= {"__cuda": _CUDA} if gpu else {}
    return [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in versions.items()
    ]


def _oldest_system(depends: Iterable[str]) -> Release:
    """The oldest glibc or macOS that meets these requirements."""
    return max(map(release, re.findall(r"(?m)^__(?:glibc|osx) >=([\d.]+)", "\n".join(depends))), default=())


def _solved(
    settings: Toolmaker, target: Target, specs: Sequence[str], date: str | None, gpu: bool
) -> list[rattler.RepoDataRecord]:
    channels = settings.channels
    platforms: Any = [target.platform, "noarch"]
    try:
        return _run_async(
            rattler.solve(
                channels, specs, gateway(settings), platforms,
                virtual_packages=_virtual_packages(target, gpu), timestamp_policy="allow-missing",
                exclude_newer=datetime.datetime.fromisoformat(f"{date}T23:59:59Z") if date else None,
            )
        )  # fmt: skip
    except (exceptions.SolverError, exceptions.InvalidMatchSpecError) as error:
        raise Failure("conda", str(error), headline=str(error).strip().splitlines()[0]) from None
    except (exceptions.GatewayError, exceptions.InvalidChannelError) as error:
        raise _unreachable("Cannot read the conda channel", error) from None


def _for_the_oldest_system(
    settings: Toolmaker, target: Target, specs: Sequence[str], date: str | None, gpu: bool
) -> list[rattler.RepoDataRecord]:
    """The versions that this machine would get of the named packages, in the builds that run in the most places."""
    records, asked = _solved(settings, target, specs, date, gpu), set(map(name_of, specs))
    needed = _oldest_system(line for record in records for line in record.depends)
    same = [f"{r.name.normalized} =={r.version}" for r in records if name_of(r.name.normalized) in asked]
    for floor in _FLOORS[target.platform.partition("-")[0]]:
        if release(floor) < needed:
            with suppress(Failure):
                return _solved(settings, Target(target.platform, floor), [*specs, *same], date, gpu)
    return records


@one_index()
def solve(
    settings: Toolmaker, target: Target, specs: Sequence[str], date: str | None = None, gpu: bool = False
) -> tuple[Package, ...]:
    packages = (
        Package(
            r.name.normalized,
            str(r.version),
            _without_login(r.url),
            (r.sha256 or b"").hex(),
            "python" if r.noarch.python else None,
        )
        for r in _for_the_oldest_system(settings, target, specs, date, gpu)
    )
    return tuple(sorted(packages, key=lambda package: package.name))


def offered(settings: Toolmaker, target: Target, names: Iterable[str]) -> set[str]:
    """Those of the packages that the channels have."""
    if not (wanted := sorted({name for name in names if re.fullmatch(r"[a-z\d][a-z\d_.-]*", name)})):
        return set()
    platforms: Any = [target.platform, "noarch"]
    try:
        found = _run_async(gateway(settings).query(settings.channels, platforms, wanted, recursive=False))
    except (exceptions.GatewayError, exceptions.InvalidChannelError) as error:
        raise _unreachable("Cannot read the conda channel", error) from None
    return {record.name.normalized for records in found for record in records}


def _record(settings: Toolmaker, package: Package) -> rattler.RepoDataRecord:
    channel, subdir, _ = package.url.rsplit("/", 2)
    filename = file_name(package.url)
    build = re.sub(r"\.(conda|tar\.bz2)$", "", filename).rpartition("-")[2]
    record = rattler.PackageRecord(
        package.name, package.version, rattler.BuildString(build), 0, subdir,
        noarch=package.noarch, sha256=bytes.fromhex(package.sha256) or None,
    )  # fmt: skip
    stored = downloaded(settings, package.sha256)  # as after importing an offline bundle
    url = stored.as_uri() if stored and stored.name == filename else _with_login(settings, package.url)
    return rattler.RepoDataRecord(record, filename, url, channel)


def install(settings: Toolmaker, target: Target, packages: Sequence[Package], folder: Path, prefix: str) -> None:
    """Fill `folder` with packages that will run at `prefix`."""
    # A hard link would let a repository's build write into the cache that other tools are filled from.
    config = rattler.Config.from_toml("allow-hard-links = false")
    records = [_record(settings, package) for package in packages]
    for tries in range(1, _TRIES + 1):
        try:
            with FileLock(settings.cache_path / "locks/conda"):  # rattler's own may bind only one node of a cluster
                _run_async(
                    rattler.install(
                        records, folder, settings.cache_path / "conda/packages",
                        platform=rattler.Subdir(target.platform), execute_link_scripts=False, show_progress=False,
                        alternative_target_prefix=prefix, config=config,
                    )
                )  # fmt: skip
            break
        except exceptions.InstallerError as error:
            # rattler asks again if a request fails, but not if its reply breaks off.
            if tries == _TRIES or "error decoding response body" not in str(error):
                raise _unreachable("Cannot install from conda", error) from None
    for package in packages:
        # A lock does not say what its packages need. A sysroot's need matters only to what is compiled with it.
        unpacked = re.sub(r"\.(conda|tar\.bz2)$", "", file_name(package.url))
        index = settings.cache_path / "conda/packages" / unpacked / "info/index.json"
        if index.is_file() and not package.name.startswith("sysroot_"):
            needed = _oldest_system(json.loads(index.read_bytes()).get("depends", ()))
            require_system(f"{package.name} {package.version}", needed, target, "run `jupyter-toolmaker relock NAME`")


def package_file(settings: Toolmaker, package: Package) -> Path:
    """Download the package's archive, which rattler itself does not keep."""
    try:
        return download(settings.cache_path, _with_login(settings, package.url), package.sha256)
    except DownloadError as error:
        raise DownloadError(_without_login(str(error))) from None


def _programs() -> dict[str, dict[str, dict[str, str]]]:
    return tomllib.loads(Path(__file__).with_name("programs.toml").read_text())


def program_hashes() -> set[str]:
    return {sha256 for platforms in _programs().values() for files in platforms.values() for sha256 in files.values()}


def known_program(settings: Toolmaker, platform: str, spec: str) -> tuple[Package, ...]:
    """The packages that programs.toml lists for a program such as uv, or none if it is not listed."""
    channel = rattler.Channel(settings.channels[0]).base_url
    packages = []
    for file, sha256 in _programs().get(name_of(spec), {}).get(platform, {}).items():
        name, version, _ = file.rsplit("-", 2)
        packages.append(Package(name, version, _without_login(f"{channel}{platform}/{file}"), sha256))
    return tuple(packages)


def solve_program(settings: Toolmaker, target: Target, spec: str, *others: str) -> tuple[Package, ...]:
    try:
        return solve(settings, target, [spec, *others])
    except Failure as failure:
        raise DownloadError(f"The conda channels lack {spec} ({failure}). {_UNREACHABLE}") from None


def install_program(settings: Toolmaker, target: Target, spec: str, home: Path, *others: str) -> None:
    packages = known_program(settings, target.platform, spec)
    if not (packages and all(downloaded(settings, package.sha256) for package in packages)):
        packages = solve_program(settings, target, spec, *others)
    with staging(home.parent) as folder:
        install(settings, target, packages, folder, str(home))
        publish(folder, home)
