"""After `%importtool SOURCE pkg`, a cell's own `from pkg.models import Fit` takes it from the sandbox.

Only cells are rewritten. `sys.modules` is left alone, so the kernel's libraries still import the kernel's own packages.
"""

import ast
import re
from collections.abc import Mapping
from typing import Any

from ..core import syntax

_HERE = f"__import__({__name__!r}, fromlist=['_'])"


def imported(package: Any, module: str, name: str = "") -> Any:
    """A module of the package, or a name from it, or with `*` a dict of all its public names."""
    from ..calling.handles import Handle, act, reference  # `%load_ext` must not wait for these

    found = act(package, "", "imported", package, module, name)
    if name == "*":  # these become the notebook's variables, so no name may be one of Python's or IPython's own
        return {
            key: value for key, value in found.items() if key.isidentifier() and key[0] != "_" and key != "get_ipython"
        }
    if isinstance(found, Handle) and not name:
        reference(found).path = module
    return found


class SandboxImports(ast.NodeTransformer):
    """It applies to a package while the notebook has that package's handle under the package's own name."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._variables, self._coming = variables, set[str]()

    def visit_Module(self, node: ast.Module) -> ast.AST:
        self._coming = set()
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Note the packages that a magic earlier in this cell is about to define."""
        match node.args:
            case [ast.Constant("importtool"), ast.Constant(str(line)), *_]:
                names = line.strip().partition(" ")[2].partition(" --")[0].split(",")
                self._coming.update(re.split(r"\W", name.strip())[0] for name in names if " as " not in name)
        return node

    def _applies(self, module: str) -> bool:
        value: Any = self._variables.get(top := module.partition(".")[0])
        return top in self._coming or (
            hasattr(type(value), "_toolmaker_outline") and value._toolmaker_reference.path == top
        )

    def _statement(self, text: str, node: ast.stmt) -> ast.stmt:
        statement = syntax.parse(text).body[0]
        for inner in ast.walk(statement):
            ast.copy_location(inner, node)
        return statement

    def _taking(self, module: str, name: str = "") -> str:
        return f"{_HERE}.imported(globals()[{module.partition('.')[0]!r}], {module!r}, {name!r})"

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        if not any(self._applies(alias.name) for alias in node.names):
            return [node]
        statements = []
        for alias in node.names:
            top = alias.name.partition(".")[0]
            bound = f"{alias.asname} = {self._taking(alias.name)}" if alias.asname else ""
            text = bound or f"{top} = ({self._taking(alias.name)}, {self._taking(top)})[1]"
            statements.append(self._statement(text if self._applies(top) else f"import {ast.unparse(alias)}", node))
        return statements

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.level or not (node.module and self._applies(node.module)):
            return [node]
        if node.names[0].name == "*":
            return [self._statement(f"globals().update({self._taking(node.module, '*')})", node)]
        texts = (f"{alias.asname or alias.name} = {self._taking(node.module, alias.name)}" for alias in node.names)
        return [self._statement(text, node) for text in texts]
