"""Saving and loading the objects that live in a tool's sandbox, and getting one as data."""

import io
import os
import zipfile
from pathlib import Path
from typing import Annotated, Any

import msgspec

from .calling.handles import Handle, act, handle_in, reference
from .calling.object_session import ObjectSession
from .core.files import write_atomically
from .core.lock import Hex
from .errors import ArgumentError, ToolboxError
from .sandbox.guest.libraries import installed
from .tool import Tool

__all__ = ["Handle", "load", "save", "value_of"]

_FORMAT = 1
_ABOUT, _CONTENT = "handle.json", "object.pickle"


class _About(msgspec.Struct):
    format: int
    tool: Annotated[str, msgspec.Meta(pattern=r"^\w+\Z")]
    version: Hex
    environment: str  # the lock's key
    outline: tuple[str, str, str]
    hash: int | None


def _handle(value: Any) -> Handle:
    if (handle := handle_in(value)) is None:
        raise ArgumentError(f"This {type(value).__name__} is no handle. It is in the kernel already.")
    return handle


def value_of(handle: Any) -> Any:
    """A copy of the object in the kernel, if it is data that can cross, such as a graph of a wrapped networkx."""
    return act(_handle(handle), "", "content", _handle(handle), installed())


def save(handle: Any, path: str | os.PathLike[str]) -> Path:
    """Write the object to a file, from which `load` brings it back in a later kernel."""
    keeper = reference(handle := _handle(handle)).keeper
    assert isinstance(keeper, ObjectSession)
    record, (_, (content, outline, hashed, _)) = keeper.origin.record, keeper.pickled(handle)
    about = _About(_FORMAT, record.name, record.version, record.lock.key, outline, hashed)
    with io.BytesIO() as buffer:
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(_ABOUT, msgspec.json.encode(about))
            archive.writestr(_CONTENT, content)
        try:
            write_atomically(path := Path(path).expanduser(), buffer.getvalue())
        except OSError as error:
            raise ArgumentError(f"{path} cannot be written: {error.strerror}. Give another path.") from None
    return path


def _read(path: Path) -> tuple[_About, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
                raise ValueError("it is compressed")
            about = msgspec.json.decode(archive.read(_ABOUT), type=_About)
            if about.format > _FORMAT:
                raise ArgumentError(f"{path} was written by a newer jupyter-toolmaker. Upgrade it to load the file.")
            return about, archive.read(_CONTENT)
    except OSError as error:
        raise ArgumentError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except (zipfile.BadZipFile, KeyError, ValueError, RuntimeError, msgspec.DecodeError) as error:
        raise ArgumentError(f"{path} is not a file that `save` wrote, or is damaged ({error}).") from None


def _tool_of(about: _About, path: Path) -> Tool:
    from .api import load as load_tool

    try:
        tool = load_tool(f"{about.tool}@{about.version}")
    except ToolboxError:
        raise ToolboxError(
            f"{path} needs the tool {about.tool}@{about.version}, which is not in the toolbox. Make or import it, or "
            "pass one of the same environment as `tool`."
        ) from None
    if flags := tool.record.options.grant_flags():  # a pickle is code, and the file may be anyone's
        raise ArgumentError(
            f"{path} would be read by {about.tool}, which has {flags}. If you trust the file, pass that tool as `tool`."
        )
    return tool


def load(path: str | os.PathLike[str], tool: Tool | None = None) -> Any:
    """A handle to the object in a file that `save` wrote. Only the sandbox of the tool that made it reads the pickle.

    That tool is found in the toolbox, unless `tool` gives one of the same environment.
    """
    about, content = _read(path := Path(path).expanduser())
    tool = tool or _tool_of(about, path)
    if about.environment != tool.record.lock.key and about.version != tool.record.version:
        raise ArgumentError(
            f"{path} was saved from {about.tool}@{about.version}, whose packages are not those of {tool.record.name}, "
            "and an object may mean something else under others. Load it with that version."
        )
    handle = tool._runner.reopen(content, about.outline, about.hash, tool._options)
    act(handle, "", "nothing", handle)  # so that a file which cannot be unpickled fails here
    return handle
