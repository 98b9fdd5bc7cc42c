"""The host's end of a worker: one sandbox, the paths granted to it, and one request at a time."""

import io
import json
import math
import os
import selectors
import signal
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import IO, Any, cast

from ..environments.activation import activation, connect
from ..environments.environment import open_environment
from ..environments.failure import Failure, Stage
from ..environments.site import Site
from ..errors import SandboxError, ToolCrashed, ToolError, ToolTimeout
from ..lock import Lock
from ..sandbox.commands import Log, OnOutput, Result, base_variables, get, masked, run
from ..sandbox.protocol import Layout, Mount, Process, Sandbox
from .guest import codec
from .guest.worker import END_OF_OUTPUT

MAX_GRANTS = 400
_GUEST = ("codec", "tracing", "operations", "worker")
# The worker's source arrives on its input, so an environment built long ago runs today's worker.
_BOOT = """import json, os, sys, types
del sys.path[0]
size = int(sys.argv[1]); text = b""
while len(text) < size: text += os.read(0, size - len(text)) or sys.exit()
sys.modules["_toolmaker"] = package = types.ModuleType("_toolmaker"); package.__path__ = []
for name, source in json.loads(text.decode()):
    module = sys.modules["_toolmaker." + name] = types.ModuleType("_toolmaker." + name)
    module.__package__, module.__source__ = "_toolmaker", source; setattr(package, name, module)
    exec(compile(source, "<toolmaker %s>" % name, "exec"), module.__dict__)
package.worker.main()"""


def _identity(mount: Mount) -> tuple[int, ...]:
    # A mount keeps showing the old file after an editor has replaced it.
    status = mount.host.stat()
    return (status.st_ino,) if mount.host.is_dir() else (status.st_ino, status.st_mtime_ns, status.st_size)


class _Reply(io.RawIOBase):
    """The worker's reply as a stream. Waiting on it also passes on what the tool prints, and keeps the time limit."""

    def __init__(self, process: Process, log: Log, seconds: float, stop: threading.Event | None) -> None:
        self._stop = stop
        self._process, self._log, self._deadline = process, log, time.monotonic() + seconds
        self._selector, self._held, self._printing = selectors.PollSelector(), b"", True
        for stream in (process.stdout, process.stderr):
            self._selector.register(stream, selectors.EVENT_READ)

    def _wait(self) -> bool:
        """Whether a part of the reply is ready."""
        if time.monotonic() > self._deadline:
            raise TimeoutError
        if self._stop and self._stop.is_set():
            raise KeyboardInterrupt
        ready = [key.fileobj for key, _ in self._selector.select(0.1)]
        if self._process.stderr in ready:
            chunk = os.read(self._process.stderr.fileno(), 2**16)
            text, end, _ = (self._held + chunk).partition(END_OF_OUTPUT)
            text, mark, rest = text.rpartition(b"\0") if b"\0" in text[-len(END_OF_OUTPUT) :] else (text, b"", b"")
            self._held = mark + rest
            self._log.feed(text)
            if end or not chunk:
                self._printing = False
                self._selector.unregister(self._process.stderr)
        return self._process.stdout in ready

    def readinto(self, buffer: Any) -> int:
        while not self._wait():
            continue
        return os.readv(self._process.stdout.fileno(), [buffer])

    def drain(self) -> None:
        self._selector.unregister(self._process.stdout)
        patience = time.monotonic() + 1  # the tool may have closed its own end
        while self._printing and time.monotonic() < patience:
            self._wait()


