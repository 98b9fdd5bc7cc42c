"""Installed as `toolmaker_notebooks`, for tools whose method lives in one of the repository's notebooks."""

import ast
import json
import linecache
import os
import re
from typing import Any, Dict, Iterable, List, Optional

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


def cells_of(notebook: Any) -> List[Any]:
    """Every cell as its kind and text, from format 3 or 4."""
    cells = notebook.get("cells") or [cell for sheet in notebook.get("worksheets", ()) for cell in sheet["cells"]]
    return [(cell["cell_type"], "".join(cell.get("source") or cell.get("input") or "")) for cell in cells]


def without_magics(source: str) -> str:
    if re.match(r"\s*%%(?!time|capture)", source):
        return ""
    return re.sub(r"(?m)^([ \t]*)(?:%+[a-z]|![^=]).*$", r"\1pass", source)


def run(path: str, cells: Optional[Iterable[int]] = None, variables: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
    """Run cells of a notebook and return their variables. Cells count from 0, Markdown ones included.

    With no `cells`, only the notebook's imports, functions and classes are run. `variables` is used as the globals.
    """
    path = os.path.join(os.environ["TOOLMAKER_REPO"], path)
    with open(path, "rb") as file:
        found = cells_of(json.loads(file.read().decode("utf-8-sig")))
    namespace = {} if variables is None else variables
    namespace.setdefault("__name__", "__notebook__")
    namespace["__definitions_only__"] = cells is None  # loading them is not yet running the repository's code
    for number in range(len(found)) if cells is None else cells:
        kind, source = found[number]
        if kind == "code":
            name, source = "{}#cell{}".format(path, number), without_magics(source)
            linecache.cache[name] = (len(source), None, source.splitlines(True), name)
            tree = ast.parse(source, name)
            tree.body = [node for node in tree.body if cells is not None or isinstance(node, _DEFINITIONS)]
            eval(compile(tree, name, "exec"), namespace)
    return namespace
