"""Git LFS without the git-lfs program: pointers are replaced by the files that they stand for."""

import re
import shutil
from pathlib import Path

import requests

from ..core.downloads import Outage, receive, session
from ..core.events import Emit, Note
from ..core.files import file_hash
from ..errors import DownloadError
from .trees import MAX_BYTES, walk

_POINTER = re.compile(rb"version https://git-lfs\S+\s+oid sha256:([0-9a-f]{64})\s+size (\d+)")
_MEDIA_TYPE = "application/vnd.git-lfs+json"


def _pointers(tree: Path) -> dict[Path, tuple[str, int]]:
    small = (p for p in (tree / name for name in walk(tree)) if not p.is_symlink() and 100 < p.stat().st_size < 200)
    return {path: (m[1].decode(), int(m[2])) for path in small if (m := _POINTER.match(path.read_bytes()))}


def _download(url: str, oid: str, size: int, destination: Path) -> None:
    base = re.sub(r"^(?:ssh://)?[\w.-]+@([\w.-]+)[:/]", r"https://\1/", url).removesuffix(".git")
    with session() as client:
        answer = client.post(
            f"{base}.git/info/lfs/objects/batch",
            json={"operation": "download", "transfers": ["basic"], "objects": [{"oid": oid, "size": size}]},
            headers={"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE},
            timeout=60,
        )
    answer.raise_for_status()
    action = answer.json()["objects"][0]["actions"]["download"]
    with destination.open("wb") as file:
        receive(action["href"], action.get("header") or {}, None, file, size)


def fetch_large_files(tree: Path, url: str, emit: Emit) -> None:
    pointers, missing, room = _pointers(tree), [], MAX_BYTES
    for path, (oid, size) in pointers.items():
        partial, room = path.with_name(f".{oid}"), room - size
        partial.unlink(missing_ok=True)  # the repository could have put a link here
        stores = (Path(url.removeprefix("file://"), git, "lfs/objects", oid[:2], oid[2:4], oid) for git in (".git", ""))
        try:
            if local := next((store for store in stores if store.is_file()), None):
                shutil.copyfile(local, partial)
            elif room >= 0:
                _download(url, oid, size, partial)
        except Outage:
            raise  # The tree is cached for good, so it must not lack a file that a retry would fetch.
        except (requests.RequestException, DownloadError, LookupError, TypeError):
            partial.unlink(missing_ok=True)
        if partial.exists() and file_hash(partial) == oid:
            partial.replace(path)
        else:
            partial.unlink(missing_ok=True)
            missing.append(str(path.relative_to(tree)))
    if missing:
        emit(Note("Some Git LFS files could not be fetched", "\n".join(missing[:20])))
    elif pointers:
        emit(Note(f"Fetched {len(pointers)} Git LFS file(s)"))
