"""`Tool`, the function that the user gets from `make` or `load`."""

import copy
import sys
import threading
from collections.abc import Iterable, Sequence, Sized
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .calling.calls import Call, Outcome, prepare
from .calling.failed_calls import FailedCall, LastFailure, lacks_something
from .calling.handles import Handle
from .calling.mapping import Executor, Results, Threads, cores, map_calls
from .calling.options import CallOptions
from .calling.runner import context_for, reporting
from .core.events import Listener
from .core.record import Record, wrapped_names
from .core.render.card import headline
from .core.render.text import card_text
from .core.settings import Toolmaker, byte_count
from .core.shell import in_kernel
from .core.spec.signature import signature_of
from .core.spelling import checks_keywords
from .display.live import ShowProgress
from .display.outcomes import present, show_outcome, show_output, warn
from .errors import ArgumentError, MakeError, ToolError
from .sandbox.output import OnOutput
from .sandbox.protocol import Mount
from .sharing.pickling import PortableRunner
from .toolbox.catalog import Catalog

__all__ = ["Tool"]


def _absolute(path: str | Path) -> Path:
    return Path(path).expanduser().absolute()


class Tool:
    """A function that runs in its own sandboxed environment."""

    def __init__(self, record: Record, settings: Toolmaker, sandbox: str | None = None) -> None:
        self.record = record
        self.__name__ = self.__qualname__ = record.name
        self.__doc__ = record.spec.doc
        self.__signature__ = signature_of(record.spec)
        self._runner = PortableRunner(record, settings, sandbox)
        self._options = CallOptions(keep_state=record.options.keep_state, present=present)
        self._failure = LastFailure()  # shared with the copies that `with_options` makes
        self._outdated: list[str] = []  # likewise; the warning to give once its cell has failed

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        warn(self.__name__, self._outdated)
        try:
            return show_outcome(self.__name__, self.run(args, kwargs, on_output=show_output))
        except ToolError as error:
            self._offer_repair(error)
            raise

    def _class(self) -> Any:
        """The handle of the class that this tool wraps."""
        return self._runner.look_up(wrapped_names(self.record)[0], self._options)

    if not TYPE_CHECKING:  # or any misspelt attribute would pass

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or "record" not in vars(self) or self.record.spec.kind != "class":
                raise AttributeError(f"'Tool' object has no attribute {name!r}")
            return getattr(self._class(), name)

    def __instancecheck__(self, value: Any) -> bool:
        if self.record.spec.kind != "class":
            raise TypeError(f"{self.__name__} is a function, and has no instances.")
        return isinstance(value, Handle) and isinstance(value, self._class())

    def _offer_repair(self, error: Exception) -> None:
        if isinstance(error, ToolError) and self._failure.call and lacks_something(error, self.record.options.network):
            offer = f"Its environment may lack what this call needs. `{self.__name__} = {self.__name__}.repair()` adds that."
            error.args = (f"{error.args[0]}\n{offer}",)

    def _perform(self, options: CallOptions, cwd: Path, on_event: Listener, call: Call, *more: Any) -> Outcome:
        """Make a call, and remember it if it fails."""
        try:
            return self._runner.run(options, cwd, on_event, call, *more)
        except ToolError as error:
            lacking = lacks_something(error, self.record.options.network)
            if not call.arguments.handles:  # their objects cannot be taken to another environment
                self._failure.note(FailedCall(call, options, cwd, error.kind, lacking))
            raise

    async def acall(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the tool from asynchronous code. Cancelling the coroutine stops the tool."""
        import asyncio

        warn(self.__name__, self._outdated)
        stop, loop = threading.Event(), asyncio.get_running_loop()

        def on_output(text: str) -> None:
            if not stop.is_set():
                loop.call_soon_threadsafe(show_output, text)

        try:
            outcome = await asyncio.to_thread(self.run, args, kwargs, on_output=on_output, stop=stop)
            return show_outcome(self.__name__, outcome)
        except ToolError as error:
            self._offer_repair(error)
            raise
        finally:
            stop.set()

    def run(
        self, args: Sequence[Any], kwargs: dict[str, Any], *, on_output: OnOutput | None = None,
        stop: threading.Event | None = None, mounts: Sequence[Mount] | None = None, on_event: Listener | None = None,
    ) -> Outcome:  # fmt: skip
        """Call the tool without showing anything, and return the files, figures and notes with the result.

        Setting `stop` ends the call with KeyboardInterrupt. With `mounts`, paths are under /mount, not the caller's own.
        If the environment must be built first, the steps are shown, or sent to `on_event` if that is given.
        """
        call = prepare(
            self.record.spec, args, kwargs, mounts, self._options.folders, environment=self._runner.environment
        )
        return self._perform(self._options, Path.cwd(), on_event or ShowProgress(), call, (), stop, on_output)

    def call_mounted(self, args: Sequence[Any], kwargs: dict[str, Any], mounts: Sequence[Mount] | None) -> Outcome:
        """Like `run`, but the tool's printed output and the notes go to stderr, and an object comes back as its state."""
        tool = copy.copy(self)
        tool._options = replace(self._options, handles=False)
        outcome = tool.run(args, kwargs, on_output=lambda text: print(text, end="", file=sys.stderr), mounts=mounts)
        for note in outcome.notes_without_arguments:
            print(f"{self.__name__}: {note}", file=sys.stderr)
        return outcome

    def _prepare(self, args: Sequence[Any], kwargs: dict[str, Any], generated: bool) -> Call:
        call = prepare(self.record.spec, args, kwargs, None, self._options.folders, False, self._runner.environment)
        if generated:
            call.arguments.snapshot()
        return call

    @checks_keywords
    def map(
        self, inputs: Iterable[Any], *, workers: int | None = None, progress: bool = True, client: Any = None,
        cache: bool | str | Path | None = None,
    ) -> Results:  # fmt: skip
        """Call the tool on each input, on all cores, and return the results in order. An error takes its result's place.

        An input is a dict of keyword arguments, a tuple of positional ones, or else the one argument. A DataFrame's
        rows count as dicts. With a Dask `client` the calls run on its cluster. `cache` is as in `with_options`.
        """
        from tqdm import tqdm  # as text, since a saved notebook would show a widget at 0%

        if isinstance(inputs, str | bytes | dict) or not isinstance(inputs, Iterable):
            raise ArgumentError(f"map() takes a list of inputs, not one {type(inputs).__name__}. Put it in brackets.")
        executor, notes = self.with_options(cache=cache)._executor(workers, client), dict[str, None]()
        total = len(inputs) if isinstance(inputs, Sized) else None
        with closing(map_calls(partial(self._prepare, generated=total is None), inputs, executor, notes)) as calls:
            hidden, file = (not progress, sys.stdout) if in_kernel() else (None if progress else True, sys.stderr)
            results = Results(tqdm(calls, self.record.name, total, file=file, disable=hidden, mininterval=0.25))
        warn(self.__name__, [*self._outdated, *notes])
        for error in results.errors.values() if client is None else ():  # a cluster's calls fail in other processes
            self._offer_repair(error)
        return results

    def _executor(self, workers: int | None, client: Any) -> Executor:
        options = self._options
        options = replace(options, folder_state=self._runner.folder_state(options)) if options.cache else options
        if client is not None:
            from .calling.cluster import Cluster

            perform = partial(self._runner.run, replace(options, side_by_side=True), Path.cwd(), ShowProgress())
            return Cluster(perform, self.record.name, client)
        count = max(workers or cores(), 1)
        options = replace(options, threads=max(cores() // count, 1) if count > 1 else None, side_by_side=count > 1)
        return Threads(partial(self._perform, options, Path.cwd(), ShowProgress()), count)

    @checks_keywords
    def with_options(
        self, *, timeout: float | None = None, output_dir: str | Path | None = None, memory: str | int | None = None,
        keep_state: bool | None = None, cache: bool | str | Path | None = None,
        folders: Iterable[str | Path] | str | Path | None = None,
    ) -> "Tool":  # fmt: skip
        """Return a copy of the tool that is called with these options.

        timeout      seconds after which a call is stopped
        output_dir   the folder for the files that no argument names
        memory       the most that a call may use, such as "8GB"
        keep_state   keep its globals between calls, so that a model is loaded once
        cache        answer a repeated call from disk: True, or the folder to keep results in
        folders      folders that it may read whole, so that no file in them needs a new sandbox
        """
        folders = [folders] if isinstance(folders, str | Path) else folders
        given: dict[str, Any] = {
            "timeout": timeout,
            "output_dir": _absolute(output_dir) if output_dir else None,
            "memory": None if memory is None else byte_count(memory, "`memory`"),
            "keep_state": keep_state,
            "cache": _absolute(cache) if isinstance(cache, str | Path) else cache,
            "folders": None if folders is None else tuple(_absolute(folder).resolve() for folder in folders),
        }
        if missing := [folder for folder in given["folders"] or () if not folder.is_dir()]:
            raise ArgumentError(f"{missing[0]} is not a folder. Give `folders` ones that exist.")
        changed = copy.copy(self)
        changed._options = replace(self._options, **{name: v for name, v in given.items() if v is not None})
        return changed

    def repair(self) -> "Tool":
        """After a failed call, return a new version in whose environment that call and the examples pass.

        The repair rules are applied, and then the model if one is set. The call is run again offline, and changes none
        of your files. The tool's name, its cell and its pin then stand for the new version.
        """
        if not (failed := self._failure.call):
            raise MakeError(
                f"No call of this {self.__name__} has failed in this process, so there is nothing to repair. "
                f"Make the call that fails, and then run `{self.__name__} = {self.__name__}.repair()`."
            )
        from .making.repairing import repair  # slow to import

        runner, caller = self._runner, sys._getframe(1)
        with closing(ShowProgress()) as on_event:
            variables = {**caller.f_globals, **caller.f_locals}
            record = repair(runner.record, failed, runner.settings, runner.sandbox, variables, on_event)
        tool = Tool(record, runner.settings, runner.sandbox)
        tool._options = self._options
        return tool

    @checks_keywords
    def export(
        self, to: str | Path, format: str | None = None, *, offline: bool = False, with_data: bool = False
    ) -> Path:
        """Write the tool as a "bundle", a "notebook", a "docker" context or "toolarena" files, and return the path.

        By default it is a bundle, or a notebook if `to` ends in .ipynb. `offline` adds the source, every package and
        the assets; `with_data` adds the data that its examples read.
        """
        from .sharing.exports.writing import ExportRequest, export  # slow to import

        record, settings = self._runner.record, copy.copy(self._runner.settings)
        settings.sandbox = self._runner.sandbox or settings.sandbox
        return export(
            record,
            settings,
            ExportRequest(Path(to), format, offline, with_data),
            lambda: reporting(context_for(record, settings, None), record, "Exporting", ShowProgress()),
        )

    def example_data(self, name: str) -> Any:
        """A copy of the variable `name` as the examples read it, from the notebook in which the tool was made."""
        from .sharing.bundles.contents import example_variable  # slow to import

        return example_variable(self._runner.record, name, self._runner.settings)

    def widget(self) -> Any:
        """An ipywidgets form made from the signature. Its `result` is what the last call returned."""
        from .display.form_widget import ToolForm

        return ToolForm(self.record, self)

    def close(self) -> None:
        """End the tool's sandboxes, with the objects in them. The next call starts a new one."""
        self._runner.close()

    def __repr__(self) -> str:
        return f"<Tool {headline(self.record)}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from .core.render.html import card_html

        number = Catalog(self._runner.settings).number(self.record)
        return {"text/plain": card_text(self.record, number=number), "text/html": card_html(self.record, number)}


def modules_of(tool: Tool) -> list[Any]:
    """The handles of the modules that a tool wraps."""
    return [tool(), *(tool._runner.look_up(name, tool._options) for name in wrapped_names(tool.record)[1:])]
