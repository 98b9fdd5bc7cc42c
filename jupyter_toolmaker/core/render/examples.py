"""Code for the user to start from: a call of a tool, and a model's attempt as a cell to edit."""

import ast
import textwrap
from contextlib import suppress

from .. import syntax
from ..record import Record
from ..spec.names import statements


def example_call(record: Record) -> str:
    """The first call in the tool's examples, or else one that names each required parameter."""
    spec = record.spec
    if spec.kind == "module":
        uses = [example.source for example in spec.examples] or [f"help({record.name})"]
        return "\n".join([f"%usetool {record.name}", *uses])  # the notebook may have it under an alias
    for example in spec.examples:
        with suppress(SyntaxError):
            for node in ast.walk(syntax.parse(example.source)):
                if isinstance(node, ast.Call) and ast.unparse(node.func) in record.names:
                    written = ast.get_source_segment(example.source, node) or ""
                    return record.name + written.removeprefix(ast.unparse(node.func))
    # A task's paths lie under /mount, which means nothing in a notebook.
    given = spec.invocation.arguments if spec.invocation else {}
    values = {name: repr(value) for name, value in given.items() if "/mount/" not in repr(value)}
    arguments = (
        ("" if p.kind == "positional" else f"{p.name}=") + values.get(p.name, "...")
        for p in spec.parameters
        if p.default is None and p.kind not in ("args", "kwargs")
    )
    return f"{record.name}({', '.join(arguments)})"


def example_arguments(record: Record) -> dict[str, ast.expr]:
    """The arguments of `example_call`, by parameter name."""
    if record.spec.kind == "module":
        return {}
    call = syntax.parse_expression(example_call(record))
    assert isinstance(call, ast.Call)
    ordered = (parameter.name for parameter in record.spec.parameters if parameter.kind in ("positional", "either"))
    return dict(zip(ordered, call.args, strict=False)) | {given.arg or "": given.value for given in call.keywords}


def _functions(code: str) -> list[ast.FunctionDef]:
    return [node for node in statements(code) if isinstance(node, ast.FunctionDef)]


def own_body(code: str, stub: str) -> str:
    """Turn an attempt into a `%%maketool` cell's body: the tool comes last, with the stub's docstring and examples."""
    asked = _functions(stub)[-1:]
    functions = _functions(code)
    written = next((f for f in reversed(functions) if asked and f.name == asked[0].name), None)
    if not written or written.body[0].lineno == written.lineno:
        return code
    lines, first = code.split("\n"), written.body[0]
    start, end = (written.decorator_list[0] if written.decorator_list else written).lineno - 1, written.end_lineno
    function = lines[start:end]
    if ast.get_docstring(asked[0]):
        doc = textwrap.dedent(ast.get_source_segment(stub, asked[0].body[0], padded=True) or "")
        at = first.lineno - 1 - start
        until = (first.end_lineno or 0) - start if ast.get_docstring(written) is not None else at
        function[at:until] = textwrap.indent(doc, lines[first.lineno - 1][: first.col_offset]).split("\n")
    if written is functions[-1]:
        return "\n".join([*lines[:start], *function, *lines[end:]]).strip()
    rest = "\n".join([*lines[:start], "\n".join(lines[end:]).strip()]).strip()
    return "\n".join([rest, "", "", *function])
