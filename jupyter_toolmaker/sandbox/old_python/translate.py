"""Translating today's Python into the syntax that 2.7 and 3.4 share. What syntax cannot mend is left to `guest/`."""

import ast
from functools import lru_cache
from typing import Any, NamedTuple

from ...core import syntax
from ...errors import SpecError
from .guest import HELPERS
from .guest.methods import METHODS
from .guest.modules import EXTENDED

_UNSUPPORTED: dict[type[ast.AST], str] = {
    ast.NamedExpr: "`:=`", ast.Match: "`match`", ast.AsyncFunctionDef: "`async`", ast.TryStar: "`except*`",
    ast.Nonlocal: "`nonlocal`", ast.YieldFrom: "the value of `yield from`",
}  # fmt: skip
# These take a dict's keys, or its items, in order.
_TAKE_KEYS = {"list", "tuple", "zip", "enumerate", "iter", "map", "filter", "sorted", "min", "max", "join", "deque"}
_TAKE_ITEMS = {"OrderedDict", "DataFrame", "Series"}
_OLD_NAMES = {"__bool__": "__nonzero__", "__next__": "next"}


class Translation(NamedTuple):
    text: str
    lines: list[int]  # for each of its lines, the number of the original's


def _name(name: str, store: bool = False) -> ast.Name:
    return ast.Name(name, ast.Store() if store else ast.Load())


def _helper(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(_name(HELPERS), name, ast.Load()), [*arguments], [])


def _pair(key: ast.expr, value: ast.expr) -> ast.List:
    return ast.List([ast.Tuple([key, value], ast.Load())], ast.Load())


def _joined(items: list[ast.expr]) -> ast.Call:
    """A list of the items, with the starred ones spread out."""
    parts = (item.value if isinstance(item, ast.Starred) else ast.List([item], ast.Load()) for item in items)
    return _helper("joined", *parts)


def _has_star(items: list[ast.expr]) -> bool:
    return any(isinstance(item, ast.Starred) for item in items)


def _keywords(keywords: list[ast.keyword]) -> list[ast.expr]:
    return [_pair(ast.Constant(keyword.arg), keyword.value) if keyword.arg else keyword.value for keyword in keywords]


