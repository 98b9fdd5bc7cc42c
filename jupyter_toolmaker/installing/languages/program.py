"""Any program: one that make, CMake or a line of the README compiles, a script, or a command on the PATH."""

import builtins
import posixpath
import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from pprint import pformat
from typing import Any

from ...core.recipe import Recipe, Step
from ...core.record import Parameter
from ...errors import SpecError
from ...sandbox.environments.failure import Failure
from ...sandbox.session import Session
from ..builds import build_command
from ..repository import Repository
from ..scripts.own_files import changes_folder, own_files, sources_of
from ..scripts.reading import Reading, ask_for_help, guest_code
from ..scripts.signature import Signature, signature_of, spellings
from ..survey import Survey
from ..toolchains import for_compiling
from . import interpreter_for
from .interface import DESCRIBE_SECONDS, Description, wrapper
from .reading import started_by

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
_READS_WORDS = re.compile(r"(?i)argv|args|parse|getopt|docopt|click|typer|fire|flags|hydra|sacred|plac\b|argh|cli\b")
_START_SECONDS = 40
_RETURNS = "Returns a dict with its stdout, its stderr and the files that it wrote."


@dataclass(frozen=True)
class Program(Description):
    table: dict[str, Any] = field(default_factory=dict)  # what `scripts/guest` needs to know of it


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


def _script(words: list[str], repository: Repository) -> str:
    """The repository's file that the command runs, or the path of one that is built, or ""."""
    if words[0].startswith("python") and "-m" in words[:-1]:
        stem = re.escape(words[words.index("-m") + 1].replace(".", "/"))
        return next(iter(repository.matching(rf"{stem}(/__main__)?\.py")), "")
    first = posixpath.normpath(words[0])
    if first in repository or ("/" in words[0] and not first.startswith("/")):
        return first
    paths = (posixpath.normpath(word) for word in words[1:] if interpreter_for(PurePosixPath(word).suffix))
    return next((path for path in paths if path in repository), "")


def _module_of(script: str, repository: Repository) -> str:
    """The name to give `python -m`, if the script's relative imports let it run in no other way."""
    if not (script.endswith(".py") and re.search(r"(?m)^from \.", repository.text(script))):
        return ""
    parts = script.removesuffix(".py").removesuffix("/__main__").split("/")
    packages = (n for n in range(len(parts)) if "/".join([*parts[: n + 1], "__init__.py"]) in repository)
    return ".".join(parts[next(packages, 0) :])


def _launching(words: list[str], repository: Repository) -> list[str]:
    """The command with the interpreter that its script needs, and not the one on the authors' machine."""
    first = posixpath.normpath(words[0])
    if first not in repository:
        return words
    if module := _module_of(first, repository):
        return ["python", "-m", module, *words[1:]]
    interpreter = "python" if is_python(first, repository) else interpreter_for(PurePosixPath(first).suffix)
    named, path = started_by(repository, first), f"./{first}" if "." not in first else first
    if interpreter := interpreter or (named if named in ("perl", "bash", "Rscript") else None):
        return [interpreter, path, *words[1:]]
    return [path, *words[1:]] if named else words  # a bare name would be looked for on the PATH


def is_python(name: str, repository: Repository) -> bool:
    return name in repository and bool(re.match(r"#!.*\bpython", repository.text(name, 200)))


def _ask(session: Session, words: list[str], script: str, repository: Repository) -> tuple[str, Reading | None]:
    """The program's help and its parser. It is asked in the repository's top folder, and if it fails there in its own."""
    quoted = ('"$TOOLMAKER_REPO"/' * _is_path(n, w, repository) + shlex.quote(w) for n, w in enumerate(words))
    command = " ".join(quoted)
    # A script that never looks at its words does all its work instead, and is run only to see that it starts.
    deaf = script.endswith(".py") and not any(_READS_WORDS.search(repository.text(n)) for n in sources_of(script, repository))  # fmt: skip
    for folder in dict.fromkeys(["", posixpath.dirname(script) if script in repository else ""]):
        asked, reading = ask_for_help(session, command, folder, _START_SECONDS if deaf else DESCRIBE_SECONDS)
        # Many programs refuse --help, but not by failing to start or to import.
        import_failed = re.search(r"(?m)^(ModuleNotFound|Import|Syntax)Error|no package called", asked.output)
        if asked.code in (126, 127) or import_failed:
            raise Failure("import", asked.output)
        if not reading and re.search(r"len\(sys\.argv\)(?s:.*)\.parse_args\(", repository.text(script)):
            reading = ask_for_help(session, command + " --help" * 9, folder, DESCRIBE_SECONDS)[
                1
            ]  # it counts them first
        if reading or "Traceback" not in asked.output:
            return "" if deaf else asked.output[:8000].strip(), reading
    return "", None


def _is_path(number: int, word: str, repository: Repository) -> bool:
    built = number == 0 and "/" in word and not word.startswith("/")
    return built or ("." in word and word.removeprefix("./") in repository)


def _interface(target: str, words: list[str], usage: str, reading: Reading | None, code: str) -> Signature:
    if not reading:
        doc = f"Run `{target}`. A keyword becomes an option: `min_length=5` is `--min-length 5`, or as the help spells it."
        return Signature(_COMMAND, doc, usage, {"spellings": spellings(code) | spellings(usage)})
    # A parser may have been given only the last of the command's words, or some of the script's own too.
    count = min(len(reading.words), len(words) - 1)
    while count and not all(map(str.endswith, reading.words[-count:], words[-count:])):
        count -= 1
    found = signature_of(reading, words[len(words) - count :])
    runs = f'Run `{target}`. Its options are keywords, and may also be given as words: `"--flag", value`.'
    return replace(found, summary=f"{found.summary}\n\n{runs}".strip())


def describe(target: str, repository: Repository, session: Session) -> Description:
    given = command_words(target)
    script, words = _script(given, repository), _launching(given, repository)
    usage, reading = _ask(session, words, script, repository)
    sources = [] if reading and not script else sources_of(script, repository)
    found = _interface(target, words, usage, reading, repository.text(script) if script in sources else "")
    program = found.table | {
        "folder": posixpath.dirname(script), "own": own_files(script, sources, repository, session),
        "moves": changes_folder(sources, repository),
    }  # fmt: skip
    if reading or any(name.endswith(".py") or is_python(name, repository) for name in sources or repository.files):
        program["figures"] = guest_code("hooks", "figures")
    expressions = (_path_code(w) if _is_path(n, w, repository) else repr(w) for n, w in enumerate(words))
    doc = f"{found.summary}\n\n{_RETURNS}\n\n{found.details}".strip()
    table = {key: value for key, value in program.items() if value}
    return Program(f"[{', '.join(expressions)}]", found.parameters, doc, "dict", table=table)


def launch(name: str, description: Description) -> str:
    table = description.table if isinstance(description, Program) else {}
    return wrapper(
        Path(__file__).with_suffix(".jinja"), name, description, hides_builtin=hasattr(builtins, name),
        program=pformat(table, width=110, sort_dicts=False), runner=guest_code("command_line", "running"),
    )  # fmt: skip
