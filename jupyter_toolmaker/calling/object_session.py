"""The process that keeps the objects to which the user has handles.

A call whose result has a handle keeps its process, and with it one of the tool's sessions, until the last of those handles
is dropped. Calls that are given such a handle run there.
"""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from ..core.record import Record
from ..errors import ArgumentError, SandboxError, ToolCrashed, ToolError, ToolmakerError, ToolTimeout
from ..sandbox.guest.generators import GlobalGenerators
from ..sandbox.protocol import Mount
from ..sandbox.session import Session
from . import running
from .arguments import require_usable
from .calls import Call, Function, Outcome
from .file_view import NO_FILES, FileView
from .handle_calls import FirstCall, Kept, LaterCall
from .handles import Handle, read_again, reference
from .mount_paths import new_output_folder
from .moving import gathered, move
from .operations import prepare_action
from .options import Caller, CallOptions

_MAY_CHANGE = ("", "call", "method")  # the actions after which an object's attributes are read again
_NOBODY = Caller()
_OTHER_GLOBALS = (
    "Its object comes from another process, in which {} of the source's global variables had other values, such as {}. "
    "If they matter, make the tool with --keep-state, which keeps all its objects in one process."
)


class Origin(Protocol):
    """The tool whose call made the first of the objects."""

    record: Record
    environment: tuple[object, ...]

    def lease(self, options: CallOptions, caller: Caller) -> AbstractContextManager[Session]: ...

    def reopen(self, content: bytes, outline: Sequence[str], hashed: int | None, options: CallOptions) -> Handle: ...


class _Moved(Exception):
    """Another thread has moved one of the call's objects while it waited."""


