"""What a session can ask of its guest, and what each answer holds. docs/protocol.md specifies the loop.

A guest runs untrusted code, so each reply is checked against its type as it arrives.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, TypeVar

import msgspec
from msgspec import Struct

from ..errors import ArgumentError, ToolError
from .guest import channel, codec
from .guest.libraries import ARRAYS, installed
from .guest.values import Encoded

Message = tuple[dict[str, Any], list[Any]]  # its fields, still encoded, and their buffers


@dataclass(frozen=True)
class Asked:
    """A guest's callback."""

    function: str
    argument: Any
    objects: dict[int, Any]  # the mutable ones in `argument`, by the guest's numbers


# It prepares a message's decoder, given the message's field `handed`: the objects that it holds handles to.
Receiver = Callable[[codec.Decoder, Any], None]

# It encodes the answer to a callback. A ToolError or an ArgumentError is raised in the guest.
Callbacks = Callable[[Asked], list[Any]]


class Raised(Struct):
    """An exception in the guest."""

    kind: str
    message: str = ""
    traceback: str = ""
    downloads: list[str] = []  # what the code was fetching
    callback: int = 0  # if it came from a callback, which one of the call's, counted from 1
    bases: list[str] = []  # its class and those above it, each with its module


class Reply(Struct, kw_only=True):
    error: Raised | None = None
    notes: list[Any] = []  # where the outcome may differ from a native one
    log: str = ""  # all that was printed meanwhile; the host fills it in, like the next two
    objects: Any = None  # the mutable ones that crossed with the request and this reply, by number
    stopped: Any = None  # the exception for which the guest was asked to stop


class CallReply(Reply):
    result: Any = None
    figures: list[Any] = []
    changed: Any = ()  # arguments that were changed in place
    changes: Any = None  # files that were written or removed; None if it could not tell
    listed: list[str] = []  # folders that it listed but sees only in part
    afresh: str = ""  # why the tool's imports cannot be kept between calls
    again: bool = False  # the call must be repeated, without the libraries that were imported ahead
    refused: bool = False  # an argument could not be decoded
    tidy: bool = False  # it left no process running
    kept: bool = False  # its process stays, with objects to which it gave handles
    saved: bytes = b""  # it gave handles, and these are their objects
    functions: list[int] = []  # the callbacks that those objects hold
    generators: dict[str, Any] = {}  # the states of the global ones from which it drew
    drawing: bool = False  # it has left figures open
    synced: list[int] = []  # the values of this request that they hold; see guest/syncing.py
    synced_changes: list[tuple[int, Any, list[int | None]]] = []
    forgotten: list[int] = []  # the synced values that they no longer hold


class ExampleOutcome(Struct):
    printed: str
    error: Raised | None


class ExamplesReply(Reply):
    outcomes: list[ExampleOutcome] = []
    calls: list[dict[str, Any]] = []  # the args, kwargs and result of each call that the examples made
    ran: list[tuple[str, str, int, str]] = []  # the repository's code that ran: kind, file, line, name
    wrote: dict[str, Any] = {}  # files, as in a call's `changes`


class DescribeReply(Reply):
    command: bool = False  # it is a program on the PATH
    missing: str | None = None  # the part of the name that was not found
    known: list[str] = []  # the names that exist in its place
    module: str = ""
    parameters: list[dict[str, Any]] = []
    doc: str = ""
    is_class: bool = False


class ScriptReply(Reply):
    answered: bool = False
    answer: Any = None


R = TypeVar("R", bound=Reply)


class Request(Generic[R]):
    """The fields of a `call` message."""

    operation: ClassVar[str]
    reply: type[R]

    def python(self) -> list[str]:
        """Each piece of code in it."""
        fields = vars(self)
        return [fields.get("code", ""), *fields.get("statements", ()), *fields.get("sources", ())]


@dataclass(frozen=True)
class Arrange(Request[CallReply]):
    """Lay out a part of a call's files, where they are too many for one message."""

    operation, reply = "arrange", CallReply
    view: dict[str, Any] | Encoded | None  # None leaves the files as they are
    folders: list[str]
    keep_state: bool


