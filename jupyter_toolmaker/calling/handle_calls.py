"""A call that may give or take handles: the first in its process, or a later one in a process that keeps objects."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..errors import ArgumentError
from ..sandbox.guest.codec import CodecError, Encoded
from ..sandbox.guest.libraries import installed
from ..sandbox.messages import Act, CallReply
from .arguments import require_usable
from .call_run import CallRun
from .calls import Outcome
from .copies import Copies, View
from .delivery import Changes, Delivery
from .handles import Handle, Keeper, reference
from .holdings import Holdings, new_serial
from .kept_files import KeptFiles
from .options import CallOptions, silently
from .output_locks import OutputLocks


@dataclass
class Kept:
    """What the calls of one process share."""

    holdings: Holdings = field(default_factory=Holdings)
    files: KeptFiles = field(default_factory=KeptFiles)
    own: set[str] = field(default_factory=set)  # the wrapped packages, whose objects stay handles even if they are data
    classes: set[str] = field(default_factory=set)  # the names of the wrapped classes
    shares_generators: bool = False  # the global random generators are one with the kernel's
    saved: bytes = b""  # the objects, while no process has them
    saved_as: int = 0  # if that is one object that was saved alone, its handle's number
    drawing: bool = False  # it has left figures open

    def take_over(self, other: "Kept", keeper: Keeper) -> None:
        self.holdings.take_over(other.holdings, keeper)
        self.own, self.classes, other.saved = self.own | other.own, self.classes | other.classes, b""


@dataclass(kw_only=True)
class FirstCall(CallRun):
    keeper: Keeper
    kept: Kept
    options: CallOptions  # which its handles inherit
    unseen: bool  # it is not the user's, whose values it must leave alone
    nested: bool  # a callback makes it, while the files are another call's
    as_laid_out: bool  # it finds the files as the last call left them

    def _refer(self, value: Any) -> Any:
        """Encode a handle that is met when the process is already chosen."""
        if not isinstance(value, Handle):
            return None
        require_usable(value, self.function.name, self.keeper.environment)
        self.keeper.fetch(value)
        return {"handle": [reference(value).number]}

    def _held(self, encoder: Any, serial: int) -> dict[str, Any]:
        """The request's fields for guest/keeping.py."""
        holdings, function = self.kept.holdings, self.function
        due = [] if self.unseen or not holdings.synced.groups else holdings.due()
        encoder.refer = self._refer
        try:
            changes = holdings.changes(due, encoder) if due else None
        except CodecError as error:
            raise ArgumentError(
                f"Your change cannot be passed on to the object that you read it from: {error}"
            ) from None
        finally:
            encoder.refer = None
        holdings.forget_unused(due)
        strict, given = bool(function.action or function.spec.kind), self.call.arguments.handles
        released = ([], []) if function.action == "restore" else holdings.released()  # those objects are not there yet
        draws_on = strict and not self.unseen and self.options.present is not silently
        generators: Any = None
        if self.kept.shares_generators and strict and not self.unseen:
            generators = encoder.encode(states, "") if (states := holdings.generators.changes()) else []
        held = [serial, strict, draws_on, [reference(handle).number for handle in given], *released, due, generators]
        if not strict:
            return {"held": held, "synced": changes}
        libraries = [name for name in installed() if name not in self.kept.own]
        return {"held": held, "synced": changes, "loose": False, "libraries": libraries, "unasked": libraries}

    def _act(self, fields: dict[str, Any]) -> Act:
        arguments, synced = self.call.arguments, fields["synced"]
        parts = [*arguments.nodes(), list(arguments.fixed), fields["held"], synced and synced.node, fields["libraries"]]
        return Act(Encoded([self.function.action, *parts]))

    def send(self, view: View | None, absolute: str) -> CallReply:
        kept, arguments, serial = self.kept, self.call.arguments, new_serial()
        holdings, encoder = kept.holdings, arguments.encoder()
        fields = self._held(encoder, serial)
        objects = holdings.synced.objects(fields["held"][6]) | arguments.objects
        receiver = partial(holdings.receive, self.keeper, self.options, kept.classes)
        holdings.functions = holdings.functions | arguments.functions
        self.callbacks.offer(lambda: holdings.functions, self._refer)
        try:
            request = (
                self._act(fields)
                if view is None and self.function.action and self.keep_state
                else self.request(view, absolute, **fields)
            )
            reply = self.session.call(request, self.on_output, self.seconds, self.callbacks, encoder, objects, receiver)
        finally:
            self.callbacks.offer(dict, None)
        holdings.take(reply, serial, arguments.fixed, kept.shares_generators)
        kept.saved, kept.drawing = reply.saved or kept.saved, reply.drawing
        return reply

    def deliver(self, copies: Copies, reply: CallReply, locks: OutputLocks) -> Delivery | None:
        delivery = super().deliver(copies, reply, locks)
        if delivery and (reply.kept or reply.saved):
            self.kept.files.note(self.session, copies, delivery, Changes.read(reply.changes or {}).names)
        return delivery


class LaterCall(FirstCall):
    """It is never repeated, and its session already has its inputs."""

    def outcome(self) -> Outcome:
        copies, session = self.kept.files.copies, self.session
        if self.nested or self.as_laid_out:
            reply = self.send(None, "")
            if self.nested or not reply.changes:
                return self.finish(reply, None)
        else:
            copies = self.copies()
            for name, (_, is_folder) in copies.inputs.items() if self.call.view.cwd else ():
                copies.inputs[name] = session.added.source(name, session.layout), is_folder
            copies.placeholders -= {name for name, held in session.copies.items() if not held[-1]}
            reply = self.lay_out_and_send(copies, self.absolute)
        assert copies
        with OutputLocks(session, copies.view, self.output_dir, repeatable=False) as locks:
            outcome = self.conclude(copies, reply, locks)
        assert outcome
        return outcome
