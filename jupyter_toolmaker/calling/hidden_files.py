"""Telling the user how to grant a file that a failed call looked for and was not shown."""

import os
import re
from pathlib import Path

from ..core.files import ancestors
from . import confinement
from .file_sets import entries
from .file_view import FileView

_MISSING = re.compile(
    r"(?i)no such file|not ?found|not exist|doesn't exist|missing|not a (valid )?file"
    r"|(cannot|can't|could ?n[o']t|unable to|failed to|error) (open|find|locate|read|load|access|stat)"
)


def is_hidden(path: str, view: FileView) -> bool:
    """Tell whether the user has this path and the call was not shown it."""
    granted = any(up in view.inputs or up in view.outputs for up in ancestors(os.path.realpath(path)))
    return not granted and confinement.allows(Path(path)) and os.path.exists(path)


def how_to_grant(error: str, view: FileView) -> str:
    """A line of advice if the error is about a file beside one that the call was given, and otherwise ""."""
    text = "\n".join(line for line in error[-20_000:].splitlines() if _MISSING.search(line))
    given = [path for path, _, _ in view.spelled.values()][:200] if text and view.cwd else []
    folders = dict.fromkeys(os.path.dirname(path) for path in given)
    words = [*re.findall(r"""['"`]([^'"`\n\0]+)['"`]""", text), *re.findall(r"[\w./~+-]*[./][\w+-]+", text)][:100]
    for folder in folders:
        paths = (os.path.normpath(os.path.join(base, word)) for word in words for base in (view.cwd, folder))
        if missed := next((path for path in paths if path.startswith(f"{folder}/") and is_hidden(path, view)), ""):
            return _advice(f"{missed} exists, but a call sees only the files that its arguments name", folder)
    for folder, name in map(os.path.split, given):  # many a library does not say which file it wanted
        stem = f"{name.partition('.')[0]}."
        near = (f"{folder}/{entry}" for entry in entries(folder) if entry.startswith(stem) and stem != ".")
        if missed := next((path for path in near if is_hidden(path, view)), ""):
            return _advice(f"It may need {missed}, but a call sees only the files that its arguments name", folder)
    # A program may open a fixed name in the working folder, which no argument gives.
    paths = (os.path.join(view.cwd, word) for word in words if view.cwd and re.fullmatch(r"\w[\w.+-]*", word))
    if missed := next((path for path in paths if os.path.isfile(path) and is_hidden(path, view)), ""):
        return _advice(f"{missed} exists, but a call sees only the files that its arguments name", view.cwd)
    return ""


def _advice(problem: str, folder: str) -> str:
    if confinement.applies():  # this caller can give only arguments
        return f"\n{problem}. Name that file, or its folder, in an argument too."
    return f"\n{problem}. To grant its folder, call tool.with_options(folders=[{folder!r}])."
