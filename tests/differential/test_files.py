"""Generated sequences of calls on one folder, natively and then through a tool, must give the same results and leave the same files."""

import json
import os
import random
import shutil
import sqlite3
import warnings
from collections import OrderedDict
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
from support.repositories import write

from jupyter_toolmaker.errors import ToolError, ToolWarning

QUICK = ["bubblewrap-new", "landlock-new"]
CODE = """
def run(action, given=None, output_path=None):
    import filing
    return getattr(filing, action)(given, output_path)
"""
NATIVE = "from collections import OrderedDict\nfrom pathlib import Path\n" + CODE
FILES = ["log.csv", "store/a.txt", "store/deep/c.txt", "alias.txt", "../outside/far.txt", "shortcut/b.txt", "é 1.csv"]
WRITTEN = ["log.csv", "new.txt", "results/run.txt", "alias.txt", "store/made.txt", "../outside/made.txt", "twin.txt"]
FOLDERS = ["results", "fresh", "shelf", "store/made", "../outside/results"]
ON_A_FILE = "overwrite append append edit list_paths write_script leave_open leave_open_in_c leave_compressing write_from_a_thread write_beside remove fail"
ON_A_FOLDER = "number number number furnish furnish rotate start_over"


@contextmanager
def laid_out(top):
    """The user's folders, with a database whose rows are committed but still in its log."""
    shutil.rmtree(top, ignore_errors=True)
    names = [
        "log.csv",
        "é 1.csv",
        "store/a.txt",
        "store/b.txt",
        "store/deep/c.txt",
        "results/run.txt",
        "raw/d.txt",
        "raw/e.txt",
    ]
    write(
        top,
        {f"work/{name}": f"In {name}\n" for name in names} | {"outside/far.txt": "Far\n", "outside/kept/0.txt": "0"},
    )
    os.chdir(top / "work")
    links = {"alias.txt": "raw/d.txt", "shortcut": "store", "shelf": "../outside/kept", "linked/d.txt": "../raw/d.txt"}
    links |= {"linked/e.txt": top / "work/raw/e.txt", "linked/more": "../store/deep", "linked/same.txt": "own.txt"}
    write("linked", {"own.txt": "Own\n"})
    for name, target in links.items():
        os.symlink(target, name)
    os.link("é 1.csv", "twin.txt")
    with closing(sqlite3.connect("rows.db", isolation_level=None)) as database:
        database.executescript("create table rows (n); insert into rows values (1); pragma journal_mode = wal")
        database.execute("insert into rows values (10)")
        yield


def state(top):
    def entry(path):
        if path.is_symlink():
            return "link", os.readlink(path)
        return "folder" if path.is_dir() else (path.read_bytes(), oct(path.stat().st_mode))

    return {str(path.relative_to(top)): entry(path) for path in top.rglob("*") if not path.name.startswith("rows.db")}


def calls(seed, work, own_paths):
    draw = random.Random(seed)

    def spelled(names, typed=True):
        name = draw.choice(names)
        forms = [name, name, f"./{name}", f"{work}/{name}", os.path.normpath(f"{work}/{name}")]
        text = repr(draw.choice([form for form in forms if "/" in form or "." in form or typed == "output"]))
        return f"Path({text})" if typed and draw.random() < 0.3 else text

    def several():
        return ", ".join(spelled(FILES[1:3], typed=False) for _ in range(2))

    found = [f"{action!r}, {spelled(FILES)}" for action in ("read", "read", "name", "name")] + ["'name', 'log.csv'"]
    found += ["'spell', 'log.csv'", f"'archive', {spelled(FILES[1:3])}", f"'query', {spelled(['rows.db'])}"]
    found += [f"{action!r}, {spelled(FILES)}" for action in ("spell", "locate", "locate") if own_paths]
    found += [
        f"'read_each', {kind.format(several())}"
        for kind in ("set([{}])", "OrderedDict(zip(['first', 'next'], [{}]))", "dict.fromkeys([{}])", "Series([{}])")
    ]
    found += [
        f"'read_matches', {spelled([pattern], typed=False)}" for pattern in ("store/*.txt", "**/c.txt", "r*/[de].txt")
    ]
    found += [f"'read_folder', {spelled([folder])}" for folder in ("linked", "store/deep", "raw")]
    found += [f"'write_new', {spelled([f'new/dir/{n}.txt'], typed=False)}" for n in range(2)] + [
        "'write_new', 'other/dir/rel.txt'"
    ]
    found += [f"{action!r}, {spelled(['store/a.txt'])}, {spelled(WRITTEN, 'output')}" for action in ON_A_FILE.split()]
    found += [f"{action!r}, 'store/b.txt', {spelled(FOLDERS, 'output')}" for action in ON_A_FOLDER.split()]
    found += ["'append', 'store/a.txt', 'alias.txt'", "'append', 'store/a.txt', 'log.csv'", "'number', None, 'results'"]
    draw.shuffle(found)
    return [f"run({call})" for call in found]


def through(tool, call):
    names = {"run": tool, "Path": Path, "OrderedDict": OrderedDict, "Series": pd.Series}
    with warnings.catch_warnings():
        warnings.simplefilter("error", ToolWarning)
        try:
            return {"result": json.loads(json.dumps(eval(call, names), default=str))}
        except ToolError as error:
            return {"error": error.kind, "message": error.args[0]}


def comparable(outcome):
    return outcome.get("error") or outcome["result"]


def test_files_are_read_and_left_as_natively(subject, seed, tmp_path):
    top = tmp_path / "user"
    sequence, expected = calls(seed, top / "work", own_paths=subject.sandbox == "bubblewrap"), []
    with laid_out(top):
        for call in sequence:
            expected.append((subject.natively(NATIVE, call.replace("Series", "list"))[0], state(top)))
    assert sum("error" in outcome for outcome, _ in expected) < len(sequence) / 4
    with laid_out(top), closing(subject.tool(CODE)) as tool:
        for number, (call, (native, files)) in enumerate(zip(sequence, expected, strict=True)):
            story, found = "\n".join([call, "after", *sequence[:number]]), through(tool, call)
            assert comparable(found) == comparable(native), f"{story}\n{found}\n{native}"
            assert state(top) == files, story


def test_a_remembered_result_follows_the_files_of_a_granted_folder(subject, seed):
    code = "def total(index_path):\n    return [open(name).read() for name in open(index_path).read().split()]"
    draw, names = random.Random(seed), [f"scans/{n}.txt" for n in range(3)]
    write(".", {"scans/index.txt": " ".join(names)} | dict.fromkeys(names, "0"))
    with closing(subject.tool(code).with_options(cache="kept", folders=["scans"])) as tool:
        for step in range(1, 6):
            assert tool("scans/index.txt") == subject.natively(code, "total('scans/index.txt')")[0]["result"]
            write(".", {draw.choice(names): str(step)} if step % 2 else {})
