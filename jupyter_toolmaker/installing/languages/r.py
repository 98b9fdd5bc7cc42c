"""R: a package or plain scripts, and a function as `package::name` or `file.R::name`."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from email import message_from_string
from shlex import quote
from typing import Any

from msgspec import structs

from ...core.recipe import Recipe, Step
from ...core.record import Kind
from ...core.texts import shortened
from ...sandbox.environments.requirements import name_of
from ...sandbox.session import Session
from ..repository import SIDELINE, Repository
from ..survey import Survey
from ..toolchains import for_compiling, with_compilers
from . import bridges, reading
from .interface import ANY_ARGUMENTS, Description, Needs

RANK = 1
INTERPRETERS = {".r": "Rscript"}
launch = bridges.launch
_R_ITSELF = {"R", "base", "compiler", "datasets", "graphics", "grDevices", "grid", "methods", "parallel", "splines",
             "stats", "stats4", "tcltk", "tools", "utils"}  # fmt: skip
# The day on which each series was followed by the next. 3.6 changed sample(), and 4.0 stopped making text a factor.
_CURRENT_UNTIL = {"3.5": "2019-04-26", "3.6": "2020-04-24", "4.0": "2021-05-18", "4.1": "2022-04-22",
                  "4.2": "2023-04-21", "4.3": "2024-04-24", "4.4": "2025-04-11"}  # fmt: skip
_DEFINITION = r"(?m)^[ \t]*[`\"']?({})[`\"']?\s*(?:<<?-|=)\s*(?:function\b|\\\()"
_NAME = r"[A-Za-z][A-Za-z\d.]*"


def r_package(name: str) -> str:
    return f"r-{name.lower()}"


def _package(repository: Repository, folder: str = "") -> str:
    return str(message_from_string(repository.text(posixpath.join(folder, "DESCRIPTION")))["Package"] or "").strip()


def _inner_package(repository: Repository, target: str) -> str:
    """The folder of the package that `package::name` means, if it lies below the top of the source."""
    name, folders = target.partition("::")[0], map(posixpath.dirname, repository.matching("DESCRIPTION"))
    return next((folder for folder in folders if name and _package(repository, folder) == name), "")


def is_package(repository: Repository) -> bool:
    return bool(_package(repository))


def _declared(repository: Repository, folder: str = "") -> list[str]:
    description = message_from_string(repository.text(posixpath.join(folder, "DESCRIPTION")))
    listed = ",".join(str(description.get(key, "")) for key in ("Depends", "Imports", "LinkingTo"))
    return [name for name in re.findall(r"(?:^|,)\s*([\w.]+)", listed) if name not in _R_ITSELF]


def detect(survey: Survey) -> bool:
    return is_package(survey.repository) or ("R" in survey.languages and not survey.packages)


def install(recipe: Recipe, survey: Survey) -> Recipe:
    if not is_package(survey.repository):
        return recipe.adding(conda=["r-base", "r-jsonlite"])
    needs = map(r_package, _declared(survey.repository))
    recipe = for_compiling(recipe, survey) if survey.compiled else recipe
    return recipe.adding(conda=["r-base", "r-jsonlite", *needs], steps=[Step("R CMD INSTALL --no-docs .")])


def function_of(target: str, repository: Repository) -> tuple[str, str] | None:
    """The file that defines the function, or "" for `package::name`, and its name."""
    head, _, name = target.partition("::")
    if re.fullmatch(r"[\w.]+::[\w.]+", target) and not re.search(r"(?i)\.(r|jl|m)$", head):
        return "", name
    return reading.function_target(target, repository, ".r")


def owns(repository: Repository, name: str) -> bool:
    return name.lower().endswith(".r") or reading.started_by(repository, name) == "Rscript"


def _code(repository: Repository, name: str) -> str:
    return reading.without_comments(repository.text(name))


def _scripts(repository: Repository) -> list[str]:
    return repository.matching(r"[^/]+\.r")[:300]


def _sourced(repository: Repository, name: str) -> Iterator[str]:
    code = _code(repository, name)
    yield from reading.named_files(repository, code, name)
    if "source" in code:  # as in `lapply(list.files("R"), source)`
        for folder in re.findall(r"""\b(?:list\.files|dir|Sys\.glob)\([^"')]*["'](?:\./)?([\w/-]+?)/?[*"']""", code):
            yield from repository.matching(rf"{re.escape(folder)}/[^/]+\.r")


def _helpers(repository: Repository, name: str) -> dict[str, str]:
    """The functions that a file takes for granted, where just one other file defines them, and those files."""
    code, homes = _code(repository, name), dict[str, list[str]]()
    for other in (script for script in _scripts(repository) if not SIDELINE.search(script)):
        for defined in set(re.findall(_DEFINITION.format(r"[\w.]+").replace(r"[ \t]*", "", 1), repository.text(other))):
            homes.setdefault(defined, []).append(other)
    used = set(re.findall(r"([\w.]+)\s*\(", code)) | set(
        re.findall(r"apply\w*\(.*?,\s*(?:FUN *= *)?([\w.]+)[,)]", code)
    )
    used -= set(re.findall(_DEFINITION.format(r"[\w.]+"), code))
    return {function: homes[function][0] for function in sorted(used) if len(homes.get(function, ())) == 1}


def uses(repository: Repository, name: str) -> Iterable[str]:
    return [*_sourced(repository, name), *_helpers(repository, name).values()]


def _attached(code: str) -> list[str]:
    """The packages that the code puts on the search path, by their names or from a vector of them."""
    found = re.findall(rf"""\b(?:library|require)\s*\(\s*(?:package\s*=\s*)?["']?({_NAME})["']?\s*[,)]""", code)
    found = [name for name in found if not re.search(rf"\(\s*{re.escape(name)}\s*,[^)]*character\.only", code)]
    for listed in re.findall(r"\b(?:p_load|shelf)\s*\(([^()]*)\)", code):
        found += re.findall(rf"""(?:^|,)\s*["']?({_NAME})["']?\s*(?=,|$)""", listed)
    if "character.only" in code:
        lists = r"(?i)(?:(?:pa?c?ka?g|lib|dep|req|need)[\w.]*\s*(?:<-|=)|apply\s*\(|\bin)\s*c\(([^()]*)\)"
        found += re.findall(rf"""["']({_NAME})["']""", " ".join(re.findall(lists, code)))
    return [name for name in dict.fromkeys(found) if name not in _R_ITSELF]


def _taken_for_granted(repository: Repository, files: list[str]) -> list[str]:
    """For a file of functions that attaches nothing, the packages of the first script or document that sources it."""
    if any(_attached(_code(repository, name)) for name in files):
        return []
    sourcing = rf"source\(.*\b{re.escape(posixpath.basename(files[0]))}"
    texts = (_code(repository, name) for name in repository.matching(r"README[\w.]*|[^/]+\.(r|[rq]md)")[:300])
    return next(filter(None, (_attached(text) for text in texts if re.search(sourcing, text))), [])


def _series(survey: Survey) -> str:
    """The series of R that the authors locked, or else that of the source's date. "" is the newest."""
    if locked := re.search(r'"R":\s*\{\s*"Version":\s*"(\d\.\d)', survey.repository.text("renv.lock")):
        return locked[1]
    date = survey.source.date if survey.source else "9999"
    return next((series for series, until in _CURRENT_UNTIL.items() if date < until), "")


def _shared_libraries(repository: Repository, code: str) -> Iterator[Step]:
    """Build each library that the code loads, if it has a source file of its name."""
    for stem in re.findall(r"([\w-]+)\.so[\"']", code) if "dyn.load" in code else ():
        for source in repository.matching(rf"{re.escape(stem)}\.(c|cc|cpp|f|f90)")[:1]:
            folder, name = posixpath.split(source)
            yield Step(f"cd {quote('./' + folder)} && R CMD SHLIB --preclean {quote('./' + name)}")


def equip(recipe: Recipe, needs: Needs) -> Recipe:
    repository, function = needs.survey.repository, function_of(needs.target, needs.survey.repository)
    code = "\n".join(_code(repository, name) for name in needs.files)
    names = [*_attached(code), *re.findall(rf"""(?<![\w.])({_NAME}):::?[\w.`]""", code)]
    names += re.findall(rf"""\b(?:require|load)Namespace\s*\(\s*["']({_NAME})["']""", code)
    names += _taken_for_granted(repository, needs.files) if function and needs.files else []
    inner = _inner_package(repository, needs.target)
    names += _declared(repository, inner)
    names = [name.lower() for name in names if name not in (*_R_ITSELF, _package(repository, inner))]
    offered = needs.offered(f"{prefix}-{name}" for name in names for prefix in ("r", "bioconductor"))
    # What no channel has is left for R to name, if the code comes to need it.
    wanted = [next((p for p in (f"r-{name}", f"bioconductor-{name}") if p in offered), "") for name in names]
    moved = {f"r-{name}" for name in names if f"bioconductor-{name}" in wanted}
    stated = {name_of(s): s for d in reversed(needs.survey.declarations) for s in d.conda if s.startswith("r-")}
    if needs.target and not is_package(repository) and (series := _series(needs.survey)):
        syntax_of_4_1 = series < "4.1" and re.search(r"\|>\s|[\s(,]\\\(\w", code)
        stated.setdefault("r-base", f"r-base {'4.1' if syntax_of_4_1 else series}.*")
    kept = [spec for spec in recipe.conda if spec != "r-base" and spec not in moved]
    new = [stated.get(p, p) for p in ("r-base", *wanted) if p and p not in map(name_of, kept)]
    # R comes first, so that its version is the last that a repair gives up.
    recipe = structs.replace(recipe, conda=tuple(dict.fromkeys([*new[:1], *kept, *new[1:]])))
    recipe = with_compilers(recipe) if re.search(r"\b(sourceCpp|cppFunction)\(", code) else recipe
    if inner:
        compiled = repository.matching(rf"{re.escape(inner)}/src/.+")
        recipe = with_compilers(recipe, "Fortran" in needs.survey.languages) if compiled else recipe
        recipe = recipe.adding(steps=[Step(f"R CMD INSTALL --preclean --no-docs {quote('./' + inner)}")])
    return recipe.adding(steps=_shared_libraries(repository, code))


def _settings(repository: Repository, package: str, file: str, name: str) -> dict[str, Any]:
    files, helpers = [file] if file and not package else [], dict[str, str]()
    for loaded in files:
        helpers = _helpers(repository, loaded) | helpers
        files += [
            used for used in dict.fromkeys(uses(repository, loaded)) if used not in files and owns(repository, used)
        ]
    folder, paths = posixpath.dirname(file), re.findall(r"""["']([\w./-]+\.\w+)["']""", _code(repository, file))
    beside = any(p not in repository and posixpath.normpath(posixpath.join(folder, p)) in repository for p in paths)
    return {
        "name": name, "package": package, "file": file, "start": folder if beside else "", "helpers": helpers,
        "attach": _taken_for_granted(repository, files) if files else [],
        "failing": None, "positional": [], "spellings": {}, "trace": None,
    }  # fmt: skip


def _parameters(told: dict[str, Any]) -> Iterator[tuple[str, str | None, Kind]]:
    kind: Kind = "either"
    for name, default in dict(told["parameters"]).items():
        if name == "...":
            yield "args", None, "args"
            kind = "keyword"
        elif default:
            yield name, re.sub(r"^(\d+)L$", r"\1", default), kind
        else:  # R asks for an argument only when it is used
            word, body = re.escape(name), told["body"]
            optional = re.search(rf"\b(missing|hasArg)\({word}\)|UseMethod|match\.call", body) or name not in body
            yield name, bridges.OPTIONAL if optional else None, kind
    if kind == "keyword":
        yield "kwargs", None, "kwargs"


def _departures(told: dict[str, Any], session: Session) -> Iterator[str]:
    if failures := dict(told["failures"]):
        listed = "; ".join(
            f"{place} ({shortened(why.splitlines()[0], 120)})" for place, why in list(failures.items())[:5] if why
        )
        yield f"{len(failures)} statement(s) outside any function fail when loaded, and are passed over: {listed}."
    if told["absent"]:
        yield f"The code attaches {', '.join(told['absent'])}, which no allowed channel has, and it runs without that."
    for path, found in dict(told["moved"]).items():
        yield f"The code sources {path}, for which the repository's {found} is used."
    for name, home in dict(told["supplied"]).items():
        yield f"{home} is sourced first, since the code calls its {name} and does not say where that is."
    version = next(package.version for package in session.lock.conda if package.name == "r-base")
    date = session.lock.source.date if session.lock.source else "9999"
    if date < "2018-04-23" or any(version[:3] > series and date < until for series, until in _CURRENT_UNTIL.items()):
        yield f"R {version} was used, which is later than the code ({date})."


def describe(target: str, repository: Repository, session: Session) -> Description | None:
    if not (found := function_of(target, repository)):
        return None
    (file, name), own = found, _package(repository, _inner_package(repository, target))
    package = target.partition("::")[0] if not file else own if file.startswith("R/") else ""
    function = bridges.Function(
        target, ANY_ARGUMENTS, "", module="r", settings=_settings(repository, package, file, name)
    )
    told = bridges.loaded(function, session)
    settings = function.settings | {"failing": told["failing"]}
    home, text, start, end = file, "", 0, 0
    for script in told["loaded"] or (repository.matching(r"R/[^/]+\.r") if package == own else []):
        if definitions := list(re.finditer(_DEFINITION.format(re.escape(name)), repository.text(script))):
            home, text, (start, end) = script, repository.text(script), definitions[-1].span()
            break
    doc = reading.comment_above(text, start, "#") or reading.comment_below(text, end, "#")
    settings["trace"] = bridges.traced_as(home or "DESCRIPTION", text, start, name) if file or package == own else None
    parameters, names = bridges.signature(_parameters(told))
    if not file:  # it takes R's own names, as in **{"na.rm": True}
        shown = ", ".join(f"{key} = {value}" if value else key for key, value in dict(told["parameters"]).items())
        return replace(function, doc=f"R's {target}({shown})\n\n{doc}".strip(), settings=settings)
    departures = list(_departures(told, session))
    doc = doc or f"R's {name}, from {file}."
    return replace(function, parameters=parameters, doc=doc, settings=settings | names, departures=departures)
