"""The names that code takes from the notebook, and the modules that it imports."""

import ast
import builtins
import symtable
import types
import warnings
from collections.abc import Iterable, Mapping

from ...errors import SpecError
from .. import syntax

# What these mean in nearly every notebook, so that a body which uses them also works from a file.
_CUSTOMARY = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "Path": "from pathlib import Path",
}


def parsed(code: str) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return syntax.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def statements(code: str) -> list[ast.stmt]:
    """The code's top-level statements, or an empty list if it does not parse."""
    return tree.body if (tree := parsed(code)) else []


def _without_annotations(code: str) -> ast.Module:
    tree = syntax.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return tree


def free_names(code: str) -> list[str]:
    """The global names that `code` reads and never binds. Annotations do not count: tools never evaluate them."""
    read: set[str] = set()
    bound = {*dir(builtins), "__file__"}
    tables = [symtable.symtable(ast.unparse(_without_annotations(code)), "code", "exec")]
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_global() and (symbol.is_assigned() or symbol.is_imported()):
                bound.add(symbol.get_name())
            elif symbol.is_global() and symbol.is_referenced():
                read.add(symbol.get_name())
    return sorted(read - bound)


def import_line(name: str, namespace: Mapping[str, object]) -> str | None:
    """The statement that gives `name` the meaning it has in the notebook, if it came from an import."""
    if name not in namespace:
        return _CUSTOMARY.get(name)
    value = namespace[name]
    if isinstance(value, types.ModuleType):
        return f"import {name}" if value.__name__ == name else f"import {value.__name__} as {name}"
    module = getattr(value, "__module__", None) if callable(value) else None
    if not isinstance(module, str) or module == "__main__" or hasattr(value, "record"):
        return None
    # Inner modules move between versions, so take the name from the package itself where it offers it.
    package = module.partition(".")[0]
    original = getattr(value, "__name__", name)
    home = package if getattr(__import__(package), original, None) is value else module.partition("._")[0]
    return f"from {home} import {original}" + ("" if original == name else f" as {name}")


def self_contained(code: str, namespace: Mapping[str, object]) -> str:
    """Add to `code` the imports that it takes for granted from the notebook."""
    tree = syntax.parse(code)
    if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree)):
        return code
    lines = {name: import_line(name, namespace) for name in free_names(code)}
    for name, line in lines.items():
        if line is None and name in namespace:
            raise SpecError(
                f"The function uses the notebook's `{name}`, which its sandbox cannot see. "
                "Make it a parameter, or define it in the cell above the function."
            )
    added = [line for line in lines.values() if line]
    futures = [n.end_lineno or 0 for n in tree.body if isinstance(n, ast.ImportFrom) and n.module == "__future__"]
    start, rows = max(futures, default=0), code.split("\n")
    return "\n".join([*rows[:start], *added, "", "", *rows[start:]]) if added else code


def imported_modules(nodes: Iterable[ast.AST], optional: bool = False) -> list[str]:
    """Dotted names imported under `nodes`; `from a import b` gives `a` and `a.b`, and a relative one keeps its dots.

    Imports under `try` or `if` are the `optional` ones.
    """
    found: list[str] = []
    for node in nodes:
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = "." * node.level + (node.module or "")
            found += [base, *(f"{base}{'.' if node.module else ''}{a.name}" for a in node.names if a.name != "*")]
        elif not isinstance(node, ast.expr) and (optional or not isinstance(node, ast.Try | ast.If)):
            found += imported_modules(ast.iter_child_nodes(node), optional)
    return list(dict.fromkeys(found))
