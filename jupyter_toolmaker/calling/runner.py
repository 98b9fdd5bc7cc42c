"""Running a stored tool on this machine: its sandbox, its environment and its sessions."""

import copy
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ..core.events import Failed, Finished, Listener, Phase, Started, ignore
from ..core.journal import Journal
from ..core.record import Record, wrapped_names
from ..core.settings import Toolmaker
from ..core.texts import masked
from ..errors import ArgumentError
from ..sandbox.context import RunContext, granted
from ..sandbox.emulation import backend_for
from ..sandbox.environments.environment import ensure_built
from ..sandbox.output import OnOutput
from ..sandbox.protocol import Mount
from ..sandbox.session import Session
from . import running
from .call_run import CallRun
from .calls import Call, Function, Outcome
from .handles import Handle, Reference, handle_class, new_handle, reference
from .holdings import new_serial
from .object_session import ObjectSession
from .options import Caller, CallOptions
from .pool import KeptSession, Pool


def context_for(record: Record, settings: Toolmaker, sandbox: str | None, relock: bool = False) -> RunContext:
    """The context in which a stored tool runs: by default, the sandbox that it was made in."""
    secrets = granted(record.options.env)
    backend, target = backend_for(record, settings, sandbox, relock)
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


# The classes and modules of one environment share a process, as they would an interpreter.
_shared: WeakValueDictionary[object, ObjectSession] = WeakValueDictionary()
os.register_at_fork(after_in_child=_shared.clear)


class Runner:
    """Calls one stored tool, and keeps its sessions between calls."""

    def __init__(self, record: Record, settings: Toolmaker, sandbox: str | None) -> None:
        self.record, self.settings, self.sandbox = record, settings, sandbox
        # The user's data must not reach the network, nor a secret the code that was not granted it, by way of a handle.
        grants = (record.options.network, frozenset(record.options.env), sandbox or settings.sandbox or record.sandbox)
        self.environment: tuple[object, ...] = (record.lock.key, *grants)
        self._pools: dict[tuple[object, ...], Pool | KeptSession] = {}
        self._with_state: WeakValueDictionary[int, ObjectSession] = WeakValueDictionary()

    def lease(self, options: CallOptions, caller: Caller) -> AbstractContextManager[Session]:
        running.free_unused()
        return self._pool(options).session(caller.on_event, caller.stop)

    def _keeper(self, options: CallOptions, cwd: Path) -> ObjectSession:
        """Where a call runs unless its handles are elsewhere."""
        spec = self.record.spec
        if spec.kind and not options.side_by_side:
            key = (self.environment, options.memory, options.apart)
            keeper = _shared.get(key) or _shared.setdefault(key, ObjectSession(self, options, cwd, shared=True))
            keeper.kept.shares_generators = not options.apart
        elif options.keep_state and not options.side_by_side:
            if (earlier := self._with_state.get(options.memory)) and earlier.kept.holdings.handles:
                return earlier
            keeper = self._with_state[options.memory] = ObjectSession(self, options, cwd, shared=True)
        else:
            keeper = ObjectSession(self, options, cwd)
        if spec.kind:
            keeper.kept.own.update(name.partition(".")[0] for name in wrapped_names(self.record))
            keeper.kept.classes.update([spec.name] if spec.kind == "class" else ())
        return keeper

    def look_up(self, path: str, options: CallOptions) -> Any:
        """A module or a class of the tool's environment, by its dotted name."""
        found = self._keeper(options, Path.cwd()).act(path, "lookup", [path], {}, options)
        if isinstance(found, Handle):
            reference(found).path = path
        return found

    def reopen(self, content: bytes, outline: Sequence[str], hashed: int | None, options: CallOptions) -> Handle:
        """A handle to an object that was saved in this environment. No sandbox starts until it is used."""
        keeper = ObjectSession(self, replace(options, keep_state=False), Path.cwd())
        kept, kind = keeper.kept, handle_class(self.environment, *outline, False)
        kept.saved, kept.saved_as = content, new_serial() << 32
        handle = kept.holdings.handles[kept.saved_as] = new_handle(
            kind, Reference(keeper, kept.saved_as, hashed, options)
        )
        return handle

    def run(
        self, options: CallOptions, cwd: Path, on_event: Listener, call: Call, ahead: Sequence[Mount] = (),
        stop: threading.Event | None = None, on_output: OnOutput | None = None,
    ) -> Outcome:  # fmt: skip
        """Make one call. `ahead` are inputs that later calls will need, which are granted with this one's."""

        def fresh() -> Outcome:
            function, caller = Function.of(self.record), Caller(on_event, stop, on_output)
            if options.handles:
                outcome = self._keeper(options, cwd).run(function, call, options, caller, ahead)
                if self.record.spec.kind == "module" and isinstance(outcome.result, Handle):
                    reference(outcome.result).path = wrapped_names(self.record)[0]
                return outcome
            with self.lease(options, caller) as session:
                session.grant_ahead(call.mounts, ahead)
                return CallRun(
                    session, function, call, options.output_dir, cwd, on_output, options.timeout, options.keep_state
                ).outcome()

        if not options.cache:
            return fresh()
        if call.arguments.functions or call.arguments.handles:
            raise ArgumentError(
                "A call that is given a function or a handle cannot be cached, since that may change. Leave out `cache`."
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

    def close(self, handles: bool = True) -> None:
        """End its sandboxes; without `handles`, only those that keep no objects."""
        for keeper in running.sessions() if handles else ():
            if isinstance(keeper, ObjectSession) and keeper.origin is self:
                keeper.close(f"{self.record.name}.close() was called")
        for pool in list(self._pools.values()):
            pool.close()
