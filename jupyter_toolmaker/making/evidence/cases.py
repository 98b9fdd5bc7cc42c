"""A spec's examples, with the variables and files they name captured, ready to run in a sandbox."""

import ast
import builtins
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ...calling.file_view import looks_like_a_path, may_be_a_path
from ...calling.mount_paths import NamedFiles, task_mounts, transformed
from ...core import syntax
from ...core.files import ancestors
from ...core.record import Example, Role, Spec
from ...core.spec.names import free_names, import_line
from ...errors import SpecError
from ...sandbox.guest import codec
from ...sandbox.guest.codec import packed, unpacked
from ...sandbox.guest.libraries import distribution
from ...sandbox.protocol import Mount
from ...sandbox.session import MAX_GRANTS

_TYPES = {"pandas": r"DataFrame|Series", "numpy": r"ndarray|NDArray", "scipy": r"sparse|cs[rc]_(matrix|array)"}


@dataclass(frozen=True)
class Cases:
    """The examples of a spec, with all that they need to run. These fields are stored with the tool."""

    examples: list[Example] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # each example as it is run
    imports: list[str] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)
    mounts: list[Mount] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    captured: list[str] = field(default_factory=list)  # the variables that came from the kernel
    made_up: bool = False  # the inputs are stand-ins, on which an example's own expression may well fail
    spelled: dict[str, str] = field(default_factory=dict)  # the relative paths by which inputs were given

    @property
    def aliases(self) -> dict[str, Mount]:
        """The mounts by the relative paths that the user gave, without any that lies in another."""
        named = {self.spelled.get(f"/mount/input/{mount.name}"): mount for mount in self.mounts}
        found = {os.path.normpath(name): mount for name, mount in named.items() if name}
        return {
            name: mount for name, mount in found.items() if found.keys().isdisjoint(ancestors(os.path.dirname(name)))
        }

    def full_paths(self) -> dict[str, str]:
        """Where each relative path that the user gave leads, whatever the folder now is. "" if that is gone or unknown."""
        hosts = {f"/mount/input/{mount.name}": mount.host for mount in self.mounts}
        # A link's target and an imported copy have other names, and a tool may go by the name.
        folders = [
            str(m.host).removesuffix(name) for name, m in self.aliases.items() if str(m.host).endswith(f"/{name}")
        ]
        found = {}
        for inside, text in self.spelled.items():
            if host := hosts.get(inside):
                found[text] = str(host) if host.name == Path(text).name and host.exists() else ""
            else:  # a pattern, or the start of several names
                found[text] = os.path.join(folders[0], text) if folders and os.path.isdir(folders[0]) else ""
        return found

    @property
    def free_folders(self) -> list[str]:
        """The output folders to make: those that lie under no alias."""
        aliases = self.aliases.keys()
        return [name for name in self.folders if aliases.isdisjoint(ancestors(os.path.normpath(name)))]

    def as_given(self, value: Any) -> Any:
        """`value` with its paths as the user wrote them, which is how a call gets them."""
        return _respelled(value, self.spelled)

    def as_stored(self, value: Any) -> Any:
        """`value` with the user's paths turned into paths under /mount."""
        return _respelled(value, {text: inside for inside, text in self.spelled.items()})

    @property
    def hold_user_data(self) -> bool:
        return bool(self.captured or self.mounts) and not self.made_up

    def libraries(self, spec: Spec) -> list[str]:
        """The libraries that the environment needs for the tool's arguments and results."""
        annotations = " ".join([spec.returns, *(parameter.annotation for parameter in spec.parameters)])
        encoder = codec.Encoder()
        tree = str(encoder.encode({n: _sample(v) for n, v in self.variables.items()}, ""))
        kinds = {"pandas": "'(frame|matrix|series)': ", "numpy": "'(array|objects)': ", "scipy": "'sparse': "}
        text = " ".join(self.imports)
        common = [
            n for n in _TYPES if re.search(_TYPES[n], annotations) or re.search(kinds[n], tree) or f"import {n}" in text
        ]
        return common + [distribution(name) for name in encoder.met if name not in sys.stdlib_module_names]

    def to_bytes(self) -> bytes:
        fields = vars(self) | {
            "examples": [(example.source, example.want, example.raises) for example in self.examples],
            "mounts": [(mount.host, mount.name) for mount in self.mounts],
        }
        return packed(fields, exact=True)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Cases":
        fields = unpacked(content)
        fields["examples"] = [Example(*example) for example in fields["examples"]]
        fields["mounts"] = [Mount(host, "input", name) for host, name in fields["mounts"]]
        return cls(**fields)


def _respelled(value: Any, spellings: Mapping[str, str]) -> Any:
    def respell(path: Any) -> Any:
        other = spellings.get(os.fspath(path))
        return path if other is None else other if isinstance(path, str) else Path(other)

    return transformed(value, respell) if spellings else value


def _sample(value: Any) -> Any:
    return value.head(0) if type(value).__name__ in ("DataFrame", "Series") else value


