"""Julia: a project or plain scripts, and a function as `file.jl::name`."""

import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator
from shlex import join
from typing import Any

from msgspec.structs import replace

from ...core.recipe import Recipe, Step
from ...core.record import Kind
from ...errors import SpecError
from ...sandbox.session import Session
from ..builds.departures import ABSENT_JULIA_PACKAGES
from ..repository import Repository
from ..survey import Survey
from . import bridges, reading
from .interface import Description, Needs

RANK = 2
INTERPRETERS = {".jl": "julia"}
launch = bridges.launch
_JULIA_ITSELF = """
    ArgTools Artifacts Base Base64 CRC32c Core Dates DelimitedFiles Distributed Downloads FileWatching Future
    InteractiveUtils LazyArtifacts LibGit2 Libdl LinearAlgebra Logging Main Markdown Mmap Pkg Printf Profile REPL Random
    SHA Serialization SharedArrays Sockets SparseArrays Statistics SuiteSparse TOML Tar Test UUIDs Unicode
""".split()  # noqa: SIM905
_ADVICE = "Julia's packages ({}) could not be installed. If its registry is out of reach, give --env JULIA_PKG_SERVER for a mirror."


def detect(survey: Survey) -> bool:
    return survey.is_only("Julia")


def install(recipe: Recipe, survey: Survey) -> Recipe:
    return recipe.adding(conda=["julia"])


def function_of(target: str, repository: Repository) -> tuple[str, str] | None:
    return reading.function_target(target, repository, ".jl")


def owns(repository: Repository, name: str) -> bool:
    return name.endswith(".jl")


def _included(repository: Repository, name: str) -> list[str]:
    """The file, and all that it includes."""
    files = [name]
    for file in files:
        named = reading.named_files(repository, reading.without_comments(repository.text(file)), file)
        files += [other for other in dict.fromkeys(named) if other not in files and owns(repository, other)]
    return files


def _project(repository: Repository, file: str) -> tuple[str | None, dict[str, Any]]:
    """The folder of the nearest project above the file, and its description."""
    for name in reversed(repository.matching(r"(Julia)?Project\.toml")):
        if file.startswith(name.rpartition("/")[0] + "/" * ("/" in name)):
            try:
                return posixpath.dirname(name), tomllib.loads(repository.text(name))
            except tomllib.TOMLDecodeError as error:
                raise SpecError(f"{name} cannot be read ({error}). Correct it in a copy of the source.") from None
    return None, {}


def _entry(repository: Repository, file: str) -> tuple[str, str]:
    """The file to load, which is that of the module that includes this one, and its name if it is a package."""
    folder, project = _project(repository, file)
    main = posixpath.join(folder or "", "src", f"{project.get('name')}.jl")
    modules = [n for n in repository.matching(r"[^/]+\.jl")[:300] if re.search(r"(?m)^module ", repository.text(n))]
    holders = [name for name in sorted(modules, key=lambda name: name != main) if file in _included(repository, name)]
    entry = holders[0] if holders else file
    return entry, project["name"] if entry == main and "uuid" in project else ""


def uses(repository: Repository, name: str) -> Iterable[str]:
    return _included(repository, _entry(repository, name)[0])


def equip(recipe: Recipe, needs: Needs) -> Recipe:
    repository = needs.survey.repository
    (folder, project), package = _project(repository, needs.files[0]), _entry(repository, needs.files[0])[1]
    code = "\n".join(reading.without_comments(repository.text(name)) for name in needs.files)
    lists = re.findall(r"(?m)(?:^|;)[ \t]*(?:@everywhere +)?(?:using|import) +((?:[\w.]+\s*,\s*)*[\w.]+)", code)
    names = {name.strip().partition(".")[0] for listed in lists for name in listed.split(",")}
    own = {"", project.get("name"), *re.findall(r"(?m)^\s*module +(\w+)", code)}
    own |= {posixpath.basename(name)[:-3] for name in repository.matching(r"[^/]+\.jl")} - project.get(
        "deps", {}
    ).keys()
    if project.get("name") in names:
        package, names = project["name"], names | project.get("deps", {}).keys()
    outside = sorted(names - own - {*_JULIA_ITSELF})
    recipe = recipe.adding(conda=["julia"], requirements=["scipy"] if "SparseArrays" in names else [])
    if folder is not None:
        recipe = recipe.adding(variables=[("JULIA_PROJECT", f"$TOOLMAKER_REPO/{folder}")])
    if outside:  # Pkg asks for the registry even if it has nothing to fetch
        undeclared = [name for name in outside if name not in project.get("deps", ())]
        fetch = join(["julia", "-e", "using Pkg; Pkg.instantiate(); isempty(ARGS) || Pkg.add(ARGS)", *undeclared])
        advice = join(["echo", f"error: {_ADVICE.format(', '.join(outside))}"])
        recipe = recipe.adding(steps=[Step(f"{fetch} || {{ {advice}; exit 1; }}")])
    # A call cannot keep what Julia compiles of a package.
    compiled = [Step(join(["julia", "-e", "Base.require(Main, Symbol(ARGS[1]))", package]))]
    return recipe.adding(steps=compiled if package else [])


