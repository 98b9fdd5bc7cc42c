"""Checking that the repository's own code ran, and listing which parts did."""

import ast
import posixpath
import re

from ...core import syntax
from ...core.record import Check
from ...core.spec.names import imported_modules
from ...installing.repository import Repository
from .expectations import NO_EXAMPLE
from .trial import Trial

_LISTED = 6
_DATA = r"[^/]+\.(json|csv|tsv|ya?ml|np[yz]|pkl|pickle|h5|mat|dat|pt|pth|onnx|joblib)"


def _untraceable(code: str, repository: Repository) -> list[str]:
    """The repository's data files, tables and lambdas that the code names. Using one leaves no trace."""
    tree = syntax.parse(code)
    nodes = list(ast.walk(tree))
    texts = {posixpath.basename(n.value) for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    found = [file for file in repository.matching(_DATA) if posixpath.basename(file) in texts]
    aliases = [alias for n in nodes if isinstance(n, ast.Import | ast.ImportFrom) for alias in n.names]
    roots = {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
    read = {n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n).partition(".")[0] in roots}
    read |= {alias.name for alias in aliases}
    modules = imported_modules(tree.body, optional=True)
    folders = [folder for module in modules for folder in repository.import_folders(module.partition(".")[0])[:1]]
    for file in repository.follow_imports(modules, [], folders)[0][:300]:
        defined = re.findall(r"(?m)^([A-Za-z]\w*) *= *(?:lambda\b|[{[]|dict\()", repository.code(file))
        found += [f"{name} ({file})" for name in defined if name in read]
    return found


def check_repository_use(trial: Trial, code: str, repository: Repository | None) -> Check:
    if not repository:
        return Check("repository", "not applicable", "this tool has none")
    if not trial.calls:
        return Check("repository", "inconclusive", NO_EXAMPLE)
    found: dict[str, None] = {}
    for kind, file, line, name in trial.ran:
        shown = file.removeprefix("installed:")
        # A Python file that a set-up step put beside the source is not the source.
        if kind == "python" and (
            shown != file or shown.partition("#cell")[0] in repository or shown.startswith("build/")
        ):
            found[f"{'the script' if name == '<module>' else name} ({shown}:{line})"] = None
        elif kind == "compiled":
            found[f"{name or 'a library'} (compiled, {shown})"] = None
        elif kind == "program":
            found[f"the program {shown}"] = None
        elif kind == "r" and name and re.search(rf"\b{re.escape(name)}\b", code):
            found[f"the R package {name}"] = None
    if not found and (named := _untraceable(code, repository)):
        detail = f"no function of the repository ran; the code names its {named[0]}, whose use cannot be traced"
        return Check("repository", "inconclusive", detail)
    if not found:
        return Check(
            "repository",
            "failed",
            "none of the repository's functions, scripts or programs ran; importing it is not enough",
        )
    more = f" and {len(found) - _LISTED} more" if len(found) > _LISTED else ""
    return Check("repository", "passed", ", ".join(list(found)[:_LISTED]) + more, tuple(found))
