"""Reading a spec from Python source, without running it."""

import ast
import doctest
import re

from ...errors import SpecError
from .. import syntax
from ..record import Example, Kind, Parameter, Role, Spec

_PATH_WORDS = {"path", "paths", "file", "files", "filename", "filepath", "fname", "dir", "directory", "folder",
               "csv", "tsv", "png", "pdf", "svg", "fasta", "fastq", "bam", "vcf"}  # fmt: skip
_OUTPUT_WORDS = {"out", "output", "outfile", "outdir", "outpath", "save", "dest", "destination"}
_NEVER_PATHS = {"format", "type", "mode", "column", "col", "key", "unit", "units", "fmt", "sep", "suffix", "ext"}


def role_of(name: str, annotation: str) -> Role:
    """Guess from its name and type whether a parameter is a path, an output path, or neither."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().split("_")
    typed = "Path" in annotation
    if words[-1] in _NEVER_PATHS and not typed:
        return ""
    if not (typed or _PATH_WORDS.intersection(words) or {"outfile", "outdir", "outpath"}.intersection(words)):
        return ""
    return "output" if _OUTPUT_WORDS.intersection(words) else "path"


def _parameters(arguments: ast.arguments) -> tuple[Parameter, ...]:
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults: dict[ast.arg, ast.expr | None] = dict(
        zip(reversed(positional), reversed(arguments.defaults), strict=False)
    )
    defaults |= dict(zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True))
    groups: list[tuple[Kind, list[ast.arg]]] = [
        ("positional", arguments.posonlyargs),
        ("either", arguments.args),
        ("args", [arguments.vararg] if arguments.vararg else []),
        ("keyword", arguments.kwonlyargs),
        ("kwargs", [arguments.kwarg] if arguments.kwarg else []),
    ]
    return tuple(
        Parameter(
            argument.arg,
            annotation := _annotation(argument.annotation),
            ast.unparse(default) if (default := defaults.get(argument)) else None,
            kind,
            role_of(argument.arg, annotation),
        )
        for kind, group in groups
        for argument in group
    )


def _annotation(node: ast.expr | None) -> str:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return ast.unparse(node) if node else ""


def parse_python(text: str, what: str = "the body") -> ast.Module:
    try:
        compile(text, what, "exec", dont_inherit=True)  # finds more than parsing does: a repeated parameter, say
        return syntax.parse(text)
    except (RecursionError, MemoryError):
        raise SpecError(f"An expression in {what} is too long or too deep for Python. Split it.") from None
    except (SyntaxError, ValueError) as error:
        number = getattr(error, "lineno", None) or 1
        line = "".join(text.split("\n")[number - 1 : number]).strip()
        reason = getattr(error, "msg", error)
        raise SpecError(
            f"Syntax error on line {number} of {what}: {reason}\n    {line}\nCorrect it and run again."
        ) from None


def parse_examples(text: str) -> tuple[Example, ...]:
    try:
        found = doctest.DocTestParser().get_examples(text, "the examples")
    except ValueError as error:
        raise SpecError(f"An example is malformed: {error}\nWrite `>>> call` and, below it, the result.") from None
    for example in found:
        parse_python(example.source, "an example")
    return tuple(Example(e.source.rstrip("\n"), e.want.rstrip("\n"), (e.exc_msg or "").strip()) for e in found)


def _is_stub(function: ast.FunctionDef) -> bool:
    return all(
        isinstance(statement, ast.Pass)
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        for statement in function.body
    )


def tool_names(text: str) -> tuple[str, ...]:
    """The functions of a cell that are tools: each public one with an example, and then the last."""
    nodes = [node for node in syntax.parse(text).body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    shown = (
        name
        for name, node in {node.name: node for node in nodes}.items()
        if isinstance(node, ast.FunctionDef) and re.search(r"(?m)^\s*>>>", ast.get_docstring(node) or "")
    )
    last = nodes[-1].name
    return (*(name for name in shown if name != last and not name.startswith("_")), last)


def function_spec(text: str, name: str = "") -> Spec:
    """The spec of the function called `name` if there is one, else of the last function."""
    functions = [n for n in parse_python(text).body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
    if not functions:
        raise SpecError("The body is Python but defines no function. End it with `def your_tool(...):`.")
    function = next((f for f in reversed(functions) if f.name == name), functions[-1])
    if isinstance(function, ast.AsyncFunctionDef):
        raise SpecError(f"`{function.name}` is async. A tool is a plain function: drop the word `async`.")
    doc = ast.get_docstring(function) or ""
    return Spec(
        form="stub" if _is_stub(function) else "function",
        text=text,
        name=function.name,
        parameters=_parameters(function.args),
        returns=_annotation(function.returns),
        doc=doc,
        examples=parse_examples(doc),
    )
