"""A session: one process in one sandbox, the paths granted to it, and one request at a time."""

import math
import signal
import sys
import threading
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from ..core.lock import Lock
from ..core.python_versions import is_old
from ..core.texts import masked
from ..errors import ArgumentError, SandboxError, ToolCrashed, ToolError, ToolOutOfMemory, ToolOverLimit, ToolTimeout
from .commands import THREAD_COUNTS, Result, base_variables, run
from .context import RunContext
from .environments.activation import activation, connect
from .environments.environment import open_environment
from .environments.failure import Failure, Stage
from .grants import AddedInputs, MountNames, covering_mount, identity_of
from .guest import channel, codec
from .guest.workspace import HOST
from .launch import Guest, python_guest, translations
from .limits import KILLED
from .messages import (
    Act,
    Arrange,
    Callbacks,
    CallTool,
    Message,
    R,
    Raised,
    Receiver,
    Request,
    answer_callback,
    checked,
    decoded,
)
from .output import Log, OnOutput
from .protocol import Layout, Mount, Process, Sandbox
from .reply_stream import ReplyStream
from .stopping import GentleLimit, Limit
from .time_zone import time_zone, zone_rules
from .transfer import get

MAX_GRANTS = 400
_MAX_MOUNTS = 2500  # bubblewrap takes 9,000 arguments


def _timed_out(seconds: float) -> ToolTimeout:
    return ToolTimeout(f"The call did not finish within {seconds:g} s and was stopped.", "ToolTimeout")


