"""The panel's form, for a class, a module and a program."""

import json

import pytest
from support.jupyter import JupyterServer
from support.repositories import commit

from jupyter_toolmaker import make

pytestmark = pytest.mark.full
FILES = {
    "lines.py": """
        class Line:
            def __init__(self, slope=0.0, points=None):
                self.slope, self.heights = slope, [slope * x for x in points or ()]

            def at(self, x):
                return self.slope * x
    """,
    "join.py": """
        import argparse

        parser = argparse.ArgumentParser()
        parser.add_argument("files", nargs="+")
        parser.add_argument("--output", required=True)
        given = parser.parse_args()
        open(given.output, "w").write("".join(open(name).read() for name in given.files))
        print("joined", len(given.files))
    """,
}


@pytest.fixture(scope="module")
def server(cache, tmp_path_factory):
    with JupyterServer(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def wrap(server, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_HOME", str(server.home))
    return lambda target: make(commit(tmp_path / "lines", FILES), wrap=target)


def run(server, tool, values, **more):
    answer = server.ask("POST", f"toolmaker/api/tools/{tool.record.name}/run", json={"values": values, **more})
    return json.loads(answer.text.splitlines()[-1])


def test_a_class_shows_its_attributes_and_its_inserted_call_has_the_methods(server, wrap):
    tool, values = wrap("lines.Line"), {"slope": "0,5", "points": "1 2 3 4 5 6 7 8 9"}
    outcome = run(server, tool, values)
    tables = {part["title"]: part["rows"] for part in outcome["parts"]}
    assert ["slope", "0.5"] in tables[""] and tables["heights"][-1] == ["4.5"]
    assert "To use its methods" in outcome["advice"] and not outcome["code"]
    exec(outcome["reading"]["code"], variables := {"Line": tool})
    assert variables["line_object"].at(4) == 2

    form = tool.widget()
    form.inputs["slope"].value = "0,25"
    form.button.click()
    assert form.result.at(4) == 1 and "<td>slope</td><td>0.25</td>" in form._stand_in()["text/html"]


def test_a_module_is_imported_and_has_no_call_to_insert(server, wrap):
    outcome = run(server, wrap("lines.*"), {})
    assert outcome["parts"][0]["text"].startswith("It imports.") and not outcome["reading"]["code"]


def test_a_program_gets_its_files_and_replaces_its_output_only_when_that_is_agreed(server, wrap):
    tool, values = wrap("join.py"), {"files": "a.txt 'b c.txt'", "output": "all.txt"}
    for name in ("a.txt", "b c.txt", "all.txt"):
        (server.root / name).write_text(name[0])
    assert run(server, tool, values)["replaces"] == ["all.txt"]
    assert (server.root / "all.txt").read_text() == "a"
    outcome = run(server, tool, values, replace=["all.txt"])
    assert (server.root / "all.txt").read_text() == "ab" and outcome["files"] == ["all.txt"]
    assert outcome["parts"] == [{"type": "text", "title": "stdout", "text": "joined 2\n"}]
