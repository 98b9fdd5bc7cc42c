"""Runs a model's code, in which each tool is a function that asks the host. It lies beside a copy of the worker's files."""

import ast
import linecache
import os
import sys
import tempfile
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Dict

if TYPE_CHECKING:
    from ...sandbox.guest import changes, codec
else:
    from _toolmaker import changes, codec

_LONGEST_OUTPUT = 20_000


class ToolError(Exception):
    pass


def _take_changes(given: Any, now: Any) -> None:
    """Make what a tool did to an argument hold for the code's own object."""
    if isinstance(given, tuple):
        for pair in zip(given, now):
            _take_changes(*pair)
    elif not isinstance(given, (str, os.PathLike)) and codec.packed({"": given}) != codec.packed({"": now}):
        changes.update(given, now, [])


class Host:
    def __init__(self) -> None:
        self._in, self._out = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb")
        self.folder = Path(os.environ["TOOLMAKER_OUTPUT"]).resolve()

    def hear(self) -> Dict[str, Any]:
        return codec.unpack(*codec.receive(self._in))

    def say(self, **fields: Any) -> None:
        self._out.writelines(codec.pack(fields, encoder=codec.Encoder(exact="tool" in fields)))
        self._out.flush()

    def _input(self, path: Path) -> str:
        """The name under /mount of one of her files. Where a sandbox cannot mount, its inputs are links to elsewhere."""
        area = Path(os.environ["TOOLMAKER_INPUT"])
        for granted in area.glob("*/*"):
            if granted.resolve() in (path, *path.parents):
                return str("/mount/input" / granted.relative_to(area) / path.relative_to(granted.resolve()))
        return ""

    def _placed(self, value: Any, role: str, files: Dict[str, bytes]) -> Any:
        """The value with its paths as the tool will see them. The files that this code wrote go along."""
        if type(value) in (list, tuple):
            return type(value)(self._placed(item, role, files) for item in value)
        if type(value) is dict:
            return {key: self._placed(item, role, files) for key, item in value.items()}
        text = os.fspath(value) if isinstance(value, (str, os.PathLike)) else ""
        named = role or not isinstance(value, str)
        if not 0 < len(text) < 1024 or "\n" in text or "\0" in text or not (named or "." in text or "/" in text):
            return value
        path, kind = Path(os.path.realpath(text)), str if isinstance(value, str) else Path
        here = self.folder in path.parents
        if role != "output" and os.path.exists(path) and self._input(path):
            return kind(self._input(path))
        if role != "output" and os.path.exists(path) and here:
            for file in (file for file in (path, *path.rglob("*")) if file.is_file()):
                files[str(file.relative_to(self.folder))] = file.read_bytes()
            return kind(f"/mount/input/work/{path.relative_to(self.folder)}")
        return kind(f"/mount/output/{path.relative_to(self.folder) if here else path.name}") if named else value

    def tool(self, name: str, roles: Dict[str, str]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            files: Dict[str, bytes] = {}
            in_order = [*roles.values(), *[""] * len(args)]
            placed = [self._placed(value, role, files) for value, role in zip(args, in_order)]
            named = {key: self._placed(value, roles.get(key, ""), files) for key, value in kwargs.items()}
            self.say(tool=name, args=placed, kwargs=named, files=files)
            reply = self.hear()
            if "error" in reply:
                raise ToolError(reply["error"])
            for file, content in reply["files"].items():
                (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / file).write_bytes(content)
            for note in reply["notes"]:
                print(f"{name}: {note}")
            for given, now in zip(
                [*args, *kwargs.values()], [*reply.get("args", ()), *reply.get("kwargs", {}).values()]
            ):
                _take_changes(given, now)
            return reply["result"]

        return call


def _with_user_files(tree: ast.AST, files: Dict[str, str]) -> None:
    """Let each file open under the name that she wrote: by a link if that is below the working folder."""
    for name, inside in sorted(files.items()):
        if os.path.isabs(name) or name.startswith("~") or ".." in Path(name).parts:
            for node in ast.walk(tree):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    rest = node.value[len(name.rstrip("/")) :]
                    if node.value.startswith(name.rstrip("/")) and rest[:1] in ("", "/"):
                        node.value = inside + rest
        elif not os.path.lexists(name):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).symlink_to(inside)


def main() -> None:
    host, log = Host(), tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    request = host.hear()
    os.chdir(host.folder)
    tempfile.tempdir = tempfile.mkdtemp(prefix=".scratch", dir=host.folder)  # so that a tool can be handed such a file
    namespace: Dict[str, Any] = {name: host.tool(name, roles) for name, roles in request["tools"].items()}
    namespace.update(request["variables"], __name__="__main__")
    linecache.cache["<code>"] = (0, None, request["code"].splitlines(True), "<code>")
    ending: Dict[str, Any] = {}
    try:
        tree = ast.parse(request["code"], "<code>")
        _with_user_files(tree, request["files"])
        exec(compile(tree, "<code>", "exec"), namespace)
        if "answer" in namespace:
            codec.Encoder().encode(namespace["answer"], "`answer`")
            ending["answer"] = namespace["answer"]
    except BaseException as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<code>"]
        lines = [*traceback.format_list(frames), *traceback.format_exception_only(type(error), error)]
        ending = {"kind": type(error).__name__, "error": "".join(lines)[-_LONGEST_OUTPUT:]}
    sys.stdout.flush()
    log.seek(0)
    host.say(printed=log.read(_LONGEST_OUTPUT).decode(errors="replace"), **ending)
    os._exit(0)


if __name__ == "__main__":
    main()