class Session:
    """The sandbox and its process start with the first request, and again with the first after `close`."""

    def __init__(
        self, context: RunContext, lock: Lock, network: bool = False, threads: int | None = None,
        guest: Guest | None = None,
    ) -> None:  # fmt: skip
        """`threads` is this session's share of the cores, for the numerical libraries that would each take them all."""
        self.context, self.lock, self.network = context, lock, network
        self._guest = guest or python_guest(is_old(lock.python))
        self._threads = dict.fromkeys(THREAD_COUNTS, str(threads)) if threads else {}
        self._sandbox: Sandbox | None = None
        self._process: Process | None = None
        self._grants: dict[Mount, tuple[int, ...]] = {}
        self._admitted: dict[Mount, tuple[int, ...]] = {}
        self._linked: list[str] = []
        self._links: dict[str, str] = {}  # for the next request to make or, with no target, to remove
        self._variables: dict[str, str] = {}
        self._serving: object = None
        self._has_state = False
        self.keeps_objects = False  # its process holds objects to which the user has handles
        self.added = AddedInputs()
        self.lost = ""  # why a process that kept state has ended; whoever tells the user clears it
        self.copies: dict[str, Any] = {}  # the copies of the user's output files that the sandbox holds
        self.stop: threading.Event | None = None  # how another thread interrupts the request that is running

    @property
    def sandbox(self) -> Sandbox:
        if not self._sandbox:
            self._sandbox = open_environment(self.context, self.lock, list(self._grants), self.network)
            network = connect(self.context, self._sandbox) if self.network else {}
            self._variables = network | dict(self.context.secrets)
        return self._sandbox

    @property
    def layout(self) -> Layout:
        return self.sandbox.layout

    def serve(self, function: object) -> None:
        """Reserve the process for one function in one time zone. If it has served another, restart it."""
        wanted = function and (function, time_zone())
        if self._serving not in (None, wanted):
            self.close("the time zone changed")
        self._serving = wanted

    def _needed(self, mounts: Iterable[Mount]) -> list[Mount]:
        mounts = list(mounts)
        lasting = () if self._sandbox and self._sandbox.copies else self._grants
        folders = {mount for mount in mounts if mount.host.is_dir()} | {m for m in lasting if len(self._grants[m]) == 1}
        return list(dict.fromkeys(covering_mount(mount, folders) for mount in mounts)) if folders else mounts

    def holds(self, mounts: Iterable[Mount]) -> bool:
        return all(mount in self._grants or mount in self._admitted for mount in self._needed(mounts))

    def grant(self, mounts: Iterable[Mount], keep_running: bool = False) -> None:
        """Give the sandbox these mounts. It cannot gain one while running, so it restarts if one is new or changed.

        With `keep_running` it first tries to admit them as links, which only the running process will see.
        """
        if not mounts:
            return
        wanted = {mount: identity_of(mount) for mount in self._needed(mounts)}
        copied = self._sandbox and self._sandbox.copies and any(mount.host.is_dir() for mount in wanted)
        missing = {mount: identity for mount, identity in wanted.items() if self._grants.get(mount) != identity}
        admitted = missing.items() <= self._admitted.items() if keep_running else not missing
        if not copied and (admitted or (keep_running and self._process and self._admit(missing))):
            return
        self.close("a file or folder could be granted only to a new sandbox")
        if len(wanted) > MAX_GRANTS and keep_running:  # so many mounts take seconds
            self._grants = {mount: identity for mount, identity in wanted.items() if mount.host.is_dir()}
            if self._admit({mount: identity for mount, identity in wanted.items() if mount not in self._grants}):
                return
            self.close()
        if len(wanted) > _MAX_MOUNTS:
            raise ArgumentError(
                f"The call names {len(wanted):,} separate files or folders, and at most {_MAX_MOUNTS:,} can be mounted. "
                "Grant the folder that holds them, with tool.with_options(folders=...)."
            )
        names, room = MountNames(wanted), MAX_GRANTS - len(wanted)
        kept = [old for old in self._grants if old.host.exists() and not names.overlap(old)]
        self._grants = {mount: identity_of(mount) for mount in (kept[-room:] if room > 0 else ())} | wanted

    def grant_ahead(self, mounts: Iterable[Mount], ahead: Sequence[Mount]) -> None:
        """If `mounts` are not granted yet, grant those of later calls with them."""
        if ahead and not self.holds(mounts):
            with suppress(FileNotFoundError, ArgumentError):  # the call that needs the file will say so
                self.grant(ahead, keep_running=True)

    def _admit(self, wanted: dict[Mount, tuple[int, ...]]) -> bool:
        linkable = all(mount.name.count("/") == 1 or mount.name.startswith(f"{HOST}/") for mount in wanted)
        if not linkable or any(map(MountNames(self._grants).overlap, wanted)):
            return False
        links = self.sandbox.admit(list(wanted))
        if links is not None:
            self._links |= dict.fromkeys(self._linked, "") | links
            self._admitted, self._linked, self.added = wanted, list(links), AddedInputs()
        return links is not None

    def add_inputs(self, mounts: Iterable[Mount], named: Container[Mount]) -> bool:
        """Give the running process these inputs beside those that it has. False if only a new sandbox could have them."""
        return self.added.add(self.sandbox, self._needed(mounts), self._grants | self._admitted, named)

    def _start(self) -> None:
        script = f"{activation(self.lock, self.layout, self.network)}exec {self._guest.command}"
        variables = base_variables(self.layout) | {"TOOLMAKER_ZONE": zone_rules().hex()} | self._variables
        variables |= {"TOOLMAKER_MOUNTS": "1"} if self.layout.nests else {}
        shares = {} if variables.keys() & self._threads else self._threads
        self._process = self.sandbox.spawn(["bash", "-c", script], variables | shares)
        self._process.stdin.write(self._guest.preamble)

    def call(
        self, request: Request[R], on_output: OnOutput | None = None, seconds: float = math.inf,
        callbacks: Callbacks | None = None, encoder: codec.Encoder | None = None, objects: dict[int, Any] | None = None,
        receiver: Receiver | None = None,
    ) -> R:  # fmt: skip
        """Send a request. A guest's exception is the reply's `error`. A time-out or crash raises and ends the process.

        Arguments that are already encoded come with the `encoder` that holds their buffers, and with the caller's
        `objects`, to which the reply may refer. A process that keeps objects is first asked to stop, and if it does, the
        exception to raise is the reply's `stopped`.
        """
        if not isinstance(request, Arrange | Act):
            self.serve(None)
        fields = {"operation": request.operation, "in_repository": self.lock.run_in_repository, "links": self._links}
        if is_old(self.lock.python):
            fields["translations"] = translations(request.python())
        pieces = channel.message("call", vars(request) | fields, encoder or codec.Encoder(exact=True))
        self._links, log = {}, Log(on_output, self.context.secrets)
        message, stopped = self._converse(pieces, log, seconds, callbacks, receiver)
        if isinstance(request, CallTool | Act):
            self.keeps_objects = message[0].get("kept", self.keeps_objects) is True
            self._has_state = isinstance(request, Act) or request.keep_state or self.keeps_objects
        else:
            self._has_state = self.keeps_objects
        reply = decoded(message, request.reply, codec.Decoder(message[1], objects), receiver)
        reply.log, reply.stopped = log.finish(), _timed_out(seconds) if isinstance(stopped, TimeoutError) else stopped
        return reply

    def release(self) -> None:
        """Have the guest drop what earlier calls kept. The sandbox and its grants stay."""
        if self._process:
            self._converse(channel.message("release", {}), Log(), math.inf, None)
            self._has_state = self.keeps_objects = False

    def _converse(
        self, pieces: list[Any], log: Log, seconds: float, callbacks: Callbacks | None, receiver: Receiver | None = None
    ) -> tuple[Message, BaseException | None]:
        """Send a message, and answer callbacks until its result or error comes."""
        try:
            if not self._process:
                with suppress(BrokenPipeError):  # It has died, and what it printed says why.
                    self._start()
            process = self._process
            assert process
            limit = GentleLimit(seconds, self.stop, process, log) if self.keeps_objects else Limit(seconds, self.stop)
            with limit:
                while (message := self._exchange(process, pieces, log, limit))[0]["type"] == "callback":
                    pieces = limit.answer(partial(answer_callback, message, callbacks, receiver))
                    if self._process is not process:
                        raise ToolCrashed("The tool's process ended during a call from its callback.", "ToolCrashed")
            return message, limit.reason
        except EOFError:
            raise self._crash(log.finish()) from None
        except TimeoutError:
            self.close("a call ran out of time")
            raise _timed_out(seconds) from None
        except BaseException:
            self.close("a call was stopped")
            raise

    def _exchange(self, process: Process, pieces: list[Any], log: Log, limit: Limit) -> Message:
        with suppress(BrokenPipeError):
            process.stdin.writelines(pieces)
            process.stdin.flush()
        stream = ReplyStream(process, log, limit)
        try:
            fields, buffers = codec.receive(cast(IO[bytes], stream))
            return checked(fields), buffers
        except (ValueError, TypeError) as error:
            raise ToolError(f"The tool's reply cannot be read: {error}") from None
        finally:
            if not isinstance(sys.exception(), TimeoutError | KeyboardInterrupt):
                stream.drain()

    def _crash(self, printed: str) -> ToolCrashed:
        process, self._process = self._process, None
        assert process
        try:
            status = process.wait()
            overrun = self.sandbox.overrun() if status == KILLED else None
        finally:
            self.close("its process died")
        if overrun:
            kind = ToolOutOfMemory if overrun.of == "memory" else ToolOverLimit
            return kind(f"The tool {overrun}. The next call starts anew.", kind.__name__, printed[-4000:])
        cause = f"exited with status {status}"
        if status - 128 in signal.valid_signals():
            cause = f"was killed by signal {status - 128} ({signal.strsignal(status - 128)})"
            cause += ", most likely for lack of memory" if status == KILLED else ""
        return ToolCrashed(
            f"The tool's process {cause}. The next call starts a new one.", "ToolCrashed", printed[-4000:]
        )

    def error(self, raised: Raised) -> ToolError:
        message, trace = (masked(text, self.context.secrets) for text in (raised.message, raised.traceback))
        return ToolError(f"{raised.kind}: {message}".removesuffix(": "), raised.kind, trace)

    def failure(self, stage: Stage, raised: Raised, printed: str) -> Failure:
        """Turn an exception in the guest into a `Failure` for the repair rules."""
        error = self.error(raised)
        log = f"{printed[-4000:]}\n{error.traceback}".strip()
        return Failure(stage, log, headline=error.args[0].strip().partition("\n")[0], downloads=raised.downloads)

    def collect(self, destination: Path, names: list[str] | None = None) -> None:
        """Copy out these files of the output area, or else all."""
        try:
            get(self.sandbox, self.layout.output, destination, self.context.backend.limits.disk, names)
        except BaseException:
            self.close("its files could not be copied")  # giving up has ended its processes
            raise

    def shell(self, script: str, log: Log, seconds: float) -> Result:
        """Run a command in the tool's environment, in the repository's folder."""
        self._stop()
        prelude = f'{activation(self.lock, self.layout, self.network)}cd "$TOOLMAKER_REPO"\n'
        return run(self.sandbox, prelude + script, seconds, self._variables, log, stop=self.stop)

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process and self._sandbox:
            self._sandbox.stop()
            process.wait()

    def close(self, why: str = "") -> None:
        """End the sandbox. `why` is for the user, if state is lost that they did not ask to lose."""
        if self._has_state:
            self.lost, self._has_state = why, False
        self.keeps_objects, self.added = False, AddedInputs()
        try:
            with suppress(SandboxError):
                self._stop()
        finally:
            if self._sandbox:
                self._sandbox.close()
            self._sandbox = None
            self._admitted, self._linked, self._links, self.copies = {}, [], {}, {}
