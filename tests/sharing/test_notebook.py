import subprocess
from pathlib import Path

import nbformat
import pytest
from msgspec.structs import replace
from support.kernels import shown
from support.sharing import USER_VALUES, as_another, holds, with_record

from jupyter_toolmaker import ToolmakerError, load
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.sharing.exports import notebook as exporting


@pytest.fixture(scope="module")
def notebook(made, tmp_path_factory):
    return made.export(tmp_path_factory.mktemp("exported") / "summary.ipynb")


@pytest.fixture
def unchecked(monkeypatch):
    """Exports skip their own run, for the tests that run the cells themselves."""
    monkeypatch.setattr(exporting, "_try_out", lambda *_: None)


def run_here(path, edit=lambda source: source, **parameters):
    """The notebook's variables after its cells have run in this process, which saves a kernel's start."""
    variables = {}
    for cell in (cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"):
        exec(edit(cell.source), variables)
        variables |= parameters if cell.id == "parameters" else {}
    return variables


def test_under_papermill_it_checks_what_it_can_and_runs_on_the_parameters(made, notebook, home):
    subprocess.run(["papermill", notebook, "done.ipynb", "-p", "values", "[2, 4]", "-p", "scale", "10"], check=True)
    cells = {cell.id: cell for cell in nbformat.read("done.ipynb", 4).cells}
    assert "'variance': 200.0" in shown(cells["run"])
    assert shown(cells["check"]).count("agrees exactly") == 1
    assert shown(cells["check"]).count("not checked: its data was left out") == 3
    assert made.record.lock.source.revision in cells["provenance"].source
    assert made.record.code in cells["code"].source and "Running the examples" in cells["trajectory"].source
    assert not [value for value in USER_VALUES if holds(notebook.read_bytes(), value)]
    assert not list(home.rglob("*"))


def test_drift_fails_the_run_with_a_table_unless_it_is_within_the_tolerance(notebook):
    def drifted(source):
        return source.replace('"variance": 4.0', '"variance": 4.01')

    with pytest.raises(ToolmakerError, match=r"summary\(\[1, 3, 5\]\).* result\['variance'\] +4.01 +4.0 +0.0025"):
        run_here(notebook, drifted)
    assert run_here(notebook, drifted, tolerance=0.01)["result"]["variance"] == 4


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("scale * float", "2 * float", "not those of version"),
        ("format=1", "format=2", "newer jupyter-toolmaker"),
        ("format: 1", "[format: 1", "cells that hold the tool are damaged"),
        ("options: {}", "options: {network: true}", 'set the parameter grant to "network"'),
    ],
)
def test_an_edited_notebook_never_runs_as_the_tool(notebook, old, new, words):
    with pytest.raises(ToolmakerError, match=words):
        run_here(notebook, lambda source: source.replace(old, new))


def test_with_the_users_data_every_case_is_checked(made, unchecked, capsys):
    run_here(whole := made.export("whole.ipynb", with_data=True))
    assert all(holds(whole.read_bytes(), value) for value in USER_VALUES)
    assert "3 of 3 recorded case(s) checked" in capsys.readouterr().out


def test_a_notebook_that_would_fail_is_not_handed_over(made, command):
    wrong = as_another(made.record, code=made.record.code.replace("scale * float", "2 * float"))
    command("import", with_record(made.export("summary.zip"), wrong))
    assert "has drifted" in command("export", "summary", "--format", "notebook", "--to", "n.ipynb", ok=False).stderr
    assert [path.name for path in Path().iterdir() if path.suffix != ".zip"] == []


def test_what_a_stranger_wrote_stays_text_and_a_parameter_may_have_any_name(made, command, unchecked):
    code = "def summary(result, rebuild=1):\n    '''\\n'''\n    return result + rebuild  # \"\"\"\r\n\nopen('ran', 'w')"
    first, second, _ = made.record.spec.parameters
    parameters = (
        replace(first, name="result", annotation="int"),
        replace(second, name="rebuild", default="open('ran', 'w')"),
    )
    spec = replace(made.record.spec, parameters=parameters, examples=(), doc="```\n<script>alert(1)</script>")
    odd = as_another(made.record, code=code, spec=spec, options=Options())
    command("import", with_record(made.export("summary.zip"), odd, **{"data/cases": None, "data/results": None}))
    path = load("summary").export("odd.ipynb")
    assert run_here(path)["result_"] is None
    assert run_here(path, result=2)["result_"] == 3
    with pytest.raises(ToolmakerError, match="No data for result"):
        run_here(path, rebuild=5)
    assert not Path("ran").exists()


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_import_takes_the_tool_from_a_notebook_without_running_it(made, notebook, command, saved):
    document = nbformat.read(notebook, 4)
    document.cells.insert(0, nbformat.v4.new_code_cell("%time open('ran', 'w')"))
    Path("copy.IPYNB").write_bytes(saved(nbformat.writes(document)).encode())
    command("import", "copy.IPYNB")
    assert load(made.record.name).record.version == made.record.version and not Path("ran").exists()
    assert load(made.record.name)([2, 4], 10)["variance"] == 200.0
    with pytest.raises(ToolmakerError, match="travels only with `export --with-data`"):
        load(made.record.name).example_data("doses")


def test_import_refuses_a_notebook_whose_code_was_edited_or_that_is_cut_short(notebook):
    for text, cause in (
        (notebook.read_text().replace("import spread", "import spreads"), "not those of version"),
        (notebook.read_text()[:5000], "is not a whole notebook"),
    ):
        Path("copy.ipynb").write_text(text)
        run = subprocess.run(["jupyter-toolmaker", "import", "copy.ipynb"], capture_output=True, text=True)
        assert run.returncode == 1 and cause in run.stderr
