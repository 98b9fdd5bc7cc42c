"""Unpacking an archive that a stranger made."""

import calendar
import lzma
import os
import tarfile
import zipfile
import zlib
from pathlib import Path

from ..errors import SourceError
from .trees import check_size


def _inside(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    try:
        return tarfile.data_filter(member, folder)
    except (tarfile.AbsoluteLinkError, tarfile.LinkOutsideDestinationError, tarfile.SpecialFileError):
        return None  # Links to the author's own disk are common, and harmless once left out.


def _untar(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as tar:
        size = 0
        for count, member in enumerate(tar, 1):
            size += member.size
            check_size(archive.name, count, size)
            tar.extract(member, folder, filter=_inside)


def _unzip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as zipped:
        members = [m for m in zipped.infolist() if not m.filename.startswith("__MACOSX/")]
        check_size(archive.name, len(members), sum(member.file_size for member in members))
        for member in members:
            path = Path(zipped.extract(member, folder))
            if not member.is_dir():
                # zipfile restores neither, and scripts need the one and dating the source the other.
                path.chmod(0o755 if member.external_attr >> 16 & 0o100 else 0o644)
                year, month, day = member.date_time[:3]
                written = calendar.timegm((year, max(month, 1), max(day, 1), 12, 0, 0))
                os.utime(path, (written, written))


def unpack(archive: Path, folder: Path) -> Path:
    """Unpack into `folder` and return the source's root: the one top folder, if the archive has just that."""
    folder.mkdir()
    try:
        (_untar if tarfile.is_tarfile(archive) else _unzip)(archive, folder)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError, RuntimeError) as error:
        raise SourceError(f"Cannot unpack {archive.name}: {error}. Download it again, or give its folder.") from None
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(("._", ".DS_Store", "pax_global"))]
    wrapped = len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink()
    # A top folder that is itself the package must keep its name, to be imported by it.
    package = wrapped and entries[0].name.isidentifier() and (entries[0] / "__init__.py").exists()
    return entries[0] if wrapped and not package else folder
