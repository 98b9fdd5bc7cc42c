"""One build of a source's own part."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from shlex import quote

from .shell_lines import stem_of


@dataclass(frozen=True)
class Build:
    folder: str
    command: str  # run in that folder
    kind: str  # of its first command that builds
    origin: str  # the file that states or implies it
    gives: frozenset[str] = frozenset()  # the names of its programs, libraries and modules, as far as they can be read
    text: str = ""  # the Makefile or script that it runs

    def command_from(self, start: str) -> str:
        """The command for a shell that starts in this folder of the source."""
        path = relative(self.folder, start)
        return self.command if path == "." else f"cd {quote(path)} && {self.command}"

    def then(self, other: "Build") -> "Build":
        """Both as one build. The other's command must start in the folder where this one's ends."""
        return replace(
            self,
            command=f"{self.command} && {other.command}",
            gives=self.gives | other.gives,
            text=f"{self.text}\n{other.text}",
        )


def inside(folder: str, path: str = ".") -> str:
    path = posixpath.normpath(posixpath.join(folder, path))
    return "" if path == "." else path


def relative(folder: str, start: str) -> str:
    return posixpath.relpath(f"/{folder}", f"/{start}")


def plain_name(file: str) -> str:
    """The name by which a module, library or program is asked for: `core` for lib/libcore.so.1."""
    return re.sub(r"^lib(?=.)", "", stem_of(file))


def plain_names(files: Iterable[str]) -> frozenset[str]:
    return frozenset(filter(None, (plain_name(file.partition("$")[0]) for file in files if not file.endswith(".o"))))
