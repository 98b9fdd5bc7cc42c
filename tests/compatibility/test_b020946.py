"""What commit b020946 (format 1) wrote opens, lists, builds, calls and exports on every later commit.

Never regenerate or edit `b020946/`. A `%%maketool` cell holding `body.txt` wrote the toolbox and `toolmaker.lock`,
`export` wrote the bundle and `plurals.ipynb`, and `sweep` wrote `swept.ipynb`. `mcp.json` is from that commit's manual.
These tests use the public interface alone.
"""

import hashlib
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import nbformat
import pytest
from mcp import Client, StdioServerParameters
from support.kernels import run_cells, shown

from jupyter_toolmaker import load, make, search_tools

STORED = Path(__file__).with_name("b020946")
SOURCE, BODY, VERSION = "pypi:inflection==0.5.1", (STORED / "body.txt").read_text(), "6e35cde0a40b"
WORDS, PLURALS = ["datum", "ox"], ["data", "oxen"]  # in no example, so no recorded result can stand in for a call
SERVER = json.loads((STORED / "mcp.json").read_text())["mcpServers"]["toolmaker"]


@pytest.fixture
def toolbox(home):
    shutil.copytree(STORED / "toolbox", home)


@pytest.fixture(params=["toolbox", "toolmaker.lock", "plurals.tool.zip"])
def tool(request, command):
    """The tool, for a user who has only one of the things that hold it."""
    if request.param == "toolbox":
        request.getfixturevalue("toolbox")
    elif request.param == "toolmaker.lock":
        shutil.copy(STORED / "toolmaker.lock", ".")
    else:
        command("import", STORED / request.param)
    tool = load("plurals")
    yield tool
    tool.close()


def papermill(notebook, *arguments):
    """The notebook's code cells after a run."""
    subprocess.run(["papermill", "--no-progress-bar", notebook, "done.ipynb", *arguments], check=True)
    return [cell for cell in nbformat.read("done.ipynb", 4).cells if cell.cell_type == "code"]


def test_the_stored_files_are_as_they_were_written():
    files = sorted(path for path in STORED.rglob("*") if path.is_file())
    assert hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16] == "146ea762aa212619"


def test_the_tool_opens_is_called_and_exports(tool):
    assert tool.record.version == VERSION
    assert str(tool.__signature__) == "(words: list, shout: bool = False) -> list"
    assert (tool(WORDS), tool(["ox"], shout=True)) == (PLURALS, ["OXEN"])

    context, task = tool.export("context", "docker"), tool.export("task", "toolarena")
    assert "install.sh" in (context / "Dockerfile").read_text()
    for folder in (context, task):
        subprocess.run(["bash", "-n", folder / "install.sh"], check=True)
        assert "inflection-0.5.1" in (folder / "install.sh").read_text()
    assert runpy.run_path(task / "implementation.py")["CODE"] == BODY.strip()


def test_the_tool_goes_on_in_a_new_bundle(tool, command, monkeypatch, tmp_path):
    bundle = tool.export("again.tool.zip")
    monkeypatch.setenv("TOOLMAKER_HOME", str(tmp_path / "colleague"))
    monkeypatch.chdir(tmp_path)
    command("import", bundle)
    assert [record.version for record in search_tools("plural")] == [VERSION]


def test_the_toolbox_is_listed_and_answers_the_same_request(toolbox, command):
    assert "plurals" in command("list").stdout
    assert [(record.name, record.version) for record in search_tools()] == [("plurals", VERSION)]
    assert make(SOURCE, BODY).record.created == "2026-12-29T07:41:11.791+00:00"


def test_a_check_that_never_ran_is_not_shown(toolbox, command):
    assert '"rebuilt"' in (STORED / "toolbox/versions" / VERSION / "tool.json").read_text()
    shown = command("show", "plurals").stdout
    assert "repeatable" in shown and "rebuilt" not in shown


def test_the_environment_is_built_afresh_from_the_lock(toolbox, command):
    """The other tests may find it in the cache."""
    command("verify", "plurals")


def test_the_toolbox_exports_a_notebook(toolbox, command):
    """An export runs its notebook before handing it over."""
    command("export", "plurals", "--format", "notebook", "--to", "again.ipynb")
    assert VERSION in Path("again.ipynb").read_text()


def test_the_pinned_cell_gives_its_tool_and_leaves_the_lock_as_it_is():
    shutil.copy(STORED / "toolmaker.lock", ".")
    cells = run_cells(f"%%maketool {SOURCE}\n{BODY}", f"print(plurals.record.version, plurals({WORDS}))")
    assert shown(cells[-1]) == f"{VERSION} {PLURALS}"
    assert Path("toolmaker.lock").read_text() == (STORED / "toolmaker.lock").read_text()


def test_the_notebook_runs_under_papermill():
    cells = {cell.id: cell for cell in papermill(STORED / "plurals.ipynb", "-y", f"words: {WORDS}")}
    assert "1 of 1 recorded case(s) checked" in shown(cells["check"])
    assert shown(cells["run"]) == str(PLURALS)


def test_the_notebook_of_a_sweep_runs_under_papermill():
    [gathered] = papermill(STORED / "swept.ipynb", "-p", "shout", "True")[-1].outputs
    assert gathered.data == {"application/vnd.jupyter-toolmaker.result+json": {"result": ["MICE", "AXES"]}}


@pytest.mark.parametrize(
    "start", [[SERVER["command"]], [sys.executable, "-m", "jupyter_toolmaker"]], ids=["command", "module"]
)
def test_a_stored_mcp_configuration_lists_and_calls(toolbox, tmp_path, start):
    (tmp_path / "user/study").mkdir(parents=True)
    variables = os.environ | {"HOME": str(tmp_path / "user")}
    server = StdioServerParameters(command=start[0], args=[*start[1:], *SERVER["args"]], env=variables)

    async def list_and_call():
        async with Client(server) as client:
            return await client.list_tools(), await client.call_tool("plurals", {"words": WORDS})

    listed, called = anyio.run(list_and_call)
    assert [tool.name for tool in listed.tools] == ["plurals"]
    assert called.structured_content == {"result": PLURALS}
