"""What a function's text shows without running it: unused parameters, fixed answers and hidden errors."""

import ast
from collections.abc import Iterator

from ...core import syntax

_REPORTING_CALLS = ("print", "logging.", "logger.", "log.", "warnings.warn")
_BROAD = {"", "Exception", "BaseException"}


def _function(code: str, name: str) -> ast.FunctionDef:
    return [node for node in syntax.parse(code).body if isinstance(node, ast.FunctionDef) and node.name == name][-1]


def _read(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Store)}


def _only_reports(statement: ast.stmt) -> bool:
    """Tell whether a statement only prints, logs or checks a value, and computes nothing."""
    if isinstance(statement, ast.Expr):
        return not isinstance(statement.value, ast.Call) or ast.unparse(statement.value.func).startswith(
            _REPORTING_CALLS
        )
    if isinstance(statement, ast.If):
        return all(
            isinstance(inner, ast.Raise) or _only_reports(inner) for inner in (*statement.body, *statement.orelse)
        )
    return isinstance(statement, ast.Assert | ast.Delete | ast.Pass)


def _only_converts(value: ast.expr) -> bool:
    calls = (ast.unparse(node.func) for node in ast.walk(value) if isinstance(node, ast.Call))
    return all(name in ("int", "float", "str", "bool", "list", "dict", "tuple", "len") for name in calls)


def unused_parameters(code: str, name: str) -> set[str]:
    """Parameters whose value can reach nothing, found by walking the function's statements from last to first."""
    function, needed, captured = _function(code, name), set[str](), set[str]()
    if {"locals", "vars", "eval", "exec"} & _read(function):
        return set()
    for inner in ast.walk(function):  # a closure reads its variables whenever it is called
        if inner is not function and isinstance(inner, ast.FunctionDef | ast.Lambda):
            captured |= _read(inner)
    for statement in reversed(function.body):
        if isinstance(statement, ast.Assign) and all(isinstance(target, ast.Name) for target in statement.targets):
            targets = set(map(ast.unparse, statement.targets))
            if targets & (needed | captured) or not _only_converts(statement.value):
                needed = (needed - targets) | _read(statement.value)
        elif not _only_reports(statement):
            needed |= _read(statement) | {
                ast.unparse(n.target) for n in ast.walk(statement) if isinstance(n, ast.AugAssign)
            }
    return {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)} - needed


def _is_literal(node: ast.expr | None) -> bool:
    return node is None or _read(node) <= {"float", "int", "np", "numpy", "math", "dict", "list"}


def fixed_keys(code: str, name: str) -> set[str]:
    """Keys that every `return` of the function gives the same written-out number or list."""
    returned = [node.value for node in ast.walk(_function(code, name)) if isinstance(node, ast.Return)]
    entries = [
        {
            (k.value, ast.unparse(v))
            for k, v in zip(node.keys, node.values, strict=True)
            if isinstance(k, ast.Constant) and _is_literal(v) and not isinstance(getattr(v, "value", 0), str | None)
        }
        for node in returned
        if isinstance(node, ast.Dict)
    ]
    return {str(key) for key, _ in set.intersection(*entries)} if entries and len(entries) == len(returned) else set()


def long_numbers(code: str) -> set[float]:
    """Numbers written with so many digits that they were more likely copied from a result than chosen."""
    numbers = (node.value for node in ast.walk(syntax.parse(code)) if isinstance(node, ast.Constant))
    return {
        n
        for n in numbers
        if isinstance(n, float) and len(f"{n:.15e}".partition("e")[0].replace(".", "").strip("0")) >= 5
    }


def hidden_errors(code: str, name: str) -> Iterator[int]:
    """The lines on which an exception is swallowed: any exception at all, or one that becomes a ready-made answer."""
    tool = _function(code, name)
    answers = {inner.lineno for node in tool.body if isinstance(node, ast.Try) for inner in node.handlers}
    for node in ast.walk(syntax.parse(code)):
        if (
            isinstance(node, ast.Call)
            and ast.unparse(node.func).endswith("suppress")
            and _BROAD & set(map(ast.unparse, node.args))
        ):
            yield node.lineno
        if not isinstance(node, ast.Try) or all(isinstance(s, ast.Import | ast.ImportFrom) for s in node.body):
            continue
        for handler in (h for h in node.handlers if not any(isinstance(inner, ast.Raise) for inner in ast.walk(h))):
            caught = _read(handler.type) if handler.type else {""}
            last = handler.body[-1]
            default = (
                isinstance(last, ast.Return | ast.Assign) and _is_literal(last.value) and handler.lineno in answers
            )
            if caught & _BROAD or default:
                yield handler.lineno