def _roles(tree: ast.AST, spec: Spec, names: set[str]) -> dict[object, Role]:
    """For each literal or variable that is passed to the tool, the role of its parameter."""
    roles: dict[object, Role] = {}
    for call in (n for n in ast.walk(tree) if isinstance(n, ast.Call) and ast.unparse(n.func) in names):
        by_name = {parameter.name: parameter for parameter in spec.parameters}
        pairs = [
            *zip(spec.parameters, call.args, strict=False),
            *((by_name.get(k.arg or ""), k.value) for k in call.keywords),
        ]
        for parameter, argument in pairs:
            for node in argument.elts if isinstance(argument, ast.List | ast.Tuple) else [argument]:
                if parameter and parameter.role and isinstance(node, ast.Constant | ast.Name):
                    roles[("text", node.value) if isinstance(node, ast.Constant) else node.id] = parameter.role
    return roles


class _Literals(ast.NodeTransformer):
    """Turns each string that names a file of the user's into a variable that holds its path in the sandbox."""

    def __init__(self, translate: Callable[[str], str], variables: dict[str, Any]) -> None:
        self._translate, self._variables = translate, variables

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if not isinstance(node.value, str) or not (inside := self._translate(node.value)).startswith("/mount/"):
            return node
        name = f"_path_{len(self._variables)}"
        self._variables[name] = inside
        return ast.Name(name)


def _from_the_kernel(spec: Spec, examples: str, namespace: Mapping[str, Any]) -> set[str]:
    """The names that the examples read and that neither they nor the cell define first."""
    cell = spec.text if spec.form in ("function", "stub") else ""
    found = set(free_names(examples)) & set(free_names(f"{cell}\n{examples}"))
    bound: set[str] = set()
    for statement in syntax.parse(examples).body:
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        targets = set(map(ast.unparse, statement.targets)) if isinstance(statement, ast.Assign) else set()
        # `trial = trial.dropna()` reads the kernel's variable, and so does `input` if the user has given it a value.
        found |= (read & (targets | set(dir(builtins))) & namespace.keys()) - bound
        bound |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return found


def _grant_only(files: NamedFiles, value: Any, in_table: bool) -> Any:
    text, has_room = os.fspath(value), len(files.mounts) < MAX_GRANTS
    if in_table and has_room and looks_like_a_path(text) and may_be_a_path(text) and os.path.isfile(text):
        files.translate(value)
    return value


def _task_cases(spec: Spec, data: Path) -> Cases:
    assert spec.invocation
    given = spec.invocation.arguments
    shown = f"{spec.name}({', '.join(f'{name}={value!r}' for name, value in given.items())})"
    sources = [f"_ = {spec.name}(**_arguments)"]
    return Cases([Example(shown, "")], sources, [], {"_arguments": given}, task_mounts(spec.invocation, data))


def capture(
    spec: Spec, names: set[str], namespace: Mapping[str, Any], data: Path | None = None, words: str | None = None
) -> Cases:
    """Collect the variables and files that the examples name. `names` are those by which they may call the tool.

    Examples that a model drafted get only the variables and files that the user's `words` mention.
    """
    if spec.invocation:
        return _task_cases(spec, data or Path("data"))
    text = "\n".join(example.source for example in spec.examples)
    roles, files = _roles(syntax.parse(text), spec, names), NamedFiles()
    cases = Cases(list(spec.examples), mounts=files.mounts, folders=files.folders, spelled=files.spelled)

    def permitted(name: str) -> bool:
        return words is None or bool(re.search(rf"(?<![\w./]){re.escape(name)}(?![\w/])", words))

    for name in sorted(_from_the_kernel(spec, text, namespace) - names):
        if line := import_line(name, namespace):
            cases.imports.append(line)
        elif name in namespace and permitted(name):
            try:
                # Paths in keys and tables stay as they are, and so work only if they are relative.
                codec.Encoder(text=partial(_grant_only, files)).encode(namespace[name], f"`{name}`")
                cases.variables[name] = codec.copy_of(
                    files.translate(namespace[name], roles.get(name, "")), f"`{name}`", exact=True
                )
            except codec.CodecError as error:
                if callable(namespace[name]):
                    raise SpecError(
                        f"An example uses the notebook's function `{name}`. Examples are stored and run without the "
                        "notebook, so write a lambda or a def in the example itself. A call can be given any function."
                    ) from None
                raise SpecError(f"An example cannot be run: {error}") from None
            cases.captured.append(name)
        else:
            raise SpecError(f"An example uses `{name}`, which is not defined. Run the cell that defines it first.")

    def translate(literal: str) -> str:
        return str(files.translate(literal, roles.get(("text", literal), ""))) if permitted(literal) else literal

    literals = _Literals(translate, cases.variables)
    for example in spec.examples:
        before, tree = len(cases.variables), literals.visit(syntax.parse(example.source))
        cases.sources.append(ast.unparse(tree) if len(cases.variables) > before else example.source)
    return cases
