"""What users stored with format 1 must open whole in every later release. Never regenerate `format-1/`.

It was made with a scripted model. Its packages' hosts were then replaced, so it opens but does not build, and the
repository's own text was taken out of the prompts.
"""

import json
import shutil
from pathlib import Path

import pytest
from support.kernels import run_cells, shown

from jupyter_toolmaker import load, make
from jupyter_toolmaker.core.journal import read_journal
from jupyter_toolmaker.making.evidence.cases import Cases, unpacked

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
