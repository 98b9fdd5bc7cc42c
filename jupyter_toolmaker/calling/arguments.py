"""Encoding a call's arguments, and applying the function's changes in place to the caller's objects."""

import io
import itertools
import os
import secrets
import sys
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, Sequence, ValuesView
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

import msgspec

from ..core.record import Role, Spec
from ..core.spec.signature import converted, matched
from ..errors import ArgumentError, HandleLost, ToolError
from ..sandbox.guest.changes import update
from ..sandbox.guest.encoder import Encoder
from ..sandbox.guest.libraries import module_for, optional_library
from ..sandbox.guest.values import CodecError, Encoded, Shared
from .callbacks import outline
from .handles import Handle, Method, handle_in, reference

See = Callable[[Role, Any, bool], Any]  # a parameter's role, a string or a path in it, and whether that is in a table
_Changed = list[tuple[Annotated[int, msgspec.Meta(ge=0)], Any, list[int | None], str]]
_DICT_VIEWS = (KeysView, ValuesView, ItemsView)
# An object may keep a callback, so no two have one number, even if one was made in another process of a cluster.
_FUNCTION_NUMBERS = itertools.count(secrets.randbits(50))


def _memory(value: Any) -> Any:
    """An array on the value's own memory, or None."""
    np = sys.modules.get("numpy")
    if np and isinstance(value, np.ndarray):
        return value.view(np.ndarray)
    memory = (library := optional_library(value)) and getattr(module_for(library), "memory", None)
    return memory(value) if memory else None


@dataclass
class Arguments:
    """A call's arguments, checked and encoded. The buffers are the caller's own arrays."""

    args: list[Encoded] = field(default_factory=list)
    kwargs: dict[str, Encoded] = field(default_factory=dict)
    buffers: list[Any] = field(default_factory=list)
    objects: dict[int, Any] = field(default_factory=dict)  # the caller's, to change in place; empty if that is off
    parameters: list[str] = field(default_factory=list)  # for each object, the parameter that it was given for
    fixed: dict[int, str] = field(default_factory=dict)  # the objects in which no change can be made, and why
    notes: list[str] = field(default_factory=list)
    functions: dict[int, Callable[..., Any]] = field(default_factory=dict)  # those that the tool may call back
    handles: list[Handle] = field(default_factory=list)  # the nodes have -1 for the first, and so on

    def encoder(self) -> Encoder:
        encoder = Encoder()
        encoder.buffers += self.buffers
        return encoder

    def nodes(self) -> tuple[Any, Any]:
        """The positional arguments and the keywords, each as one node."""
        return [value.node for value in self.args], {
            "dict": [[[key, value.node] for key, value in self.kwargs.items()]]
        }

    def snapshot(self) -> None:
        """Copy the buffers, for a call that waits while its caller may fill the same array again."""
        self.buffers = [bytes(buffer) for buffer in self.buffers]

    def take_changes(self, reported: Any) -> tuple[list[str], list[str]]:
        """Make the function's changes in the caller's objects. Returns the parameters, and what could not be done."""
        try:
            changes = [(self.parameters[c[0]], *c) for c in msgspec.convert(reported, _Changed)]
        except (msgspec.ValidationError, IndexError):
            raise ToolError("The tool's changes to its arguments cannot be read.") from None
        notes = {}
        for name, number, *_ in changes:
            if self.objects and number not in self.fixed:
                self._refuse_overlap(name, self.objects[number])
        for name, number, content, kept, why in changes:
            if not self.objects:
                why = "this kind of call works on a copy. Call the tool directly, or have it return the value"
            if not (why := why or self.fixed.get(number, "")):
                try:
                    update(self.objects[number], content, kept)
                except (TypeError, ValueError, LookupError, AttributeError) as error:
                    raise ToolError(
                        f"The function changed `{name}` in place, which cannot be done to yours, since {error}. "
                        "Have it work on a copy, and return that."
                    ) from None
            if why:
                notes[name] = f"It changed `{name}` in place, and the change did not reach yours, since {why}."
        return list(dict.fromkeys(name for name, *_ in changes)), list(notes.values())

    def _refuse_overlap(self, name: str, value: Any) -> None:
        if (memory := _memory(value)) is None:
            return
        for number, other in self.objects.items():
            others = None if other is value else _memory(other)
            if others is not None and sys.modules["numpy"].shares_memory(memory, others):
                raise ArgumentError(
                    f"The function changed `{name}`, which shares memory with an array in `{self.parameters[number]}`. "
                    "It had separate copies, so its result may be wrong, and nothing was changed. Pass a copy of one."
                )


def require_usable(handle: Handle, function: str, environment: object) -> None:
    found, name = reference(handle), type(handle).__name__
    if found.lost:
        raise HandleLost(f"The {name} that {function} was given is gone, since {found.lost}", "HandleLost")
    if found.keeper.environment != environment:
        raise CodecError(
            f"the {name} that it was given lives in another environment, or in one with other grants. Make both "
            "tools in one cell, or pass its data, such as an attribute or jupyter_toolmaker.handles.value_of(it)."
        )


