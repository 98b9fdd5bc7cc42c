"""Any program: one that make, CMake or a line of the README compiles, a script, or a command on the PATH."""

import re
import shlex
from pathlib import Path, PurePosixPath

from ...core.recipe import Recipe, Step
from ...core.record import Parameter
from ...errors import SpecError
from ...sandbox.environments.failure import Failure
from ...sandbox.output import Log
from ...sandbox.session import Session
from ..builds import build_command
from ..repository import Repository
from ..survey import Survey
from ..toolchains import for_compiling
from . import interpreter_for
from .interface import DESCRIBE_SECONDS, Description, wrapper

RANK = 100  # it takes every target that is left
INTERPRETERS = {".sh": "bash", ".pl": "perl"}
_PATH_WITH_BUILDS = (
    "PATH",
    ":".join([*(f"$TOOLMAKER_REPO{f}" for f in ("", "/bin", "/src", "/build", "/build/bin", "/build/src")), "$PATH"]),
)
_COMMAND = (
    Parameter("arguments", kind="args"),
    Parameter("stdin", "str | None", "None", "keyword"),
    Parameter("options", kind="kwargs"),
)
_COMMAND_DOC = """Run `{target}`. A keyword becomes an option: `min_length=5` is `--min-length 5`.

Returns a dict with its stdout, its stderr and the files that it wrote.

{help}"""


def detect(survey: Survey) -> bool:
    return survey.compiled and bool(build_command(survey.repository))


def install(recipe: Recipe, survey: Survey) -> Recipe:
    recipe = recipe.adding(conda=["cmake <4"] if "CMakeLists.txt" in survey.repository else [])
    return for_compiling(recipe, survey).adding(
        steps=[Step(build_command(survey.repository))], variables=[_PATH_WITH_BUILDS]
    )


def command_words(target: str) -> list[str]:
    try:
        return shlex.split(target) or [""]
    except ValueError as error:
        raise SpecError(f"--wrap {target} cannot be read as a command ({error}). Check its quotes.") from None


def _path_code(name: str) -> str:
    return f"os.path.join(os.environ['TOOLMAKER_REPO'], {name!r})"


def describe(target: str, repository: Repository, session: Session) -> Description:
    words = command_words(target)
    expressions = [_path_code(w) if "." in w and w.removeprefix("./") in repository else repr(w) for w in words]
    interpreter = interpreter_for(PurePosixPath(words[0]).suffix)
    if interpreter and expressions[0].startswith("os."):
        expressions, words = [repr(interpreter), *expressions], [interpreter, *words]
    elif "/" in words[0] and not words[0].startswith("/"):
        expressions[0] = _path_code(words[0])
    asked = session.shell(f"{shlex.join(words)} --help", Log(None, session.context.secrets), DESCRIBE_SECONDS)
    # Many programs refuse --help, but not by failing to start or to import.
    import_failed = re.search(r"(?m)^(ModuleNotFound|Import|Syntax)Error|no package called", asked.output)
    if asked.code in (126, 127) or import_failed:
        raise Failure("import", asked.output)
    usage = "" if "Traceback" in asked.output else asked.output[:8000].strip()
    doc = _COMMAND_DOC.format(target=target, help=usage).strip()
    return Description(f"[{', '.join(expressions)}]", _COMMAND, doc, "dict")


def launch(name: str, description: Description) -> str:
    return wrapper(Path(__file__).with_suffix(".jinja"), name, description)
