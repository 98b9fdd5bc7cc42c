"""Bringing the objects of several processes into one, for a call that is given them all.

They are pickled in one sandbox and unpickled in another of the same environment. The kernel only carries the bytes.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Protocol, cast

from ..errors import ArgumentError
from .handle_calls import Kept
from .handles import Handle, Keeper, reference


class Movable(Keeper, Protocol):
    kept: Kept
    shared: bool
    depth: int
    immovable: str

    @property
    def is_running(self) -> bool: ...
    def turn(self) -> AbstractContextManager[None]: ...
    def park(self) -> str: ...
    def start(self) -> None: ...
    def restore(self, kept: Kept) -> None: ...


def move(keeper: Keeper, destination: Movable) -> str:
    """Move all the objects of one process. Returns why that cannot be done, or ""."""
    source = cast(Movable, keeper)
    with ExitStack() as turns:
        for one in sorted((source, destination), key=id):  # in one order, or two threads could each wait for the other
            turns.enter_context(one.turn())
        if not source.kept.holdings.handles:  # another thread was first
            return ""
        if why := source.park():
            return why
        destination.start()
        destination.restore(source.kept)
        destination.kept.take_over(source.kept, destination)
    return ""


def _resistance(keeper: Movable) -> tuple[bool, ...]:
    return keeper.depth > 0, bool(keeper.immovable), keeper.shared, keeper.is_running


def gathered(handles: Sequence[Handle]) -> Keeper | None:
    """The session that has the objects of all these handles, after moving those that are the easiest to move."""
    while True:
        keepers = {cast(Movable, reference(handle).keeper): handle for handle in handles if not reference(handle).lost}
        if len(keepers) < 2:
            return next(iter(keepers), None)
        destination, source, *_ = sorted(keepers, key=_resistance, reverse=True)
        if (why := move(source, destination)) and (destination.immovable or destination.depth or not source.immovable):
            raise ArgumentError(
                f"The {type(keepers[source]).__name__} was made by another call than the "
                f"{type(keepers[destination]).__name__}, and cannot move to its process, since {why}. "
                "Make the tool with --keep-state, which keeps all its objects in one process."
            )
