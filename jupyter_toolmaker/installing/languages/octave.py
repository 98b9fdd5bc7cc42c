"""MATLAB code under GNU Octave: a function or a script, by its file."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from shlex import quote

from ...core.recipe import Recipe, Step
from ...core.record import Kind
from ...errors import SpecError
from ...sandbox.session import Session
from ..repository import SIDELINE, Repository
from ..survey import Survey
from ..toolchains import with_compilers
from . import bridges, reading, toolboxes
from .interface import Description, Needs

RANK = -1  # before Python, which would take `name.m` for a dotted name
INTERPRETERS = {".m": "octave"}
launch = bridges.launch
_HEAD = re.compile(
    r"\s*function\b\s*(?:(?:\[(?P<outputs>[^]]*)\]|(?P<output>\w+))\s*=\s*)?[\w.]+[ \t]*(?:\((?P<inputs>[^)]*)\))?"
)
_OLD_COPIES = re.compile(r"(?i)(^|/)(old|backup|bak|deprecated|obsolete|legacy|archive)\w*/")


def detect(survey: Survey) -> bool:
    return survey.is_only("MATLAB")


def install(recipe: Recipe, survey: Survey) -> Recipe:
    return recipe.adding(conda=["octave"])


def function_of(target: str, repository: Repository) -> tuple[str, str] | None:
    path, _, name = target.strip("'\"").partition("::")
    exists = bool(repository.matching(re.escape(path.removeprefix("./"))))
    plain = re.fullmatch(r"[\w./+@-]+", path) and ("/" in path or not repository.import_folders(path.partition(".")[0]))
    if not path.lower().endswith(".m") or not (exists or (plain and repository.matching(r"[^/]+\.m"))):
        return None
    file = reading.only_file(path, repository)
    stem = posixpath.basename(file)[:-2]
    if name not in ("", stem):
        raise SpecError(f"MATLAB lets only the first function of {file} be called from outside. Give --wrap {file}.")
    return file, ".".join([*re.findall(r"(?:^|/)\+(\w+)(?=/)", file), stem])


def owns(repository: Repository, name: str) -> bool:
    return name.endswith(".m")


def _code(text: str) -> str:
    """The text without comments, and with continued lines joined."""
    text = re.sub(r"(?ms)^[ \t]*%\{[ \t]*$.*?^[ \t]*%\}[ \t]*$", "", text)
    text = re.sub(r"""((?<![\w)\]}'.])'[^'\n]*'|"[^"\n]*")|[%#].*""", lambda found: found[1] or "", text)
    return re.sub(r"\.\.\..*\n", " ", text)


def _in_path_order(repository: Repository, file: str) -> list[str]:
    """The source's functions: first those nearest to `file`, and last those among examples and old copies."""
    folder = posixpath.dirname(file)

    def distance(name: str) -> tuple[bool, int]:
        far, shared = posixpath.dirname(name) != folder, posixpath.commonpath([posixpath.dirname(name), folder])
        return far and bool(SIDELINE.search(name) or _OLD_COPIES.search(name)), far - 2 * len(shared)

    names = sorted(repository.matching(r"[^/]+\.(m|c|cpp)"), key=distance)
    return [name for name in names if name.endswith(".m") or "mexFunction" in repository.text(name)]


def _called(repository: Repository, file: str) -> dict[str, list[str]]:
    """The functions that the file's code can reach, each with the files that could give it."""
    homes, files, found = dict[str, list[str]](), [file], dict[str, list[str]]()
    for name in _in_path_order(repository, file):
        homes.setdefault(posixpath.basename(name).rpartition(".")[0], []).append(name)
    for name in files:
        for word in sorted(homes.keys() & set(re.findall(r"\w+", _code(repository.text(name)))) - found.keys()):
            found[word] = homes[word]
            files += [home for home in homes[word] if home.endswith(".m")][:1]
    return found


def uses(repository: Repository, name: str) -> Iterable[str]:
    return ()  # `equip` follows the calls itself, in one pass


