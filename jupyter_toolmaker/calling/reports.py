"""What the user is told of a call, in their own terms: its error, the files that it missed, and its result's paths."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..errors import ArgumentError, ToolError
from ..sandbox.guest.workspace import HOST
from ..sandbox.session import Session
from .calls import Call, Function
from .copies import LARGEST_COPY, Copies
from .delivery import Delivery
from .mount_paths import (
    as_mount_path,
    transformed,
)

_ADVICE = {
    "Read-only file system": "A path that exists is an input, and read-only. If it is meant as an output, put `output` "
    "in the parameter's name.",
    "Permission denied": "Inputs are read-only, and under Landlock so are the packages and /tmp: see docs/sandboxes.md. "
    f"To read a file of over {LARGEST_COPY // 2**20} MB in an output folder, pass it as an input too.",
    "No module named": "To add a package yourself, make the tool with --with PACKAGE.",
    "name resolution": "Calls have no network. Make the tool again with this call as an example, or with --network.",
}
_NOT_DATA = ("toolmaker.lock", "toolmaker-output", "__pycache__")


def worded_error(function: Function, error: ToolError, refused: bool) -> ToolError | ArgumentError:
    if refused:
        return ArgumentError(f"{function.name}(): {error.args[0].removeprefix('CodecError: ')}")
    advice = "".join(f"\n{text}" for symptom, text in _ADVICE.items() if symptom in error.args[0])
    return ToolError(f"{function.name} raised {error.args[0]}{advice}", error.kind, error.traceback)


def notes_on_hidden_files(copies: Copies, listed: Sequence[str], function: Function, wrote: bool) -> list[str]:
    """Notes on the folders that the call listed but could see only in part, unless it looked for its own files."""
    notes = []
    for name in (name for name in copies.partial if name in listed):
        folder = name.removeprefix(HOST) or "/"
        if (name == copies.working and wrote) or function.is_command or not os.access(folder, os.R_OK):
            continue
        others = (entry for entry in os.listdir(folder) if not entry.startswith(".") and entry not in _NOT_DATA)
        if missed := [entry for entry in others if not copies.visible(f"{name}/{entry}")]:
            problem = f"listed {folder}, where it could not see {len(missed)} of the entries, such as {min(missed)}."
            if folder in copies.view.words:
                raise ArgumentError(f"{function.name} {problem} A bare word grants no folder: pass it as a Path.")
            notes.append(f"It {problem} If it needs them, call tool.with_options(folders=[{folder!r}]).")
    return notes


def with_users_paths(session: Session, function: Function, call: Call, result: Any, delivery: Delivery) -> Any:
    """The result, with the paths of the call's files as the caller has them."""
    layout = session.layout
    if function.is_command and isinstance(result, dict):  # it looks only in its working folder, and finds inputs too
        written = [f"{layout.output}/{name}" for name in sorted(delivery.written)]
        result = result | {"files": delivery.files if call.view.cwd else written}
    if not call.view.cwd:
        result = transformed(result, lambda text: as_mount_path(text, layout.input, layout.output))
    elif function.action:  # a method's result keeps a path as the user wrote it
        moved = partial(delivery.as_path, output=layout.output)
        result = (
            transformed(result, lambda text: text if os.fspath(text) in call.view.spelled else moved(text))
            if delivery.places
            else result
        )
    elif delivery.places or call.view.outputs:
        result = transformed(result, partial(delivery.as_path, output=layout.output))
    return result
