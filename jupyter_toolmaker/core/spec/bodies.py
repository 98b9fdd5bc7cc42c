"""Reading a cell's body or a file, and telling its form: function, stub, task, plain words or `--wrap`."""

import keyword
import os
import re
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import SpecError
from ..options import Options
from ..record import Spec
from .functions import function_spec, parse_examples, tool_names
from .tasks import Task, parse_task

MAX_BODY = 5 * 2**20
_PYTHON = re.compile(
    r"""(async\s+)?def\s+[^\s(]+\s*([(:\[]|$) | def\s*\( | class\s+\w+\s*[(:] | @[\w.]+ | [rRbBuU]?("{3}|'{3})
    | import\s+[\w.]+(\s+as\s+\w+)?(\s*,\s*[\w.]+(\s+as\s+\w+)?)*\s*(,?$|[#;]) | from\s+[\w.]+\s+import\b
    | [A-Za-z_][\w.]*\s*(:\s*[\w.\[\], |]+)?=[^=] | try\s*:""",
    re.VERBOSE,
)
_FUNCTION = re.compile(r"^def \w+\(", re.MULTILINE)
_TASK_KEY = re.compile(r"""^["']?(name|repo|description|arguments|returns|example)["']?\s*:""", re.I | re.MULTILINE)


@dataclass(frozen=True)
class Body:
    """What the user asked for, before anything is fetched."""

    spec: Spec
    code: str | None = None  # the user's own implementation
    task: Task | None = None
    data: Path | None = None  # the folder of a task's mounts
    tools: tuple[str, ...] = ()  # if the cell holds several, their functions' names


def normalised(text: str) -> str:
    """Remove the differences that editors and web pages make, so that the same body has the same identity."""
    if len(text) > MAX_BODY:
        raise SpecError(f"The body is longer than {MAX_BODY // 2**20} MB. Put data in a file and pass its path.")
    if odd := re.search("[\0\ud800-\udfff]", text):
        line = text.count("\n", 0, odd.start()) + 1
        raise SpecError(f"Line {line} holds {odd[0]!r}, which is not text. Remove it, or save the file as UTF-8.")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    text = re.sub(r"(?m)^[ \xa0]+", lambda indent: " " * len(indent[0]), text)  # a web page's no-break spaces
    text = re.sub(r"(?s)\A\s*```\w*\n(.*)\n```\s*\Z", r"\1", text)  # as copied from a web page or a chat
    return re.sub(r"\A\s*\n", "", textwrap.dedent(text) if text.lstrip("\n")[:1] in " \t" else text).rstrip()


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return normalised(file.read(MAX_BODY + 1))
    except OSError as error:
        raise SpecError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise SpecError(f"{path} is not UTF-8 text. Save it as UTF-8 and run again.") from None


def _wrap_body(text: str, first: str) -> Body:
    if first and not first.startswith(">>>"):
        raise SpecError("With --wrap the body is empty or holds only `>>>` examples. Remove the rest, or --wrap.")
    return Body(Spec("wrap", text, examples=parse_examples(text)))


def _task_body(text: str, folder: Path) -> Body:
    task = parse_task(text)
    beside = os.path.normpath(folder / task.source)
    if task.source and folder != Path.cwd() and os.path.exists(beside.rpartition("@")[0] or beside):
        task = replace(task, source=beside)  # a relative source is first looked for beside the task, as its data is
    return Body(task.spec, task=task, data=folder / "data")


def parse_body(text: str, options: Options) -> Body:
    text = normalised(text)
    first = next((line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")), "")
    if options.wrap:
        return _wrap_body(text, first)
    if not first or first.startswith(">>>"):
        raise SpecError(
            "The body does not say what tool you want. Write a function, a stub or plain words, "
            "or add --wrap with a function or command of the repository."
        )
    if _PYTHON.match(first) or (_FUNCTION.search(text) and re.match(r"[\w.]+\(|(if|for|with) .*:$", first)):
        spec, tools = function_spec(text), tool_names(text)
        return Body(spec, code=text if spec.form == "function" else None, tools=tools if len(tools) > 1 else ())
    keys = {key.lower() for key in _TASK_KEY.findall(text)}
    if first == "---" or first.startswith("{") or (len(keys) >= 2 and re.match(r"""["']?\w+["']?\s*:""", first)):
        return _task_body(text, Path.cwd())
    return Body(Spec("words", text))


def read_body(spec: str | Path, options: Options, implementation: str | Path | None = None) -> Body:
    """Read `spec`, which is a cell's body, or the path of a task or of a file that holds a body."""
    if options.name and (not options.name.isidentifier() or keyword.iskeyword(options.name)):
        raise SpecError(f"--name {options.name} is not a valid Python name. Use letters, digits and underscores.")
    if isinstance(spec, str) and not _names_a_file(spec):
        body = parse_body(spec, options)
    else:
        path = Path(os.path.expanduser(str(spec).strip()))
        path = path / "task.yaml" if os.path.isdir(path) else path
        is_task = path.suffix.lower() in (".yaml", ".yml") and not options.wrap
        text = read_text(path)
        body = _task_body(text, path.resolve().parent) if is_task else parse_body(text, options)
    return _with_implementation(body, Path(implementation)) if implementation else body


def other_bodies(body: Body) -> list[Body]:
    """A body for each tool of the cell but the last."""
    text, others = body.spec.text, []
    for name in body.tools[:-1]:
        other = Body(function_spec(text, name), tools=body.tools)
        if other.spec.form == "function":
            other = replace(other, code=text)
        elif body.code and body.spec.form == "stub":
            other = _with_code(other, body.code, "The --implementation file")
        others.append(other)
    return others


def _names_a_file(text: str) -> bool:
    line = text.strip()
    if "\n" in line or len(line) > 1000 or not line.lower().endswith((".yaml", ".yml", ".py")):
        return False
    return " " not in line or os.path.isfile(os.path.expanduser(line))


def _with_implementation(body: Body, path: Path) -> Body:
    if body.spec.form not in ("task", "stub"):
        raise SpecError("--implementation goes with a task or a stub. Remove it, or give one of those.")
    return _with_code(body, read_text(path), str(path))


def _with_code(body: Body, code: str, where: str) -> Body:
    written = function_spec(code, body.spec.name)
    if written.name != body.spec.name or written.form == "stub":
        raise SpecError(f"{where} does not implement `{body.spec.name}`. Define that function in it.")
    return replace(body, code=code)
