"""A lock names every byte that goes into an environment. A built environment is only a cache of it."""

import hashlib
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from .recipe import Project, Step

# A lock may come from a colleague, and these fields become parts of paths on this machine.
Hex = Annotated[str, Meta(pattern=r"^[0-9a-f]*\Z")]
FileName = Annotated[str, Meta(pattern=r"^\w[\w.+!-]*\Z")]


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()


class Source(Struct, frozen=True, omit_defaults=True):
    kind: Literal["git", "folder", "archive", "pypi"]
    location: str
    name: FileName
    revision: Hex  # the commit, or the SHA-256 of the archive or of the folder's content
    date: str  # of the last change to its code and dependency files, or of the release
    dated: bool = True  # False where `date` is only the time that the files were last written
    ref: str = ""
    subdir: str = ""
    version: str = ""
    head: Hex = ""  # the commit that a folder had checked out, if it is a clone
    uncommitted: bool = False  # whether its files differed from that commit's
    large_files: int = 0  # how many Git LFS pointers were replaced by their files

    @property
    def commit(self) -> str:
        """The git commit, or nothing if none is known."""
        return self.revision if self.kind == "git" else self.head

    @property
    def in_words(self) -> str:
        """One clause for a paper's methods section. It holds no path of this machine."""
        if self.kind == "pypi":
            return f"release {self.version} of {self.name} on PyPI"
        where = self.name if self.location.startswith(("/", "file:")) else self.location
        if not self.commit:
            files = "the archive" if self.kind == "archive" else "the files of"
            return f"{files} {where} with SHA-256 {self.revision}"
        folder = f"the folder {self.subdir} in " if self.subdir else ""
        return f"{folder}commit {self.commit[:10]} of {where}" + (
            " with uncommitted changes" if self.uncommitted else ""
        )

    def __str__(self) -> str:
        if self.kind == "pypi":
            return f"pypi:{self.name}=={self.version}"
        which = f"@{self.commit[:10]}" if self.commit else f" (SHA-256 {self.revision[:10]})"
        changes = " with uncommitted changes" if self.uncommitted else ""
        return self.location + which + changes + (f" in {self.subdir}" if self.subdir else "")


class Package(Struct, frozen=True, omit_defaults=True):
    name: str
    version: str
    url: str
    sha256: Hex = ""  # empty for a git requirement, whose URL ends in its commit
    noarch: Literal["python"] | None = None  # a conda package that is laid out for the environment's Python


class AssetFile(Struct, frozen=True):
    path: str
    sha256: Hex
    size: int


class Asset(Struct, frozen=True, omit_defaults=True):
    """Weights or reference data: a URL, a model on the Hugging Face hub, or the user's own path."""

    kind: Literal["url", "hub", "path"]
    location: str
    files: tuple[AssetFile, ...]
    revision: Hex = ""
    ref: str = ""

    @property
    def key(self) -> str:
        return digest(self.kind, self.revision, self.ref, self.files)[:32]


class Lock(Struct, frozen=True, omit_defaults=True):
    platform: str
    python: str
    source: Source | None
    conda: tuple[Package, ...]
    pypi: tuple[Package, ...] = ()
    apt: tuple[str, ...] = ()
    date: str | None = None  # the date of the temporary build tools for a dependency that has no wheel
    project: Project = "none"
    folder: str = ""
    paths: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()
    steps: tuple[Step, ...] = ()
    assets: tuple[Asset, ...] = ()
    run_in_repository: bool = False
    gpu: bool = False
    # On this machine only: the hash of what a bundle brought that the lock cannot vouch for. See bundled_files.py.
    carried: Hex = ""

    @property
    def key(self) -> str:
        """The identity of the environment. Tools with the same key share one built environment."""
        source = self.source
        # An environment that was built while a file was still a pointer must not serve once the file has come.
        large_files = [source.large_files] if source and source.large_files else []
        content = source and (source.revision, source.name, source.subdir, *large_files)
        assets = self.assets if self.steps else ()  # they are mounted, so only a step can leave a trace of them
        return digest(replace(self, source=None, run_in_repository=False, assets=assets), content)[:32]

    @property
    def workspace(self) -> str:
        return self.source.name if self.source else "tool"
