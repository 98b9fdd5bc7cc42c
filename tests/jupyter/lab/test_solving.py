"""`%%solve` in real JupyterLab: its live cells, the question of consent, and the cell that it ends with."""

import re

import pytest
from playwright.sync_api import expect
from support.model import accept, act, submit
from support.repositories import RIGHT, STUB
from support.search import SearchService

pytestmark = pytest.mark.browser

CODE = 'answer = deviation(doses)\nprint(f"The doses deviate by {answer:.1f} mg.")'


def test_a_solve_asks_for_consent_and_ends_in_a_cell_that_only_the_user_runs(lab, model, repository):
    with SearchService() as search:
        source = search.offer("lab/spread", "Variance and standard deviation", "# spread", repository)
        model.replies += [
            act("make_tool", capability="The sample standard deviation", stub=STUB),
            act("search_github", query="standard deviation"),
            act("choose", candidates=[{"source": source, "reason": "It has the variance."}]),
            submit(RIGHT),
            accept(),
            act("answer", reasoning="Apply the new tool to the doses.", code=CODE),
        ]
        setup = f"import os\nos.environ.update({search.variables})\ndoses = [1, 3, 5]"
        lab.open(setup, "%%solve\nHow widely do the doses vary?", "print('answer' in dir())")
        lab.run_all()
        expect(lab.ours("step").filter(has_text="The candidates")).to_contain_text("It has the variance.")
        expect(lab.notebook.locator(".jp-Stdin-prompt")).to_contain_text(f"Install {source} in a sandbox?")
        lab.notebook.locator(".jp-Stdin-input").fill("y")
        lab.page.keyboard.press("Enter")
        expect(lab.ours("card")).to_contain_text("The doses deviate by 2.0 mg.")
        expect(lab.ours("card")).to_contain_text("deviation, version 1 (new)")

    expect(lab.ours("status")).to_contain_text(re.compile("Done .* 6 AI model calls"))
    expect(lab.notebook.locator(".jp-OutputArea-output").last).to_have_text("False")
    ours = [cell for cell in lab.cells() if "toolmaker" in cell.metadata]
    assert {cell.cell_type for cell in ours} == {"markdown"}
    assert [c.metadata.toolmaker.code for c in ours if c.metadata.toolmaker.kind == "attempt"] == [
        f"%%maketool {source}\n{RIGHT.strip()}"
    ]

    lab.run_all()
    expect(lab.notebook.locator(".jp-CodeCell .jp-InputPrompt").last).to_have_text("[8]:")
    assert [cell for cell in lab.cells() if "toolmaker" in cell.metadata][:-1] == ours[:-1] and len(model.requests) == 6

    lab.notebook.get_by_role("button", name="Insert as a cell").click()
    expect(lab.notebook.locator(".jp-mod-active.jp-CodeCell .cm-content")).to_contain_text('load("deviation@')
    assert lab.cells()[lab.active()].execution_count is None
    lab.run(lab.active())
    expect(lab.notebook.locator(".jp-OutputArea-output").filter(has_text="deviate by 2.0 mg")).to_have_count(1)
