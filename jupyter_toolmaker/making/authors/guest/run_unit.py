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
import sys
import traceback
import zipfile
from typing import Any, Dict, List

FOLDER, SECONDS = sys.argv[1], int(sys.argv[2])
REPOSITORY = os.environ["TOOLMAKER_REPO"]
_report = os.fdopen(os.dup(1), "w")
_LONGEST = 20000


class TooSlow(Exception):
    pass


def _too_slow(*_: Any) -> None:
    raise TooSlow("it takes more than {} s".format(SECONDS))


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
        signal.alarm(SECONDS)
        try:
            _execute(_without_magics(code) if cell else code, names, cell)
            got = "".join(captured.parts)
        except BaseException:
            state, got, broken = "raised", _last_error(), "an earlier part failed"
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
        snippets = [{"where": "{}, example {}".format(test.name, n), "code": e.source, "want": e.want} for n, e in enumerate(examples, 1)]  # fmt: skip
        run_snippets(snippets, dict(_customary(), **test.globs))


def _reason(report: Any) -> Any:
    try:
        return _text(str(report.longrepr or ""))
    except UnicodeError:
        return type(b"".decode())(report.longrepr)


class Listener(object):
    """A plug-in for pytest 3 and later."""

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            tell(item.nodeid, "found")

    def pytest_runtest_setup(self, item: Any) -> None:
        signal.alarm(SECONDS)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "teardown":
            signal.alarm(0)
        elif report.skipped or report.failed or report.when == "call":
            self._tell(report, "skipped" if report.skipped or report.when != "call" else report.outcome)

    def pytest_collectstart(self, collector: Any) -> None:
        self._file = str(getattr(collector, "path", None) or collector.fspath)

    def pytest_collectreport(self, report: Any) -> None:
        """A file may be a plain script, whose assertions run as it is imported."""
        if report.failed:
            self._tell(
                report, "failed" if re.search(r"(?m)^E +(assert|AssertionError)", _reason(report)) else "skipped"
            )
        elif report.passed and not report.result and report.nodeid.endswith(".py") and os.path.isfile(self._file):
            with open(self._file, "rb") as file:
                if re.search(r"(?m)^[\w.]*assert", _text(file.read())):
                    self._tell(report, "passed")

    def _tell(self, report: Any, state: str) -> None:
        text = _reason(report)
        lines = re.findall(r"(?m)^E +(.*\S)", text) or text.strip().splitlines()[-1:]
        tell(report.nodeid, state, "its authors skip it" if report.skipped else "\n".join(lines[:12]))


def _beside_the_package(file: str, packages: List[Any]) -> str:
    """A test inside a package must test the package that the tool imports, which may be an installed copy."""
    for package in packages:
        top, found, rest = ("/" + file).partition("/" + package.__name__ + "/")
        inner = re.match(r"((?:\w+/)*)(tests?)/", rest)
        if found and inner:  # The source's own folder of tests also has their data.
            parent = importlib.import_module((package.__name__ + "/" + inner.group(1)).strip("/").replace("/", "."))
            parent.__path__.insert(0, REPOSITORY + top + found + inner.group(1))
            try:
                importlib.import_module(parent.__name__ + "." + inner.group(2))
            except Exception:  # pytest will say why, if it matters
                pass
            del parent.__path__[0]
        elif found and os.path.exists(os.path.join(package.__path__[0], rest)):
            return str(os.path.join(package.__path__[0], rest))
        elif found:
            package.__path__.append(REPOSITORY + top + found)
    return file


def run_tests(files: List[str], names: List[str]) -> None:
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
    files = [_beside_the_package(file, [p for p in packages if hasattr(p, "__path__")]) for file in files]
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PY_IGNORE_IMPORTMISMATCH="1")
    options = ["-p", "no:cacheprovider", "-o", "addopts=", "--tb=short", "--continue-on-collection-errors"]
    for more in ([], ["--noconftest"]):  # An old conftest.py may need a pytest that is long gone.
        status = importlib.import_module("pytest").main(options + more + files, [Listener()])
        if status in (0, 1, 5):  # all passed, some failed, or there were none
            return
    tell("the tests", "skipped", "pytest cannot start them")


def main() -> None:
    with open(os.path.join(FOLDER, "unit.json")) as file:
        unit, packages = json.load(file)
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    del sys.path[0], sys.argv[1:]
    signal.signal(signal.SIGALRM, _too_slow)
    files = [name if isinstance(name, str) else name.encode("utf-8") for name in unit["files"]]
    if unit["kind"] == "tests":
        run_tests(files, packages)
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
