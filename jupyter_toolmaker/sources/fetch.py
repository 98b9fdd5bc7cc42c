"""Fetching a source into the cache, and finding its files there again by its revision."""

import dataclasses
import re
import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ..core.downloads import download
from ..core.events import Emit
from ..core.files import discard, file_hash, may_change_unseen, publish, staging, write_atomically
from ..core.lock import Source, digest
from ..core.network import without_credentials
from ..core.settings import Toolmaker
from ..errors import DownloadError, SourceError
from . import clones, git, trees
from .address import Address, folder_name
from .archives import unpack
from .dating import date_of_files
from .index import find_release
from .lfs import LargeFiles, pointers_in
from .submodules import is_empty, missing_submodules


def _version(tag: str) -> str:
    return found[0] if (found := re.search(r"\d+(\.\d+)*((a|b|rc)\d+)?", tag)) else ""


@dataclass(frozen=True)
class Sources:
    cache: Path
    home: Path
    emit: Emit
    allowed: Collection[str] = ()  # the private hosts that a repository may send us to
    trusted: bool = True  # the user chose the source; if not, it too may lie on no other private host

    @classmethod
    def of(cls, settings: Toolmaker, emit: Emit, trusted: bool = True) -> "Sources":
        return cls(settings.cache_path, settings.home_path, emit, settings.allowed, trusted)

    @property
    def _guard(self) -> Collection[str] | None:
        return None if self.trusted else self.allowed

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
                found = self._folder(Address("folder", source.location), source.revision)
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
        elif source.kind in ("git", "folder"):
            large = self._large_files(source.revision, source.location)
            if large.fetched or large.passing:  # a lasting refusal was reported when the source was resolved
                large.report(self.emit)
        return self._cached_tree(source.revision)

    def _large_files(self, revision: str, location: str, spare: Path | None = None) -> LargeFiles:
        """Ask for what the cached tree still holds as pointers, so that no failure is kept for good."""
        large = LargeFiles(self._cached_tree(revision), self.allowed, self.trusted)
        large.fetch(location, spare)
        return large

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
            found = git.check_out(address, folder / "tree", self.emit, self._guard)
            kept = self._cached_tree(found.commit)
            if kept.is_dir() and trees.files_in(folder / "tree") > trees.files_in(kept):
                discard(kept)  # it lacks a submodule that was out of reach
            self._store(found.commit, lambda _: folder / "tree")
            large = self._large_files(found.commit, address.location, spare=folder / "tree")
        location = without_credentials(address.location)
        if large.passing:
            raise DownloadError(
                f"The Git LFS files of {location} cannot be had just now. {large.passing} "
                "To go on without them, clone the repository and give its folder."
            )
        large.report(self.emit)
        return Source(
            "git", location, address.name, found.commit, found.date, True, found.ref, found.subdir, _version(found.tag),
            large_files=len(found.large_files - large.missing.keys()),
        )  # fmt: skip

    def _folder(self, address: Address, wanted: str = "") -> Source:
        folder = Path(address.location)
        if Path.home().is_relative_to(folder):
            raise SourceError(f"{folder} holds your whole home folder. Give the folder of the code alone.")
        clone = clones.read(folder)
        names = trees.source_files(folder, clone.names if clone else trees.walk(folder), (self.cache, self.home))
        if not names:
            raise SourceError(f"{folder} holds no files. Give the folder that has the code.")
        # Reading every byte on each run of the cell would be slow, so the hash is remembered while nothing is touched.
        stats = [(folder / name).lstat() for name in names]
        stamp = digest(str(folder), ascii(names), [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats])
        content_hash = partial(trees.content_hash, folder, names)
        revision = content_hash() if any(map(may_change_unseen, stats)) else self._remembered(stamp, content_hash)

        def fill(tree: Path) -> Path:
            trees.copy_files(folder, names, tree)
            for path, files in submodules.items():
                shutil.copytree(files, tree / path, symlinks=True, dirs_exist_ok=True)
            return tree

        # A tool that was made without them stays as it is.
        submodules = self._submodules(folder, clone) if clone and revision != wanted else {}
        if submodules:
            revision = digest(
                revision, {path: (kept.name, missing_submodules(kept)) for path, kept in submodules.items()}
            )
        self._store(revision, fill)
        # A folder must work with no network, so here even a passing failure is only reported.
        large = self._large_files(revision, str(folder))
        large.report(self.emit)
        fetched = len(pointers_in(folder, names).keys() - large.missing.keys())
        source = Source("folder", str(folder), address.name, revision, "", large_files=fetched)
        if not clone:
            return replace(source, date=date_of_files(folder, names), dated=False)
        state = self._remembered(
            digest(stamp, clone.head), lambda: "changed" if clones.differs(folder, names) else "clean"
        )
        return replace(
            source, date=clone.date, version=_version(clone.tag), head=clone.head, uncommitted=state == "changed"
        )

    def _submodules(self, folder: Path, clone: clones.Clone) -> dict[str, Path]:
        """The files of those submodules that the clone has left empty, as far as they can be had."""
        kept = {path: self._cached_tree(digest(commit)) for path, commit in clone.empty.items()}
        whole = [path for path, files in kept.items() if files.is_dir() and not missing_submodules(files)]
        if lacking := {path: commit for path, commit in clone.empty.items() if path not in whole}:
            with staging(self.cache / "sources") as scratch:
                origin = clone.origin or str(folder)
                git.check_out_submodules(
                    folder / ".gitmodules", lacking, origin, scratch / "tree", self.emit, self._guard
                )
                for path in lacking:
                    if not is_empty(files := scratch / "tree" / path):
                        if kept[path].is_dir():
                            discard(kept[path])
                        self._store(kept[path].name, lambda _: files)
        return {path: files for path, files in kept.items() if files.is_dir()}

    def _remembered(self, stamp: str, compute: Callable[[], str]) -> str:
        memo = self.cache / "stamps" / stamp
        if not memo.exists():
            write_atomically(memo, compute().encode())
        return memo.read_text()

    def _archive(self, address: Address, sha256: str = "") -> Source:
        archive = Path(address.location)
        if not address.editable:
            archive = download(self.cache, address.location, sha256, self._guard)
        revision = file_hash(archive)
        tree = self._store(revision, lambda folder: unpack(archive, folder))
        date = date_of_files(tree, list(trees.walk(tree)))
        return Source("archive", without_credentials(address.location), address.name, revision, date, dated=False)

    def _pypi(self, address: Address) -> Source:
        release = find_release(address.location, address.ref)
        from_index = dataclasses.replace(self, trusted=True)  # the user's own index names the file
        files = from_index._archive(Address("archive", release.url), release.sha256)
        name, date = folder_name(address.location), release.date or files.date
        return Source("pypi", release.url, name, files.revision, date, bool(release.date), version=str(release.version))
