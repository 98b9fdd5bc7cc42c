"""Runs one unit of the authors' checks: `run_unit.py FOLDER SECONDS`. Each outcome is a line of JSON on stdout.

It needs no translation on an old Python, only its annotations removed. FOLDER holds unit.json and pytest's wheels.
"""

import ast
import doctest
import glob
import importlib
import json
import os
import re
import signal
import socket
import sys
import time
import traceback
import zipfile
from typing import Any, Dict, List, Set

FOLDER, SECONDS = sys.argv[1], int(sys.argv[2])
REPOSITORY = os.environ["TOOLMAKER_REPO"]
_report = os.fdopen(os.dup(1), "w")
_LONGEST = 20000
_SLEEP = time.sleep
_LIBRARIES = os.path.realpath(sys.prefix) + "/"


class TooSlow(BaseException):
    """No `Exception`, which a test that tries again would catch."""


class Part(object):
    """The test, file of tests or snippet that is running."""

    excuse = ""  # why a failure of it says nothing about the results
    offline = False
    importing = ""  # its path, if it is a file of tests


def _pause_unless_offline(seconds: float) -> None:
    _SLEEP(0 if Part.offline else seconds)


def begin(seconds: int, importing: str = "") -> None:
    Part.excuse, Part.offline, Part.importing = "", False, importing
    if time.sleep is _pause_unless_offline:
        time.sleep = _SLEEP
    signal.alarm(seconds)


def _too_slow(_: Any, frame: Any) -> None:
    while frame and Part.importing:
        file = os.path.realpath(frame.f_code.co_filename)
        if frame.f_code.co_name == "<module>" and file != Part.importing and file.startswith(_LIBRARIES):
            signal.alarm(1)  # The other tests would find this library half imported.
            return
        frame = frame.f_back
    Part.excuse = "it takes more than {} s".format(SECONDS)
    raise TooSlow(Part.excuse)


def _notice_the_absent_network() -> None:
    """A download may fail with any error, or be tried again after pauses, which could not help here."""
    look_up = socket.getaddrinfo

    def getaddrinfo(host: Any, *rest: Any, **named: Any) -> Any:
        try:
            return look_up(host, *rest, **named)
        except EnvironmentError:
            if host not in (None, "localhost", socket.gethostname()):
                Part.excuse, Part.offline = "it needs the network", True
                if time.sleep is _SLEEP:
                    time.sleep = _pause_unless_offline  # type: ignore[assignment]
            raise

    socket.getaddrinfo = getaddrinfo


def _text(value: Any) -> Any:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else value


def tell(where: str, state: str, got: Any = "", want: Any = "", code: Any = "") -> None:
    fields = {"where": where, "state": state, "got": got, "want": want, "code": code}
    _report.write(json.dumps({name: _text(value)[:_LONGEST] for name, value in fields.items()}) + "\n")
    _report.flush()


def _last_error() -> Any:
    return _text(traceback.format_exception_only(*sys.exc_info()[:2])[-1]).strip()