@dataclass(frozen=True)
class CallTool(Arrange):
    """Lay out the files, and call the tool."""

    operation = "call"
    code: str
    name: str
    args: Encoded
    kwargs: Encoded
    in_place: bool  # changes to the arguments are to come back
    fixed: list[int]  # the numbers of the objects whose changes are not to come back
    loose: bool  # an object of an unknown class comes back as its attributes
    absolute: str  # which relative paths it gets as absolute ones: "", "certain" or "all"
    warm: Literal["all", "libraries", ""]  # what the worker may keep for later calls
    libraries: list[str] = field(default_factory=installed)  # the optional ones whose values the kernel can take
    unasked: list[str] = field(default_factory=list)  # those that it wants even from a call that was given none
    action: str = ""  # a function of guest/actions.py or guest/saving.py, to call in place of the tool
    held: list[Any] | None = None  # see guest/keeping.py; with None, an object comes back as its state
    synced: Any = None  # the user's changes to synced values


@dataclass
class Act(Request[CallReply]):
    """A `CallTool` for an action in a process that keeps objects, whose files stay as they are. It is the quickest."""

    operation, reply = "act", CallReply
    call: Encoded  # a list of the fields in guest/tool_call.py's `ACT`

    def python(self) -> list[str]:
        return []


@dataclass(frozen=True)
class RunImports(Request[Reply]):
    """Load the code and run these statements, without calling it."""

    operation, reply = "imports", Reply
    code: str
    statements: list[str]


@dataclass(frozen=True)
class RunExamples(Request[ExamplesReply]):
    operation, reply = "examples", ExamplesReply
    code: str
    name: str
    aliases: list[str]
    loose: bool
    sources: list[str]
    conversions: dict[str, str]
    root: str  # the repository whose code is traced, if any
    folders: list[str]
    view: dict[str, Any]
    variables: dict[str, Any]
    libraries: list[str] = field(default_factory=installed)  # both as in a call
    unasked: list[str] = field(default_factory=list)
    kind: str = ""  # "class" or "module", if the tool is one


@dataclass(frozen=True)
class Describe(Request[DescribeReply]):
    """Read a function's signature and docs."""

    operation, reply = "describe", DescribeReply
    target: str
    is_module: bool = False  # it need not be callable


@dataclass(frozen=True)
class RunScript(Request[ScriptReply]):
    """Run a solve's code. It reaches the tools through the callback `tool`."""

    operation, reply = "script", ScriptReply
    code: str
    tools: dict[str, dict[str, str]]  # the role of each one's parameters
    variables: dict[str, Any]
    files: dict[str, str]
    modules: list[str] = field(default_factory=list)  # those of the tools that are modules
    libraries: list[str] = field(default_factory=lambda: [name for name in installed() if name not in ARRAYS])


def checked(fields: dict[str, Any]) -> dict[str, Any]:
    """Raises ValueError unless these are the fields of a message that a guest may send."""
    if not isinstance(fields, dict) or fields.get("protocol") != channel.VERSION:
        raise ValueError(f"it is not in version {channel.VERSION} of the protocol")
    if fields.get("type") not in (("error",) if "error" in fields else ("result", "callback")):
        raise ValueError("it is not a result, an error or a callback")
    return fields


def decoded(message: Message, kind: type[R], decoder: codec.Decoder, receiver: Receiver | None = None) -> R:
    try:
        handed = message[0].pop("handed", None)
        if receiver:
            receiver(decoder, handed)
        reply = msgspec.convert(codec.unpack(*message, decoder), kind)
    except ImportError as error:
        raise ToolError(f"The result needs {error.name}, which this kernel lacks. Install it here.") from None
    except Exception as error:
        raise ToolError(f"The result cannot be read here ({error}). Return plainer data.") from None
    reply.notes += decoder.notes.values()
    reply.objects, reply.stopped = decoder.objects, None
    return reply


class _Callback(Reply):
    function: str
    argument: Any


def offering(functions: Mapping[str, Callable[[Any], Any]], refer: Callable[[Any], Any] | None = None) -> Callbacks:
    """Callbacks that each take one value and return one. `refer` encodes the handles in that."""

    def answer(asked: Asked) -> list[Any]:
        if asked.function not in functions:
            raise ArgumentError(f"This call offers no function `{asked.function}`.")
        encoder = codec.Encoder(exact=True)
        encoder.refer = refer
        return channel.reply({"result": functions[asked.function](asked.argument)}, encoder)

    return answer


def answer_callback(message: Message, callbacks: Callbacks | None, receiver: Receiver | None = None) -> list[Any]:
    """Run the function that the guest asked for, and encode the answer."""
    try:
        asked = decoded(message, _Callback, codec.Decoder(message[1]), receiver)
        return (callbacks or offering({}))(Asked(asked.function, asked.argument, asked.objects))
    except (ToolError, ArgumentError, codec.CodecError) as error:
        return channel.reply({"error": {"kind": type(error).__name__, "message": str(error)}})
