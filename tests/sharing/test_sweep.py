import io

import nbformat
import pandas as pd
import pytest

from jupyter_toolmaker import ToolmakerError, sweep


@pytest.fixture
def notebook(tmp_path):
    (tmp_path / "study {1}").mkdir()
    (tmp_path / "study {1}/offset.txt").write_text("100")
    cells = [
        nbformat.v4.new_code_cell("dose = 1\nlabel = 'a = b'", metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell("result = {'fit': {'rate': int(open('offset.txt').read()) / dose}, 'dose': -dose}"),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), tmp_path / "study {1}/n.ipynb"
    )
    return tmp_path / "study {1}/n.ipynb"


@pytest.mark.full
def test_runs_are_gathered_into_one_table_and_a_failed_one_loses_no_other(notebook, command):
    done = command("sweep", notebook, "--grid", '{"dose": [0, 4], "label": "x"}', "--workers", 2, ok=False)
    table = pd.read_csv(io.StringIO(done.stdout))
    assert set(table.columns[:-2]) == {"dose", "label", "fit.rate", "result.dose"}
    assert table.loc[1, ["dose", "label", "fit.rate", "result.dose"]].tolist() == [4, "x", 25, -4]
    assert table["error"].fillna("").tolist() == ["ZeroDivisionError: division by zero", ""]
    assert nbformat.read(table["notebook"][1], 4).metadata.papermill.parameters == {"dose": 4, "label": "x"}
    assert "1 of 2 runs failed" in done.stderr


@pytest.mark.parametrize(
    ("grid", "words"),
    [
        ({"doze": [1]}, "`doze` is not a parameter of n.ipynb. It has: dose, label"),
        ({"dose": []}, "nothing to sweep"),
        ({"dose": range(1000), "label": range(1000)}, "more than 10,000 runs"),
        ({"dose": range(10**12)}, "more than 10,000 runs"),
    ],
)
def test_a_bad_grid_is_refused_before_any_run(notebook, grid, words):
    with pytest.raises(ToolmakerError, match=words):
        sweep(notebook, grid)
