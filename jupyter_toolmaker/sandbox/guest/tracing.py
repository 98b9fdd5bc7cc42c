"""Which of the repository's code a call runs: its Python functions, its compiled modules and its programs.

A call's Python subprocesses load this file too, as their `sitecustomize`. All of them append to one file.
"""

import atexit
import base64
import contextlib
import csv
import hashlib
import importlib.machinery
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from typing import Any, Dict, Iterator, List, Set

# Tracing slows a call, so it stops once it has seen enough.
_ENOUGH_FUNCTIONS = 40
_ENOUGH_SECONDS = 5


def _is_importing(frame: Any) -> bool:
    if sys.version_info[0] > 2:
        return bool(frame.f_code.co_filename.startswith("<frozen importlib"))
    name = frame.f_globals.get("__name__")
    imported = name in sys.modules and name not in ("__main__", "__tool__", "<run_path>")
    return bool(imported and frame.f_code.co_name == "<module>" and not frame.f_code.co_filename.startswith("<"))


class Tracer:
    def __init__(self) -> None:
        self.path, self.root = os.environ["TOOLMAKER_TRACE"], os.path.realpath(os.environ["TOOLMAKER_TRACE_ROOT"])
        self.files: Dict[str, str] = {}
        self.seen: Set[Any] = set()
        self.begun = time.monotonic()
        self.installed: Dict[str, Any] = {}
        # The list of the project's files as it was installed. A copy from elsewhere has other hashes.
        record = os.path.join(sys.prefix, ".toolmaker-record")
        if os.path.exists(record):
            with open(record, encoding=None if sys.version_info[0] == 2 else "utf-8") as file:
                site = file.readline().strip()
                self.installed = {os.path.realpath(os.path.join(site, row[0])): row for row in csv.reader(file) if row}

    def name_of(self, path: str) -> str:
        """The file's name in the repository or its installed project, or "" if it belongs to neither."""
        if path not in self.files:
            name, _, cell = path.partition("#cell")
            real, self.files[path] = os.path.realpath(name), ""
            if real.startswith(self.root + os.sep) and os.path.isfile(real):
                self.files[path] = os.path.relpath(real, self.root) + ("#cell" + cell if cell else "")
            elif real in self.installed:
                with open(real, "rb") as file:
                    digest = base64.urlsafe_b64encode(hashlib.sha256(file.read()).digest()).decode().rstrip("=")
                if self.installed[real][1] == "sha256=" + digest:
                    self.files[path] = "installed:" + self.installed[real][0].replace("../", "")
        return self.files[path]

    def note(self, kind: str, file: str, line: int = 0, name: str = "") -> None:
        if file and (kind, file, line, name) not in self.seen:
            self.seen.add((kind, file, line, name))
            with open(self.path, "a") as log:
                log.write(json.dumps([kind, file, line, name]) + "\n")

    def on_call(self, frame: Any, event: str, argument: Any) -> None:
        code = frame.f_code
        if self.seen and (len(self.seen) >= _ENOUGH_FUNCTIONS or time.monotonic() - self.begun > _ENOUGH_SECONDS):
            sys.settrace(None)
            return
        file = self.name_of(code.co_filename)
        script = code.co_name == "<module>"
        if (
            not file
            or (code.co_name.startswith("<") and not script)
            or ("python", file, code.co_firstlineno, code.co_name) in self.seen
        ):
            return
        if not script and not code.co_flags & inspect.CO_OPTIMIZED:  # the body of a class
            return
        # Being imported is not being used, and neither is having a notebook's definitions loaded.
        if script and frame.f_globals.get("__definitions_only__"):
            return
        while frame:
            if _is_importing(frame):
                return
            frame = frame.f_back
        self.note("python", file, code.co_firstlineno, code.co_name)

    def on_command(self, command: Any, folder: Any = None) -> None:
        text = " ".join(map(str, command)) if isinstance(command, (list, tuple)) else str(command)
        words, programs = re.findall(r"[^\s;&|<>()'\"]+", text), set(os.listdir(self.root))
        moved = [os.path.join(str(folder or "."), after) for before, after in zip(words, words[1:]) if before == "cd"]
        for word in words[:200]:
            for path in [shutil.which(word)] + [os.path.join(base, word) for base in [str(folder or "."), *moved]]:
                if not (path and os.path.isfile(path)):
                    continue
                if os.access(path, os.X_OK) or re.search(r"\.(r|sh|pl|jar)$", path.lower()):
                    self.note("program", self.name_of(path))
        if "DESCRIPTION" in programs and re.search(r"\bR(script)?\b", text):
            with open(os.path.join(self.root, "DESCRIPTION"), errors="replace") as file:
                package = re.findall(r"(?m)^Package:\s*(\S+)", file.read())
            self.note("r", "DESCRIPTION", 0, "".join(package[:1]))

    def start(self) -> Any:
        """Start tracing. Returns the original `Popen.__init__` and `os.system`, to be restored afterwards."""
        popen, system = subprocess.Popen.__init__, os.system

        def traced_popen(process: Any, args: Any, *rest: Any, **options: Any) -> None:
            self.on_command(args, options.get("cwd"))
            popen(process, args, *rest, **options)

        def traced_system(command: Any) -> int:
            self.on_command(command)
            return system(command)

        subprocess.Popen.__init__, os.system = traced_popen, traced_system  # type: ignore[method-assign,assignment]
        threading.settrace(self.on_call)
        sys.settrace(self.on_call)
        return popen, system

    @contextlib.contextmanager
    def tracing(self) -> Iterator[None]:
        """Trace one call of the tool, and not the code that an example runs around it."""
        before = self.start()
        try:
            yield
        finally:
            sys.settrace(None)
            subprocess.Popen.__init__, os.system = before  # type: ignore[method-assign]

    def findings(self, names: Set[str]) -> List[Any]:
        """List what ran. Compiled code cannot be traced, so it counts if loaded and among the tool's `names`."""
        extensions = set()
        for module in list(sys.modules.values()):
            path = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(path, str) and path.endswith(tuple(importlib.machinery.EXTENSION_SUFFIXES)):
                extensions.add(os.path.realpath(path))
                for name in sorted(names & set(vars(module))) if self.name_of(path) else ():
                    if callable(getattr(module, name)):
                        self.note("compiled", self.name_of(path), 0, name)
        if os.path.exists("/proc/self/maps"):
            with open("/proc/self/maps") as maps:
                for path in {line.split(None, 5)[-1].strip() for line in maps if ".so" in line} - extensions:
                    self.note("compiled", self.name_of(path) if "CDLL" in names or "cdll" in names else "")
        if not os.path.exists(self.path):
            return []
        with open(self.path) as log:
            return [json.loads(line) for line in log][:200]


def prepare(source: str, root: str) -> Tracer:
    """Make a tracer, and have Python subprocesses trace themselves too. `source` is the text of this file."""
    folder = os.path.join(os.environ["TMPDIR"], ".trace")
    os.mkdir(folder)
    with open(os.path.join(folder, "sitecustomize.py"), "w", encoding="utf-8") as file:
        file.write(source)
    for name, module in list(sys.modules.items()):  # on an old Python, `source` is a translation that needs these
        if name.startswith("_toolmaker_backports") and module:
            path = os.path.join(folder, name.partition(".")[0], (name.partition(".")[2] or "__init__") + ".py")
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "w", encoding="utf-8") as file:
                file.write(module.__source__)
    os.environ.update(TOOLMAKER_TRACE=os.path.join(folder, "seen"), TOOLMAKER_TRACE_ROOT=root)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
    return Tracer()


if __name__ == "sitecustomize":
    Tracer().start()
    atexit.register(sys.settrace, None)  # Python 2 would go on tracing while it empties this module