class Worker:
    def __init__(self, site: Site, lock: Lock, network: bool = False) -> None:
        self.site, self.lock, self._network = site, lock, network
        self._sandbox: Sandbox | None = None
        self._process: Process | None = None
        self._grants: dict[Mount, tuple[int, ...]] = {}
        self._variables: dict[str, str] = {}
        self.stop: threading.Event | None = None  # how another thread interrupts the request that is running

    @property
    def sandbox(self) -> Sandbox:
        if not self._sandbox:
            self._sandbox = open_environment(self.site, self.lock, list(self._grants), self._network)
            self._variables = (connect(self.site, self._sandbox) if self._network else {}) | dict(self.site.secrets)
        return self._sandbox

    @property
    def layout(self) -> Layout:
        return self.sandbox.layout

    def holds(self, mounts: Iterable[Mount]) -> bool:
        return all(mount in self._grants for mount in mounts)

    def grant(self, mounts: Iterable[Mount]) -> None:
        """A running sandbox cannot gain a mount, so it restarts if one is new or its file has changed."""
        wanted = {mount: _identity(mount) for mount in mounts}
        copied = self._sandbox and self._sandbox.copies and any(mount.host.is_dir() for mount in wanted)
        if copied or not wanted.items() <= self._grants.items():
            self.close()
            names = [Path(mount.name) for mount in wanted]
            kept = [
                mount
                for mount in self._grants
                if mount.host.exists()
                and not any(n.is_relative_to(mount.name) or Path(mount.name).is_relative_to(n) for n in names)
            ]
            room = MAX_GRANTS - len(wanted)
            self._grants = {mount: _identity(mount) for mount in (kept[-room:] if room > 0 else ())} | wanted

    def _start(self) -> Process:
        sources = json.dumps([(n, (Path(codec.__file__).parent / f"{n}.py").read_text()) for n in _GUEST]).encode()
        script = f"{activation(self.lock, self.layout, self._network)}exec python -c {quote(_BOOT)} {len(sources)}"
        self._process = self.sandbox.spawn(["bash", "-c", script], base_variables(self.layout) | self._variables)
        self._process.stdin.write(sources)
        return self._process

    def ask(
        self, request: dict[str, Any], on_output: OnOutput | None = None, seconds: float = math.inf
    ) -> dict[str, Any]:
        """The reply's fields, with all that was printed as `log`. An exception in the tool is its field `error`."""
        pieces = codec.pack(request | {"in_repository": self.lock.run_in_repository})
        log = Log(on_output, self.site.secrets)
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
            reply = codec.unpack(*message)
        except ImportError as error:
            raise ToolError(f"The result needs {error.name}, which this kernel lacks. Install it here.") from None
        except Exception as error:
            raise ToolError(f"The result cannot be read here ({error}). Return plainer data.") from None
        return reply | {"log": log.finish()}

    def _exchange(self, pieces: list[Any], log: Log, seconds: float) -> tuple[dict[str, Any], list[Any]]:
        with suppress(BrokenPipeError):  # It has died, and what it printed says why.
            process = self._process or self._start()
            process.stdin.writelines(pieces)
            process.stdin.flush()
        assert self._process
        reply = _Reply(self._process, log, seconds, self.stop)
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
        finally:
            self.close()
        cause = f"exited with status {status}"
        if status - 128 in signal.valid_signals():
            cause = f"was killed by signal {status - 128} ({signal.strsignal(status - 128)})"
            cause += ", most likely for lack of memory" if status - 128 == signal.SIGKILL else ""
        return ToolCrashed(
            f"The tool's process {cause}. The next call starts a new one.", "ToolCrashed", printed[-4000:]
        )

    def error(self, fields: dict[str, Any]) -> ToolError:
        message, trace = (masked(str(fields[key]), self.site.secrets) for key in ("message", "traceback"))
        return ToolError(f"{fields['kind']}: {message}".removesuffix(": "), str(fields["kind"]), trace)

    def failure(self, stage: Stage, reply: dict[str, Any]) -> Failure:
        """The exception in a reply, for the repair rules."""
        error, downloads = self.error(reply["error"]), [str(address) for address in reply["error"]["downloads"]]
        log = f"{reply['log'][-4000:]}\n{error.traceback}".strip()
        return Failure(stage, log, headline=error.args[0].strip().partition("\n")[0], downloads=downloads)

    def collect(self, destination: Path) -> None:
        get(self.sandbox, self.layout.output, destination)

    def shell(self, script: str, log: Log, seconds: float) -> Result:
        """A command in the tool's environment, run in the repository's folder."""
        self._stop()
        prelude = f'{activation(self.lock, self.layout, self._network)}cd "$TOOLMAKER_REPO"\n'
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
