"""Running a stored tool on this machine: its sandbox, its environment and its sessions."""

import copy
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from ..core.events import Failed, Finished, Listener, Phase, Started, ignore
from ..core.journal import Journal
from ..core.record import Record
from ..core.settings import Toolmaker
from ..core.texts import masked
from ..errors import ArgumentError
from ..sandbox.context import RunContext, granted
from ..sandbox.environments.environment import ensure_built
from ..sandbox.output import OnOutput
from ..sandbox.protocol import Mount
from ..sandbox.selection import choose_backend
from ..sandbox.session import Session
from .calls import Call, CallRun, Function, Outcome
from .pool import KeptSession, Pool


def context_for(record: Record, settings: Toolmaker, sandbox: str | None) -> RunContext:
    """The context in which a stored tool runs: by default, the sandbox that it was made in."""
    secrets = granted(record.options.env)
    backend, target = choose_backend(settings, sandbox, "docker" if record.lock.apt else record.sandbox)
    return RunContext(settings, backend, target, ignore, secrets)


@contextmanager
def reporting(context: RunContext, record: Record, phase: str, on_event: Listener) -> Iterator[RunContext]:
    """Yield a context that reports what is done in it as a make's steps are reported."""
    emit = Journal(None, [on_event], partial(masked, secrets=context.secrets)).emit
    emit(Started("", record.name, str(record.lock.source or ""), "", record.format))
    emit(Phase(phase))
    try:
        yield replace(context, emit=emit)
    except BaseException as error:
        emit(Failed(str(error)))
        raise
    emit(Finished(record.name, record.version))


@dataclass(frozen=True)
class CallOptions:
    """How calls are run. `Tool.with_options` describes them."""

    timeout: float = math.inf
    output_dir: Path | None = None
    memory: int = 0
    keep_state: bool = False
    cache: bool | Path = False
    folders: tuple[Path, ...] = ()
    threads: int | None = None
    side_by_side: bool = False  # the call belongs to a map with several processes, any of which may serve it
    folder_state: str = ""  # for the cache, where many calls share one look at `folders`


class _SessionStarter:
    """Starts a tool's sessions with one set of options, and builds its environment first if that is missing."""

    def __init__(self, record: Record, settings: Toolmaker, sandbox: str | None, options: CallOptions) -> None:
        self._record, self._threads, self._settings = record, options.threads, copy.copy(settings)
        self._settings.max_memory = str(options.memory or settings.max_memory)
        self._context = cache(partial(context_for, record, self._settings, sandbox))

    def __call__(self, on_event: Listener) -> Session:
        record, context = self._record, self._context()
        if not context.backend.has(record.lock.key):
            with reporting(context, record, "Building its environment from the lock", on_event) as watched:
                ensure_built(watched, record.lock)
        context = replace(context, secrets=granted(record.options.env))
        return Session(context, record.lock, record.options.network, self._threads)


class Runner:
    """Calls one stored tool, and keeps its sessions between calls."""

    def __init__(self, record: Record, settings: Toolmaker, sandbox: str | None) -> None:
        self.record, self.settings, self.sandbox = record, settings, sandbox
        self._pools: dict[tuple[object, ...], Pool | KeptSession] = {}

    def run(
        self, options: CallOptions, cwd: Path, on_event: Listener, call: Call, ahead: Sequence[Mount] = (),
        stop: threading.Event | None = None, on_output: OnOutput | None = None,
    ) -> Outcome:  # fmt: skip
        """Make one call. `ahead` are inputs that later calls will need, which are granted with this one's."""

        def fresh() -> Outcome:
            with self._pool(options).session(on_event, stop) as session:
                if ahead and not session.holds(call.mounts):
                    with suppress(FileNotFoundError, ArgumentError):  # the call that needs the file will say so
                        session.grant(ahead, keep_running=True)
                function, seconds = Function.of(self.record), options.timeout
                return CallRun(
                    session, function, call, options.output_dir, cwd, on_output, seconds, options.keep_state
                ).outcome()

        if not options.cache:
            return fresh()
        if call.arguments.functions:
            raise ArgumentError(
                "A call that is given a function cannot be cached, since that may change. Leave out `cache`."
            )
        from .result_cache import cached_call

        state = options.folder_state or self.folder_state(options)
        return cached_call(self._results(options) / self.record.version, call, options.output_dir, state, fresh)

    def _results(self, options: CallOptions) -> Path:
        return options.cache.resolve() if isinstance(options.cache, Path) else self.settings.cache_path / "results"

    def folder_state(self, options: CallOptions) -> str:
        from .result_cache import folder_state

        return folder_state(options.folders, (self._results(options), self.settings.cache_path))

    def _pool(self, options: CallOptions) -> Pool | KeptSession:
        # A map with one worker shares the process of plain calls, and so their state.
        kept = options.keep_state and not options.side_by_side
        kind = (options.memory, options.keep_state, options.threads, kept)
        if kind not in self._pools:
            holder = KeptSession if kept else Pool
            self._pools.setdefault(kind, holder(_SessionStarter(self.record, self.settings, self.sandbox, options)))
        return self._pools[kind]

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.close()
