"""Where the Git LFS files of a tree are kept: its own repository's store and server, and each submodule's."""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ..core.files import leaves_its_folder
from .git_command import settings_in

_SSH = re.compile(r"(?:ssh|git)://(?:[^/@]+@)?([\w.-]+)(?::\d+)?/|[\w.-]+@([\w.-]+):/?")


@dataclass(frozen=True)
class Server:
    prefix: str  # of the files that it keeps: nothing, or a submodule's folder and a slash
    url: str  # empty if none is known
    allowed: tuple[str, ...]  # the private hosts that it, and the addresses that it gives, may be on
    stores: tuple[Path, ...]  # git folders on this machine that may have the files already


def _web(url: str) -> str:
    url = f"https://{found[1] or found[2]}/{url[found.end() :]}" if (found := _SSH.match(url)) else url
    return url.rstrip("/") if re.match(r"(?i)https?://", url) else ""


def _local(url: str) -> Path | None:
    return Path(url.removeprefix("file://")) if url.startswith(("/", "file://")) else None


def _beside(parent: str, url: str) -> str:
    """A submodule's address, which may be relative to its parent's."""
    if not url.startswith(("./", "../")):
        return url
    found = re.fullmatch(r"(\w+://[^/]*)?(/.*)", _web(parent) or parent)
    return (found[1] or "") + posixpath.normpath(f"{found[2]}/{url}") if found else ""


def _servers(
    tree: Path, prefix: str, url: str, stores: tuple[Path, ...], allowed: tuple[str, ...], named: tuple[str, ...]
) -> Iterator[Server]:
    here = _local(url)
    if here:
        stores = (*stores, here / ".git", here)
    # A clone that was made without git-lfs has only pointers, and its origin has the files.
    origins = (settings_in(store / "config").get("remote.origin.url", "") for store in stores)
    remote = _web(url) or next(filter(None, map(_web, origins)), "")
    own = settings_in(tree / prefix / ".lfsconfig")
    if chosen := own.get("lfs.url") or own.get("remote.origin.lfsurl"):
        derived = _SSH.match(chosen) and f"{_web(chosen).removesuffix('.git')}.git/info/lfs"
        yield Server(prefix, derived or _web(chosen), allowed, stores)
    else:
        yield Server(prefix, remote and f"{remote.removesuffix('.git')}.git/info/lfs", allowed + named, stores)

    modules = settings_in(tree / prefix / ".gitmodules")
    for name in (found[1] for key in modules if (found := re.fullmatch(r"submodule\.(.+)\.path", key))):
        path = posixpath.normpath(modules[f"submodule.{name}.path"])
        folder = tree / prefix / path
        if path == "." or leaves_its_folder(path) or leaves_its_folder(name) or folder.resolve() != folder:
            continue
        address = _beside(remote or url, modules.get(f"submodule.{name}.url", ""))
        inner = [store / "modules" / name for store in stores] + [store / path / ".git" for store in stores]
        if _local(address) and not here:  # only a repository on this machine may name others on it
            address = ""
        yield from _servers(tree, f"{prefix}{path}/", address, tuple(filter(Path.is_dir, inner)), allowed, named)


def servers(tree: Path, url: str, allowed: Collection[str], trusted: bool) -> list[Server]:
    """The servers of the tree that came from `url`, the innermost first. The user chose at most that one address."""
    host = urlsplit(_web(url)).hostname
    found = _servers(tree.resolve(), "", url, (), tuple(allowed), (host,) if host and trusted else ())
    return sorted(found, key=lambda server: -len(server.prefix))
