"""Calls that name no file find their folders laid out already. Nothing else may carry over with those."""

import os
from contextlib import closing
from pathlib import Path

import pytest
from support.processes import soon

from jupyter_toolmaker import make

REUSED = "__import__('sys').modules['_toolmaker.workspace']._LAST[0]._reused"
SCRATCH = "os.path.join(os.environ['TMPDIR'], 'left')"


@pytest.fixture(params=[False, True], ids=["fresh", "kept"])
def tool(run, request):
    tool = run.with_options(keep_state=request.param)
    assert soon(lambda: tool(REUSED))
    return tool


def test_a_written_file_is_delivered_and_hidden_from_the_next_call(tool):
    outcome = tool.run([f"{REUSED}, open('result', 'w').write('7')"], {})
    assert outcome.result == (True, 1) and [file.read_text() for file in outcome.files] == ["7"]
    assert tool("os.path.exists('result')") is False


def test_each_call_starts_in_the_callers_folder(tool, monkeypatch):
    here = os.getcwd()
    tool("os.chdir(os.sep)")
    reused, folder = tool(f"{REUSED}, os.getcwd()")
    assert reused and folder == here
    Path("other").mkdir()
    monkeypatch.chdir("other")
    assert tool("os.getcwd()") == f"{here}/other"
    monkeypatch.chdir(here)
    assert tool("os.getcwd(), os.path.exists('other')") == (here, False)


def test_a_file_can_be_named_between_calls_that_name_none(tool):
    (table := Path("table.csv")).write_text("a,b")
    assert tool("open(table_path).read()", table) == "a,b"
    assert tool("os.path.exists('table' + '.csv')") is False


def test_scratch_files_do_not_reach_the_next_call(run):
    assert soon(lambda: run(REUSED))
    assert run(f"{REUSED}, open({SCRATCH}, 'w').write('7')") == (True, 1)
    assert run(f"os.path.exists({SCRATCH})") is False


@pytest.mark.full
@pytest.mark.parametrize("python", ["2.7", "3.6"])
def test_an_old_python_reuses_a_folder_whose_name_is_not_ascii(python, monkeypatch):
    Path("mesuré").mkdir()
    monkeypatch.chdir("mesuré")
    body = 'def run(code):\n    """Evaluate `code`."""\n    import os\n    return eval(code)'
    with closing(make(None, body, python=python)) as run:
        assert soon(lambda: run(REUSED))
        assert [file.name for file in run.run(["open('result', 'w').close()"], {}).files] == ["result"]
        assert run("os.path.exists('result')") is False
