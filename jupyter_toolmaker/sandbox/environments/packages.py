"""Downloading a lock's Python packages."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ...core.downloads import download
from ...core.lock import Package
from ...core.settings import Toolmaker


def fetch_packages(settings: Toolmaker, packages: tuple[Package, ...]) -> dict[Package, Path]:
    files = [package for package in packages if not package.url.startswith("git+")]
    threads = ThreadPoolExecutor(6)
    try:
        paths = threads.map(lambda package: download(settings.cache_path, package.url, package.sha256), files)
        return dict(zip(files, paths, strict=True))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
