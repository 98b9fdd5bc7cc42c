"""A model's attempt as the body of a cell for the user to edit."""

import ast
import inspect
import textwrap

from ..record import Spec
from ..spec.names import statements


def _functions(code: str) -> list[ast.FunctionDef]:
    return [node for node in statements(code) if isinstance(node, ast.FunctionDef)]


def with_its_example(spec: Spec) -> str:
    """The spec's text. A task's example goes into its docstring, unless that needs the task's files."""
    given = spec.invocation.arguments if spec.invocation else None
    if given is None or "/mount/" in repr(given):
        return spec.text
    call = f"{spec.name}({', '.join(f'{name}={value!r}' for name, value in given.items())})"
    call = call.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return spec.text.removesuffix('    """') + f'\n>>> {call}\n"""'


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
        doc = inspect.cleandoc(ast.get_source_segment(stub, asked[0].body[0]) or "")
        at = first.lineno - 1 - start
        until = (first.end_lineno or 0) - start if ast.get_docstring(written) is not None else at
        function[at:until] = textwrap.indent(doc, lines[first.lineno - 1][: first.col_offset]).split("\n")
    if written is functions[-1]:
        return "\n".join([*lines[:start], *function, *lines[end:]]).strip()
    rest = "\n".join([*lines[:start], "\n".join(lines[end:]).strip()]).strip()
    return "\n".join([rest, "", "", *function])
