"""Listing what a package would install, on the host and without running or building any of it."""

import asyncio
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from rattler.package_streaming import PackageArchive

from ..core.downloads import Outage, receive
from ..core.refusals import Refusal
from ..errors import DownloadError, SourceError
from ..sources.archives import unpack
from ..sources.index import Release
from ..sources.trees import walk

LARGEST_RELEASE = 100 * 2**20


class Unreadable(Exception):
    """A package's files cannot be listed. The message says why, as the end of a sentence."""


def _in_sdist(archive: Path, folder: Path) -> list[str]:
    root = unpack(archive, folder)
    names = [re.sub(r"^(src|lib|python)/", "", name) for name in walk(root)]
    stated = [name for name in walk(root) if re.fullmatch(r"([^/]+/)?[^/]+\.egg-info/top_level\.txt", name)]
    if not stated:
        return names
    # An sdist holds more than it installs, and an extension has no file of its name until it is built.
    with (root / stated[0]).open(errors="replace") as file:
        tops = set(file.read(2**16).split())
    return [*(f"{top}.py" for top in tops), *(name for name in names if name.partition("/")[0] in tops)]


def release_files(release: Release) -> list[str]:
    """The files of a wheel or an sdist, as they would lie in site-packages."""
    with TemporaryDirectory() as folder:
        archive = Path(folder, "archive.zip" if release.filename.endswith((".whl", ".zip")) else "archive.tar")
        try:
            with archive.open("wb") as file:
                receive(release.url, {}, None, file, LARGEST_RELEASE)
        except (Outage, Refusal):
            raise
        except DownloadError:
            raise Unreadable(f"is larger than {LARGEST_RELEASE // 2**20} MB") from None
        try:
            if not release.wheel:
                return _in_sdist(archive, Path(folder, "unpacked"))
            with zipfile.ZipFile(archive) as wheel:
                return [re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", name) for name in wheel.namelist()]
        except (SourceError, zipfile.BadZipFile):
            raise Unreadable("cannot be unpacked") from None


def conda_files(archive: Path) -> list[str]:
    """The files of a conda package, with the programs that installing it would write."""

    async def listed() -> list[str]:
        package = await PackageArchive.from_path(archive)
        link = json.loads(await package.read_file("info/link.json") or "{}")
        programs = [entry.partition("=")[0].strip() for entry in link.get("noarch", {}).get("entry_points", [])]
        names = [re.sub(r"^python-scripts/", "bin/", name) for name in await package.list_files()]
        return [*names, *(f"bin/{program}" for program in programs)]

    with ThreadPoolExecutor(1) as thread:  # a kernel's own loop is already running
        return thread.submit(asyncio.run, listed()).result()


def holds_module(files: list[str], module: str) -> bool:
    """Tell whether these files of site-packages make `module` importable."""
    code = r"(\.[\w-]+)?\.(py|pyx|so|pyd)"
    return any(map(re.compile(rf"{re.escape(module.replace('.', '/'))}(/.+)?{code}").fullmatch, files))
