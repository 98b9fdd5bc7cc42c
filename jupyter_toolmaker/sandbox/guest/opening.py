"""A tool's opening: what it does before an argument can matter, and so may do once for many calls.

That is the code outside the function, and the function's first statements up to the last import that follows nothing but
imports, settings and plain checks of arguments. Doing just those ahead keeps the order that a fresh process has.
"""

import ast
import types
from typing import Any, Callable, Dict, List, Set

from . import tool_code

# Calls that compute or set a constant: `sys.path.insert(0, os.path.join(...))`, `matplotlib.use("Agg")`.
_SETTINGS = {
    "insert", "append", "get", "getenv", "setdefault", "join", "dirname", "Path", "str", "use", "filterwarnings",
    "simplefilter",
}  # fmt: skip
_PLAIN = {
    "len", "int", "float", "str", "bool", "list", "tuple", "isinstance", "min", "max", "abs", "ValueError",
    "TypeError",
}  # fmt: skip
_VALUES = "__opening__"


def _bound(node: ast.AST) -> Set[str]:
    names = set()
    for inner in ast.walk(node):
        if isinstance(inner, ast.alias):
            names.add(inner.asname or inner.name.partition(".")[0])
        elif isinstance(inner, ast.Name) and not isinstance(inner.ctx, ast.Load):
            names.add(inner.id)
    return names


def _is_setting(statement: ast.stmt, known: Set[str]) -> bool:
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")) not in _SETTINGS:
            return False
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in known:
            return False
        if isinstance(node, (ast.Lambda, ast.comprehension, ast.Yield, ast.YieldFrom)):
            return False
    return isinstance(statement, (ast.Expr, ast.Assign))


def _is_inert(statement: ast.stmt, known: Set[str]) -> bool:
    """True if the statement only checks or converts an argument, so that imports can be moved before it."""
    for node in ast.walk(statement):
        if isinstance(node, ast.stmt) and not isinstance(node, (ast.Assign, ast.If, ast.Raise, ast.Assert)):
            return False
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in known:
            return False
        if isinstance(node, (ast.Attribute, ast.Lambda, ast.comprehension, ast.Yield, ast.YieldFrom)):
            return False
    return True


def first_statements(function: ast.FunctionDef, own: Set[str], namespace: Dict[str, Any]) -> List[ast.stmt]:
    """The statements of the function that belong to the opening. `own` are the function's local names."""
    given = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    known, plain, chosen, count = {*namespace, "str"} - own, _PLAIN - own - set(namespace), [], 0
    for statement in function.body:
        importing, bound = isinstance(statement, (ast.Import, ast.ImportFrom)), _bound(statement)
        if not bound & given and (importing or _is_setting(statement, known)):
            known |= bound
            chosen.append(statement)
            count = len(chosen) if importing else count
        elif not bound & known and _is_inert(statement, given | plain):
            given |= bound
        else:
            break
    return chosen[:count]


def _compiled(tree: ast.Module, statements: List[ast.stmt]) -> types.CodeType:
    module = ast.parse("")
    module.body = [n for n in tree.body if isinstance(n, ast.ImportFrom) and n.module == "__future__"]
    module.body += statements
    return compile(module, "<tool>", "exec", dont_inherit=True)


def opened(code: str, name: str) -> Callable[..., Any]:
    """Run the opening, and return the rest of the function. Calls from the tool's own code still get the whole of it."""
    tree = tool_code.parsed(code)
    namespace = tool_code.executed(tree)
    whole = namespace[name]
    written = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == name]
    if not (written and isinstance(whole, types.FunctionType)):
        return whole  # type: ignore[no-any-return]
    function, inner = written[-1], whole.__code__
    if function.decorator_list or (inner.co_filename, inner.co_firstlineno) != ("<tool>", function.lineno):
        return whole
    first = first_statements(function, {*inner.co_varnames, *inner.co_cellvars}, namespace)
    if not first:
        return whole
    values = namespace[_VALUES] = {}
    exec(_compiled(tree, first), namespace, values)
    names = sorted(set().union(*map(_bound, first)))
    taken = ast.parse("; ".join("{0} = {1}[{0!r}]".format(name, _VALUES) for name in names)).body
    for node in (node for statement in taken for node in ast.walk(statement)):
        ast.copy_location(node, first[-1])
    function.body = taken + [statement for statement in function.body if statement not in first]
    (body,) = (c for c in _compiled(tree, [function]).co_consts if isinstance(c, types.CodeType) and c.co_name == name)
    rest = types.FunctionType(body, namespace, name, whole.__defaults__)
    rest.__kwdefaults__ = whole.__kwdefaults__
    return rest
