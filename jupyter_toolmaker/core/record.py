"""A tool is data: what was asked, the code, how its environment is built, and what was checked."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from .lock import Hex, Lock
from .options import Options
from .recipe import Recipe

FORMAT = 1
AUTHORS = "authors"  # the check against the results that the repository stores

Kind = Literal["positional", "either", "args", "keyword", "kwargs"]
# "path" is a file or folder that is read if it exists and written if not; "output" is always written.
Role = Literal["", "path", "output"]
INSTANCE, MODULE = "Handle", "Module"  # what a wrapped class and a wrapped module return
_KINDS: dict[str, Literal["class", "module", ""]] = {INSTANCE: "class", MODULE: "module"}


class Parameter(Struct, frozen=True, omit_defaults=True):
    name: str
    annotation: str = ""
    default: str | None = None  # source text; it is only ever evaluated in the sandbox
    kind: Kind = "either"
    role: Role = ""


class Field(Struct, frozen=True, omit_defaults=True):
    """One key of the dictionary that a task's function returns."""

    name: str
    type: str = ""
    description: str = ""


class Example(Struct, frozen=True):
    source: str
    want: str
    raises: str = ""


class Invocation(Struct, frozen=True):
    """A task's call. Each mount is a path in the task's data folder and its place under /mount/input."""

    arguments: dict[str, Any]
    mounts: tuple[tuple[str, str], ...] = ()


class Spec(Struct, frozen=True, omit_defaults=True):
    form: Literal["stub", "words", "task", "function", "wrap"]
    text: str
    name: str = ""
    parameters: tuple[Parameter, ...] = ()
    returns: str = ""
    doc: str = ""
    examples: tuple[Example, ...] = ()
    fields: tuple[Field, ...] = ()
    invocation: Invocation | None = None
    handles: bool = False  # an example's result had one

    @property
    def kind(self) -> Literal["class", "module", ""]:
        """What `--wrap` named, if it is no function or program."""
        return _KINDS.get(self.returns, "") if self.form == "wrap" else ""


class Check(Struct, frozen=True, omit_defaults=True):
    name: str
    status: Literal["passed", "failed", "inconclusive", "not applicable"]
    detail: str
    items: tuple[str, ...] = ()  # the whole list, where `detail` has only its start


class Usage(Struct, frozen=True, omit_defaults=True):
    seconds: float = 0.0
    model: str = ""
    calls: int = 0
    tokens: int = 0
    cost: float | None = None


class Record(Struct, frozen=True, omit_defaults=True):
    """One immutable version of a tool."""

    format: int
    name: Annotated[str, Meta(pattern=r"^\w+\Z")]
    version: Hex
    key: Hex  # a hash of the spec, the defining options and the resolved source
    created: str
    author: Literal["user", "model", "wrap"]
    sandbox: str
    options: Options
    spec: Spec
    code: str
    recipe: Recipe
    lock: Lock
    usage: Usage
    evidence: tuple[Check, ...] = ()
    patch: str = ""
    papers: tuple[str, ...] = ()  # addresses, file names or a task's keys
    cold: bool = False  # importing ahead of a call changed its result, so each call imports for itself
    origins: tuple[tuple[str, str], ...] = ()  # a package, and where its version came from if not from the date
    departures: tuple[str, ...] = ()  # from the versions that the authors stated; see departures.py for all

    @property
    def names(self) -> set[str]:
        """The names by which its examples may call the tool: the function's, and the one that `--name` gave."""
        return {self.name, self.spec.name}


def modules_in(target: str) -> list[str]:
    """The modules that a target of `--wrap` names, if it is one such as `a.*` or `a, b.c.*`."""
    name = r"[^\W\d]\w*(\.[^\W\d]\w*)*"
    return re.findall(r"[\w.]+", target[:-2]) if re.fullmatch(rf"{name}(, ?{name})*\.\*", target) else []


def wrapped_names(record: Record) -> list[str]:
    """The dotted name of a wrapped class, or those of the wrapped modules."""
    return modules_in(target := record.options.wrap or "") or [target.replace(":", ".")]


def gives_handles(record: Record) -> bool:
    return bool(record.spec.handles or record.spec.kind)


def has_grants(record: Record) -> bool:
    """Whether it has the network or a secret. Its objects would hand those to whoever may call any of their methods."""
    return bool(record.options.network or record.options.env)
