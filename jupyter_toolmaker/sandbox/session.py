"""The host's end of a worker: one sandbox, the paths granted to it, and one request at a time."""

import json
import math
import signal
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from shlex import quote
from typing import IO, Any, cast

from ..core.lock import Lock
from ..core.texts import masked
from ..errors import ArgumentError, SandboxError, ToolCrashed, ToolError, ToolOutOfMemory, ToolOverLimit, ToolTimeout
from .commands import THREAD_COUNTS, Result, base_variables, run
from .context import RunContext
from .environments.activation import activation, connect
from .environments.environment import open_environment
from .environments.failure import Failure, Stage
from .grants import MountNames, holder, identity_of
from .guest import codec
from .guest.workspace import HOST
from .limits import KILLED
from .output import Log, OnOutput
from .protocol import Layout, Mount, Process, Sandbox
from .reply import Reply
from .time_zone import time_zone, zone_rules
from .transfer import get

MAX_GRANTS = 400
_MOST_MOUNTS = 2500  # bubblewrap takes 9,000 arguments
# The worker's source arrives on its input, so an environment built long ago runs today's worker.
_BOOT = """import json, os, sys
del sys.path[0]
size = int(sys.argv[1]); text = b""
while len(text) < size: text += os.read(0, size - len(text)) or sys.exit()
sources = json.loads(text.decode())
class Sent:
    def find_spec(name, path=None, target=None):
        return type(os.__spec__)(name, Sent, is_package="." not in name) if name in sources else None
    def create_module(spec): pass
    def exec_module(module):
        module.__source__ = source = sources[module.__name__]
        exec(compile(source, "<toolmaker %s>" % module.__name__, "exec"), module.__dict__)
sys.meta_path.append(Sent)
from _toolmaker.worker import main
main()"""


@cache
def _guest() -> bytes:
    paths = Path(codec.__file__).parent.glob("[!_]*.py")
    return json.dumps({"_toolmaker": ""} | {f"_toolmaker.{path.stem}": path.read_text() for path in paths}).encode()


