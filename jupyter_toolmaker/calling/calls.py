"""What a call is made of: its function, its prepared arguments and files, and its outcome."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ..core.record import Record, Role, Spec
from ..sandbox.protocol import Mount
from .arguments import Arguments, encode
from .commands import as_called, is_program
from .file_view import FileView
from .mount_paths import (
    for_sandbox,
)


@dataclass(frozen=True)
class Function:
    """The function that a call runs, with its code."""

    name: str
    spec: Spec
    code: str
    cold: bool = False
    network: bool = False
    action: str = ""  # a function of guest/actions.py or guest/saving.py, which is run in the tool's place

    @classmethod
    def of(cls, record: Record) -> "Function":
        return cls(record.name, record.spec, record.code, record.cold, record.options.network)

    @property
    def warm(self) -> Literal["all", "libraries", ""]:
        """Which imports a process may keep between calls. What an import fetches may be different by the next call."""
        return "" if self.cold else "libraries" if self.network else "all"

    @property
    def is_command(self) -> bool:
        return is_program(self.spec) and not self.action


@dataclass(frozen=True)
class Call:
    """A prepared call: its encoded arguments, and the files that they name."""

    arguments: Arguments
    view: FileView
    mounts: list[Mount]
    folders: Sequence[str] = ()  # to make in the output area
    aliases: Mapping[str, Mount] = field(default_factory=dict)  # mounts to show under these names there too


@dataclass(frozen=True)
class Outcome:
    result: Any
    files: list[Path] = field(default_factory=list)
    figures: list[bytes] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # the parameters whose values it changed in place
    notes: list[str] = field(default_factory=list)  # where it may differ from a native call
    afresh: str = ""  # why the process cannot keep its imports between calls
    more_figures: Callable[[], list[bytes]] | None = None  # it takes those that were left open for further calls

    @property
    def notes_without_arguments(self) -> list[str]:
        """The notes for a caller that cannot see changes in place, as over MCP or from a terminal."""
        lost = "It changed `{}` in place, which only a caller in Python can see. Have the function return it."
        return [*self.notes, *(lost.format(name) for name in self.changed if f"`{name}`" not in "".join(self.notes))]


def prepare(
    spec: Spec, args: Sequence[Any], kwargs: Mapping[str, Any], mounts: Sequence[Mount] | None = None,
    whole: Sequence[Path] = (), in_place: bool = True, environment: object = None,
) -> Call:  # fmt: skip
    """Encode the arguments, and find the files that they name.

    With `mounts`, the arguments name those under /mount/input; without, they name the caller's own files.
    The folders `whole` may be read too. With `in_place`, the function's changes are made in the caller's arguments.
    Handles must be those of `environment`.
    """
    view = FileView(os.getcwd() if mounts is None else "", whole, is_program(spec))

    def see(role: Role, value: Any, in_table: bool) -> Any:
        if mounts is not None or os.fspath(value)[:7] == "/mount/":
            return for_sandbox(value)
        return view.see(value, role, in_table)

    arguments = encode(as_called(spec, args), args, kwargs, see, in_place, environment)
    view.follow_links()
    return Call(arguments, view, view.mounts if mounts is None else list(mounts))
