"""Task files, in ToolArena's form and in ToolMaker's older one."""

import keyword
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import msgspec
import yaml

from ...errors import SpecError
from ..files import leaves_its_folder
from ..record import Field, Invocation, Parameter, Role, Spec
from .documents import load_yaml
from .functions import role_of

_TYPES = {name: name for name in ("str", "int", "float", "bool", "list", "dict")}
_TYPES |= {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list", "object": "dict"}
GRANT = re.compile(r"\$\{env:(\w+)\}")


@dataclass(frozen=True)
class Task:
    spec: Spec
    source: str
    workspace: str
    gpu: bool
    variables: tuple[tuple[str, str], ...]
    tests: dict[str, Invocation]  # for the benchmark alone; they are no part of the spec
    papers: tuple[str, ...] = ()


class _Scalar(str):
    """A number or boolean that keeps its text, since the revision `0123456` is not octal nor the country `NO` false."""

    value: object


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        if twice := [key for key, count in keys.items() if count > 1]:
            raise yaml.YAMLError(f"`{twice[0]}` is given twice in the mapping on line {node.start_mark.line + 1}")
        return super().construct_mapping(node, deep)

    def construct_typed(self, node: yaml.ScalarNode) -> _Scalar:
        typed = _Scalar(node.value)
        typed.value = yaml.SafeLoader.yaml_constructors[node.tag](self, node)
        return typed


for _tag in ("int", "float", "bool"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_typed)
for _tag in ("timestamp", "binary", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: str(node.value))


def _value(given: Any) -> Any:
    """Convert an argument from the task file to the types that JSON has."""
    if isinstance(given, dict):
        return {str(key): _value(item) for key, item in given.items()}
    if isinstance(given, list | tuple | set):
        return [_value(item) for item in (sorted(given, key=str) if isinstance(given, set) else given)]
    return given.value if isinstance(given, _Scalar) else given


def _malformed(problem: str) -> SpecError:
    return SpecError(f"The task file is malformed: {problem}. Correct it and run again.")


def _load(text: str) -> Any:
    # Text from a web page has no-break spaces, which YAML takes for letters.
    text = re.sub(r"(?m)^[ \xa0]*(-[ \xa0]+)?(\w+:[ \xa0]+)?", lambda start: start[0].replace("\xa0", " "), text)
    try:
        return load_yaml(text, _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        if mark and re.match(r" *\t", "".join(text.split("\n")[mark.line : mark.line + 1])):
            raise _malformed(f"line {mark.line + 1} is indented with a tab, and YAML allows only spaces") from None
        raise _malformed(" ".join(str(error).replace('in "<unicode string>", ', "at ").split())) from None


def _mapping(value: Any, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _malformed(f"{where} must be a mapping of keys to values")
    return {str(key).strip().lower(): item for key, item in value.items()}


def _text(mapping: dict[str, Any], key: str, where: str = "the task") -> str:
    if not isinstance(mapping.get(key), str) or not mapping[key].strip():
        raise _malformed(f"{where} needs `{key}`, as text")
    return str(mapping[key]).strip()


def _named(value: Any, where: str, key: str = "name", item: str | None = None) -> dict[str, Any]:
    """Read ToolArena's list of named entries, or ToolMaker's mapping, as one dict by name."""
    if isinstance(value, dict):
        return {str(name): entry for name, entry in value.items()}
    if not isinstance(value, list | None):
        raise _malformed(f"`{where}` must be a list or a mapping")
    entries = [_mapping(entry, f"each entry of `{where}`") for entry in value or ()]
    named = {_text(e, key, f"each entry of `{where}`"): e.get(item) if item else e for e in entries}
    if len(named) < len(entries):
        raise _malformed(f"two entries of `{where}` have the same {key}")
    return named


def _fields(value: Any, where: str) -> tuple[Field, ...]:
    fields = []
    for name, entry in _named(value, where).items():
        entry = _mapping(entry, f"`{name}` in `{where}`")
        written = str(entry.get("type") or "").strip().lower()
        base, bracket, rest = written.partition("[")
        if written and base not in _TYPES:
            raise _malformed(f"`{name}` has the type `{written}`; use str, int, float, bool, list or dict")
        kind = _TYPES.get(base, "") + bracket + rest
        fields.append(Field(name, kind, " ".join(str(entry.get("description") or "").split())))
    return tuple(fields)


def _invocation(value: Any, where: str, declared: tuple[Field, ...]) -> Invocation:
    call = _mapping(value, where)
    arguments = _named(call.get("arguments"), "arguments", item="value")
    types = {field.name: field.type for field in declared}
    if odd := sorted(arguments.keys() ^ types.keys()):
        raise _malformed(
            f"{where} {'gives the undeclared' if odd[0] in arguments else 'lacks the'} argument `{odd[0]}`"
        )
    for name, typed in arguments.items():
        arguments[name] = given = str(typed) if isinstance(typed, str) and types[name] == "str" else _value(typed)
        # A number may be quoted, and YAML 1.1 reads 1e-5 as text too.
        if isinstance(given, str) and (kind := {"int": int, "float": float, "bool": bool}.get(types[name])):
            try:
                arguments[name] = msgspec.convert(given, kind, strict=False)
            except msgspec.ValidationError:
                raise _malformed(f"in {where}, `{name}` is {given!r}, which is no {types[name]}") from None
    mounts = call.get("mount")
    if isinstance(mounts, list):
        entries = [_mapping(mount, "each `mount`") for mount in mounts]
        pairs = [(_text(entry, "source", "each `mount`"), entry.get("target")) for entry in entries]
    else:
        pairs = list(_named(mounts, "mount").items())
    places = tuple((source, str(target or source).removeprefix("/mount/input/")) for source, target in pairs)
    if outside := [path for pair in places for path in pair if leaves_its_folder(path)]:
        raise _malformed(f"the mount `{outside[0]}` leaves its folder; give a path inside `data`")
    return Invocation(arguments, places)


def _role(field: Field, example: object) -> Role:
    if isinstance(example, str) and example.startswith("/mount/"):
        return "output" if example.startswith("/mount/output") else "path"
    return role_of(field.name, field.type)


def _spec(task: dict[str, Any], arguments: tuple[Field, ...]) -> Spec:
    name, returns = _text(task, "name"), _fields(task.get("returns"), "returns")
    for word in (name, *(argument.name for argument in arguments)):
        if not word.isidentifier() or keyword.iskeyword(word):
            raise _malformed(f"`{word}` is not a valid Python name")
    doc = _text(task, "description")
    for title, fields in (("Args", arguments), ("Returns a dict with", returns)):
        rows = [f"    {f.name}{f' ({f.type})' if f.type else ''}: {f.description}" for f in fields]
        doc += "\n".join([f"\n\n{title}:", *rows]) if rows else ""
    example = _invocation(task["example"], "`example`", arguments) if task.get("example") is not None else None
    values = example.arguments if example else {}
    parameters = tuple(Parameter(a.name, a.type, role=_role(a, values.get(a.name))) for a in arguments)
    signature = ", ".join(f"{a.name}: {a.type}" if a.type else a.name for a in arguments)
    stub = f'def {name}({signature}) -> dict:\n    """{doc}\n    """'
    return Spec("task", stub, name, parameters, "dict", doc, fields=returns, invocation=example)


def parse_task(text: str) -> Task:
    if (document := _load(text)) is None:
        raise _malformed("it is empty")
    task = _mapping(document, "the task")
    arguments = _fields(task.get("arguments"), "arguments")
    given = task.get("repo") or {}
    repo = _mapping({"url": given} if isinstance(given, str) else given, "`repo`")
    url, ref = _text(repo, "url", "`repo`") if repo else "", repo.get("commit") or repo.get("branch")
    requires = str(task.get("requires") or "cpu").strip().lower()
    if requires not in ("cpu", "cuda"):
        raise _malformed(f"`requires` is `{requires}`; use cpu or cuda")
    tests = _named(task.get("test_invocations") or task.get("test_cases"), "test_invocations")
    papers = task.get("papers")
    variables = _named(repo.get("env"), "env", item="value")
    if odd := [name for name in variables if not name.isidentifier()]:
        raise _malformed(f"`{odd[0]}` in `env` is not the name of a variable")
    return Task(
        spec=_spec(task, arguments),
        source=f"{url}@{ref}" if ref and not url.startswith("pypi:") else url,
        workspace=str(repo.get("name") or ""),
        gpu=requires == "cuda",
        variables=tuple((name, str(value)) for name, value in variables.items()),
        tests={name: _invocation(test, f"the test `{name}`", arguments) for name, test in tests.items()},
        papers=tuple(str(p) for p in (papers if isinstance(papers, list) else [papers]) if isinstance(p, str)),
    )
