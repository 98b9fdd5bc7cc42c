"""A tool's examples and their results as they were recorded, with or without the user's data."""

import ast
import builtins
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...core import syntax
from ...core.files import leaves_its_folder
from ...core.record import Record
from ...making.evidence.cases import Cases
from ...sandbox.guest.codec import packed, unpacked
from ...sandbox.guest.json_values import jsonable
from ...sandbox.protocol import Mount
from .archive import BundleError, damaged, files_under

MAX_DATA = 2**30
_REPEATING = (ast.For, ast.While, ast.comprehension, ast.Lambda, ast.FunctionDef, ast.If, ast.IfExp, ast.Try)


@dataclass(frozen=True)
class Recorded:
    cases: Cases = field(default_factory=Cases)
    results: list[Any] | None = None  # one for each call that the cases make

    def left_out(self, record: Record) -> list[str]:
        """The tool's examples that are not among these cases."""
        if invocation := record.spec.invocation:
            arguments = ", ".join(f"{name}={value!r}" for name, value in invocation.arguments.items())
            return [] if self.cases.examples else [f"{record.spec.name}({arguments})"]
        return [example.source for example in record.spec.examples if example not in self.cases.examples]


def read_recorded(data: Path) -> Recorded | None:
    """Read the examples and results in a version's `data` folder, which also holds an imported tool's example files."""
    if not (data / "cases").exists():
        return None
    cases = Cases.from_bytes((data / "cases").read_bytes())
    results = unpacked((data / "results").read_bytes())["results"] if (data / "results").exists() else None
    return Recorded(replace(cases, mounts=[replace(mount, host=data / mount.host) for mount in cases.mounts]), results)


def check_recorded(data: Path) -> Recorded:
    """Read a bundle's examples, and refuse any that would mount a file that did not come with the bundle."""
    try:
        recorded = read_recorded(data) or Recorded()
        mounts = recorded.cases.mounts
        escaping = any(mount.host.parent != data / "inputs" or not mount.host.name.isdigit() for mount in mounts)
        paths = [*(mount.name for mount in mounts), *recorded.cases.folders, *recorded.cases.spelled.values()]
        escaping |= any(map(leaves_its_folder, paths))
    except Exception as error:  # the codec can meet anything here
        raise damaged(f"its examples cannot be read ({type(error).__name__})") from None
    if escaping:
        raise BundleError("The bundle's examples name a path that leaves its folder. Do not use it.")
    return recorded


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _calls(tree: ast.AST, tool: set[str]) -> int | None:
    """How many times an example calls the tool, or None if that cannot be told from its code."""
    nodes = list(ast.walk(tree))
    called = sum(isinstance(node, ast.Call) and ast.unparse(node.func) in tool for node in nodes)
    named = sum(isinstance(node, ast.Name) and node.id in tool for node in nodes)
    return None if named != called or (called and any(isinstance(node, _REPEATING) for node in nodes)) else called


def calls_per_example(record: Record, recorded: Recorded) -> list[int] | None:
    """How many of the results belong to each example, or None if that cannot be told from their code."""
    cases, tool = recorded.cases, record.names
    pairs = zip(cases.examples, cases.sources, strict=True)
    counts = [0 if example.raises else _calls(syntax.parse(source), tool) for example, source in pairs]
    known = [count for count in counts if count is not None]
    return known if len(known) == len(counts) and sum(known) == len(recorded.results or ()) else None


def stable_json(result: Any) -> Any:
    """A result as JSON that is the same in every process. Sets are sorted, since their order varies."""
    if isinstance(result, set | frozenset):
        return sorted(map(stable_json, result), key=repr)
    if isinstance(result, dict) or hasattr(result, "_asdict"):
        return {str(k): stable_json(v) for k, v in (result if isinstance(result, dict) else result._asdict()).items()}
    return [stable_json(item) for item in result] if isinstance(result, list | tuple) else jsonable(result)


def without_user_data(record: Record, recorded: Recorded) -> Recorded:
    """The examples that use none of the user's data, not even through an earlier example, with their results."""
    cases, tool = recorded.cases, record.names
    if not cases.hold_user_data:
        return recorded
    trees = [syntax.parse(source) for source in cases.sources]
    counts = calls_per_example(record, recorded)
    if record.spec.invocation or counts is None:
        return Recorded()
    # The other variables are paths, which the examples wrote out as text.
    private = {
        n for n, value in cases.variables.items() if n in cases.captured or not value.startswith("/mount/output/")
    }
    harmless = tool | set(dir(builtins)) | {line.split()[-1] for line in cases.imports}
    kept, results, remaining, touched = [], [], iter(recorded.results or ()), False
    for number, (tree, count) in enumerate(zip(trees, counts, strict=True)):
        own = [next(remaining) for _ in range(count)]
        texts = [
            node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        names_a_file = _names(tree) & cases.variables.keys() or any(re.search(r"[./]", text) for text in texts)
        if _names(tree) & private or (touched and names_a_file) or (touched and not count):
            defined = {getattr(node, "asname", None) or getattr(node, "name", "") for node in ast.walk(tree)}
            private, touched = private | (_names(tree) - harmless) | defined, True
        else:
            kept.append(number)
            results += own
    used = {name for number in kept for name in _names(trees[number])}
    variables = {name: value for name, value in cases.variables.items() if name in used}
    examples, sources = [cases.examples[n] for n in kept], [cases.sources[n] for n in kept]
    return Recorded(Cases(examples, sources, cases.imports, variables, folders=cases.folders), results)


def recorded_parts(recorded: Recorded) -> dict[str, Path | bytes]:
    """The examples, their results and their input files, laid out as in a version's `data` folder."""
    parts: dict[str, Path | bytes] = {}
    mounts, size = [], 0
    for number, mount in enumerate(dict.fromkeys(recorded.cases.mounts)):
        if not mount.host.exists():
            raise BundleError(f"The examples read {mount.host}, which is gone. Put it back, or leave out --with-data.")
        root, name = mount.host.resolve(), f"inputs/{number}"
        found = files_under(root, f"{name}/") if root.is_dir() else {name: root}
        # A link that leads out of a mounted folder showed the tool nothing.
        files = {
            n: real for n, path in found.items() if (real := path.resolve()).is_file() and real.is_relative_to(root)
        }
        if (size := size + sum(path.stat().st_size for path in files.values())) > MAX_DATA:
            raise BundleError(f"The examples' files exceed {MAX_DATA // 2**30} GB. Leave out --with-data.")
        parts |= files if files else {f"{name}/.empty": b""}
        mounts.append(Mount(Path(name), "input", mount.name))
    parts["cases"] = replace(recorded.cases, mounts=mounts).to_bytes()
    if recorded.results is not None:
        parts["results"] = packed({"results": recorded.results})
    return {f"data/{name}": part for name, part in parts.items()}
