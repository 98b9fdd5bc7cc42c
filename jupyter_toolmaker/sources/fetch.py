"""Fetching a source into the cache, and finding its files there again by its revision."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..core.downloads import download
from ..core.events import Emit
from ..core.files import discard, file_hash, publish, staging, write_atomically
from ..core.lock import Source, digest
from ..core.network import without_credentials
from ..core.settings import Toolmaker
from ..errors import SourceError
from . import git, trees
from .address import Address, folder_name
from .archives import unpack
from .index import find_release
from .lfs import fetch_large_files


def _version(tag: str) -> str:
    return found[0] if (found := re.search(r"\d+(\.\d+)*((a|b|rc)\d+)?", tag)) else ""


@dataclass(frozen=True)
class Sources:
    cache: Path
    home: Path
    emit: Emit

    @classmethod
    def of(cls, settings: Toolmaker, emit: Emit) -> "Sources":
        return cls(settings.cache_path, settings.home_path, emit)

    def resolve(self, address: Address) -> Source:
        """Fetch what the address names now."""
        kinds = {"git": self._git, "folder": self._folder, "archive": self._archive, "pypi": self._pypi}
        try:
            return kinds[address.kind](address)
        except PermissionError as error:
            raise SourceError(
                f"Cannot read {error.filename}. Make it readable, or move it out of the source."
            ) from None

    def tree(self, source: Source) -> Path:
        """The source's files, fetched again if the cache has lost them. Nothing may write there."""
        if not self._cached_tree(source.revision).is_dir():
            if source.kind == "git":
                found = self._git(Address("git", source.location, source.revision))
            elif source.kind == "folder" and Path(source.location).is_dir():
                found = self._folder(Address("folder", source.location))
            elif "://" in source.location or Path(source.location).is_file():
                found = self._archive(Address("archive", source.location), source.revision)
            else:
                raise SourceError(
                    f"The tool's source, {source.location}, is gone. Put it back, or make the tool again."
                )
            if found.revision != source.revision:
                raise SourceError(
                    f"{source.location} has changed since the tool was made. Restore it, or make it again."
                )
        return self._cached_tree(source.revision)

    def _cached_tree(self, revision: str) -> Path:
        return self.cache / "sources" / revision

    def _store(self, revision: str, fill: Callable[[Path], Path]) -> Path:
        if not self._cached_tree(revision).is_dir():
            with staging(self.cache / "sources") as folder:
                tree = fill(folder / "tree")
                trees.drop_escaping_links(tree)
                publish(tree, self._cached_tree(revision))
        return self._cached_tree(revision)

    def _git(self, address: Address) -> Source:
        with staging(self.cache / "sources") as folder:
            found = git.check_out(address, folder / "tree", self.emit)
            kept = self._cached_tree(found.commit)
            if kept.is_dir() and trees.files_in(folder / "tree") > trees.files_in(kept):
                discard(kept)  # it lacks a submodule that was out of reach
            self._store(found.commit, lambda _: folder / "tree")
        location = without_credentials(address.location)
        return Source(
            "git", location, address.name, found.commit, found.date, True, found.ref, found.subdir, _version(found.tag)
        )

    def _folder(self, address: Address) -> Source:
        folder = Path(address.location)
        if Path.home().is_relative_to(folder):
            raise SourceError(f"{folder} holds your whole home folder. Give the folder of the code alone.")
        listed, date, tag = git.working_tree(folder) or (None, "", "")
        names = trees.source_files(folder, trees.walk(folder) if listed is None else listed, (self.cache, self.home))
        if not names:
            raise SourceError(f"{folder} holds no files. Give the folder that has the code.")
        # Reading every byte on each run of the cell would be slow, so the hash is remembered while nothing is touched.
        stats = ((folder / name).lstat() for name in names)
        stamp = digest(str(folder), ascii(names), [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats])
        memo = self.cache / "stamps" / stamp
        if not memo.exists():
            write_atomically(memo, trees.content_hash(folder, names).encode())
        revision = memo.read_text()

        def fill(tree: Path) -> Path:
            trees.copy_files(folder, names, tree)
            fetch_large_files(tree, str(folder), self.emit)
            return tree

        self._store(revision, fill)
        written = date or trees.last_written(folder, names)
        return Source("folder", str(folder), address.name, revision, written, bool(date), version=_version(tag))

    def _archive(self, address: Address, sha256: str = "") -> Source:
        archive = Path(address.location) if address.editable else download(self.cache, address.location, sha256)
        revision = file_hash(archive)
        tree = self._store(revision, lambda folder: unpack(archive, folder))
        date = trees.last_written(tree, trees.walk(tree))
        return Source("archive", without_credentials(address.location), address.name, revision, date, dated=False)

    def _pypi(self, address: Address) -> Source:
        release = find_release(address.location, address.ref)
        files = self._archive(Address("archive", release.url), release.sha256)
        name, date = folder_name(address.location), release.date or files.date
        return Source("pypi", release.url, name, files.revision, date, bool(release.date), version=str(release.version))
