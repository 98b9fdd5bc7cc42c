"""Handles over MCP: a client gets an id for each, passes that to other tools, and calls its methods with `use_handle`."""

import re
import secrets
import threading
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct

from ..calling.calls import Outcome
from ..calling.handles import Handle, handle_in, reference
from ..calling.object_session import ObjectSession
from ..calling.options import Caller
from ..core.record import Record
from ..errors import ArgumentError
from ..sandbox.guest.values import Attributes
from .json_arguments import with_paths

_MOST = 10_000
_SPECIAL = ("__call__", "__len__", "__getitem__", "__contains__", "__next__")


class UseHandle(Struct, forbid_unknown_fields=True):
    handle: Annotated[str, Meta(description="The id in a result's `handle`.")]
    name: Annotated[
        str,
        Meta(description=f"A public method or attribute, or one of {', '.join(_SPECIAL)}. With none, it is described."),
    ] = ""
    args: Annotated[list[Any] | None, Meta(description='To call it with. A handle is {"handle": ID}.')] = None
    kwargs: dict[str, Any] | None = None
    release: Annotated[bool, Meta(description="Free the object, and do nothing else.")] = False


def _perform(handle: Handle, action: str, args: list[Any], kwargs: Mapping[str, Any], caller: Caller) -> Outcome:
    found = reference(handle)
    assert isinstance(found.keeper, ObjectSession)
    return found.keeper.perform(type(handle).__name__, action, [handle, *args], kwargs, found.options, caller)


class Handles:
    """The handles that clients were given. They last until they are released, or the server ends."""

    def __init__(self) -> None:
        self._by_id: dict[str, Any] = {}
        self._ids: dict[int, str] = {}
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._by_id)

    def _id(self, value: Any) -> str:
        with self._lock:
            if id(value) not in self._ids:
                self._ids[id(value)] = name = f"handle-{secrets.token_hex(8)}"
                self._by_id[name] = value
                if len(self._by_id) > _MOST:
                    self._release(next(iter(self._by_id)))
            return self._ids[id(value)]

    def _release(self, name: str) -> None:
        self._ids.pop(id(self._by_id.pop(name, None)), None)

    def _find(self, name: str) -> Any:
        if name not in self._by_id:
            raise ArgumentError(f"{name[:40]} was released, or is no handle of this server. Make its object again.")
        return self._by_id[name]

    def as_json(self, value: Any, record: Record | None = None) -> Any:
        """A result with an id for each handle. The instance of the class that `record` wraps comes with its attributes."""
        if isinstance(value, Handle):
            is_instance = record and record.spec.kind == "class"
            attributes = _perform(value, "attributes", [], {}, Caller()).result if is_instance else {}
            return {**attributes, "handle": self._id(value), "class": type(value).__name__, "repr": repr(value)[:500]}
        if type(value) is dict:
            return {key: self.as_json(item) for key, item in value.items()}
        return [self.as_json(item) for item in value] if type(value) in (list, tuple) else value

    def note_on(self, result: Any) -> list[str]:
        """Where the result is an object's attributes, the id by which its methods are reached."""
        handle = handle_in(result) if type(result) is Attributes else None
        if handle is None or not handle._toolmaker_methods:
            return []
        return [f"The result is a {type(handle).__name__}. For its methods, give use_handle {self._id(result)}."]

    def from_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            if isinstance(name := value.get("handle"), str) and re.fullmatch("handle-[0-9a-f]{16}", name):
                return self._find(name)
            return {key: self.from_json(item) for key, item in value.items()}
        return [self.from_json(item) for item in value] if isinstance(value, list) else value

    def use(self, asked: UseHandle, caller: Caller) -> Outcome:
        handle, name = handle_in(self._find(asked.handle)), asked.name
        assert handle is not None
        if asked.release:
            with self._lock:
                self._release(asked.handle)
            return Outcome(None)
        if name.startswith("_") and name not in _SPECIAL:
            raise ArgumentError(f"`{name}` is not public. Leave out `name` to see what the object has.")
        if not name:
            public = [one for one in dir(handle) if not one.startswith("_")]
            return Outcome({"repr": repr(handle)[:2000], "doc": (handle.__doc__ or "")[:20_000], "names": public})
        if asked.args is None and asked.kwargs is None and name not in (*handle._toolmaker_methods, *_SPECIAL):
            return _perform(handle, "attribute", [name], {}, caller)
        args, kwargs = self.from_json(with_paths([asked.args or [], asked.kwargs or {}]))
        return _perform(handle, "method", [name, *args], kwargs, caller)
