"""The code of a tool that calls a function in another language: the files of `guest/`, and what they are to call."""

import json
import keyword
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote
from typing import Any

import jinja2

from ...core.record import Kind, Parameter
from ...core.spec.functions import role_of
from ...sandbox.environments.failure import Failure
from ...sandbox.output import Log
from ...sandbox.session import Session
from .interface import DESCRIBE_SECONDS, Description

OPTIONAL = "missing"  # shown as the default of an argument that may be left out, and has no stated value then
_GUEST = Path(__file__).with_name("guest")
_OTHER_HALVES = {"r": "bridge.R", "octave": "bridge.m", "julia": "bridge.jl"}
_MARK = "toolmaker-description:"


@dataclass(frozen=True)
class Function(Description):
    """`module` names the bridge, and `settings` are what its `Bridge` is given."""

    settings: dict[str, Any] = field(default_factory=dict)
    departures: Sequence[str] = ()


def signature(declared: Iterable[tuple[str, str | None, Kind]]) -> tuple[tuple[Parameter, ...], dict[str, Any]]:
    """Python's parameters for these names, defaults and kinds, and the settings that lead back to the names."""
    parameters, spellings = list[Parameter](), dict[str, str]()
    for native, default, kind in declared:
        name = re.sub(r"\W", "_", unicodedata.normalize("NFKC", native))
        name = name if name.isidentifier() else f"_{name}"
        while keyword.iskeyword(name) or name in (parameter.name for parameter in parameters):
            name += "_"
        if kind == "either" and default is None and parameters and parameters[-1].default is not None:
            default = OPTIONAL
        single = kind in ("either", "keyword")
        spellings |= {name: native} if single else {}
        parameters.append(Parameter(name, "", default, kind, role_of(name, "") if single else ""))
    positional = [parameter.name for parameter in parameters if parameter.kind == "either"]
    return tuple(parameters), {"positional": positional, "spellings": spellings}


def traced_as(file: str, text: str, offset: int, name: str) -> list[object]:
    """The entry by which the evidence lists a function that ran, in the form that `guest/tracing.py` gives one."""
    return ["python", file, text.count("\n", 0, offset) + 1, name]


def launch(name: str, function: Description) -> str:
    assert isinstance(function, Function)
    parts = (
        _GUEST.joinpath(f"{part}.py").read_text(encoding="utf-8") for part in ("values", "session", function.module)
    )
    template = jinja2.Template(Path(__file__).with_name("bridge.jinja").read_text(), undefined=jinja2.StrictUndefined)
    return str(
        template.render(
            name=name,
            departures=[" ".join(re.sub(r"[\0-\x1f]", " ", sentence).split()) for sentence in function.departures],
            target=ascii(function.settings),
            script=_GUEST.joinpath(_OTHER_HALVES[function.module]).read_text(encoding="utf-8"),
            python=re.sub(r"(?m)^from \.\w+ import .*\n", "", "\n\n".join(parts)),
        )
    )


def departures_of(code: str) -> list[str]:
    """Those that `launch` wrote at the head of a tool's code."""
    return re.findall(r"(?m)^# Departure: (.*)$", code.partition("\ndef ")[0])


def loaded(function: Function, session: Session) -> Any:
    """Load the function in the sandbox, and return what its language tells of it. Raises `Failure` if it does not load."""
    program = (
        "import json, sys\ntry:\n"
        f"    exec(sys.stdin.read()); print('\\n{_MARK}' + json.dumps(_session.description()))\n"
        f"except Exception as error:\n    sys.exit('\\n{_MARK}%s: %s' % (type(error).__name__, error))"
    )
    script = f"printf %s {quote(launch('tool', function))} | python -c {quote(program)}"
    asked = session.shell(script, Log(None, session.context.secrets), DESCRIBE_SECONDS)
    printed, marked, answer = asked.output.rpartition(_MARK)
    if not (asked.ok and marked):
        slow = f"Loading {function.target} took more than {DESCRIBE_SECONDS} s." if asked.timed_out else ""
        raise Failure("import", printed + answer, headline=answer.partition("\n")[0] if marked else slow)
    return json.loads(answer.partition("\n")[0])
