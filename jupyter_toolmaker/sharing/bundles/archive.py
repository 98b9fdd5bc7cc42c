"""The bundle's file format: a zip whose `bundle.json` lists every other member with its hash."""

import hashlib
import io
import os
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct

from ...core.files import leaves_its_folder
from ...core.lock import Hex
from ...core.texts import shortened
from ...errors import ToolboxError
from ...sources.trees import MAX_FILES, drop_escaping_links

FORMAT = 1
_MANIFEST = "bundle.json"
_MAX_MANIFEST = 256 * 2**20
Parts = Mapping[str, Path | bytes]


class BundleError(ToolboxError):
    """A bundle or an exported notebook cannot be used."""


class _Member(Struct, frozen=True, omit_defaults=True):
    sha256: Hex = ""
    link: str = ""
    executable: bool = False
    written: int = 0  # the modification time, from which make and Cython decide what to rebuild


class _Versioned(Struct, frozen=True):
    format: int


class _Manifest(_Versioned, frozen=True):
    members: dict[str, _Member]


def damaged(reason: str) -> BundleError:
    return BundleError(f"The bundle is damaged or was altered: {reason}. Ask for it again, or export it again.")


def files_under(folder: Path, prefix: str) -> dict[str, Path]:
    """Every file and link under `folder`, by `prefix` plus relative path. Unlike a source's listing, it skips none."""
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    return {f"{prefix}{path.relative_to(folder)}": path for path in paths if path.is_symlink() or path.is_file()}


def _copy_and_hash(source: IO[bytes], destination: IO[bytes]) -> str:
    """Copy a stream, and return its SHA-256."""
    checksum = hashlib.sha256()
    while chunk := source.read(2**20):
        checksum.update(chunk)
        destination.write(chunk)
    return checksum.hexdigest()


def _add_member(zipped: zipfile.ZipFile, name: str, part: Path | bytes) -> _Member:
    if isinstance(part, Path) and part.is_symlink():
        return _Member(link=os.readlink(part))
    member, status = zipfile.ZipInfo(name), part.stat() if isinstance(part, Path) else None
    member.compress_type = zipfile.ZIP_STORED if name.startswith("downloads/") else zipfile.ZIP_DEFLATED
    member.file_size, member.external_attr = status.st_size if status else 0, 0o644 << 16
    with part.open("rb") if isinstance(part, Path) else io.BytesIO(part) as source, zipped.open(member, "w") as inside:
        sha256 = _copy_and_hash(source, inside)
    if status and name.startswith("source/"):
        return _Member(sha256, "", bool(status.st_mode & 0o100), int(status.st_mtime))
    return _Member(sha256)


def write_parts(parts: Parts, file: IO[bytes]) -> None:
    """Write the parts as a bundle. The same parts always give the same bytes."""
    try:
        with zipfile.ZipFile(file, "w") as zipped:
            members = {name: _add_member(zipped, name, part) for name, part in sorted(parts.items())}
            _add_member(zipped, _MANIFEST, msgspec.json.encode(_Manifest(FORMAT, members)))
    except UnicodeEncodeError as error:
        raise BundleError(
            f"The name {error.object!a} is not UTF-8. Rename that file, and make the tool again."
        ) from None


def _manifest(zipped: zipfile.ZipFile, free_bytes: int) -> _Manifest:
    names = zipped.namelist()
    if _MANIFEST not in names:
        raise BundleError("This archive is no bundle. Give a file that `export --format bundle` wrote.")
    if len(names) > MAX_FILES or zipped.getinfo(_MANIFEST).file_size > _MAX_MANIFEST:
        raise damaged(f"it lists more than {MAX_FILES:,} files")
    text = zipped.read(_MANIFEST)
    if msgspec.json.decode(text, type=_Versioned).format > FORMAT:
        raise BundleError("The bundle was written by a newer jupyter-toolmaker. Upgrade it to use this tool.")
    manifest = msgspec.json.decode(text, type=_Manifest)
    if outside := next(filter(leaves_its_folder, [*names, *manifest.members]), None):
        raise BundleError(f"The bundle names {outside[:200]!r}, a path that leaves its folder. Do not use it.")
    files = {name for name, member in manifest.members.items() if not member.link}
    if odd := sorted(files ^ set(names) - {_MANIFEST}):
        raise damaged(f"{odd[0][:200]!r} is {'missing' if odd[0] in files else 'not in its list of files'}")
    if odd := sorted(name for name in manifest.members.keys() - files if not name.startswith("source/")):
        raise damaged(f"{odd[0][:200]!r} is a link")
    if (size := sum(member.file_size for member in zipped.infolist())) > free_bytes:
        raise BundleError(
            f"The bundle unpacks to {size / 2**20:,.2f} MB, and the cache's disk has space for {free_bytes / 2**20:,.2f} MB. "
            "Run `jupyter-toolmaker gc`, or point TOOLMAKER_CACHE at a larger disk."
        )
    return manifest


def _extract(zipped: zipfile.ZipFile, manifest: _Manifest, folder: Path) -> None:
    # All folders come first and nothing is ever replaced, so no file or link can be written through a link.
    for name in manifest.members:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, member in manifest.members.items():
        path = folder / name
        if member.link:
            path.symlink_to(member.link)
            continue
        with zipped.open(name) as inside, path.open("xb") as file:
            if _copy_and_hash(inside, file) != member.sha256:
                raise damaged(f"{name[:200]!r} does not have the SHA-256 that is listed for it")
        path.chmod(0o755 if member.executable else 0o644)
        if member.written:
            os.utime(path, (member.written, member.written))
    drop_escaping_links(folder / "source")


def read_parts(bundle: Path | bytes, folder: Path) -> None:
    """Unpack into the empty `folder`, checking every name and hash."""
    try:
        with zipfile.ZipFile(bundle if isinstance(bundle, Path) else io.BytesIO(bundle)) as zipped:
            _extract(zipped, _manifest(zipped, shutil.disk_usage(folder).free), folder)
    except (zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise damaged(f"it is cut short, corrupt or no bundle at all ({error})") from None
    except (ValueError, OverflowError, RuntimeError, FileExistsError, NotADirectoryError, msgspec.DecodeError) as error:
        raise damaged(f"its list of files cannot be followed ({shortened(str(error), 200)})") from None