class Session:
    def __init__(self, context: RunContext, lock: Lock, network: bool = False, threads: int | None = None) -> None:
        """`threads` is its share of the cores, for the numerical libraries that would each take them all."""
        self.context, self.lock, self.network = context, lock, network
        self._threads = dict.fromkeys(THREAD_COUNTS, str(threads)) if threads else {}
        self._sandbox: Sandbox | None = None
        self._process: Process | None = None
        self._grants: dict[Mount, tuple[int, ...]] = {}
        self._admitted: dict[Mount, tuple[int, ...]] = {}
        self._linked: list[str] = []
        self._links: dict[str, str] = {}  # for the next request to make or, with no target, to remove
        self._variables: dict[str, str] = {}
        self._serving: object = None
        self.copies: dict[str, Any] = {}  # of the user's outputs, as the sandbox holds them
        self.stop: threading.Event | None = None  # how another thread interrupts the request that is running

    @property
    def sandbox(self) -> Sandbox:
        if not self._sandbox:
            self._sandbox = open_environment(self.context, self.lock, list(self._grants), self.network)
            self._variables = (connect(self.context, self._sandbox) if self.network else {}) | dict(
                self.context.secrets
            )
        return self._sandbox

    @property
    def layout(self) -> Layout:
        return self.sandbox.layout

    def serve(self, function: object) -> None:
        """A process that has kept one function's imports, in one time zone, serves no other."""
        wanted = function and (function, time_zone())
        if self._serving not in (None, wanted):
            self.close()
        self._serving = wanted

    def _needed(self, mounts: Iterable[Mount]) -> list[Mount]:
        mounts = list(mounts)
        lasting = () if self._sandbox and self._sandbox.copies else self._grants
        folders = {mount for mount in mounts if mount.host.is_dir()} | {m for m in lasting if len(self._grants[m]) == 1}
        return list(dict.fromkeys(holder(mount, folders) for mount in mounts)) if folders else mounts

    def holds(self, mounts: Iterable[Mount]) -> bool:
        return all(mount in self._grants or mount in self._admitted for mount in self._needed(mounts))

    def grant(self, mounts: Iterable[Mount], keep_running: bool = False) -> None:
        """A running sandbox cannot gain a mount, so it restarts if one is new or its file has changed.

        With `keep_running` it first tries to admit them as links, which only the running process will see.
        """
        wanted = {mount: identity_of(mount) for mount in self._needed(mounts)}
        copied = self._sandbox and self._sandbox.copies and any(mount.host.is_dir() for mount in wanted)
        missing = {mount: identity for mount, identity in wanted.items() if self._grants.get(mount) != identity}
        admitted = missing.items() <= self._admitted.items() if keep_running else not missing
        if not copied and (admitted or (keep_running and self._process and self._admit(missing))):
            return
        self.close()
        if len(wanted) > MAX_GRANTS and keep_running:  # so many mounts take seconds
            self._grants = {mount: identity for mount, identity in wanted.items() if mount.host.is_dir()}
            if self._admit({mount: identity for mount, identity in wanted.items() if mount not in self._grants}):
                return
            self.close()
        if len(wanted) > _MOST_MOUNTS:
            raise ArgumentError(
                f"The call names {len(wanted):,} separate files or folders, and at most {_MOST_MOUNTS:,} can be mounted. "
                "Grant the folder that holds them, with tool.with_options(folders=...)."
            )
        names, room = MountNames(wanted), MAX_GRANTS - len(wanted)
        kept = [old for old in self._grants if old.host.exists() and not names.overlap(old)]
        self._grants = {mount: identity_of(mount) for mount in (kept[-room:] if room > 0 else ())} | wanted

    def _admit(self, wanted: dict[Mount, tuple[int, ...]]) -> bool:
        linkable = all(mount.name.count("/") == 1 or mount.name.startswith(f"{HOST}/") for mount in wanted)
        if not linkable or any(map(MountNames(self._grants).overlap, wanted)):
            return False
        links = self.sandbox.admit(list(wanted))
        if links is not None:
            self._links |= dict.fromkeys(self._linked, "") | links
            self._admitted, self._linked = wanted, list(links)
        return links is not None

    def _start(self) -> Process:
        sources = _guest()
        script = f"{activation(self.lock, self.layout, self.network)}exec python -c {quote(_BOOT)} {len(sources)}"
        variables = base_variables(self.layout) | {"TOOLMAKER_ZONE": zone_rules().hex()} | self._variables
        variables |= {"TOOLMAKER_MOUNTS": "1"} if self.layout.nests else {}
        shares = {} if variables.keys() & self._threads else self._threads
        self._process = self.sandbox.spawn(["bash", "-c", script], variables | shares)
        self._process.stdin.write(sources)
        return self._process

    def ask(
        self, request: dict[str, Any], on_output: OnOutput | None = None, seconds: float = math.inf,
        arguments: Any = None,
    ) -> dict[str, Any]:  # fmt: skip
        """The reply's fields, with all that was printed as `log`. An exception in the tool is its field `error`."""
        if request["operation"] not in ("call", "arrange"):
            self.serve(None)
        fields = request | {"in_repository": self.lock.run_in_repository, "links": self._links}
        pieces = codec.pack(fields, encoder=arguments.encoder() if arguments else codec.Encoder(exact=True))
        self._links = {}
        log = Log(on_output, self.context.secrets)
        try:
            message = self._exchange(pieces, log, seconds)
        except EOFError:
            raise self._crash(log.finish()) from None
        except TimeoutError:
            self.close()
            raise ToolTimeout(f"The call did not finish within {seconds:g} s and was stopped.", "ToolTimeout") from None
        except BaseException:
            self.close()
            raise
        try:
            decoder = codec.Decoder(message[1], arguments.objects if arguments else None)
            reply = codec.unpack(*message, decoder)
        except ImportError as error:
            raise ToolError(f"The result needs {error.name}, which this kernel lacks. Install it here.") from None
        except Exception as error:
            raise ToolError(f"The result cannot be read here ({error}). Return plainer data.") from None
        return reply | {"log": log.finish(), "notes": [*reply.get("notes", ()), *decoder.notes.values()]}

    def _exchange(self, pieces: list[Any], log: Log, seconds: float) -> tuple[dict[str, Any], list[Any]]:
        with suppress(BrokenPipeError):  # It has died, and what it printed says why.
            process = self._process or self._start()
            process.stdin.writelines(pieces)
            process.stdin.flush()
        assert self._process
        reply = Reply(self._process, log, seconds, self.stop)
        try:
            return codec.receive(cast(IO[bytes], reply))
        except (ValueError, TypeError) as error:
            raise ToolError(f"The tool's reply cannot be read: {error}") from None
        finally:
            if not isinstance(sys.exception(), TimeoutError | KeyboardInterrupt):
                reply.drain()

    def _crash(self, printed: str) -> ToolCrashed:
        process, self._process = self._process, None
        assert process
        try:
            status = process.wait()
            overrun = self.sandbox.overrun() if status == KILLED else None
        finally:
            self.close()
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

    def error(self, fields: dict[str, Any]) -> ToolError:
        message, trace = (masked(str(fields[key]), self.context.secrets) for key in ("message", "traceback"))
        return ToolError(f"{fields['kind']}: {message}".removesuffix(": "), str(fields["kind"]), trace)

    def failure(self, stage: Stage, reply: dict[str, Any]) -> Failure:
        """The exception in a reply, for the repair rules."""
        error, downloads = self.error(reply["error"]), [str(address) for address in reply["error"]["downloads"]]
        log = f"{reply['log'][-4000:]}\n{error.traceback}".strip()
        return Failure(stage, log, headline=error.args[0].strip().partition("\n")[0], downloads=downloads)

    def collect(self, destination: Path, names: list[str] | None = None) -> None:
        """Copy out these files of the output area, or else all."""
        try:
            get(self.sandbox, self.layout.output, destination, self.context.backend.limits.disk, names)
        except BaseException:
            self.close()  # giving up has ended its processes
            raise

    def shell(self, script: str, log: Log, seconds: float) -> Result:
        """A command in the tool's environment, run in the repository's folder."""
        self._stop()
        prelude = f'{activation(self.lock, self.layout, self.network)}cd "$TOOLMAKER_REPO"\n'
        return run(self.sandbox, prelude + script, seconds, self._variables, log)

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process and self._sandbox:
            self._sandbox.stop()
            process.wait()

    def close(self) -> None:
        """End the sandbox. The next request starts from the snapshot again."""
        try:
            with suppress(SandboxError):
                self._stop()
        finally:
            if self._sandbox:
                self._sandbox.close()
            self._sandbox = None
            self._admitted, self._linked, self._links, self.copies = {}, [], {}, {}
