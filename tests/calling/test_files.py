"""What a call may reach of the user's files, and what it says where it cannot do as the function would natively."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.repositories import RUN, write

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.calling import copies
from jupyter_toolmaker.errors import ArgumentError, ToolWarning

pytestmark = pytest.mark.filterwarnings("error::jupyter_toolmaker.errors.ToolWarning")
APPEND = "open(output_csv, 'a').write(anything)"
READ_ALL = "sorted(path.read_text() for path in __import__('pathlib').Path(table_path).iterdir())"


@pytest.fixture(
    scope="module",
    params=[
        "bubblewrap",
        pytest.param("landlock", marks=pytest.mark.full),
        pytest.param("docker", marks=[pytest.mark.full, pytest.mark.docker]),
    ],
)
def run(request, cache):
    """`tests/differential` has the other sandboxes' part in the quick suite."""
    with closing(make(None, RUN, sandbox=request.param, python="3.12")) as tool:
        yield tool


def texts(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_link_out_of_the_working_folder_or_to_a_hidden_file_must_be_allowed(run, tmp_path):
    write(tmp_path, {"far/b.txt": "b", "work/data/a.txt": "a", "work/.env": "secret"})
    os.symlink(tmp_path / "far/b.txt", "data/b.txt")
    with pytest.raises(ArgumentError, match=rf"data/b.txt is a link to .*folders=\['{tmp_path}/far'\]"):
        run(READ_ALL, "data")
    allowed = run.with_options(folders=[tmp_path / "far"])
    assert allowed(READ_ALL, "data") == ["a", "b"]
    os.symlink("../.env", "data/c.txt")
    with pytest.raises(ArgumentError, match=r"data/c.txt is a link to .*\.env"):
        allowed(READ_ALL, "data")


def test_a_bare_word_grants_no_folder_and_says_so(run):
    write("scans", {"a.txt": "a"})
    assert run("len(anything)", anything="scans") == 5
    with pytest.raises(ArgumentError, match=r"could not see 1 of the entries, such as a\.txt.*pass it as a Path"):
        run("__import__('glob').glob(anything + '/*')", anything="scans")


@pytest.mark.parametrize("run", ["bubblewrap", pytest.param("landlock", marks=pytest.mark.full)], indirect=True)
def test_only_the_functions_own_listing_of_a_folder_counts(run, cache):
    write(".", {"notes.txt": ""})

    def walk(_):  # as the watch on the disk limit does
        # Other tests' sandboxes end meanwhile, which os.walk allows and a recursive glob does not.
        assert [step for folder in Path(cache, "environments").glob("*/running") for step in os.walk(folder)][1:]

    assert run.run(["print('now') or __import__('time').sleep(0.3)"], {}, on_output=walk).notes == []
    assert run("__import__('pickle').loads(__import__('pickle').dumps(os.listdir)) is os.listdir")
    assert run("os.system(sys.executable + ' -c \"import json\"')") == 0


def test_the_folder_for_other_files_shows_what_earlier_calls_left(run):
    numbered = run.with_options(output_dir="results")
    for _ in range(3):
        numbered("open('%d.txt' % len(os.listdir()), 'w').write('x')")
    with pytest.warns(ToolWarning, match="removed .*results/0.txt, which is no output of this call and so was kept"):
        numbered("os.remove('0.txt')")
    assert sorted(os.listdir("results")) == ["0.txt", "1.txt", "2.txt"]


def test_calls_side_by_side_lose_none_of_each_others_writes(run):
    lines = [f"{number}\n" for number in range(12)]
    for tool in (run, run.with_options(keep_state=True)):
        Path("log.csv").write_text("head\n")
        assert not tool.map(
            [{"code": APPEND, "output_csv": "log.csv", "anything": line} for line in lines], workers=3
        ).errors
        assert sorted(Path("log.csv").read_text().splitlines(True)) == sorted(["head\n", *lines])
    os.mkdir("runs")
    number = "open('%s/%d.txt' % (output_csv, len(os.listdir(output_csv))), 'w').write(anything)"
    assert not run.map([{"code": number, "output_csv": "runs", "anything": line} for line in lines], workers=3).errors
    assert sorted(texts("runs").values()) == sorted(lines)


def test_a_file_that_changes_under_a_call_that_cannot_be_repeated_is_left_and_both_are_kept(run):
    Path("log.csv").write_text("old")
    code = "print(end='now', flush=True) or __import__('time').sleep(0.5) or " + APPEND
    with pytest.raises(ToolError, match=r"log\.csv was changed by something else.*own files are in"):
        run.with_options(keep_state=True).run(
            [code], {"output_csv": "log.csv", "anything": "+"}, on_output=lambda _: Path("log.csv").write_text("edited")
        )
    assert sorted(texts(".").values()) == ["edited", "old+"]


def test_appending_keeps_the_users_open_handle_good(run):
    with open("log.csv", "a", buffering=1) as log:
        log.write("a\n")
        run(APPEND, output_csv="log.csv", anything="b\n")
        log.write("c\n")
    assert Path("log.csv").read_text() == "a\nb\nc\n"


def test_a_large_file_in_an_output_folder_can_be_replaced_but_is_never_half_changed(run, monkeypatch):
    monkeypatch.setattr(copies, "LARGEST_COPY", 5000)
    monkeypatch.setattr(copies, "_BATCH", 1000)
    large = write("out", {"large.txt": "x" * 6000}) / "large.txt"
    with pytest.raises(ToolError, match=r"Permission denied(?s:.*)pass it as an input too"):
        run("open(output_csv + '/large.txt').read()", output_csv="out")
    with pytest.raises(ToolError, match=r"may only replace.*Nothing was changed"):
        run("open(output_csv + '/large.txt', 'a').write('y')", output_csv="out")
    assert run("len(open(table_path).read())", large, "out") == 6000
    run(APPEND, output_csv=large, anything="y")
    assert large.read_text() == "x" * 6000 + "y"
    run("open(output_csv + '/large.txt', 'w').write('new')", output_csv="out")
    assert (large.read_text(), large.stat().st_mode & 0o600) == ("new", 0o600)


def test_an_open_database_is_refused_as_an_output(run):
    with closing(sqlite3.connect("rows.db")) as database:
        database.executescript("pragma journal_mode = wal; create table rows (n)")
        with pytest.raises(ArgumentError, match="a database that a program has open"):
            run("1", output_csv="rows.db")


def test_a_file_that_a_kept_state_holds_open_is_flushed_and_named(run):
    with closing(run.with_options(keep_state=True)) as kept, pytest.warns(ToolWarning, match="keeps log.csv open"):
        kept("globals().setdefault('log', open(output_csv, 'w')).write('x')", output_csv="log.csv")
    assert Path("log.csv").read_text() == "x"


def test_code_that_needs_absolute_paths_gets_them(run):
    with pytest.warns(ToolWarning, match="called again with absolute"):
        run("os.makedirs(os.path.dirname(output_csv), exist_ok=True) or " + APPEND, output_csv="a.csv", anything="a")
    code = "def copy(path, output_path):\n    import os, shutil\n    os.chdir('/')\n    shutil.copy(path, output_path)"
    make(None, code, python="3.12", sandbox=run.record.sandbox)("a.csv", "b.csv")
    assert texts(".") == {"a.csv": "a", "b.csv": "a"}


def test_more_files_than_can_be_mounted_at_the_start(run):
    write("many", {f"{number}.txt": str(number) for number in range(600)})
    assert run("sum(int(open(n).read()) for n in __import__('glob').glob(table_path))", "many/*.txt") == sum(range(600))


def test_what_a_failed_call_wrote_is_not_seen_by_the_next(run):
    Path("log.csv").write_text("a")
    run("__import__('time').sleep(0.05)")  # so that the worker keeps its copy
    with pytest.raises(ToolError, match="ZeroDivisionError"):
        run(APPEND + " / 0", output_csv="log.csv", anything="half")
    run(APPEND, output_csv="log.csv", anything="b")
    assert Path("log.csv").read_text() == "ab"


def test_an_input_in_the_folder_for_other_files_is_never_replaced(run):
    Path("a.txt").write_text("mine")
    replace = "open('b', 'w').write('theirs') and os.replace('b', table_path)"
    # A mount refuses at once. Where the input is a link, the new file is put beside it.
    with pytest.raises((ToolError, ToolWarning), match=r"resource busy|may not change .*a\.txt\.new"):
        run.with_options(output_dir=".")(replace, "a.txt")
    assert Path("a.txt").read_text() == "mine"


def test_an_earlier_input_may_be_deleted(run):
    run.close()
    gone = write(".", {"gone.txt": "a"}) / "gone.txt"
    assert run("open(table_path).read()", gone) == "a"
    gone.unlink()
    run(APPEND, output_csv="log.csv", anything="b")
    assert texts(".") == {"log.csv": "b"}


def test_an_output_inside_a_granted_folder(run):
    write(".", {"data/a.txt": "a", "data/deep/b.txt": "b"})
    run.with_options(folders=".")(
        "open(output_csv, 'w').write(open('data/deep/b.txt').read())", output_csv="data/c.txt"
    )
    assert texts("data") == {"a.txt": "a", "deep/b.txt": "b", "c.txt": "b"}


def test_examples_get_their_files_as_calls_do(command):
    write(".", {"log.csv": "1", "store/a.txt": "2", "store/b.txt": "3", "raw/c.txt": "4"})
    os.symlink(Path("raw/c.txt").absolute(), "store/c.txt")
    code = '''def total(x, pattern, folder):
    """
    >>> total("log.csv", "store/*.txt", "store")
    {'log.csv': 1, 'store/a.txt': 2, 'store/b.txt': 3, 'store/c.txt': 4, 'all': 9}
    """
    import glob, pathlib
    found = {name: int(open(name).read()) for name in [x, *sorted(glob.glob(pattern))]}
    return dict(found, all=sum(int(path.read_text()) for path in pathlib.Path(folder).iterdir()))
'''
    tool = make(None, code, python="3.12")
    assert tool("log.csv", "store/a*.txt", "raw") == {"log.csv": 1, "store/a.txt": 2, "all": 4}
    assert "✓ examples" in command("verify", "total").stdout
