"""`pathlib.Path` for the Pythons whose functions take no path objects. It is a string, so all of them take this one."""

from __future__ import absolute_import, division

import glob
import os
from typing import Any, List

from . import names, texts

_open = names.BUILTINS.get("open", open)


class Path(str):
    def __new__(cls, *parts: Any) -> "Path":
        whole = os.path.join("", *map(str, parts))
        kept = "/".join(part for part in whole.split("/") if part not in ("", "."))
        return str.__new__(cls, "/" + kept if whole.startswith("/") else kept or ".")

    def joinpath(self, *parts: Any) -> "Path":
        return Path(self, *parts)

    def __rtruediv__(self, other: Any) -> "Path":
        return Path(other, self)

    __truediv__ = joinpath

    @property
    def name(self) -> Any:
        return texts.native(os.path.basename(self))

    @property
    def stem(self) -> Any:
        return os.path.splitext(self.name)[0]

    @property
    def suffix(self) -> Any:
        return os.path.splitext(self.name)[1]

    @property
    def parent(self) -> "Path":
        return Path(os.path.dirname(self))

    def with_name(self, name: str) -> "Path":
        return self.parent / name

    def with_suffix(self, suffix: str) -> "Path":
        return self.with_name(self.stem + suffix)

    def resolve(self) -> "Path":
        return Path(os.path.realpath(self))

    def absolute(self) -> "Path":
        return Path(os.getcwd(), self)

    def exists(self) -> bool:
        return os.path.exists(self)

    def is_file(self) -> bool:
        return os.path.isfile(self)

    def is_dir(self) -> bool:
        return os.path.isdir(self)

    def stat(self) -> Any:
        return os.stat(self)

    def unlink(self) -> None:
        os.unlink(self)

    def mkdir(self, mode: int = 0o777, parents: bool = False, exist_ok: bool = False) -> None:
        if not (exist_ok and self.is_dir()):
            (os.makedirs if parents else os.mkdir)(self, mode)

    def iterdir(self) -> List["Path"]:
        return [self / name for name in os.listdir(self)]

    def glob(self, pattern: str) -> List["Path"]:
        top, deep, rest = pattern.partition("**/")
        if deep:
            return [path for folder, _, _ in os.walk(self / top) for path in Path(folder).glob(rest)]
        literal = "".join("[" + letter + "]" if letter in "*?[" else letter for letter in self)
        return [Path(name) for name in glob.glob(os.path.join(literal, pattern))]

    def rglob(self, pattern: str) -> List["Path"]:
        return self.glob("**/" + pattern)

    def open(self, *args: Any, **options: Any) -> Any:
        return _open(str(self), *args, **options)

    def read_bytes(self) -> Any:
        with self.open("rb") as file:
            return file.read()

    def read_text(self, encoding: str = "utf-8") -> Any:
        with self.open(encoding=encoding) as file:
            return texts.native(file.read())

    def write_bytes(self, content: bytes) -> None:
        with self.open("wb") as file:
            file.write(content)

    def write_text(self, content: str, encoding: str = "utf-8") -> None:
        self.write_bytes(content.encode(encoding))
