"""What a function's text shows without running it: unused parameters, fixed answers and hidden errors."""

import ast
import re
from collections.abc import Iterator

from ...core import syntax

_REPORTING_CALLS = ("print", "logging.", "logger.", "log.", "warnings.warn")
_CONVERSIONS = ("int", "float", "str", "bool", "list", "dict", "tuple", "len")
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
    return all(name in _CONVERSIONS for name in calls)


def _switches(test: ast.expr) -> set[str]:
    """The names that turn a check on or set its limit, as `strict` and `most` do in `strict and len(x) > most`."""
    if isinstance(test, ast.BoolOp):
        return {name for part in test.values for name in _switches(part)}
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
        limit = test.comparators[0]
        return {limit.id} if isinstance(limit, ast.Name) and _read(test.left) else set()
    return {test.id} if isinstance(test, ast.Name) else set()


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
        elif isinstance(statement, ast.If) or (
            isinstance(statement, ast.Assert) and isinstance(statement.test, ast.Compare)
        ):
            needed |= _switches(statement.test)
    return {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)} - needed


def _is_literal(node: ast.expr | None) -> bool:
    return node is None or _read(node) <= {"float", "int", "np", "numpy", "math", "dict", "list"}


def _worked_with(tree: ast.AST) -> set[object]:
    """The written-out numbers that go into a calculation, a comparison or a call, themselves or through a name."""
    operands: list[ast.AST] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp | ast.Compare | ast.AugAssign):
            operands += ast.iter_child_nodes(node)
        elif isinstance(node, ast.Call):
            called = ast.unparse(node.func)
            packs = called.rpartition(".")[2] in (
                *_CONVERSIONS,
                "round",
                "array",
                "asarray",
                "float64",
                "append",
                "update",
            )
            if not packs and not called.startswith(_REPORTING_CALLS):
                operands += [*node.args, *(keyword.value for keyword in node.keywords)]
        elif isinstance(node, ast.arguments):
            operands += filter(None, (*node.defaults, *node.kw_defaults))
    tables = (node.value for node in operands if isinstance(node, ast.Subscript))
    names = {node.id for node in (*operands, *tables) if isinstance(node, ast.Name)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and names & set(map(ast.unparse, node.targets)):
            operands += node.value.values if isinstance(node.value, ast.Dict) else [node.value]
    unsigned = (node.operand if isinstance(node, ast.UnaryOp) else node for node in operands)
    return {node.value for node in unsigned if isinstance(node, ast.Constant) and isinstance(node.value, float)}


def fixed_keys(code: str, name: str) -> set[str]:
    """Keys that every `return` of the function gives the same written-out number or list, unless it is a setting."""
    settings = {repr(number) for number in _worked_with(syntax.parse(code)) if number not in (0, 1)}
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
    if not entries or len(entries) < len(returned):
        return set()
    return {str(key) for key, value in set.intersection(*entries) if value not in settings}


def long_numbers(code: str) -> set[float]:
    """Numbers with so many digits that they were likelier copied than chosen, and with which nothing is computed."""
    tree = syntax.parse(code)
    numbers = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)} - _worked_with(tree)
    return {
        n
        for n in numbers
        if isinstance(n, float) and len(f"{n:.15e}".partition("e")[0].replace(".", "").strip("0")) >= 5
    }


def _says_so(handler: ast.ExceptHandler) -> bool:
    """Tell whether a handler puts the exception itself among the results."""
    return any(handler.name in _read(statement) for statement in handler.body if not _only_reports(statement))


def _is_no_answer(node: ast.expr | None) -> bool:
    return node is None or bool(re.fullmatch(r"(?i)None|\w+\.nan|float\('nan'\)", ast.unparse(node)))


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
            ready_made = (
                isinstance(last, ast.Return | ast.Assign) and _is_literal(last.value) and not _is_no_answer(last.value)
            )
            whole = handler.lineno in answers
            if (caught & _BROAD and (whole or not _says_so(handler))) or (ready_made and whole):
                yield handler.lineno
