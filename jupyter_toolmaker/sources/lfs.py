"""Git LFS without the git-lfs program: pointers are replaced by the files that they stand for."""

import re
import shutil
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from ..core.downloads import Outage, chunks, opened, receive
from ..core.events import Emit, Note
from ..core.files import file_hash, staging
from ..core.network import without_credentials
from ..core.refusals import Refusal
from ..core.texts import shortened
from ..errors import DownloadError
from .lfs_servers import Server, servers
from .trees import MAX_BYTES, walk

_POINTER = re.compile(rb"version https://git-lfs\S+\s+oid sha256:([0-9a-f]{64})\s+size (\d+)")
_MEDIA_TYPE = "application/vnd.git-lfs+json"
_BATCH = 100  # as git-lfs asks; a server may refuse more


class Pointer(NamedTuple):
    oid: str
    size: int


class _Action(Struct):
    href: str
    header: dict[str, str] | None = None


class _Failure(Struct):
    code: int = 0
    message: str = ""


class _Object(Struct):
    oid: str = ""
    actions: dict[str, _Action] | None = None
    error: _Failure | None = None


class _Batch(Struct):
    objects: list[_Object]


def pointer_to(oid: str, size: int) -> bytes:
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n".encode()


def pointers_in(tree: Path, names: Iterable[str] | None = None) -> dict[str, Pointer]:
    found = {}
    for name in walk(tree) if names is None else names:
        about = (tree / name).lstat()
        small = stat.S_ISREG(about.st_mode) and 100 < about.st_size < 200
        if small and (pointer := _POINTER.match((tree / name).read_bytes())):
            found[name] = Pointer(pointer[1].decode(), int(pointer[2]))
    return found


def _will_pass(status: int) -> bool:
    # 501 is a server without LFS, and 509 an allowance that is spent for the month.
    return status in (408, 429) or (status >= 500 and status not in (501, 509))


def _ask(server: Server, wanted: list[Pointer]) -> dict[str, _Object]:
    if not server.url:
        raise DownloadError("No server is known for it. Run `git lfs pull` in a clone, and give that folder.")
    objects = [pointer._asdict() for pointer in wanted]
    with opened(
        f"{server.url}/objects/batch", {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE}, server.allowed, 60,
        json={"operation": "download", "transfers": ["basic"], "objects": objects},
    ) as response:  # fmt: skip
        answer = b"".join(chunks(response, 2**24))
    try:
        given = msgspec.json.decode(answer, type=_Batch).objects
    except msgspec.DecodeError:
        raise DownloadError(
            f"{without_credentials(server.url)} does not answer as a Git LFS server. Ask the authors for the file."
        ) from None
    return {answered.oid or asked.oid: answered for asked, answered in zip(wanted, given, strict=False)}


@dataclass
class LargeFiles:
    """One attempt to replace a tree's pointers. Each file is replaced whole, so the tree may be in use."""

    tree: Path
    allowed: Collection[str]
    trusted: bool = True  # the user chose where the tree came from
    fetched: int = 0
    missing: dict[str, str] = field(default_factory=dict)  # each with its cause
    passing: str = ""  # a cause that is likely to be gone soon

    def fetch(self, url: str, spare: Path | None = None) -> None:
        """`url` is where the tree came from, and `spare` another checkout of it that may have some of the files."""
        pointers, room = pointers_in(self.tree), MAX_BYTES
        if not pointers:
            return
        with staging(self.tree.parent) as scratch:
            for server in servers(self.tree, url, self.allowed, self.trusted):
                wanted = dict[Pointer, list[str]]()
                for name in [name for name in pointers if name.startswith(server.prefix)]:
                    oid, size = pointer = pointers.pop(name)
                    copies = [store / "lfs/objects" / oid[:2] / oid[2:4] / oid for store in server.stores]
                    if any(
                        self._place(copy, name, pointer, scratch) for copy in copies + ([spare / name] if spare else [])
                    ):
                        continue
                    if size > room:
                        self.missing[name] = f"A source may hold {MAX_BYTES // 2**30} GB. Pass this file with --asset."
                    else:
                        room -= size
                        wanted.setdefault(pointer, []).append(name)
                self._download_all(server, wanted, scratch)

    def report(self, emit: Emit) -> None:
        if self.missing:
            causes = [f"{name}: {cause}" for name, cause in sorted(self.missing.items())[:20]]
            step = "When they can be had, make the tool again with --rebuild."
            emit(Note("Some Git LFS files could not be fetched", "\n".join([*causes, step])))
        elif self.fetched:
            emit(Note(f"Fetched {self.fetched} Git LFS file(s)"))

    def _place(self, copy: Path, name: str, pointer: Pointer, scratch: Path) -> bool:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            if copy.is_file() and copy.stat().st_size == pointer.size:
                placed = Path(shutil.copyfile(copy, scratch / "copy"))
                if file_hash(placed) == pointer.oid:
                    shutil.copymode(self.tree / name, placed)
                    placed.replace(self.tree / name)
                    self.fetched += 1
                    return True
        return False

    def _fail(self, names: Iterable[str], error: DownloadError, passing: bool = False) -> None:
        cause = str(error)
        if isinstance(error, Refusal):
            passing = error.limited or _will_pass(error.status)
            if error.status in (401, 403) and not passing:
                cause += " If the repository is private, install git-lfs, which can log in."
        self.missing |= dict.fromkeys(names, cause)
        self.passing = self.passing or (cause if passing else "")

    def _download_all(self, server: Server, wanted: dict[Pointer, list[str]], scratch: Path) -> None:
        pointers = list(wanted)
        for start in range(0, len(pointers), _BATCH):
            batch = pointers[start : start + _BATCH]
            try:
                answers = _ask(server, batch)
            except DownloadError as error:  # A server that cannot be reached at all is more often gone than resting.
                self._fail((name for pointer in pointers[start:] for name in wanted[pointer]), error)
                return
            for pointer in batch:
                self._download(server, answers.get(pointer.oid, _Object()), pointer, wanted[pointer], scratch)

    def _download(self, server: Server, answer: _Object, pointer: Pointer, names: list[str], scratch: Path) -> None:
        if self.passing:  # each further file would wait through the same failure
            self._fail(names, DownloadError(self.passing))
            return
        if not (action := (answer.actions or {}).get("download")):
            error = answer.error or _Failure()
            step = "Run again later." if _will_pass(error.code) else "Ask the authors for the file."
            said = f" ({error.code} {shortened(error.message, 200)})" if answer.error else ""
            self._fail(names, DownloadError(f"The server does not give it{said}. {step}"), _will_pass(error.code))
            return
        try:
            with (scratch / "download").open("wb") as file:
                receive(action.href, action.header or {}, server.allowed, file, pointer.size)
        except DownloadError as error:
            # The address is signed in its query, which must not reach a journal.
            error.args = (re.sub(r"\?\S+", "", str(error)),)
            self._fail(names, error, isinstance(error, Outage))
            return
        wrong = [name for name in names if not self._place(scratch / "download", name, pointer, scratch)]
        self._fail(wrong, DownloadError("The server sent another file. Run again, or ask the authors for it."))