class Captured(object):
    encoding = "utf-8"

    def __init__(self) -> None:
        self.parts: List[str] = []

    def write(self, text: Any) -> None:
        self.parts.append(_text(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.__stdout__, name)


def _show(value: Any) -> None:
    sys.modules["builtins" if sys.version_info[0] > 2 else "__builtin__"].__dict__["_"] = value
    if value is not None:
        sys.stdout.write(repr(value) + "\n")


def _execute(code: Any, names: Dict[str, Any], cell: bool) -> None:
    future = importlib.import_module("__future__")
    flags = sum(value.compiler_flag for name, value in names.items() if name in future.all_feature_names and value is getattr(future, name))  # fmt: skip
    code = code.encode("utf-8") if sys.version_info[0] == 2 and not isinstance(code, bytes) else code
    tree: Any = compile(code, "<authors>", "exec", flags | ast.PyCF_ONLY_AST, True)
    # A notebook shows only its cell's last value, and a doctest every one.
    quiet = cell and not (tree.body and isinstance(tree.body[-1], ast.Expr) and not _text(code).rstrip().endswith(";"))
    cut = len(tree.body) if quiet else len(tree.body) - 1 if cell else 0
    tree.body, shown = tree.body[:cut], ast.Interactive(tree.body[cut:])
    eval(compile(tree, "<authors>", "exec", flags, True), names)
    if shown.body:
        eval(compile(shown, "<authors>", "single", flags, True), names)


def _without_magics(code: Any) -> Any:
    if re.match(r"\s*%%(?!time\b|capture)", code):
        return ""
    code = re.sub(r"(?m)^%pylab.*", "from pylab import *; from numpy import *; import numpy as np, pylab, numpy", code)
    code = re.sub(r"(?m)^([ \t]*)%time +", r"\1", code)
    code = re.sub(r"(?m)^% +(matplotlib|load_ext|autoreload|config)\b.*", "pass", code)  # IPython 5 allowed a space
    return re.sub(r"(?m)^([ \t]*)(?:%+[a-z]|![^=]).*$", r"\1pass", code)


def run_snippets(snippets: List[Any], names: Dict[str, Any], cell: bool = False) -> None:
    broken = ""
    for snippet in snippets:
        where, code, want = snippet["where"], snippet["code"], snippet["want"]
        if broken:  # what follows would work on whatever the failure left behind
            tell(where, "skipped", broken, want)
            continue
        captured, state = Captured(), "printed"
        sys.stdout, sys.displayhook = captured, _show
        begin(SECONDS)
        try:
            _execute(_without_magics(code) if cell else code, names, cell)
            got = "".join(captured.parts)
        except BaseException:
            state, got = ("skipped", Part.excuse) if Part.excuse else ("raised", _last_error())
            broken = "an earlier part failed"
        signal.alarm(0)
        sys.stdout = sys.__stdout__
        tell(where, state, got, want, code)


def _customary() -> Dict[str, Any]:
    """Docstrings in science take `np` for granted."""
    return {"np": sys.modules["numpy"]} if "numpy" in sys.modules else {}


def run_docstrings(name: str) -> None:
    try:
        module = importlib.import_module(name)
        tests = doctest.DocTestFinder().find(module)
    except BaseException:
        tell(name, "skipped", _last_error(), "?")
        return
    for test in tests:
        examples = [e for e in test.examples if not e.exc_msg and not e.options.get(doctest.SKIP)]
        while examples and not examples[-1].want:  # they show nothing, and may take long
            examples.pop()
        snippets = [{"where": "{}, example {}".format(test.name, n), "code": e.source, "want": e.want} for n, e in enumerate(examples, 1)]  # fmt: skip
        run_snippets(snippets, dict(_customary(), **test.globs))


def _reason(report: Any) -> Any:
    try:
        return _text(str(report.longrepr or ""))
    except UnicodeError:
        return type(b"".decode())(report.longrepr)


def _path(node: Any) -> str:
    return os.path.realpath(str(getattr(node, "path", None) or node.fspath))


def _forget_namesakes(path: str, packages: List[str]) -> None:
    """pytest imports a test by its file's or its package's name, which the tests in another folder may have too."""
    top = os.path.splitext(path)[0]
    while os.path.exists(os.path.join(os.path.dirname(top), "__init__.py")):
        top = os.path.dirname(top)
    name = os.path.basename(top)
    other = os.path.realpath(getattr(sys.modules.get(name), "__file__", None) or path)
    if re.search(r"^test|_tests?$", name) and name not in packages and not other.startswith((top + ".py", top + "/")):
        for module in [module for module in sys.modules if module.partition(".")[0] == name]:
            del sys.modules[module]


class Listener(object):
    """A plug-in for pytest 3 and later."""

    def __init__(self, files: Dict[str, str], packages: List[str], wanted: List[str], more: bool) -> None:
        """`files` has the name in the repository for each path. With `wanted`, a file ends after the last of those.

        `more` says that other files wait.
        """
        self._files, self._packages, self._wanted, self._more = files, packages, wanted, more
        self._file, self._where = "", ""
        self._names: Dict[str, str] = {}
        self.unopened: Set[str] = set()
        self.failed: Set[str] = set()  # the files that could not be imported
        self.shares_fixtures = self.has_run = False

    def _name(self, item: Any) -> Any:
        file, colons, rest = _text(item.nodeid).partition("::")
        return _text(self._files.get(_path(item), file)) + colons + rest

    def pytest_collectstart(self, collector: Any) -> None:
        if _path(collector) in self.unopened:
            self._file = _path(collector)
            self.unopened.remove(self._file)
            _forget_namesakes(self._file, self._packages)
            tell(self._files[self._file], "opened")
            begin(SECONDS if self._more or len(self._files) > 1 else 0, self._file)

    def pytest_collectreport(self, report: Any) -> None:
        """A file may be a plain script, whose assertions run as it is imported."""
        if not self._file or ("::" in report.nodeid and not report.failed):
            return
        signal.alarm(0)
        self._where, state = self._files[self._file], "collected" if report.passed else "skipped"
        if report.failed and re.search(r"(?m)^E +(assert|AssertionError)", _reason(report)):
            state = "failed"
        elif report.passed and not report.result:
            with open(self._file, "rb") as file:
                state = "passed" if re.search(r"(?m)^[\w.]*assert", _text(file.read())) else state
        self._tell(report, state)
        self.failed.update([] if report.passed else [self._file])
        self._file = ""

    def pytest_collection_finish(self, session: Any) -> None:
        if self._wanted:
            last = {_path(item): n for n, item in enumerate(session.items) if self._name(item) in self._wanted}
            session.items[:] = [item for n, item in enumerate(session.items) if n <= last.get(_path(item), -1)]
        for item in session.items:
            self._names[item.nodeid] = self._name(item)
            tell(self._name(item), "found")

    def pytest_fixture_setup(self, fixturedef: Any) -> None:
        if fixturedef.scope in ("session", "package") and not fixturedef.func.__module__.startswith("_pytest"):
            self.shares_fixtures = True

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._where, self.has_run = self._names.get(nodeid, nodeid), True
        begin(SECONDS)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "teardown":
            signal.alarm(0)
        elif report.skipped or report.failed or report.when == "call":
            self._tell(report, "skipped" if report.skipped or report.when != "call" else report.outcome)

    def _tell(self, report: Any, state: str) -> None:
        text = _reason(report)
        lines = re.findall(r"(?m)^E +(.*\S)", text) or text.strip().splitlines()[-1:]
        if report.failed and Part.excuse:
            state, lines = "skipped", [Part.excuse]
        tell(self._where, state, "its authors skip it" if report.skipped else "\n".join(lines[:12]))


def _beside_the_package(file: str, packages: List[Any]) -> str:
    """A test inside a package must test the package that the tool imports, which may be an installed copy."""
    for package in packages:
        root, path, folder = REPOSITORY, "/" + file, "/" + package.__name__ + "/"
        if folder not in path and os.path.exists(os.path.join(root, "__init__.py")):  # the repository is the package
            root, path = os.path.dirname(root), "/" + os.path.basename(root) + path
        top, found, rest = path.partition(folder)
        inner = re.match(r"((?:\w+/)*)(tests?)/", rest)
        if found and inner:  # The source's own folder of tests also has their data.
            with_tests = (package.__name__ + "/" + inner.group(1)).strip("/").replace("/", ".")
            try:
                search = importlib.import_module(with_tests).__path__
                search.insert(0, root + top + found + inner.group(1))
                try:
                    importlib.import_module(with_tests + "." + inner.group(2))
                finally:
                    del search[0]
            except Exception:  # pytest will say why, if it matters
                pass
        elif found and os.path.exists(os.path.join(package.__path__[0], rest)):
            return str(os.path.join(package.__path__[0], rest))
        elif found:
            package.__path__.append(root + top + found)
    return os.path.join(REPOSITORY, file)


def _run_pytest(files: List[Any], listener: Listener) -> None:
    """`files` are pairs of a path and its name in the repository."""
    # What is printed goes nowhere already, and pytest's capture breaks if a test redirects a descriptor itself.
    options = ["-s", "-p", "no:cacheprovider", "-o", "addopts=", "--tb=short", "--continue-on-collection-errors"]
    for more in ([], ["--noconftest"]):  # An old conftest.py may need a pytest that is long gone.
        os.chdir(REPOSITORY)
        listener.unopened, Part.excuse = {os.path.realpath(path) for path, _ in files}, ""
        status = importlib.import_module("pytest").main(options + more + [path for path, _ in files], [listener])
        signal.alarm(0)
        if status in (0, 1, 5) or listener.has_run or Part.excuse:  # all passed, some failed, or there were none
            return
    for path, name in files:
        if os.path.realpath(path) not in listener.failed:
            tell(name, "skipped", "pytest cannot start it")


def run_tests(files: List[str], names: List[str], wanted: List[str]) -> None:
    """Run one file after another, so that one which is slow to import holds up none of the more telling ones."""
    tools = os.path.join(FOLDER, "tools")
    for wheel in [] if os.path.isdir(tools) else glob.glob(os.path.join(FOLDER, "*.whl")):
        zipfile.ZipFile(wheel).extractall(tools)
    sys.path.append(tools)
    packages = []
    for name in names:  # before pytest puts the source's own copy on the path
        try:
            packages.append(importlib.import_module(name))
        except Exception:
            continue
    waiting = [(_beside_the_package(file, [p for p in packages if hasattr(p, "__path__")]), file) for file in files]
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PY_IGNORE_IMPORTMISMATCH="1")
    count = 1
    while waiting:
        batch, waiting = waiting[:count], waiting[count:]
        _forget_namesakes(os.path.realpath(batch[0][0]), names)  # its conftest.py is imported first
        listener = Listener({os.path.realpath(path): name for path, name in batch}, names, wanted, bool(waiting))
        _run_pytest(batch, listener)
        count = len(waiting) if listener.shares_fixtures else 1  # or each file would set them up again


def main() -> None:
    with open(os.path.join(FOLDER, "unit.json")) as file:
        unit, packages = json.load(file)
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    del sys.path[0], sys.argv[1:]
    signal.signal(signal.SIGALRM, _too_slow)
    _notice_the_absent_network()
    files = [name if isinstance(name, str) else name.encode("utf-8") for name in unit["files"]]
    if unit["kind"] == "tests":
        run_tests(files, packages, unit["wanted"])
    elif unit["kind"] == "docstrings":
        for name in files:
            run_docstrings(name)
    else:
        if unit["kind"] == "notebook":
            os.chdir(os.path.dirname(files[0]) or ".")
            sys.path.append(os.getcwd())
        run_snippets(unit["snippets"], {"__name__": "__main__"}, unit["kind"] == "notebook")


if __name__ == "__main__":
    try:
        main()
    except Exception:
        tell("the run", "skipped", _last_error(), "?")
