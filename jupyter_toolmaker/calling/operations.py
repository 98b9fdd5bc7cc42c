"""Preparing an action on a handle as a call: its arguments, and the files that they name."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.record import Role
from ..core.spec.functions import role_of
from ..sandbox.protocol import Mount
from .arguments import Encoding
from .calls import Call
from .file_view import FileView, looks_like_a_path
from .handles import parameters_of, reference
from .mount_paths import for_sandbox

_WRITES = re.compile(r"(?i)(^|_)(save|write|dump|export|store)|^to_")
_WRITING_MODE = re.compile(r"[wax][bt+-]{0,2}|r[bt]?\+b?")
_OWN_ARGUMENTS = {"call": 1, "method": 2}  # those before the user's: the object, and a method's name


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or hasattr(type(value), "__fspath__")


def _roles(action: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[int | str, Role]:
    """Guess which of a call's arguments are paths, by position or keyword, as a make does for a tool's parameters."""
    own = _OWN_ARGUMENTS[action]
    if not (kwargs or any(map(_is_text, args[own:]))):
        return {}
    given: dict[int | str, Any] = dict([*enumerate(args[own:], own), *kwargs.items()])
    if not (texts := {place: value for place, value in given.items() if _is_text(value)}):
        return {}
    method = args[1] if action == "method" else ""
    names = dict(enumerate((p.name for p in parameters_of(args[0], method) if p.kind in ("positional", "either")), own))
    roles = {place: role_of(place if isinstance(place, str) else names.get(place, ""), "") for place in texts}
    paths = [at for at, text in texts.items() if roles[at] or not isinstance(text, str) or looks_like_a_path(text)]
    roles |= {at: roles[at] or "path" for at in paths if not isinstance(texts[at], str)}
    if paths and "output" not in roles.values():
        opens = any(isinstance(text, str) and _WRITING_MODE.fullmatch(text) for text in texts.values())
        if opens or _WRITES.search(method or reference(args[0]).name or str(getattr(args[0], "__name__", ""))):
            roles[paths[0]] = "output"
    return roles


def prepare_action(
    label: str, action: str, args: Sequence[Any], kwargs: Mapping[str, Any], environment: object,
    mounts: Sequence[Mount] | None = None,
) -> Call:  # fmt: skip
    """With `mounts`, paths are under /mount, as in `calls.prepare`."""
    view = FileView(os.getcwd() if mounts is None else "")

    def see(role: Role, value: Any, in_table: bool) -> Any:
        return for_sandbox(value) if mounts is not None else view.see(value, role, in_table)

    if action in _OWN_ARGUMENTS:
        own, roles = _OWN_ARGUMENTS[action], _roles(action, args, kwargs) if mounts is None else {}
    elif action in ("builtin", "operate") and args[0] in ("setattr", "setitem"):
        own, roles = 3, {3: role_of(args[2], "")} if isinstance(args[2], str) else {}
    else:  # a key or an operand is no path
        own, roles = len(args), {}
    encoding = Encoding(label, None, environment)
    encoded = [encoding.value(value, "the operand", "operand", "") for value in args[:own]]
    encoding.see = see
    for place, value in enumerate(args[own:], own):
        name = f"argument {place - own + 1}"
        encoded.append(encoding.value(value, name, name, roles.get(place, "")))
    named = {name: encoding.value(value, name, name, roles.get(name, "")) for name, value in kwargs.items()}
    if view.inputs or view.outputs:
        view.follow_links()
    return Call(encoding.finish(encoded, named, True), view, list(mounts or ()))
