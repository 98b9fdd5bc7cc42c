"""What a solve's code would change if it were run in the user's kernel and folder, where it has no sandbox."""

import ast
from collections.abc import Collection, Iterator

from ..core.spec.names import statements

_IN_PLACE = {"append", "clear", "extend", "fill", "insert", "pop", "remove", "resize", "reverse", "sort", "update"}
_OWN_SCOPE = (ast.FunctionDef, ast.Lambda, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def _set_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    for child in () if isinstance(node, _OWN_SCOPE) else ast.iter_child_nodes(node):
        yield from _set_by(child)


def variables_set(code: str) -> list[str]:
    return list(dict.fromkeys(name for statement in statements(code) for name in _set_by(statement)))


def _root(node: ast.expr) -> str:
    return _root(node.value) if isinstance(node, ast.Attribute | ast.Subscript) else getattr(node, "id", "")


def variables_changed(code: str, given: Collection[str]) -> list[str]:
    """The `given` variables that the code changes in place, under their own names or another, as far as its text shows."""
    nodes = [node for statement in statements(code) for node in ast.walk(statement)]
    meant, changed = {name: name for name in given}, set()
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(alias)], ast.Name(name)) if name in meant:
                meant.setdefault(alias, meant[name])
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                changed.add(_root(node))
            case ast.AugAssign(target):
                changed.add(_root(target))
            case ast.Call(ast.Attribute(owner, method), keywords=options) if method in _IN_PLACE or any(
                option.arg == "inplace" for option in options
            ):
                changed.add(_root(owner))
    return sorted({meant[name] for name in changed if name in meant})


def warning_comment(code: str, given: Collection[str], files: Collection[str]) -> str:
    """The lines to put above the code, or "" if all that it changes is `answer`."""
    names, changed = variables_set(code), variables_changed(code, given)
    effects = [
        f"sets {', '.join(names)}, replacing any variable of the same name" if set(names) - {"answer"} else "",
        f"changes your {', '.join(changed)} in place" if changed else "",
        f"writes {', '.join(map(repr, list(files)[:10]))}, replacing any file of the same name" if files else "",
    ]
    lines = [f"#  - {effect}\n" for effect in effects if effect]
    return (
        f"# The solve worked on copies. This cell works on your own variables and folder, and:\n{''.join(lines)}\n"
        * bool(lines)
    )
