"""Running one call in a session: grant, lay out, send, and bring the result, its files and its changes back."""

import math
import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.files import staging
from ..core.texts import masked, printable, shortened
from ..errors import ArgumentError, ToolError
from ..sandbox.guest.libraries import installed
from ..sandbox.guest.values import Encoded
from ..sandbox.messages import Arrange, CallReply, CallTool, Raised
from ..sandbox.output import OnOutput
from ..sandbox.session import Session
from .callbacks import KernelCallbacks
from .calls import Call, Function, Outcome
from .commands import notes_on_hidden_namesakes, shown_figures
from .copies import Copies, View, bare_copies
from .delivery import Changes, Delivery
from .hidden_files import how_to_grant
from .mount_paths import (
    changes_its_folder,
    fails_on_relative,
    new_output_folder,
)
from .output_locks import OutputLocks
from .raised import as_raised
from .reports import notes_on_hidden_files, with_users_paths, worded_error
from .result_types import unasked_libraries

_MADE_ABSOLUTE = "It failed on a relative path, so it was called again with absolute ones. Pass those to spare that."


@dataclass
class CallRun:
    """Runs one call in a session. Files that no argument names go to `output_dir`, or to a new folder under `cwd`."""

    session: Session
    function: Function
    call: Call
    output_dir: Path | None
    cwd: Path
    on_output: OnOutput | None = None
    seconds: float = math.inf
    keep_state: bool = False
    as_recorded: bool = False  # an instance comes back as its state, as the examples' results do

    def outcome(self) -> Outcome:
        self.output_dir = self.output_dir and self.output_dir.resolve()
        repeatable = not (self.keep_state or self.function.network or self.call.arguments.functions)
        absolute, relative = self.absolute, self.call.view.relative
        with OutputLocks(self.session, self.call.view, self.output_dir, repeatable) as locks:
            while True:
                copies, reply = self._run(absolute)
                try:
                    if reply.error and absolute != "all" and fails_on_relative(reply.error, relative):
                        absolute = "all"
                        self.notes.append(_MADE_ABSOLUTE)
                    elif outcome := self.conclude(copies, reply, locks):
                        return outcome
                finally:
                    if not reply.tidy:
                        self.session.close("a call left processes or files that could not be cleared away")
                if reply.kept and not self.keep_state:  # it is run again, and that too must be in a fresh process
                    self.session.release()

    def __post_init__(self) -> None:
        self.callbacks, self.notes = KernelCallbacks(self.call.arguments.functions), list[str]()

    @property
    def absolute(self) -> str:
        """Which relative paths the function gets as absolute ones."""
        if self.session.lock.run_in_repository:
            return "all"
        return "certain" if changes_its_folder(self.function.code) else ""

    def conclude(self, copies: Copies, reply: CallReply, locks: OutputLocks) -> Outcome | None:
        """Deliver the files, and return the outcome or raise the error. Returns None if the call must run again."""
        if reply.error and reply.changes is None:  # a process that stays reports even what a failed call wrote
            return self.finish(reply, None)
        delivery = self.deliver(copies, reply, locks)
        return self.finish(reply, delivery) if delivery else None

    def finish(self, reply: CallReply, delivery: Delivery | None) -> Outcome:
        changed, unreturned = self.call.arguments.take_changes(reply.changed) if reply.changed else ([], [])
        if reply.stopped:
            raise reply.stopped
        if reply.error:
            raise self.error(reply.error, reply.refused)
        session, call = self.session, self.call
        figures = [image for image in reply.figures if isinstance(image, bytes)]
        figures += shown_figures(delivery.files) if delivery and self.function.is_command else []
        notes = [*call.arguments.notes, *call.view.notes, *reply.notes[:20], *unreturned, *self.notes]
        notes += delivery.notes if delivery else ()
        if session.lost and self.keep_state:
            notes.insert(0, f"It ran without the state that earlier calls kept, since {session.lost}.")
        session.lost = ""
        notes = [shortened(printable(masked(str(note), session.context.secrets)), 2000) for note in notes]
        result = with_users_paths(session, self.function, call, reply.result, delivery) if delivery else reply.result
        return Outcome(result, delivery.files if delivery else [], figures, changed, notes, reply.afresh[:200])

    def error(self, raised: Raised, refused: bool) -> Exception:
        """The call's error. One that a callback raised and the tool let pass is the caller's own again, as natively."""
        error, own = worded_error(self.function, self.session.error(raised), refused), self.callbacks.raised
        error.args = (error.args[0] + how_to_grant(f"{raised.traceback}\n{raised.message}", self.call.view),)
        if isinstance(error, ToolError) and (self.function.action or self.function.spec.kind):
            error = as_raised(error, raised.bases)
        if (
            own
            and raised.callback == self.callbacks.raised_at
            and (self.call.arguments.objects or self.function.action)
        ):
            own.add_note(f"It was called by {self.function.name}:\n{printable(self.session.error(raised).traceback)}")
            return own
        if own:
            error.__cause__ = own
        return error

    def _run(self, absolute: str) -> tuple[Copies, CallReply]:
        session, function, call = self.session, self.function, self.call
        # What its imports find may depend on the folders that it is granted.
        session.serve((function.code, function.spec.name, function.warm, not self.keep_state and call.view.whole))
        try:
            session.grant(call.mounts, keep_running=not call.view.has_journal)
        except FileNotFoundError as error:
            raise ArgumentError(
                f"{error.filename} is not on {platform.node()}. Put it on a disk that it sees."
            ) from None
        for _ in range(2):
            copies = self.copies()
            reply = self.lay_out_and_send(copies, absolute)
            if not reply.again:
                return copies, reply
            if self.callbacks.count:
                self.notes.append("It had to be started again, so your callback has seen its first calls twice.")
        raise ToolError("The tool's worker asks for the call again and again. Close the tool, and call it once more.")

    def copies(self) -> Copies:
        session, view = self.session, self.call.view
        if view.is_bare and not (self.output_dir or self.call.aliases):
            return bare_copies(view.cwd, session.layout)
        copies = Copies(view, self.output_dir, session.layout, copy_all=session.context.backend.name == "none")
        copies.show_aliases(self.call.aliases)
        return copies

    def lay_out_and_send(self, copies: Copies, absolute: str) -> CallReply:
        session = self.session
        held, session.copies = session.copies, {}  # unless the call says what it changed, any may differ afterwards
        for view, last in copies.requests(held):
            if last:
                reply = self.send(view, absolute)
            else:  # a batch of the files that come before the call
                reply = session.call(
                    Arrange(view, list(self.call.folders), self.keep_state), self.on_output, self.seconds
                )
            if reply.error:
                break
        session.copies = {} if reply.changes is None else held
        return reply

    def request(self, view: View | None, absolute: str, **more: Any) -> CallTool:
        function, arguments = self.function, self.call.arguments
        if "libraries" not in more:
            more |= {"libraries": (libraries := installed()), "unasked": unasked_libraries(function.spec, libraries)}
        fields: dict[str, Any] = {
            "in_place": bool(arguments.objects), "fixed": list(arguments.fixed), "absolute": absolute,
            "loose": function.spec.form == "wrap" and not (self.as_recorded and function.spec.kind),
            "warm": "" if self.keep_state or function.action else function.warm,
            "action": function.action, "keep_state": self.keep_state,
        }  # fmt: skip
        # Its lists hold nothing that needs encoding, and walking them would take a tenth of a short call.
        fields = {name: Encoded(value) if type(value) is list else value for name, value in (fields | more).items()}
        code, (args, kwargs) = "" if function.action else function.code, map(Encoded, arguments.nodes())
        return CallTool(
            view, list(self.call.folders), code=code, name=function.spec.name, args=args, kwargs=kwargs, **fields
        )

    def send(self, view: View | None, absolute: str) -> CallReply:
        arguments, request = self.call.arguments, self.request(view, absolute)
        return self.session.call(
            request, self.on_output, self.seconds, self.callbacks, arguments.encoder(), arguments.objects
        )

    def deliver(self, copies: Copies, reply: CallReply, locks: OutputLocks) -> Delivery | None:
        """Deliver the call's files. Returns None if another call changed one of them, and this one must run again."""
        name, changes = self.function.name, Changes.read(reply.changes) if reply.changes else Changes()
        for changed in changes.names:
            self.session.copies.pop(changed, None)
        unused = not changes.names and self.cwd  # most calls write nothing, and need no new folder
        delivery = Delivery(copies, changes, self.output_dir or unused or new_output_folder(self.cwd, name).resolve())
        delivery.notes += notes_on_hidden_namesakes(self.function.spec, self.function.code, self.call.view)
        delivery.notes += notes_on_hidden_files(copies, reply.listed, self.function, delivery.has_unnamed)
        if not changes.names:
            return delivery
        with staging(self.session.context.settings.cache_path / "outputs") as staged:
            if changes.files:
                self.session.collect(staged, list(changes.files))
            with locks.delivering(delivery.owners):
                if not (conflict := delivery.conflict()):
                    delivery.commit(staged)
                    return delivery
            if locks.hold(delivery.owners):
                return None
            Delivery(copies, changes, aside := new_output_folder(self.cwd, name).resolve(), aside=True).commit(staged)
        raise ToolError(
            f"{conflict} was changed by something else while {name} ran, and is left as it is. "
            f"The call's own files are in {aside}. Give each call its own output."
        )
