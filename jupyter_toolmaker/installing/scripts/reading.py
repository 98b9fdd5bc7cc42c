"""Asking a program for its help in the sandbox, and catching the parser that answers, if it is one of Python's."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...sandbox.commands import Result
from ...sandbox.environments.activation import OURS
from ...sandbox.environments.failure import Failure
from ...sandbox.old_python.translate import without_types
from ...sandbox.output import Log
from ...sandbox.session import Session
from ...sandbox.transfer import put
from ..knowledge import REMOVALS

_LONGEST = 2**22
_TOO_NEW = re.compile(
    "|".join(
        [r"^AttributeError: ('module' object|module '[\w.]+') has no", *(f"Error.*({r.error})" for r in REMOVALS)]
    ),
    re.MULTILINE,
)


class Argument(Struct, frozen=True):
    name: str  # where the program keeps the value
    flags: list[str]  # none, if it goes by position
    kind: Literal["value", "switch", "count"]
    count: int | Literal["?", "*", "+"] = 1  # how many words it takes
    type: str = ""  # the name of what converts a word, or "output" for a file that is written
    default: Any = None
    choices: list[Any] = []
    required: bool = False
    repeats: bool = False
    sets: Any = None  # the value that a switch stores
    off: list[str] = []  # the flags that undo a switch
    help: str = ""


class Parser(Struct, frozen=True):
    arguments: list[Argument]
    doc: str = ""
    epilog: str = ""
    commands: dict[str, "Parser"] = {}
    chooser: str = ""  # where the program keeps the subcommand
    options_first: bool = False


class Reading(Struct, frozen=True):
    library: str
    words: list[str]  # those that the parser was given before `--help`
    parser: Parser


def guest_code(*names: str) -> str:
    """These files of `guest/` as one text, which runs on any Python that they do."""
    texts = (without_types((Path(__file__).parent / f"guest/{name}.py").read_text("utf-8")) for name in names)
    return "\n".join(re.sub(r'\A""".*?"""\n|(?m:^(from \.|Fields = )[^\n]*\n)', "", text, flags=re.S) for text in texts)


def _merged(readings: list[Reading]) -> Reading:
    """The last parser, with the options that earlier ones took out, as one for `--config` does."""
    last = readings[-1]
    arguments = list(last.parser.arguments)
    for reading in (reading for reading in readings[:-1] if reading.words == last.words):
        known = {flag for argument in arguments for flag in argument.flags}
        arguments += [one for one in reading.parser.arguments if one.flags and known.isdisjoint(one.flags)]
    return replace(last, parser=replace(last.parser, arguments=arguments))


def ask_for_help(session: Session, command: str, folder: str, seconds: float) -> tuple[Result, Reading | None]:
    """Run the shell words `command` with `--help`, in this folder of the repository."""
    site, secrets = f"{session.layout.scratch}/{OURS}/parsers", session.context.secrets
    put(session.sandbox, site, {"sitecustomize.py": guest_code("hooks", "parsers").encode(), "found": b""})
    found = shlex.quote(f"{site}/found")
    variables = f"PYTHONPATH={shlex.quote(site)}${{PYTHONPATH:+:$PYTHONPATH}} TOOLMAKER_PARSERS={found}"
    script = f"cd {shlex.quote(f'./{folder}')} && export {variables} TOOLMAKER_PROCESS=$$ && exec {command} --help"
    asked = session.shell(script, Log(None, secrets), seconds)
    text = session.shell(f"cat {found}", Log(None, secrets, 2 * _LONGEST), seconds).output
    with suppress(msgspec.DecodeError, RecursionError, IndexError):  # it has no parser that is known
        return asked, _merged(msgspec.json.decode(text, type=list[Reading]))
    if not asked.ok and _TOO_NEW.search(asked.output):  # every call would stop there too
        raise Failure("import", asked.output)
    return asked, None