class ObjectSession:
    def __init__(self, origin: Origin, options: CallOptions, cwd: Path, shared: bool = False) -> None:
        """A `shared` one also serves calls that are given no handle, and its process is never given up to make room."""
        self.origin, self.environment, self.shared, self.kept = origin, origin.environment, shared, Kept()
        self.lock, self.depth = (
            threading.RLock(),
            0,
        )  # the calls that are running: more than one only through a callback
        self.immovable = ""  # why its objects, as they now are, cannot be pickled
        self._options, self._cwd, self._process = options, cwd, os.getpid()
        self._function, self._lease, self._outer = Function.of(origin.record), ExitStack(), NO_FILES
        self._session: Session | None = None
        self._notes: list[str] = []  # for the user's next call

    @property
    def is_running(self) -> bool:
        return bool(self._session and self._session.keeps_objects)

    @contextmanager
    def turn(self, stop: threading.Event | None = None) -> Iterator[None]:
        """Have the process to oneself. Afterwards it is kept if a handle needs it, and else given back."""
        if os.getpid() != self._process:
            raise ArgumentError("A handle cannot be used in a fork of the process that got it. Pass it as an argument.")
        while not self.lock.acquire(timeout=0.1):
            if stop and stop.is_set():
                raise KeyboardInterrupt
        try:
            yield
        finally:
            try:
                if not self.depth:
                    self._settle()
            finally:
                self.lock.release()

    def run(
        self, function: Function, call: Call, options: CallOptions, caller: Caller, ahead: Sequence[Mount] = ()
    ) -> Outcome:
        """Make one of the user's calls, here or where its handles are. `ahead` are inputs that later calls will need."""
        while True:
            keeper = gathered(call.arguments.handles) or self
            assert isinstance(keeper, ObjectSession)
            with suppress(_Moved):
                return keeper._run_here(function, call, options, caller, ahead)

    def _run_here(
        self, function: Function, call: Call, options: CallOptions, caller: Caller, ahead: Sequence[Mount]
    ) -> Outcome:
        with self.turn(caller.stop):
            for handle in call.arguments.handles:
                require_usable(handle, function.name, self.environment)
                if reference(handle).keeper is not self:
                    raise _Moved
            self._prepare_files(function.name, call)
            self.start(caller, call, ahead)
            self.immovable = ""
            outcome = self._send(function, call, options, caller)
            if self._notes or self.kept.drawing:
                more = self._take_figures if self.kept.drawing else None
                outcome, self._notes = replace(outcome, notes=self._notes + outcome.notes, more_figures=more), []
            for handle in call.arguments.handles if function.action in _MAY_CHANGE else ():
                read_again(handle)
        if self.is_running and (crowded := running.make_room(self)):
            outcome.notes.append(crowded)
        return outcome

    def perform(
        self, label: str, action: str, args: Sequence[Any], kwargs: Mapping[str, Any], options: CallOptions,
        caller: Caller = _NOBODY, mounts: Sequence[Mount] | None = None,
    ) -> Outcome:  # fmt: skip
        """Run a function of guest/actions.py for the user. With `mounts`, paths are under /mount."""
        call = prepare_action(label, action, args, kwargs, self.environment, mounts)
        return self.run(replace(self._function, name=label, action=action), call, options, caller)

    def act(self, label: str, action: str, args: Sequence[Any], kwargs: Mapping[str, Any], options: CallOptions) -> Any:
        return options.present(
            label, lambda on_output: self.perform(label, action, args, kwargs, options, Caller(on_output=on_output))
        )

    def _unseen(self, action: str, *args: Any, last: bool = False) -> Outcome:
        """Run an action for the kernel's own ends. After the `last`, the process ends as a Python does."""
        files, function = self.kept.files, replace(self._function, action=action)
        arguments = prepare_action(function.name, action, args, {}, self.environment).arguments
        call = Call(arguments, FileView(files.view.cwd), files.mounts)
        return self._send(function, call, replace(self._options, timeout=60 if last else 3600), _NOBODY, True, last)

    def _take_figures(self) -> list[bytes]:
        with self.turn():
            return self._unseen("nothing").figures if self.is_running and self.kept.drawing else []

    def _prepare_files(self, name: str, call: Call) -> None:
        """Give a running process the call's inputs, or else stop it so that a new one can have them."""
        view, files, session = call.view, self.kept.files, self._session
        if self.depth:
            wanted = {*view.inputs, *(path for path, certain in view.outputs.items() if certain)}
            if new := wanted - {*self._outer.inputs, *self._outer.outputs}:
                raise ArgumentError(f"{name} is called from a callback, and cannot be given a new file: {min(new)}.")
        elif session and self.is_running and not files.are_laid_out_for(view):
            added = view.cwd and session.add_inputs(files.with_earlier(view).mounts, view.mounts)
            if not (added or (not view.cwd and session.holds(call.mounts))) and (why := self.park()):
                raise ArgumentError(
                    f"{name} needs files that only a new sandbox can be given, and its objects cannot move there, "
                    f"since {why}. Grant their folder when you make them, with tool.with_options(folders=...)."
                )

    def start(self, caller: Caller = _NOBODY, call: Call | None = None, ahead: Sequence[Mount] = ()) -> None:
        """Take a session if it has none, and bring back there what the handles refer to."""
        if self._session:
            return
        session = self._session = self._lease.enter_context(self.origin.lease(self._options, caller))
        kept, handles = self.kept, self.kept.holdings.handles
        session.grant_ahead(call.mounts if call else (), ahead)
        if handles and call:
            kept.files.expect(call.view, call.mounts)
        if handles and kept.saved:
            self.restore(kept)
            kept.saved, kept.saved_as = b"", 0
        elif handles:
            self._unseen("look_up_again", {number: reference(handle).path for number, handle in handles.items()})

    def restore(self, kept: Kept) -> None:
        """Unpickle the objects of `kept` here, with the files that they were given."""
        view = kept.files.view
        if kept is not self.kept and self._session and (view.inputs or view.outputs):
            self.kept.files.expect(view, view.mounts)
            self._session.add_inputs(self.kept.files.mounts, ())
        self.kept.holdings.functions |= kept.holdings.functions
        differing = self._unseen("restore", kept.saved, list(kept.holdings.functions), kept.saved_as).result
        if differing and isinstance(differing, list):
            self._notes.append(_OTHER_GLOBALS.format(len(differing), ascii(differing[0])[:100]))

    def _send(
        self, function: Function, call: Call, options: CallOptions, caller: Caller, unseen: bool = False,
        last: bool = False,
    ) -> Outcome:  # fmt: skip
        session, files, later, nested = self._session, self.kept.files, self.is_running, self.depth > 0
        assert session
        as_laid_out = later and files.are_laid_out_for(call.view) and files.given_folder == options.output_dir
        if not (as_laid_out or nested):
            files.expect(call.view, call.mounts)
            files.given_folder = options.output_dir
            if files.view is not call.view:
                call = replace(call, view=files.view, mounts=files.mounts)
        if not nested:
            self._outer = files.view
        if later and not files.rest:
            files.rest = new_output_folder(self._cwd, self._function.name).resolve()
        run = (LaterCall if later or nested else FirstCall)(
            session, function, call, options.output_dir.resolve() if options.output_dir else files.rest, self._cwd,
            caller.on_output, options.timeout, self._options.keep_state or (later and not last),
            keeper=self, kept=self.kept, options=options, unseen=unseen, nested=nested, as_laid_out=as_laid_out,
        )  # fmt: skip
        stop, session.stop = session.stop, caller.stop or (session.stop if nested else None)
        self.depth += 1
        try:
            return run.outcome()
        except (ToolCrashed, ToolTimeout) as error:
            if later and not self.is_running:
                error.args = (f"{error.args[0].partition(' The next')[0]} The objects in that process are gone.",)
            raise
        finally:
            self.depth, session.stop = self.depth - 1, stop

    def fetch(self, handle: Handle) -> None:
        """Bring here the object of a handle that is met during a call."""
        if (other := reference(handle).keeper) is not self and (why := move(other, self)):
            raise ArgumentError(f"The {type(handle).__name__} lives in another process, and cannot move, since {why}.")

    def park(self) -> str:
        """Give the process up, and keep its objects as bytes until they are used. Returns why that failed, or ""."""
        if self.depth:
            return "a call is running there"
        if not (self.immovable or self.kept.saved):
            try:
                self.start()
                content = bytes(self._unseen("save_all").result)
            except ToolError as error:
                self.immovable = str(error.args[0].partition("CodecError: ")[2] or error.args[0])
                return self.immovable
            self._give_back()
            self.kept.saved = content
            if self.shared:
                self._notes.append(
                    "Its objects were moved to a new process, in which the modules were imported afresh."
                )
        return self.immovable

    def pickled(self, handle: Handle) -> tuple[Callable[..., Handle], tuple[Any, ...]]:
        """The function that makes a handle to a copy of the object, and its arguments."""
        found = reference(handle)
        try:
            content = bytes(self.perform("save", "save", [handle], {}, found.options).result)
        except ToolError as error:
            if error.kind != "CodecError":
                raise
            why = error.args[0].partition("CodecError: ")[2]
            raise ArgumentError(f"The {type(handle).__name__} cannot be saved, since {why}. Save its data.") from None
        return self.origin.reopen, (content, handle._toolmaker_outline, found.hash, found.options)

    def drop(self, number: int) -> None:
        self.kept.holdings.dropped.append(number)
        if self._session:
            running.tidy_soon(self)

    def tidy(self) -> None:
        """Free the objects whose handles were dropped."""
        holdings = self.kept.holdings
        with suppress(ToolmakerError, OSError), self.turn():
            if self.is_running and not self.depth:
                holdings.forget_unchanged()
                if holdings.handles and holdings.dropped:
                    self._unseen("tidy")

    def close(self, why: str) -> None:
        """End the process and its objects. They close their files first."""
        with self.turn():
            if (session := self._session) and self.is_running and not self.depth:
                self._lose(why)
                self._notes.clear()
                self._end()
                session.close()
                self._give_back()

    def _end(self) -> None:
        with suppress(ToolmakerError, OSError):
            self._unseen("tidy", last=True)

    def _settle(self) -> None:
        session, handles = self._session, self.kept.holdings.handles
        if not session:
            return
        if session.keeps_objects and handles:
            running.used(self)
            return
        if session.keeps_objects:
            self._end()
        elif handles and not self.kept.saved:
            self._lose(session.lost or "its process has ended")
        self._give_back()

    def _give_back(self) -> None:
        session, self._session, self.kept.files.copies = self._session, None, None
        self.kept.holdings.generators = GlobalGenerators()
        running.ended(self)
        with self._lease, suppress(ToolError, SandboxError):
            if session and session.keeps_objects:
                session.release()
                session.lost = "its objects had to move to another process"

    def _lose(self, why: str) -> None:
        """Mark the handles as lost. Those of modules and classes are not, since they can be imported again."""
        advice = f"Run again the code that made it from {self._function.name}, or load a copy that you saved."
        self.kept.holdings.lose(f"{why}. {advice}")
        if self.kept.holdings.handles:
            self._notes = [f"It was imported afresh, without its earlier settings, since {why}."]
