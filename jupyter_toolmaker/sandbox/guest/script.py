"""Runs the code of a solve, in which each tool is a function that calls back to the host."""

import ast
import os
import shutil
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any, Callable, Dict

from . import changes, codec
from .channel import CallbackError, Channel
from .script_handles import ScriptHandle, refer
from .tool_code import Fields, remember

_LONGEST_ERROR = 20_000


class ToolError(Exception):
    pass


class _NoAttribute(ToolError, AttributeError):
    pass


def _content(value: Any) -> bytes:
    encoder = codec.Encoder()
    encoder.refer = refer
    return b"".join(codec.pack({"": value}, encoder))


def _take_changes(given: Any, now: Any) -> None:
    """Apply a tool's in-place changes to the object that the script passed."""
    if isinstance(given, tuple):
        for pair in zip(given, now):
            _take_changes(*pair)
    elif not isinstance(given, (str, os.PathLike)) and _content(given) != _content(now):
        changes.update(given, now, [])


class _Tools:
    def __init__(self, channel: Channel) -> None:
        self._channel, self.folder = channel, Path(os.environ["TOOLMAKER_OUTPUT"]).resolve()
        self._handles: Dict[int, ScriptHandle] = {}

    def _input(self, path: Path) -> str:
        """The path under /mount of one of the user's files, or "". Without mounts, inputs are links to elsewhere."""
        area = Path(os.environ["TOOLMAKER_INPUT"])
        for granted in area.glob("*/*"):
            if granted.resolve() in (path, *path.parents):
                return str("/mount/input" / granted.relative_to(area) / path.relative_to(granted.resolve()))
        return ""

    def _placed(self, value: Any, role: str, files: Dict[str, bytes]) -> Any:
        """Rewrite the paths in a value as the tool will see them, and add the script's own files to `files`."""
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

    def _handle(self, number: int) -> ScriptHandle:
        def ask(action: str, args: Any, kwargs: Dict[str, Any]) -> Any:
            return self._call({"action": action}, {}, args, kwargs)

        return self._handles.setdefault(number, ScriptHandle(number, ask))

    def _call(self, what: Dict[str, str], roles: Dict[str, str], args: Any, kwargs: Dict[str, Any]) -> Any:
        """Have the host call a "tool", or take an "action" on a handle."""
        files: Dict[str, bytes] = {}
        in_order = [*roles.values(), *[""] * len(args)]
        placed = [self._placed(value, role, files) for value, role in zip(args, in_order)]
        named = {key: self._placed(value, roles.get(key, ""), files) for key, value in kwargs.items()}
        try:
            asked = dict(what, args=placed, kwargs=named, files=files)
            reply = self._channel.callback("tool", asked, refer, self._handle)
        except CallbackError as error:
            raise (_NoAttribute if what.get("action") == "attribute" else ToolError)(str(error)) from None
        for file, content in reply["files"].items():
            (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / file).write_bytes(content)
        for note in reply["notes"]:
            print(f"{what.get('tool', 'A handle')}: {note}")
        for given, now in zip([*args, *kwargs.values()], [*reply.get("args", ()), *reply.get("kwargs", {}).values()]):
            _take_changes(given, now)
        return reply["result"]

    def tool(self, name: str, roles: Dict[str, str]) -> Callable[..., Any]:
        return lambda *args, **kwargs: self._call({"tool": name}, roles, args, kwargs)


def _copy_on_write(links: Dict[str, str]) -> None:
    """A question may name a file to write that exists already. The code then gets a file of its own in place of the link."""

    def before(event: str, arguments: Any) -> None:
        if event != "open" or isinstance(arguments[0], int) or not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if path in links and os.path.islink(path) and os.path.isfile(path):
            os.unlink(path)
            if not arguments[2] & os.O_TRUNC:
                shutil.copyfile(links[path], path)

    sys.addaudithook(before)  # a solve runs on the kernel's version of Python, which has this


def _with_user_files(tree: ast.AST, files: Dict[str, str]) -> None:
    """Make each file open under the name that the user wrote, by a link or by rewriting the path in the code."""
    links = {}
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
            links[os.path.abspath(name)] = inside
    if links:
        _copy_on_write(links)


def run(request: Fields, channel: Channel) -> Fields:
    tools = _Tools(channel)
    os.lstat = getattr(os.lstat, "__wrapped__", os.lstat)  # an input is known here by where its link leads
    tempfile.tempdir = tempfile.mkdtemp(prefix=".scratch", dir=tools.folder)  # so that a tool can be handed such a file
    namespace: Fields = {name: tools.tool(name, roles) for name, roles in request["tools"].items()}
    namespace.update(request["variables"], __name__="__main__")
    try:
        namespace.update({name: namespace[name]() for name in request["modules"]})
        tree = ast.parse(request["code"], remember(request["code"], "<code>"))
        _with_user_files(tree, request["files"])
        exec(compile(tree, "<code>", "exec"), namespace)
        encoder = codec.Encoder()
        encoder.libraries = request["libraries"]
        encoder.encode(namespace.get("answer"), "`answer`")
    except BaseException as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<code>"]
        text = "".join([*traceback.format_list(frames), *traceback.format_exception_only(type(error), error)])
        return {"error": {"kind": type(error).__name__, "message": "", "traceback": text[-_LONGEST_ERROR:]}}
    return {"answered": "answer" in namespace, "answer": namespace.get("answer")}