def _by_name(kind: type) -> Any:
    """The node of a class that every environment has under the same name, such as `float` or `numpy.int8`, or None."""
    module, name = kind.__module__, kind.__name__
    if module not in ("builtins", "collections", "numpy") or getattr(sys.modules[module], name, None) is not kind:
        return None
    return {"global": [module, "bool_" if (module, name) == ("numpy", "bool") else name]}


class Encoding:
    """Encodes one call's arguments. `environment` is that of the handles which it may be given."""

    def __init__(self, name: str, see: See | None, environment: object) -> None:
        self.found, self.shared = Arguments(), Shared()
        self._name, self.see, self._environment = name, see, environment
        self.encoder = Encoder(exact=True, shared=self.shared)
        self.encoder.function, self.encoder.refer = self._offer, self._refer
        self._as_dict = False

    def _offer(self, function: Callable[..., Any]) -> list[Any]:
        self.found.functions[number := next(_FUNCTION_NUMBERS)] = function
        return [number, *outline(function)]

    def _refer(self, value: Any) -> Any:
        """The node of a value that does not cross as data, or None."""
        if isinstance(value, Method):
            return {"method": [self._refer(value.__self__), value.__name__]}
        if (handle := handle_in(value)) is not None:
            return self._handle(handle, value)
        if isinstance(value, type):
            return _by_name(value)
        if isinstance(value, _DICT_VIEWS):
            return {"tuple": [self.encoder.items(value, "a dict's view")]}
        if isinstance(value, Iterator) and not isinstance(value, io.IOBase):
            return {"iterator": [{"function": self._offer(lambda: list(itertools.islice(value, 1)))}]}
        return None

    def _handle(self, handle: Handle, given: Any) -> Any:
        found = reference(handle)
        if given is not handle and (self._as_dict or found.lost or found.keeper.environment != self._environment):
            return None  # it crosses as the dict that it also is
        require_usable(handle, self._name, self._environment)
        self.found.handles.append(handle)
        return {"handle": [-len(self.found.handles)]}

    def value(self, value: Any, where: str, name: str, role: Role, as_dict: bool = False) -> Encoded:
        """Encode what is given for the parameter `name`, or one of the values that it collects."""
        if type(value) in (float, bool) or (type(value) is str and not self.see):
            return Encoded(value)
        # The cells of a table are not paths just because its parameter is called `csv`.
        is_table = not isinstance(value, (Handle, dict, type)) and getattr(value, "ndim", 0) > 1
        self.encoder.text, self._as_dict = self.see and partial(self.see, "" if is_table else role), as_dict
        try:
            return Encoded(self.encoder.encode(value, where))
        except CodecError as error:
            raise ArgumentError(f"{self._name}(): {error}") from None
        finally:
            self.found.parameters += [name] * (len(self.shared.objects) - len(self.found.parameters))

    def finish(self, args: Sequence[Encoded], kwargs: dict[str, Encoded], in_place: bool) -> Arguments:
        found, objects = self.found, self.shared.objects
        found.args, found.kwargs, found.buffers = list(args), kwargs, self.encoder.buffers
        if np := sys.modules.get("numpy"):
            for number, held in objects.items():
                if isinstance(held, np.ndarray) and not held.flags.writeable:
                    found.fixed.setdefault(number, "it is read-only. Pass a copy")
        found.notes, found.objects = list(self.encoder.notes.values()), objects if in_place else {}
        self.encoder.function = self.encoder.refer = None  # or handles would live until the next collection
        return found


def encode(
    spec: Spec, args: Sequence[Any], kwargs: Mapping[str, Any], see: See, in_place: bool, environment: object = None
) -> Arguments:
    bound, encoding = matched(spec, args, kwargs), Encoding(spec.name, see, environment)
    given, numbers = dict(bound.arguments), encoding.shared.numbers
    converted(spec, bound)
    for parameter in (parameter for parameter in spec.parameters if parameter.name in bound.arguments):
        name, value = parameter.name, bound.arguments[parameter.name]
        # Whatever was given as a Path is a path, even if the signature then turned it into text.
        role = parameter.role or ("path" if isinstance(given.get(name), os.PathLike) else "")
        encoded = partial(encoding.value, name=name, role=role, as_dict="dict" in parameter.annotation.lower())
        if parameter.kind == "args":
            bound.arguments[name] = [encoded(item, f"{name}[{n}]") for n, item in enumerate(value)]
        elif parameter.kind == "kwargs":
            bound.arguments[name] = {key: encoded(item, key) for key, item in value.items()}
        else:
            bound.arguments[name] = encoded(value, name)
            if value is not given[name] and id(value) in numbers:
                encoding.found.fixed[numbers[id(value)]] = "it was converted to the declared type first. Pass that type"
    return encoding.finish(bound.args, bound.kwargs, in_place)