def equip(recipe: Recipe, needs: Needs) -> Recipe:
    """Add Octave, and build the MEX files that no MATLAB code stands in for. The authors' own builds are for MATLAB."""
    repository, steps = needs.survey.repository, list[Step]()
    called = _called(repository, needs.files[0])
    texts = map(repository.text, [needs.files[0], *(homes[0] for homes in called.values())])
    if any(re.search(r"(?i)sparse|\b(sp(diags|eye|ones|fun)|nnz)\b", text) for text in texts):
        recipe = recipe.adding(requirements=["scipy"])  # in which such an argument arrives
    for homes in called.values():
        if not any(home.endswith(".m") and _code(repository.text(home)).strip() for home in homes):
            steps += [
                Step(
                    f"cd {quote(posixpath.dirname(home) or '.')} && mkoctfile --mex {quote('./' + posixpath.basename(home))}"
                )
                for home in homes
                if not home.endswith(".m")
            ][:1]
    return (with_compilers(recipe) if steps else recipe).adding(conda=["octave"], steps=steps)


def _parameters(head: re.Match[str], code: str) -> Iterator[tuple[str, str | None, Kind]]:
    inputs = [item.partition("=")[0].strip() for item in (head["inputs"] or "").split(",") if item.strip()]
    counted = re.search(r"\b(nargin|narginchk|exist)\b", code)
    for number, name in enumerate(inputs, 1):
        if name == "varargin":
            yield name, None, "args"
            continue
        word = re.escape(name)
        test = rf"nargin\s*(?:<\s*{number}|(?:<=|==)\s*{number - 1})\b|exist\s*\(\s*'{word}'"
        stated = re.search(rf"(?:{test})[^\n]*?[\s,;]+{word}\s*=\s*([^;\n]+?)\s*(?:[;\n]|,\s*end)", code)
        default = {"true": "True", "false": "False"}.get(stated[1], stated[1]) if stated else None
        yield name, default or (bridges.OPTIONAL if (counted and number > 1) or name == "~" else None), "either"


def describe(target: str, repository: Repository, session: Session) -> Description | None:
    if not (found := function_of(target, repository)):
        return None
    file, name = found
    text = repository.text(file)
    head = _HEAD.match(code := _code(text))
    if re.match(r"\s*classdef\b", code) or "/@" in f"/{file}":
        raise SpecError(f"{file} belongs to a class, whose objects cannot cross. Wrap a function that uses it.")
    outputs = re.findall(r"\w+", head["outputs"] or head["output"] or "") if head else []
    count = max(len(outputs) - outputs.count("varargout"), bool(outputs))
    declared = list(_parameters(head, code)) if head else []
    declared += [("nargout", str(int(count)), "keyword")] if len(outputs) > 1 or "varargout" in outputs else []
    if not head or any(kind == "args" for _, _, kind in declared):
        declared.append(("options" if head else "variables", None, "kwargs"))
    parameters, settings = bridges.signature(declared)
    start, end = line.span() if head and (line := re.search(r"(?m)^[ \t]*function\b(.*\.\.\..*\n)*", text)) else (0, 0)
    doc = reading.comment_below(text if head else f"\n{text}", end, "%") or reading.comment_above(text, start, "%")
    returns = f"Returns ({', '.join(outputs)})." if count > 1 else "" if head else "Returns the script's variables."
    order = [file, *_in_path_order(repository, file)]
    folders = (re.sub(r"(^|/)([+@]|private(/|$)).*", "", posixpath.dirname(home)) for home in order)
    called = _called(repository, file)
    reached = dict.fromkeys([file, *(homes[0] for homes in called.values())])
    lacking = toolboxes.called_by((_code(repository.text(home)) for home in reached), called)
    files = toolboxes.files_for(lacking)
    settings |= {
        "replaced": {key: files.pop(key) for key in toolboxes.REPLACED_FOR if key in files}, "added": files,
        "name": name, "script": not head, "outputs": int(count), "folders": list(dict.fromkeys([*folders, ""])),
        "trace": bridges.traced_as(file, text, start, name),
    }  # fmt: skip
    function = bridges.Function(
        target, parameters, f"{doc}\n\n{returns}".strip(), module="octave", settings=settings,
        departures=[*_choices(repository, file, settings["folders"]), *_stood_in_for(lacking)],
    )  # fmt: skip
    bridges.loaded(function, session)
    return function


def _stood_in_for(names: list[str]) -> Iterator[str]:
    if names:
        yield f"Where Octave lacks MATLAB's {', '.join(names)}, or reads them differently, stand-ins are used."


def _choices(repository: Repository, file: str, folders: list[str]) -> Iterator[str]:
    """A sentence for each function that the source has in several versions, of which the path picks one."""
    for name, homes in _called(repository, file).items():
        versions = [home for home in homes if home.endswith(".m") and posixpath.dirname(home) in folders]
        if len({repository.text(home) for home in versions}) > 1 and versions[0] != file:
            yield f"The source has several versions of {name}, and {versions[0]} is used."
