"""A tool's first example as code that runs in a notebook."""

import ast
import re
from collections.abc import Container, Iterator, Mapping

from .. import syntax
from ..record import Record
from ..spec.functions import tool_names
from ..spec.names import free_names, import_line, statements


def _steps(record: Record) -> Iterator[tuple[str, ast.stmt]]:
    """Each statement of the examples that are meant to succeed, with its example's text."""
    for example in record.spec.examples:
        yield from ((example.source, statement) for statement in statements(example.source) if not example.raises)


def _bound(node: ast.AST) -> set[str]:
    names = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return names | {n.arg for n in ast.walk(node) if isinstance(n, ast.arg)}


def _first_call(record: Record) -> tuple[str, list[str]] | None:
    """The first call in the examples, and the statements that make it, in order."""
    before: list[str] = []
    for source, statement in _steps(record):
        whole = ast.get_source_segment(source, statement) or ""
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in record.names:
                call = record.name + (ast.get_source_segment(source, node) or "").removeprefix(ast.unparse(node.func))
                # In a loop or a `with`, the call needs what stands around it.
                local = _bound(statement.value if isinstance(statement, ast.Assign) else statement)
                return call, [*before, whole if local.intersection(free_names(call)) else call]
        before.append(whole)
    return None


def _blank_call(record: Record) -> str:
    # A task's paths lie under /mount, which means nothing in a notebook.
    given = record.spec.invocation.arguments if record.spec.invocation else {}
    values = {name: repr(value) for name, value in given.items() if "/mount/" not in repr(value)}
    arguments = (
        ("" if p.kind == "positional" else f"{p.name}=") + values.get(p.name, "...")
        for p in record.spec.parameters
        if p.default is None and p.kind not in ("args", "kwargs")
    )
    return f"{record.name}({', '.join(arguments)})"


def _renamed(code: str, names: dict[str, str]) -> str:
    tree, changed = syntax.parse(code), False
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in names:
            node.id, changed = names[node.id], True
    return ast.unparse(tree) if changed else code


def _from_the_cell(record: Record, code: str) -> tuple[list[str], list[str]]:
    """What `code` takes from the tool's own cell: the other tools' names, and the statements that define the rest."""
    cell = record.spec.text if record.spec.form in ("function", "stub") else ""
    tools = set(tool_names(cell) if statements(cell) else ()) - record.names
    wanted, taken = set(free_names(code)) - record.names, list[str]()
    for statement in reversed(statements(cell)):
        text = ast.unparse(statement)
        if any(not free_names(f"{text}\n{name}").count(name) for name in wanted - tools):
            taken.insert(0, text)
            wanted |= set(free_names(text)) - record.names
    return sorted(wanted & tools), taken


def _standing_alone(record: Record, steps: list[str], defined: Container[str] | None) -> str:
    """The steps with all that they need. What they set is renamed, so that no variable of the user's is replaced."""
    tools, taken = _from_the_cell(record, "\n".join(steps))
    steps, lines, fetched = [*taken, *steps], [f"%usetool {' '.join(tools)}"] if tools else [], []
    body = statements("\n".join(steps))
    names = {n for s in body if not isinstance(s, ast.FunctionDef | ast.ClassDef | ast.Expr) for n in _bound(s)}
    names -= {node.arg for statement in body for node in ast.walk(statement) if isinstance(node, ast.arg)}
    # `trial = trial.dropna()` reads a variable that it also sets.
    early = {n for end in range(len(steps)) for n in free_names("\n".join(steps[: end + 1]))} | {
        name
        for place, statement in enumerate(body)
        if isinstance(statement, ast.Assign | ast.AugAssign)
        for name in free_names(ast.unparse(statement.value))
        if not any(name in _bound(other) for other in body[:place]) and name in names
    }
    for name in sorted(early - record.names - set(tools)):
        if defined is None or name in defined:
            fetched += [f"example_{name} = {name}"] if name in names else []
            lines += [line] if defined is None and (line := import_line(name, {})) else []
        elif line := import_line(name, {}):
            lines.append(line)
        else:
            tool = f'jupyter_toolmaker.load("{record.name}")' if record.spec.kind == "module" else record.name
            lines += ["import jupyter_toolmaker"] if record.spec.kind == "module" else []
            fetched.append(f'example_{name} = {tool}.example_data("{name}")')
            names.add(name)
    renaming = {name: f"example_{name}" for name in names} | {record.spec.name: record.name}
    renaming = {old: new for old, new in renaming.items() if old != new}
    return "\n".join([*dict.fromkeys(lines), *fetched, *(_renamed(step, renaming) for step in steps)])


def may_name_files(record: Record) -> bool:
    """A cheap test, since finding out means reading all the examples' data."""
    nodes = (node for _, statement in _steps(record) for node in ast.walk(statement))
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    has_paths = any(parameter.role for parameter in record.spec.parameters)
    return any(has_paths or re.search(r"[./]", text) for text in texts)


def _with_files(steps: list[str], files: Mapping[str, str]) -> list[str]:
    found, gone = [], []
    for step in steps:
        tree = syntax.parse(step)
        named = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node.value in files]
        for node, path in [(node, str(node.value)) for node in named]:
            node.value = files[path] or path
            gone += [] if files[path] else [path]
        found.append(ast.unparse(tree) if named else step)
    advice = "# The example read {!r}. If this folder lacks it, put the path of your own file in its place."
    return [*map(advice.format, dict.fromkeys(gone)), *found]


def example_call(record: Record, defined: Container[str] | None = None, files: Mapping[str, str] | None = None) -> str:
    """Code that runs the first call in the tool's examples, or else opens its form.

    `defined` has the names of the notebook that it is for. By default that is the one in which the examples were written.
    `files` has the relative paths that lead nowhere from there, each with its file's full path, or "" if that is gone.
    """
    if record.spec.kind == "module":
        steps = _with_files([ast.get_source_segment(*step) or "" for step in _steps(record)], files or {})
        uses = _standing_alone(record, steps, defined) if steps else f"help({record.name})"
        return f"%usetool {record.name}\n{uses}"  # the notebook may have it under an alias
    if found := _first_call(record):
        return _standing_alone(record, _with_files(found[1], files or {}), defined)
    if re.search(r"[=( ]\.\.\.[,)]", call := _blank_call(record)):
        return f"# Fill in this form, or call it with your own values: {call}\n{record.name}.widget()"
    return call


def example_arguments(record: Record) -> dict[str, ast.expr]:
    """The arguments of the first call in the examples, or of a task's, by parameter name."""
    if record.spec.kind == "module":
        return {}
    call = syntax.parse_expression(found[0] if (found := _first_call(record)) else _blank_call(record))
    assert isinstance(call, ast.Call)
    ordered = (parameter.name for parameter in record.spec.parameters if parameter.kind in ("positional", "either"))
    return dict(zip(ordered, call.args, strict=False)) | {given.arg or "": given.value for given in call.keywords}
