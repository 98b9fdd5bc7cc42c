"""Encoding a call's arguments, and applying the function's changes in place to the caller's objects."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

import msgspec

from ..core.record import Role, Spec
from ..core.spec.signature import bind
from ..errors import ArgumentError, ToolError
from ..sandbox.guest.changes import update
from ..sandbox.guest.encoder import Encoder
from ..sandbox.guest.libraries import module_for, optional_library
from ..sandbox.guest.values import CodecError, Encoded, Shared
from .callbacks import outline

See = Callable[[Role, Any, bool], Any]  # a parameter's role, a string or a path in it, and whether that is in a table
_Changed = list[tuple[Annotated[int, msgspec.Meta(ge=0)], Any, list[int | None], str]]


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

    def encoder(self) -> Encoder:
        encoder = Encoder()
        encoder.buffers += self.buffers
        return encoder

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


def encode(spec: Spec, args: Sequence[Any], kwargs: Mapping[str, Any], see: See, in_place: bool) -> Arguments:
    bound, shared, found = bind(spec, args, kwargs), Shared(), Arguments()
    given = bound.signature.bind(*args, **kwargs).arguments
    encoder = Encoder(exact=True, shared=shared)

    def offer(function: Callable[..., Any]) -> list[Any]:
        found.functions[number := len(found.functions)] = function
        return [number, *outline(function)]

    encoder.function = offer
    for parameter in (parameter for parameter in spec.parameters if parameter.name in bound.arguments):
        name, value = parameter.name, bound.arguments[parameter.name]
        # Whatever was given as a Path is a path, even if the signature then turned it into text.
        role = parameter.role or ("path" if isinstance(given.get(name), os.PathLike) else "")
        # The cells of a table are not paths just because its parameter is called `csv`.
        encoder.text = partial(see, "" if getattr(value, "ndim", 0) > 1 else role)
        try:
            if parameter.kind == "args":
                bound.arguments[name] = [Encoded(encoder.encode(v, f"{name}[{n}]")) for n, v in enumerate(value)]
            elif parameter.kind == "kwargs":
                bound.arguments[name] = {key: Encoded(encoder.encode(item, key)) for key, item in value.items()}
            else:
                bound.arguments[name] = Encoded(encoder.encode(value, name))
                if value is not given[name] and id(value) in shared.numbers:
                    found.fixed[shared.numbers[id(value)]] = (
                        "it was converted to the declared type first. Pass that type"
                    )
        except CodecError as error:
            raise ArgumentError(f"{spec.name}(): {error}") from None
        found.parameters += [name] * (len(shared.objects) - len(found.parameters))
    found.args, found.kwargs, found.buffers = list(bound.args), bound.kwargs, encoder.buffers
    if np := sys.modules.get("numpy"):
        for number, held in shared.objects.items():
            if isinstance(held, np.ndarray) and not held.flags.writeable:
                found.fixed.setdefault(number, "it is read-only. Pass a copy")
    found.notes = list(encoder.notes.values())
    found.objects = shared.objects if in_place else {}
    return found
