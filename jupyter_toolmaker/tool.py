"""The callable that users hold."""

import copy
import datetime
import math
import sys
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from .environments.environment import ensure_built
from .environments.site import Site, choose_backend, granted
from .events import Failed, Finished, Phase, Started
from .notebooks.live import in_kernel, watching
from .notebooks.text import card_text, headline
from .record import Record
from .runtime.calls import Call, Outcome, perform, prepare
from .runtime.mapping import Results, map_calls
from .runtime.pool import Pool
from .runtime.signature import signature_of
from .runtime.worker import Worker
from .sandbox.commands import OnOutput, masked
from .sandbox.protocol import Mount
from .settings import Toolmaker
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


def _start_worker(record: Record, settings: Toolmaker, sandbox: str | None) -> Worker:
    site = site_for(record, settings, sandbox)
    if not site.backend.has(record.lock.key):
        with shown(site, record, "Building its environment from the lock") as watched:
            ensure_built(watched, record.lock)
    return Worker(site, record.lock, record.options.network)


class Tool:
    """A function that runs in its own sandboxed environment."""

    def __init__(self, record: Record, settings: Toolmaker, sandbox: str | None = None) -> None:
        self.record = record
        self.__name__ = self.__qualname__ = record.name
        self.__doc__ = record.spec.doc
        self.__signature__ = signature_of(record.spec)
        self._pool = Pool(partial(_start_worker, record, settings, sandbox))
        self._seconds = math.inf
        self._output_dir: Path | None = None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        outcome = self._perform(prepare(self.record.spec, args, kwargs), lambda text: print(text, end="", flush=True))
        if in_kernel():
            from IPython.display import Image, display

            for figure in outcome.figures:
                display(Image(figure, format="png"))
        return outcome.result

    def map(self, inputs: Iterable[Any], *, workers: int | None = None, progress: bool = True) -> Results:
        """Call the tool on each input, on all cores, and return the results in order. An error takes its result's place.

        An input is a dict of keyword arguments, a tuple of positional ones, or else the one argument. A DataFrame's
        rows count as dicts.
        """
        from tqdm.auto import tqdm

        def call(prepared: Call, mounts: list[Mount], stop: threading.Event) -> Any:
            return self._perform(prepared, None, mounts, stop).result

        with closing(map_calls(self.record.spec, inputs, call, workers)) as results:
            total = len(inputs) if isinstance(inputs, Sized) else None
            return Results(
                tqdm(results, self.record.name, total, disable=None if progress and not in_kernel() else not progress)
            )

    def with_options(self, *, timeout: float | None = None, output_dir: str | Path | None = None) -> "Tool":
        """The same tool with a time limit in seconds, or a folder for the files that no argument names."""
        changed = copy.copy(self)
        changed._seconds = self._seconds if timeout is None else timeout
        changed._output_dir = Path(output_dir).expanduser().absolute() if output_dir else self._output_dir
        return changed

    def call_mounted(self, args: Sequence[Any], kwargs: dict[str, Any], mounts: Sequence[Mount] | None) -> Outcome:
        """Call as a task file does: with `mounts`, paths are under /mount. What the tool prints goes to stderr."""
        return self._perform(
            prepare(self.record.spec, args, kwargs, mounts), lambda text: print(text, end="", file=sys.stderr)
        )

    def _perform(
        self, call: Call, on_output: OnOutput | None, ahead: Sequence[Mount] = (), stop: threading.Event | None = None
    ) -> Outcome:
        stamp = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"
        folder = self._output_dir or Path.cwd() / "toolmaker-output" / self.record.name / stamp
        with self._pool.worker(stop) as worker:
            if ahead and not worker.holds(call.files.mounts):
                worker.grant(ahead)
            return perform(worker, self.record, call, folder, on_output, self._seconds)

    def widget(self) -> Any:
        """An ipywidgets form made from the signature. Its `result` is what the last call returned."""
        from .notebooks.form_widget import ToolForm

        return ToolForm(self.record, self)

    def close(self) -> None:
        """End the tool's sandboxes. The next call starts a new one."""
        self._pool.close()

    def __repr__(self) -> str:
        return f"<Tool {headline(self.record)}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from .notebooks.html import card_html

        return {"text/plain": card_text(self.record), "text/html": card_html(self.record)}
