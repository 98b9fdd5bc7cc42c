"""The share of a published tutorial's statements that give the native result, after one added line: `%importtool`.

    python benchmarks/tutorials/run.py [--files FOLDER] [--verbose] [NAME ...]

Each statement runs as a cell of IPython with today's libraries, and natively in the package's old environment. Compared
are its value, what it prints, and afterwards every variable that it names; or else the class of its exception. Imports
are run and not counted. `--files` has the tutorials that would otherwise be downloaded.
"""

import argparse
import ast
import doctest
import io
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import describing
import requests
import yaml
from IPython.core.interactiveshell import InteractiveShell

from jupyter_toolmaker import load
from jupyter_toolmaker.calling.handles import Handle
from jupyter_toolmaker.calling.runner import context_for
from jupyter_toolmaker.core.record import Record
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.sandbox.output import Log
from jupyter_toolmaker.sandbox.protocol import Mount
from jupyter_toolmaker.sandbox.session import Session
from jupyter_toolmaker.sources.fetch import Sources

HERE = Path(__file__).resolve().parent
_DIRECTIVE = re.compile(r"(?m)^( *)\.\. ipython:: python\n((?:\1 +.*\n|\s*\n)+)")


def pieces_of(name: str, text: str) -> list[str]:
    if name.endswith(".ipynb"):
        return ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    if name.endswith(".py"):
        return [text]
    blocks = [textwrap.dedent(re.sub(r"(?m)^ *(:\w+:|@).*$", "", body)) for _, body in _DIRECTIVE.findall(text)]
    return blocks or [
        example.source for example in doctest.DocTestParser().get_examples(re.sub(r"# *doctest:.*", "", text))
    ]


def statements_of(name: str, text: str) -> list[tuple[str, list[str]]]:
    """Each statement at the top level, and the names in it. Magics and shell commands are left out."""
    trees = (ast.parse(re.sub(r"(?m)^[%!].*$", "", piece)) for piece in pieces_of(name, text))
    return [
        (
            ast.unparse(node),
            sorted({inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)} - {"print", "_"}),
        )
        for tree in trees
        for node in tree.body
    ]


def natively(record: Record, statements: list[tuple[str, list[str]]], folder: Path) -> list[list[str]]:
    (folder / "statements.json").write_text(json.dumps(statements))
    with closing(Session(context_for(record, current_settings(), None), record.lock)) as session:
        session.grant([Mount(HERE, "input", "code"), Mount(folder / "statements.json", "input", "statements.json")])
        command = 'cd "$TOOLMAKER_OUTPUT"; python "$TOOLMAKER_INPUT"/{code/natively.py,statements.json} results.json'
        if not (done := session.shell(command, Log(), 3600)).ok:
            raise SystemExit(done.output[-3000:])
        session.collect(folder, ["results.json"])
    return list(json.loads((folder / "results.json").read_text()))


def describe_handles_in_the_sandbox(tool: Any) -> None:
    source = (HERE / "describing.py").read_text() + "\nas_json = lambda *given: json.dumps(describe(*given))"
    evaluate = tool._runner.look_up("builtins", tool._options).eval
    remote = evaluate("(lambda own: exec(source, own) or own['as_json'])({})", {"source": source})
    describing.handle_described = lambda value, depth: isinstance(value, Handle) and remote(value, depth)


def through_handles(shell: InteractiveShell, statements: list[tuple[str, list[str]]]) -> list[list[str]]:
    printed, results = list[Any](), []
    shell.user_ns["print"] = lambda *values, **_: printed.extend(values)
    shell.run_cell("__import__('random').seed(0); __import__('numpy').random.seed(0)")
    for text, names in statements:
        printed.clear()
        ran = shell.run_cell(text, store_history=True)
        if error := ran.error_in_exec or ran.error_before_exec:
            results.append(["raised", type(error).__name__, str(error)[:600]])
        else:
            results.append(["gave", describing.seen(ran.result, printed, names, shell.user_ns)])
    return results


def difference(one: Any, other: Any) -> str:
    if isinstance(one, dict) and isinstance(other, dict):
        one, other = sorted(one.items()), sorted(other.items())
    if isinstance(one, list | tuple) and isinstance(other, list | tuple) and len(one) == len(other):
        return next(filter(None, map(difference, one, other)), "")
    numbers = isinstance(one, int | float) and isinstance(other, int | float)
    same = (
        math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-12) or (one != one and other != other)
        if numbers
        else one == other
    )
    return "" if same else f"natively {str(one)[:300]}, and here {str(other)[:300]}"


def differs(native: list[str], ours: list[str]) -> str:
    if native[0] == ours[0] == "gave":
        return difference(json.loads(native[1]), json.loads(ours[1]))
    return "" if native[:2] == ours[:2] else f"natively it {' '.join(native)[:200]}, and here it {' '.join(ours)[:700]}"


def measure(release: str, entry: dict[str, str], files: Path | None, verbose: bool) -> None:
    """Print a row."""
    shell, name, folder = InteractiveShell.instance(), entry["file"], Path.cwd()
    shell.run_line_magic("load_ext", "jupyter_toolmaker")
    with redirect_stdout(sys.stderr if verbose else io.StringIO()):
        shell.run_line_magic("importtool", f"pypi:{release} {entry['modules']}")
    tool = load(re.split(r"\W", entry["modules"])[0])
    if "://" not in name:
        tree = Sources.of(current_settings(), lambda _: None).tree(tool.record.lock.source)
        text = (tree / name).read_text()
    else:
        text = (files / name.rpartition("/")[2]).read_text() if files else requests.get(name, timeout=60).text
    statements, start = statements_of(".py", entry.get("before", "")) + statements_of(name, text), time.monotonic()
    native, between = natively(tool.record, statements, folder), time.monotonic()
    describe_handles_in_the_sandbox(tool)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        ours = through_handles(shell, statements)
    seconds = f"{between - start:.0f} | {time.monotonic() - between:.0f}"
    rows = [(text, *pair) for (text, _), *pair in zip(statements, native, ours, strict=True)]
    counted = [row for row in rows if not re.match(r"(import|from) ", row[0])]
    shares = (
        f"{sum(not differs(*row[1:]) for row in part)} of {len(part)}"
        for part in ([row for row in counted if row[1][0] == outcome] for outcome in ("gave", "raised"))
    )
    print(f"| {release} | {entry['field']} | {' | '.join(shares)} | {seconds} |", flush=True)
    for text, *pair in rows:
        if (why := differs(*pair)) or (verbose and pair[0][0] == "raised"):
            print(f"    {text[:150]!r}: {why or 'both raise ' + ' '.join(pair[0][1:])}", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--files", type=Path)
    parser.add_argument("--verbose", action="store_true")
    given, entries = parser.parse_args(), yaml.safe_load((HERE / "tutorials.yaml").read_text())
    chosen = [release for release in entries if not given.names or release.partition("==")[0] in given.names]
    files = given.files and given.files.resolve()
    if len(chosen) != 1:  # each in its own shell
        print(
            "| Release | Field | Give the native result | Raise as natively | Native, s | Here, s |\n|---|---|---|---|---|---|",
            flush=True,
        )
        options = [*(["--files", str(files)] if files else []), *(["--verbose"] if given.verbose else [])]
        return max(
            subprocess.run([sys.executable, __file__, one.partition("==")[0], *options]).returncode for one in chosen
        )
    os.environ["TOOLMAKER_AUTHORS_SECONDS"] = "0"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        measure(chosen[0], entries[chosen[0]], files, given.verbose)
    return 0


if __name__ == "__main__":
    sys.exit(main())
