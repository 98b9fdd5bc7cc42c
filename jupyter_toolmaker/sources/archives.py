"""Unpacking an untrusted archive safely."""

import calendar
import os
import tarfile
import zipfile
from pathlib import Path

from ..core.files import NO_SPACE
from ..core.letter_case import require_distinct
from ..core.texts import shortened
from ..errors import SourceError
from .trees import check_size

_SURELY_SMALL = 2**29
_MAX_RATIO = 200
_DEEPEST = 100
_BLOCK = 4096  # what even an empty file costs


def _inside(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    try:
        return tarfile.data_filter(member, folder)
    except (tarfile.AbsoluteLinkError, tarfile.LinkOutsideDestinationError, tarfile.SpecialFileError):
        return None  # Links to the author's own disk are common, and harmless once left out.


def _check_size(archive: Path, files: int, size: int, depth: int) -> None:
    check_size(archive.name, files, size)
    if depth > _DEEPEST:
        raise SourceError(f"{archive.name} has folders more than {_DEEPEST} deep. Give the folder of the code alone.")
    if size + files * _BLOCK > max(_SURELY_SMALL, _MAX_RATIO * archive.stat().st_size):
        raise SourceError(
            f"{archive.name} unpacks to more than {_MAX_RATIO} times its size, which no code does. "
            "If you trust it, unpack it yourself and give its folder."
        )


class _Member(tarfile.TarInfo):
    def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile reads the whole of an extended header into memory, before any member can be checked.
        if self.size < 0 or (self.type in b"LKxgX" and self.size > 2**20):
            raise tarfile.ReadError("a header has an impossible size")
        return super()._proc_member(tar)  # type: ignore[misc, no-any-return]


def _untar(archive: Path, folder: Path) -> None:
    with tarfile.open(archive, tarinfo=_Member) as tar:
        size = 0
        for count, member in enumerate(tar, 1):  # all are counted before any is written
            size += member.size
            _check_size(archive, count, size, member.name.count("/"))
        require_distinct((member.name for member in tar if not member.isdir()), folder)
        for member in tar:
            tar.extract(member, folder, filter=_inside)


def _unzip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as zipped:
        members = [m for m in zipped.infolist() if not m.filename.startswith("__MACOSX/")]
        for member in members:
            member.filename = member.filename.replace("\\", "/")  # as Windows PowerShell writes them
        depth = max((member.filename.count("/") for member in members), default=0)
        _check_size(archive, len(members), sum(member.file_size for member in members), depth)
        require_distinct((member.filename for member in members if not member.is_dir()), folder)
        for member in members:
            path = Path(zipped.extract(member, folder))
            if not member.is_dir():
                # zipfile restores neither the mode, which scripts need, nor the time, which dates the source.
                path.chmod(0o755 if member.external_attr >> 16 & 0o100 else 0o644)
                year, month, day = member.date_time[:3]
                written = calendar.timegm((year, min(max(month, 1), 12), max(day, 1), 12, 0, 0))
                os.utime(path, (written, written))


def unpack(archive: Path, folder: Path) -> Path:
    """Unpack into `folder` and return the source's root: the one top folder, if the archive has just that."""
    folder.mkdir()
    try:
        with archive.open("rb") as file:
            zipped = file.read(2) == b"PK" and zipfile.is_zipfile(file)
        (_unzip if zipped else _untar)(archive, folder)
    except Exception as error:  # each decompressor has its own errors, and a member's name or time can cause many more
        if isinstance(error, SourceError) or getattr(error, "errno", None) in NO_SPACE:
            raise
        reason = "it is no zip or tar archive, or is cut short" if "\n" in str(error) else shortened(str(error), 300)
        raise SourceError(f"Cannot unpack {archive.name}: {reason}. Download it again, or give its folder.") from None
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(("._", ".DS_Store", "pax_global"))]
    wrapped = len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink()
    # A top folder that is itself the package must keep its name, to be imported by it.
    package = wrapped and entries[0].name.isidentifier() and (entries[0] / "__init__.py").exists()
    return entries[0] if wrapped and not package else folder