def without_packages(recipe: Recipe, names: list[str]) -> Recipe:
    """Put an empty module in the place of each package, so that `using` passes and any use of it is an error."""
    folder, variables = "$CONDA_PREFIX/share/julia/absent", dict(recipe.variables)
    empty = f'mkdir -p "{folder}" && for name in {join(names)}; do echo "module $name end" > "{folder}/$name.jl"; done'
    empty += " && " + join(["julia", "-e", f"using {', '.join(names)}"])  # a call cannot keep what it compiles
    steps = tuple(Step(empty) if "Pkg.instantiate" in step.command else step for step in recipe.steps)
    own = [f"{variables['JULIA_PROJECT']}/src"] if "JULIA_PROJECT" in variables else []
    kept = tuple(pair for pair in recipe.variables if pair[0] != "JULIA_PROJECT")
    path = ("JULIA_LOAD_PATH", ":".join([folder, "@stdlib", *own]))
    return replace(recipe, steps=steps, variables=(*kept, path, (ABSENT_JULIA_PACKAGES, ", ".join(names))))


def _parameters(items: list[tuple[str, str]]) -> Iterator[tuple[str, str | None, Kind]]:
    named = False
    for item, end in items:
        if item:
            declared, _, default = (part.strip() for part in item.partition("="))
            default = {"true": "True", "false": "False", "nothing": "None"}.get(default, default)
            name = re.match(r"\w*", declared)[0] or "argument"  # type: ignore[index]
            if declared.endswith("..."):
                yield name, None, "kwargs" if named else "args"
            else:
                yield name, " ".join(default.split()) or None, "keyword" if named else "either"
        named = named or end == ";"


def _departures(repository: Repository, file: str, session: Session) -> Iterator[str]:
    manifest = repository.text(posixpath.join(_project(repository, file)[0] or "", "Manifest.toml"))
    version = next(package.version for package in session.lock.conda if package.name == "julia")
    stated = re.search(r'(?m)^julia_version = "(\d+\.\d+\.)', manifest)
    if stated and not version.startswith(stated[1]):
        yield f"Julia {version} was used, where Manifest.toml states {stated[1]}x."
    if not manifest and any("Pkg.instantiate" in step.command for step in session.lock.steps):
        yield "The source has no Manifest.toml, so Julia's packages are the newest that fit, whenever the tool is built."


def describe(target: str, repository: Repository, session: Session) -> Description | None:
    if not (found := function_of(target, repository)):
        return None
    file, name = found[0], found[1].rpartition(".")[2]
    entry, package = _entry(repository, file)
    word, methods = re.escape(name), list[tuple[str, re.Match[str]]]()
    head = rf"(?m)^[ \t]*(?:@\w+ +)*(?:function +{word}\(|{word}\((?=.*\)(?:::\S+)?(?: +where .*?)? *=[^=]))"
    for home in dict.fromkeys([file, *_included(repository, entry)]):
        methods += [(home, method) for method in re.finditer(head, repository.text(home))]
    home, text, start = (methods[0][0], methods[0][1].string, methods[0][1].start()) if methods else (file, "", 0)
    lists = [reading.bracketed(method.string, method.end() - 1) for _, method in methods]
    anything: list[tuple[str, str | None, Kind]] = [("args", None, "args"), ("kwargs", None, "kwargs")]
    parameters, settings = bridges.signature(_parameters(lists[0]) if len(lists) == 1 else anything)
    quoted = re.search(r'(?s)(?:"""((?:(?!""").)*)"""|(?m:^)"([^"\n]*)")\s*\Z', text[:start])
    doc = (quoted[1] or quoted[2] or "").strip("\n") if quoted else reading.comment_above(text, start, "#")
    forms = "\n".join(f"{name}({' '.join(item + end for item, end in items)}" for items in lists)
    settings |= {"name": name, "file": entry, "package": package, "trace": bridges.traced_as(home, text, start, name)}
    doc = f"{doc}\n\nIn Julia:\n{forms}".strip()
    function = bridges.Function(
        target,
        parameters,
        doc,
        module="julia",
        settings=settings,
        departures=list(_departures(repository, file, session)),
    )
    bridges.loaded(function, session)
    return function