class _WithoutTypes(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.arg:
        node.annotation = None
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.copy_location(ast.Assign([node.target], node.value) if node.value else ast.Pass(), node)


class _Older(ast.NodeTransformer):
    def __init__(self) -> None:
        self._classes: list[str] = []
        self._selves: list[str] = []

    def visit(self, node: ast.AST) -> Any:
        name = getattr(node, "id", None) or getattr(node, "arg", None) or getattr(node, "name", None) or ""
        problem = _UNSUPPORTED.get(type(node)) or ("" if name.isascii() else f"the name `{name}`")
        if problem:
            raise SpecError(f"Line {vars(node).get('lineno')} of the tool uses {problem}, which an old Python lacks.")
        new = super().visit(node)
        for part in new if isinstance(new, list) else [new]:
            ast.copy_location(part, node)
        return new

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        node.kind = "u" if isinstance(node.value, str) and not node.value.isascii() else None
        return _name("Ellipsis") if node.value is Ellipsis else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return _helper("concatenated", *map(self.visit, node.values))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        spec = self.visit(node.format_spec) if node.format_spec else ast.Constant("")
        conversion = ast.Constant(chr(node.conversion) if node.conversion > 0 else "")
        return _helper("formatted", self.visit(node.value), conversion, spec)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.MatMult):
            return _helper("matmul", node.left, node.right)
        template = isinstance(node.op, ast.Mod) and isinstance(getattr(node.left, "value", None), str)
        return _helper("percent", node.left, node.right) if template else node

    def _display(self, node: ast.List | ast.Tuple | ast.Set) -> ast.expr:
        self.generic_visit(node)
        if not _has_star(node.elts) or isinstance(getattr(node, "ctx", None), ast.Store):
            return node
        return _helper(f"as_{type(node).__name__.lower()}", _joined(node.elts))

    visit_List = visit_Tuple = visit_Set = _display

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        self.generic_visit(node)
        return _helper("as_list", ast.GeneratorExp(node.elt, node.generators))  # or its variable would leak

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        self.generic_visit(node)
        if len(node.keys) < 2 and all(node.keys):
            return node
        parts = (_pair(key, value) if key else value for key, value in zip(node.keys, node.values, strict=True))
        return _helper("new_dict", *parts)

    def visit_DictComp(self, node: ast.DictComp) -> ast.expr:
        self.generic_visit(node)
        return _helper("new_dict", ast.GeneratorExp(ast.Tuple([node.key, node.value], ast.Load()), node.generators))

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.value = _helper("noting_keys", node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        function = node.func.id if isinstance(node.func, ast.Name) else ""
        called = function or getattr(node.func, "attr", "")
        if function == "super" and not node.args and self._classes and self._selves:
            node.args = [_name(self._classes[-1]), _name(self._selves[-1])]
        if function == "dict" and not _has_star(node.args):
            return _helper("new_dict", *node.args, *_keywords(node.keywords))
        if called in _TAKE_KEYS | _TAKE_ITEMS:
            helper = "keys_in_order" if called in _TAKE_KEYS else "items_in_order"
            node.args = [item if isinstance(item, ast.Starred) else _helper(helper, item) for item in node.args]
        if function == "str":
            node.func = _helper("text").func
        elif isinstance(node.func, ast.Attribute) and called in METHODS:
            node.func = _helper("method", node.func.value, ast.Constant(called))
        if _has_star(node.args):
            node.args = [ast.Starred(_joined(node.args), ast.Load())]
        if not all(keyword.arg for keyword in node.keywords[:-1]):
            node.keywords = [ast.keyword(None, _helper("new_dict", *_keywords(node.keywords)))]
        return node

    @staticmethod
    def _unpacking(target: ast.expr, value: ast.expr, each: bool = False) -> ast.expr:
        """Take the star out of a target such as `first, *rest`, and group the value to fit."""
        if not isinstance(target, ast.Tuple | ast.List) or not _has_star(target.elts):
            return value
        star = next(number for number, item in enumerate(target.elts) if isinstance(item, ast.Starred))
        target.elts = [item.value if isinstance(item, ast.Starred) else item for item in target.elts]
        counts = ast.Constant(star), ast.Constant(len(target.elts) - star - 1)
        return _helper("each_unpacked" if each else "unpacked", value, *counts)

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        self.generic_visit(node)
        if len(node.targets) == 1:
            node.value = self._unpacking(node.targets[0], node.value)
        return node

    def _loop(self, node: ast.For | ast.comprehension) -> Any:
        self.generic_visit(node)
        node.iter = self._unpacking(node.target, _helper("keys_in_order", node.iter), each=True)
        return node

    visit_For = visit_comprehension = _loop

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if not isinstance(node.value, ast.YieldFrom):
            return self.generic_visit(node)
        body = ast.Expr(ast.Yield(_name("__item__")))
        return ast.For(_name("__item__", True), self.visit(node.value.value), [body], [])

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        node.cause = None
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self._classes.append(node.name)
        self.generic_visit(node)
        self._classes.pop()
        node.bases = node.bases or [_name("object")]
        defined = [item.name for item in node.body if isinstance(item, ast.FunctionDef)]
        node.body += [
            ast.Assign([_name(_OLD_NAMES[name], True)], _name(name)) for name in defined if name in _OLD_NAMES
        ]
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        given = node.args
        given.args, given.posonlyargs = [*given.posonlyargs, *given.args], []
        self._selves.append(given.args[0].arg if given.args else "self")
        self.generic_visit(node)
        self._selves.pop()
        if given.kwonlyargs:
            others = _name(given.kwarg.arg if given.kwarg else "__keywords__")
            taken: list[ast.stmt] = [
                ast.Assign(
                    [_name(a.arg, True)], _helper("keyword", others, ast.Constant(a.arg), *filter(None, [value]))
                )
                for a, value in zip(given.kwonlyargs, given.kw_defaults, strict=True)
            ]
            taken += [] if given.kwarg else [ast.Expr(_helper("no_keywords", others))]
            start = 1 if ast.get_docstring(node) else 0
            node.body[start:start] = taken
            given.kwarg, given.kwonlyargs, given.kw_defaults = ast.arg(others.id), [], []
        return node

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        for alias in node.names:
            top = alias.name.partition(".")[0]
            module = _helper("module", ast.Constant(alias.name if alias.asname else top))
            extended = ast.Assign([_name(alias.asname or top, True)], module)
            statements.append(extended if alias.name in EXTENDED else ast.Import([alias]))
        return statements

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt | list[ast.stmt]:
        if node.module == "__future__":
            return ast.Pass()
        if node.level or node.module not in EXTENDED or node.names[0].name == "*":
            return node
        module = _helper("module", ast.Constant(node.module))
        return [ast.Assign([_name(a.asname or a.name, True)], ast.Attribute(module, a.name)) for a in node.names]


def _written(tree: ast.AST) -> Translation:
    text = ast.unparse(ast.fix_missing_locations(tree)) + "\n"
    before, after = ([n for n in ast.walk(t) if isinstance(n, ast.stmt)] for t in (tree, syntax.parse(text)))
    starts = {new.lineno: old.lineno for old, new in zip(before, after, strict=True)}
    lines = [1]
    for number in range(1, text.count("\n") + 2):
        lines.append(max(lines[-1], starts.get(number, 0)))
    return Translation(text, lines[1:])


@lru_cache(maxsize=256)
def translated(source: str) -> Translation:
    """Code that behaves on an old Python as `source` does on a new one. Raises `SpecError` if there is none."""
    return _written(_Older().visit(_WithoutTypes().visit(syntax.parse(source))))


def without_types(source: str) -> str:
    """For a file that old Pythons can run as it is, but for its annotations."""
    tree = _WithoutTypes().visit(syntax.parse(source))
    tree.body = [node for node in tree.body if getattr(node, "module", "") != "typing"]
    return _written(tree).text
