"""Running a stored tool on this machine: its sandbox, its environment and its workers."""

import copy
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from .environments.backends import choose_backend
from .environments.environment import ensure_built
from .environments.site import Site, granted
from .errors import ArgumentError
from .events import Failed, Finished, Phase, Started
from .notebooks.live import watching
from .record import Record
from .runtime.calls import Call, CallRun, Function, Outcome
from .runtime.pool import Pool
from .runtime.worker import Worker
from .sandbox.output import OnOutput, masked
from .sandbox.protocol import Mount
from .settings import Toolmaker, current_settings
from .store.journal import Journal


def site_for(record: Record, settings: Toolmaker, sandbox: str | None) -> Site:
    """Where a stored tool runs: by default in the sandbox that it was made in."""
    secrets = granted(record.options.env)
    backend, target = choose_backend(settings, sandbox, "docker" if record.lock.apt else record.sandbox)
    return Site(settings, backend, target, lambda _: None, secrets)


@contextmanager
def shown(site: Site, record: Record, phase: str) -> Iterator[Site]:
    """The site, with what is done there shown as a make's steps are."""
    with watching() as listener:
        emit = Journal(None, [listener], partial(masked, secrets=site.secrets)).emit
        emit(Started("", record.name, str(record.lock.source or ""), "", record.format))
        emit(Phase(phase))
        try:
            yield replace(site, emit=emit)
        except BaseException as error:
            emit(Failed(str(error)))
            raise
        emit(Finished(record.name, record.version))


@dataclass(frozen=True)
class Choices:
    """How calls are run. `Tool.with_options` describes them."""

    timeout: float = math.inf
    output_dir: Path | None = None
    memory: int = 0
    keep_state: bool = False
    cache: bool | Path = False
    folders: tuple[Path, ...] = ()
    threads: int | None = None
    folder_state: str = ""  # for the cache, where many calls share one look at `folders`


class _Starter:
    """Starts workers of one kind."""

    def __init__(self, record: Record, settings: Toolmaker, sandbox: str | None, choices: Choices) -> None:
        self._record, self._threads, self._settings = record, choices.threads, copy.copy(settings)
        self._settings.max_memory = str(choices.memory or settings.max_memory)
        self._site = cache(partial(site_for, record, self._settings, sandbox))

    def __call__(self) -> Worker:
        record, site = self._record, self._site()
        if not site.backend.has(record.lock.key):
            with shown(site, record, "Building its environment from the lock") as watched:
                ensure_built(watched, record.lock)
        site = replace(site, secrets=granted(record.options.env))
        return Worker(site, record.lock, record.options.network, self._threads)


class Runner:
    """It is pickled as its tool's bundle, and then runs with the settings of the process where it arrives."""

    def __init__(self, record: Record, settings: Toolmaker, sandbox: str | None, bundle: bytes = b"") -> None:
        self._record, self._settings, self._sandbox = record, settings, sandbox
        self._bundle, self._unopened = bundle, bool(bundle)
        self._pools: dict[tuple[object, ...], Pool] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        from .bundles.packing import pack

        self._bundle = self._bundle or pack(self._record, self._settings)
        return _arrived, (self._record, self._sandbox, self._bundle)

    def run(
        self, choices: Choices, cwd: Path, call: Call, ahead: Sequence[Mount] = (),
        stop: threading.Event | None = None, on_output: OnOutput | None = None,
    ) -> Outcome:  # fmt: skip
        """`ahead` are inputs that later calls will need, which are granted with this one's."""

        def fresh() -> Outcome:
            with self._pool(choices).worker(stop) as worker:
                if ahead and not worker.holds(call.mounts):
                    with suppress(FileNotFoundError, ArgumentError):  # the call that needs the file will say so
                        worker.grant(ahead, keep_running=True)
                function, seconds = Function.of(self._record), choices.timeout
                return CallRun(
                    worker, function, call, choices.output_dir, cwd, on_output, seconds, choices.keep_state
                ).outcome()

        if not choices.cache:
            return fresh()
        from .runtime.remembered import remembered

        state = choices.folder_state or self.folder_state(choices)
        return remembered(self._results(choices) / self._record.version, call, choices.output_dir, state, fresh)

    def _results(self, choices: Choices) -> Path:
        return choices.cache.resolve() if isinstance(choices.cache, Path) else self._settings.cache_path / "results"

    def folder_state(self, choices: Choices) -> str:
        from .runtime.remembered import folder_state

        return folder_state(choices.folders, (self._results(choices), self._settings.cache_path))

    def _pool(self, choices: Choices) -> Pool:
        kind = (choices.memory, choices.keep_state, choices.threads)
        if self._unopened:  # not on arrival, since a scheduler only passes it on
            from .bundles.receiving import receive

            self._record, self._unopened = receive(self._bundle, self._settings, self._record.options), False
        if kind not in self._pools:
            self._pools.setdefault(kind, Pool(_Starter(self._record, self._settings, self._sandbox, choices)))
        return self._pools[kind]

    def export(self, to: Path, format: str | None, offline: bool, with_data: bool) -> Path:
        from .exports import Wanted, export

        record, settings = self._record, copy.copy(self._settings)
        settings.sandbox = self._sandbox or settings.sandbox
        wanted = Wanted(to, format, offline, with_data)
        return export(record, settings, wanted, lambda: shown(site_for(record, settings, None), record, "Exporting"))

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.close()


_ARRIVED: dict[tuple[object, ...], Runner] = {}


def _arrived(record: Record, sandbox: str | None, bundle: bytes) -> Runner:
    """One runner for a tool in a process, however often it is sent, so that its workers stay warm."""
    settings = current_settings()
    key = (record.version, sandbox, settings.home, settings.cache, settings.sandbox)
    return _ARRIVED.setdefault(key, Runner(record, settings, sandbox, bundle))
