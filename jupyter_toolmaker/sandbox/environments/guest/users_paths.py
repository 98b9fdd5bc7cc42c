"""Telling whether a path comes from the user. A file of theirs that is missing must not become one of the repository."""

import itertools
import json
import os
import sys
from typing import Any, Iterator, List

GIVEN = "TOOLMAKER_GIVEN"  # in a child process, the texts among the arguments of the call that started it
_MOST_VALUES = 20000
TEXT = (str, type(b"".decode()))


def text_of(value: Any) -> Any:
    """A path as text, or None if the value is no path."""
    if hasattr(type(value), "__fspath__") or type(value).__module__ in ("pathlib", "pathlib2"):
        value = value.__fspath__() if hasattr(value, "__fspath__") else str(value)
    if isinstance(value, TEXT):
        return value
    return os.fsdecode(value) if isinstance(value, bytes) else None


def frames(frame: Any) -> Iterator[Any]:
    while frame:
        yield frame
        frame = frame.f_back


def _arguments() -> List[Any]:
    """What the tool's function was called with, in any thread. Its own defaults are not the user's."""
    found = list(getattr(sys.modules.get("_toolmaker.keeping"), "given", ()))  # to objects that the user has handles to
    for top in sys._current_frames().values():
        # 2 is the flag of a function's code. The outermost is the one that the user called.
        calls = [frame for frame in frames(top) if frame.f_code.co_filename == "<tool>" and frame.f_code.co_flags & 2]
        for frame in calls[-1:]:
            code = frame.f_code
            function = frame.f_globals.get(code.co_name)
            defaults = list(getattr(function, "__defaults__", None) or ())
            defaults += (getattr(function, "__kwdefaults__", None) or {}).values()
            starred = bool(code.co_flags & 4) + bool(code.co_flags & 8)
            names = code.co_varnames[: code.co_argcount + getattr(code, "co_kwonlyargcount", 0) + starred]
            values = map(frame.f_locals.get, names)
            found += [value for value in values if not any(value is default for default in defaults)]
    return found


def given() -> List[Any]:
    """The texts and paths among the call's arguments, in lists, dictionaries and tables too."""
    found, waiting = json.loads(os.environ.get(GIVEN, "[]")), _arguments()
    for value in itertools.islice(waiting, _MOST_VALUES):
        text = text_of(value)
        if text is not None:
            found += [text] if 0 < len(text) < 1024 and "\0" not in text else []
        elif len(waiting) >= _MOST_VALUES:
            continue
        elif isinstance(value, (dict, list, tuple, set, frozenset)):
            waiting += itertools.islice(value.values() if isinstance(value, dict) else value, _MOST_VALUES // 10)
        elif type(value).__name__ in ("DataFrame", "Series", "ndarray"):
            array = getattr(value, "values", value)
            waiting += list(array.ravel()[: _MOST_VALUES // 10]) if array.dtype.kind in "OU" else []
        elif type(value).__name__ in ("Namespace", "SimpleNamespace"):
            waiting.append(vars(value))
    return list(found)


def _begins(path: str, start: str) -> bool:
    start = start.rstrip("/")
    return bool(start) and path.startswith(start) and path[len(start) : len(start) + 1] in ("", "/", "\\", ".")


def _is_written_in_the_code(path: Any) -> bool:
    for frame in frames(sys._getframe()):
        constants = [value for name, value in list(frame.f_globals.items()) if name.isupper()]
        if any(path is value for value in itertools.chain(frame.f_code.co_consts, constants)):
            return True
    return False


def is_users(path: Any, text: str, shortest: int = 0) -> bool:
    """True if `path`, which is `text`, begins with an argument of the call that has at least `shortest` names."""
    texts, here = given(), os.getcwd()
    if not any(path is one for one in texts) and _is_written_in_the_code(path):
        return False
    whole = os.path.normpath(os.path.join(here, os.path.expanduser(text)))
    for one in texts:
        place = os.path.normpath(os.path.join(here, os.path.expanduser(one)))
        # Every relative path lies in the working folder, so there only the spelling tells.
        inside = _begins(whole, place) and not (here + "/").startswith(place.rstrip("/") + "/")
        if (_begins(text, one) or inside) and len(place.replace("\\", "/").split("/")) > shortest:
            return True
    return False
