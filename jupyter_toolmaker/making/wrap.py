"""`--wrap`: a tool from a function's real signature, a command, or an R function, with no model."""

import difflib
import keyword
import re
import shlex
from pathlib import Path, PurePosixPath
from typing import Any

import jinja2
import msgspec
from msgspec.structs import replace

from ..core.record import Parameter, Spec
from ..core.spec.functions import role_of
from ..errors import SpecError
from ..installing.repository import Repository
from ..sandbox.environments.failure import Failure
from ..sandbox.output import Log
from ..sandbox.session import Session

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "wrappers"), undefined=jinja2.StrictUndefined
)
_INTERPRETERS = {".py": "python", ".r": "Rscript", ".sh": "bash", ".pl": "perl"}
_DOTTED = re.compile(r"[A-Za-z_]\w*([.:][A-Za-z_]\w*)+")
_R_FUNCTION = re.compile(r"[\w.]+::([\w.]+)")
_ANYTHING = (Parameter("args", kind="args"), Parameter("kwargs", kind="kwargs"))
_COMMAND = (
    Parameter("arguments", kind="args"),
    Parameter("stdin", "str | None", "None", "keyword"),
    Parameter("options", kind="kwargs"),
)
_COMMAND_DOC = """Run `{target}`. A keyword becomes an option: `min_length=5` is `--min-length 5`.

Returns a dict with its stdout, its stderr and the files that it wrote.

{help}"""
_SECONDS = 300


def _words(target: str) -> list[str]:
    try:
        return shlex.split(target) or [""]
    except ValueError as error:
        raise SpecError(f"--wrap {target} cannot be read as a command ({error}). Check its quotes.") from None


def wrapped_name(target: str) -> str:
    last = [word for word in _words(target) if not word.startswith("-")][-1:] or ["tool"]
    path = PurePosixPath(last[0])
    stem = path.stem if path.suffix.lower() in _INTERPRETERS else path.name
    stem = found[1] if (found := _R_FUNCTION.fullmatch(stem)) else re.split("[.:]", stem)[-1]
    name = re.sub(r"\W", "_", stem)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"run_{name}"


def wrapped_use(target: str, repository: Repository) -> str:
    """Code that stands for the wrapper, for planning what to install."""
    if _DOTTED.fullmatch(target) and target not in repository:
        return f"import {target.replace(':', '.').rpartition('.')[0]}"
    if module := re.match(r"python3? -m ([\w.]+)", target):
        return f"import {module[1]}"
    return repr(target) + (f"\nimport {target}" if target.isidentifier() and repository.homes(target) else "")


def _command(worker: Session, target: str, repository: Repository) -> tuple[str, str]:
    """The command as a Python expression, and its help."""
    words = _words(target)
    inside = [
        f"os.path.join(os.environ['TOOLMAKER_REPO'], {w!r})"
        if "." in w and w.removeprefix("./") in repository
        else repr(w)
        for w in words
    ]
    interpreter = _INTERPRETERS.get(PurePosixPath(words[0]).suffix.lower())
    if interpreter and inside[0].startswith("os."):
        inside, words = [repr(interpreter), *inside], [interpreter, *words]
    elif "/" in words[0] and not words[0].startswith("/"):
        inside[0] = f"os.path.join(os.environ['TOOLMAKER_REPO'], {words[0]!r})"
    asked = worker.shell(f"{shlex.join(words)} --help", Log(None, worker.context.secrets), _SECONDS)
    # Many programs refuse --help, but not by failing to start or to import.
    if asked.code in (126, 127) or re.search(
        r"(?m)^(ModuleNotFound|Import|Syntax)Error|no package called", asked.output
    ):
        raise Failure("import", asked.output)
    return f"[{', '.join(inside)}]", "" if "Traceback" in asked.output else asked.output[:8000].strip()


def wrap(worker: Session, spec: Spec, target: str, repository: Repository) -> tuple[Spec, str]:
    """The spec with the target's signature and docs, and the code that calls it."""
    if _R_FUNCTION.fullmatch(target):
        asked = worker.shell(f"Rscript -e 'args({target})'", Log(), _SECONDS)
        if not asked.ok:
            raise Failure("import", asked.output)
        doc = f"R's {target}. Values cross as JSON.\n\n{asked.output.removesuffix('NULL' + chr(10)).strip()}"
        return replace(spec, parameters=_ANYTHING, doc=doc), _TEMPLATES.get_template("r.jinja").render(
            name=spec.name, target=target
        )
    found: dict[str, Any] = {"command": True}
    if _DOTTED.fullmatch(target) and target not in repository:
        found = worker.ask({"operation": "describe", "target": target}, seconds=_SECONDS)
    if "error" in found:
        raise worker.failure("import", found)
    if "missing" in found:
        near = difflib.get_close_matches(found["missing"], found["known"], 5) or found["known"][:12]
        raise SpecError(f"--wrap {target} is not a function of this source. Nearby are: {', '.join(near)}.")
    if "command" in found:
        command, text = _command(worker, target, repository)
        spec = replace(
            spec, parameters=_COMMAND, returns="dict", doc=_COMMAND_DOC.format(target=target, help=text).strip()
        )
        return spec, _TEMPLATES.get_template("command.jinja").render(name=spec.name, command=command)
    parameters = msgspec.convert(found["parameters"], tuple[Parameter, ...])
    spec = replace(
        spec,
        parameters=tuple(replace(p, role=role_of(p.name, p.annotation)) for p in parameters),
        doc=str(found["doc"]),
    )
    template = _TEMPLATES.get_template("function.jinja")
    return spec, template.render(name=spec.name, module=found["module"], target=target.replace(":", "."))
