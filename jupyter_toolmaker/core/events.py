"""What happens during a make. The journal stores these; every view of a make derives from them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct


class _Event(Struct, frozen=True, omit_defaults=True, tag_field="event", tag=str.lower):
    pass


class Started(_Event, frozen=True):
    run: str
    name: str
    source: str
    spec: str
    format: int
    rebuild: bool = False


class Phase(_Event, frozen=True):
    name: str


class Note(_Event, frozen=True):
    title: str
    text: str = ""


class Command(_Event, frozen=True):
    """A step that has a log begins. `Output` events follow, and then one `Exit`."""

    title: str
    command: str = ""
    language: str = "bash"


class Output(_Event, frozen=True):
    text: str


class Exit(_Event, frozen=True):
    ok: bool


class Repair(_Event, frozen=True):
    rule: str
    sentence: str
    symptom: str = ""


class Patched(_Event, frozen=True):
    diff: str


class Drafted(_Event, frozen=True):
    stub: str


class Plan(_Event, frozen=True):
    text: str


class Attempt(_Event, frozen=True):
    number: int
    code: str
    diff: str = ""
    options: tuple[tuple[str, str], ...] = ()  # the flags and values that would install what the model has added


class Verdict(_Event, frozen=True):
    ok: bool
    text: str


class Diagnosis(_Event, frozen=True):
    text: str


class ModelCall(_Event, frozen=True):
    """One reply from the model, kept whole so that a resumed make does not pay for it again."""

    purpose: str
    reply: dict[str, Any]
    tokens: int = 0
    cost: float | None = None
    replayed: bool = False
    sent: tuple[dict[str, Any], ...] = ()  # the request's messages, but for those that an earlier one already held


class Making(_Event, frozen=True):
    """A make begins inside a solve or a search, and its events follow."""

    name: str
    source: str
    spec: str


class Offer(_Event, frozen=True):
    """A result with a cell that the user may take and run: a solve's answer, or a suggested tool."""

    title: str
    text: str
    cell: str
    facts: tuple[tuple[str, str], ...] = ()


class Finished(_Event, frozen=True):
    name: str
    version: str


class Failed(_Event, frozen=True):
    message: str
    resumable: bool = False


Event = (
    Started | Phase | Note | Command | Output | Exit | Repair | Patched | Drafted | Plan | Attempt | Verdict
    | Diagnosis | ModelCall | Making | Offer | Finished | Failed
)  # fmt: skip
Emit = Callable[[Event], None]
ASKING = "Asking the AI model"  # the title of the step whose log shows a reply as it is written


def from_the_model(event: Event) -> bool:
    """True where a model's words begin, which may quote the data that it has seen."""
    return isinstance(event, ModelCall) or (isinstance(event, Command) and event.title == ASKING)


class Entry(Struct, frozen=True):
    """One line of a journal."""

    number: int
    time: float
    event: Event


# The two callbacks with which a front end follows a run and answers it.
Listener = Callable[[Entry], None]
Confirm = Callable[[str], bool | None]  # a question for the user; None if nobody is there to ask


def ignore(_: object) -> None:
    """Do nothing. This is the callback for a run that nobody follows or answers."""


@contextmanager
def reported(emit: Emit, title: str, command: str = "") -> Iterator[None]:
    """Report the `with` block as one step: a `Command` when it begins and an `Exit` when it ends."""
    emit(Command(title, command))
    try:
        yield
    except BaseException:
        emit(Exit(False))
        raise
    emit(Exit(True))
