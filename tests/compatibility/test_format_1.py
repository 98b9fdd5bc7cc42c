"""What users stored with format 1 must open whole in every later release. Never regenerate `format-1/`.

Its tool was made with a scripted model. Its packages' hosts were then replaced, so it opens but does not build, and the
repository's own text was taken out of the prompts. `test_b020946.py` has one that builds.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.kernels import run_cells, shown
from support.sharing import as_another
from support.values import FRAMES, OTHERS, sparse_matrices

from jupyter_toolmaker import load, make
from jupyter_toolmaker.core.journal import read_journal
from jupyter_toolmaker.core.settings import Toolmaker
from jupyter_toolmaker.making.evidence.cases import Cases, unpacked
from jupyter_toolmaker.sharing.bundles.notebooks import read_notebook
from jupyter_toolmaker.sharing.bundles.receiving import receive
from jupyter_toolmaker.sharing.bundles.recorded import read_recorded
from jupyter_toolmaker.solving.solution import Method, recall
from jupyter_toolmaker.toolbox.store import Toolbox

FIXTURE = Path(__file__).with_name("format-1")
SOURCE, BODY = "pypi:inflection==0.5.1", (FIXTURE / "body.txt").read_text()
VERSION = (FIXTURE / "toolbox/names/plurals").read_text()


@pytest.fixture
def toolbox(home):
    return shutil.copytree(FIXTURE / "toolbox", home)


def test_a_toolbox_opens_whole(toolbox, command):
    folder = toolbox / "versions" / VERSION
    stored, shown_now = (
        json.loads((folder / "tool.json").read_text()),
        json.loads(command("show", "plurals", "--json").stdout),
    )
    assert {key: shown_now[key] for key in stored} == stored
    assert str(load("plurals").__signature__) == "(words: list) -> list"
    assert len(read_journal(folder / "journal.jsonl")) == len((folder / "journal.jsonl").read_text().splitlines())
    assert Cases.from_bytes((folder / "data/cases").read_bytes()).variables == {"nouns": ["mouse", "axis"]}
    assert unpacked((folder / "data/results").read_bytes()) == {"results": [["mice", "axes"]]}


def test_the_same_request_still_finds_its_tool_with_no_model(toolbox):
    assert make(SOURCE, BODY).record.version == VERSION


def test_a_pinned_cell_still_finds_its_tool_with_an_empty_toolbox():
    shutil.copy(FIXTURE / "pins.yaml", "toolmaker.lock")
    assert shown(run_cells(f"%%maketool {SOURCE}\n{BODY}", "print(plurals.record.version)")[-1]) == VERSION


def test_a_bundle_opens_whole(tmp_path):
    elsewhere = Toolmaker(home=str(tmp_path / "toolbox"), cache=str(tmp_path / "empty-cache"))
    record = receive(FIXTURE / "plurals.tool.zip", elsewhere)
    folder = Toolbox(elsewhere.home_path).folder(record.version)
    assert record.name == "plurals" and read_journal(folder / "journal.jsonl")
    assert read_recorded(folder / "data").results == [["mice", "axes"]]


def test_a_notebook_opens_whole():
    cells, held = json.loads((FIXTURE / "notebook.json").read_text()), {}
    exec("\n".join(cells), held)
    record, results, _ = read_notebook(held["CODE"], held["LOCK"], held["RECORDED"], held["ATTACHED"])
    assert (as_another(record).version, results) == (record.version, [["mice", "axes"]])


def test_a_stored_solution_is_read_and_a_newer_or_damaged_one_is_passed_over(tmp_path):
    stored = FIXTURE / "solution.json"
    assert recall(stored) == Method(
        1, "How widely do the doses in trial vary?", "answer = deviation(trial.dose)", ("deviation@0123456789ab",)
    )
    for text in (stored.read_text().replace('"format": 1', '"format": 2'), stored.read_text()[:40]):
        (tmp_path / "other.json").write_text(text)
        assert recall(tmp_path / "other.json") is None


def test_stored_values_still_open():
    stored = unpacked((FIXTURE / "values").read_bytes())
    assert stored["frames"].keys() == FRAMES.keys()
    for name, frame in stored["frames"].items():
        pd.testing.assert_frame_equal(frame, FRAMES[name], obj=name)
    for back, matrix in zip(stored["sparse"], sparse_matrices(), strict=True):
        assert type(back) is type(matrix) and (back != matrix).nnz == 0
    assert repr(stored["others"]) == repr(OTHERS)
