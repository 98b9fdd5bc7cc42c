"""Making a form's call, with its progress as text, and gathering all that it gave."""

import io
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any, Protocol, TextIO, cast

from ..calling.calls import Outcome
from ..calling.commands import is_program
from ..calling.handles import Handle, act
from ..calling.options import CallOptions
from ..core.events import Entry, Listener
from ..core.record import Record, Spec
from ..core.render.text import Printer
from ..core.texts import printable
from ..errors import ArgumentError, ToolError
from .form_inputs import Reading, read_inputs
from .form_results import Part, Text, figures, parts
from .forms import arguments

_LOG_LENGTH = 20_000


class FormTool(Protocol):
    """What a form needs of a `Tool`, which imports the forms."""

    record: Record
    _options: CallOptions

    def run(
        self, args: Sequence[Any], kwargs: dict[str, Any], *, on_output: Callable[[str], None], stop: Event | None,
        on_event: Listener,
    ) -> Outcome: ...  # fmt: skip
    def _offer_repair(self, error: Exception) -> None: ...


@dataclass(frozen=True)
class Done:
    reading: Reading  # of the inputs, as they were when it began
    result: Any
    parts: list[Part]
    figures: list[str]
    files: list[str]  # relative to the working folder
    notes: list[str]
    seconds: float


class _Stream(io.TextIOBase):
    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text

    def write(self, text: str) -> int:
        self._on_text(text)
        return len(text)


def appended(log: str, text: str) -> str:
    """The end of a log, in which a progress bar that redraws its line shows only its last state."""
    lines = (log + text).replace("\r\n", "\n").split("\n")
    return "\n".join(line[line.rfind("\r", 0, -1) + 1 :] for line in lines)[-_LOG_LENGTH:]


def _shown(spec: Spec, result: Any) -> list[Part]:
    if is_program(spec) and isinstance(result, dict) and result.keys() == {"stdout", "stderr", "files"}:
        return [Text(name, printable(str(result[name]))) for name in ("stdout", "stderr") if result[name]]
    if isinstance(result, Handle) and spec.kind != "module":
        with suppress(ToolError):  # its `repr` is seldom more than an address
            if attributes := act(result, "", "attributes", result):
                return [*parts(result), *parts(attributes)]
    return parts(result)


def make_call(
    tool: FormTool, typed: Mapping[str, str], on_text: Callable[[str], None], variables: Mapping[str, Any] | None = None,
    stop: Event | None = None,
) -> Done:  # fmt: skip
    """Call the tool on a filled form. `on_text` gets what it prints, and the steps of building its environment."""
    printer, start = Printer(cast(TextIO, _Stream(on_text))), time.monotonic()

    def building(entry: Entry) -> None:
        if stop and stop.is_set():
            raise KeyboardInterrupt
        printer(entry)

    reading, notes = read_inputs(tool.record, typed, Path.cwd(), variables), list[str]()
    if reading.problem:
        raise ArgumentError(reading.problem)
    args, kwargs = arguments(tool.record, typed, variables, notes.append)
    outcome = tool.run(args, kwargs, on_output=on_text, stop=stop, on_event=building)
    seconds = time.monotonic() - start
    # The user can see a change in place only in a variable.
    notes += outcome.notes if variables else outcome.notes_without_arguments
    files = [os.path.relpath(path) for path in outcome.files]
    return Done(
        reading, outcome.result, _shown(tool.record.spec, outcome.result), figures(outcome), files, notes, seconds
    )
