"""What is on the screen is current or marked as old, its buttons give code that runs, and a slip loses nothing."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.lab import LOAD
from support.model import accept, act, submit
from support.processes import soon
from support.repositories import RIGHT, STUB
from support.stories import copy_of

from jupyter_toolmaker import make
from jupyter_toolmaker.sharing.exports import notebook as exporting
from jupyter_toolmaker.toolbox.store import Toolbox

pytestmark = pytest.mark.browser
WITH_DATA = RIGHT.replace(
    ">>> deviation([1, 3, 5])", ">>> scaled = [2 * d for d in doses]\n    >>> deviation(scaled) / 2"
)


def last_output(lab):
    return lab.notebook.locator(".jp-OutputArea-output").last


def test_a_card_and_its_tool_are_marked_as_old_while_their_cell_is_edited_or_broken(lab, repository):
    cell = f"%%maketool {repository}\n{RIGHT}"
    lab.show(lab.write(cell, "deviation([1, 3, 5])"))  # with no %load_ext
    lab.idle()
    lab.run_all()
    expect(last_output(lab)).to_have_text("2.0")
    assert lab.cells()[0].source == LOAD
    steps, card, edited = len(lab.cells()), lab.ours("card"), re.compile("tm-behind-its-cell")
    expect(card).not_to_have_class(edited)

    lab.edit(1, cell.replace("** 0.5", "** (1 / 3"))
    expect(card).to_have_class(edited)
    lab.run(1)
    expect(card).to_contain_text("Out of date")
    expect(card.locator("b", has_text="Out of date")).to_have_css("opacity", "1")
    assert "Out of date" in lab.save().read_text()
    lab.run(steps - 1)
    expect(lab.notebook.locator(".jp-CodeCell").last).to_contain_text("from before its cell was run again and failed")

    lab.edit(1, cell)
    lab.run_all()
    expect(card).not_to_contain_text("Out of date")
    expect(lab.notebook.locator(".jp-CodeCell").last.locator(".jp-OutputArea")).to_have_text(
        re.compile(r"^\W*\d+\W*2\.0$")
    )
    expect(card).not_to_have_class(edited)
    assert len(lab.cells()) == steps


def test_a_solve_that_is_run_again_shows_the_new_value_and_keeps_its_steps(lab, model):
    code = 'answer = max(doses)\nprint("The largest dose is known.")'
    model.replies += [act("answer", reasoning="I assume mg.", code=code)]
    lab.open("doses = [1, 3, 517]", "%%solve\nWhich of the doses is largest?")
    lab.run_all()
    expect(lab.ours("card")).to_contain_text("517")
    steps = len(lab.cells())
    lab.edit(1, "doses = [1, 3, 829]")
    lab.run_all()
    expect(lab.ours("card")).to_contain_text(re.compile("829.*I assume mg.*again, by the stored code", re.S))
    assert len(lab.cells()) == steps > 5 and len(model.requests) == 1


def test_a_page_follows_its_tool_and_deleting_is_named_and_undone(lab, repository):
    toolbox, first = Toolbox(lab.server.home), make(repository, RIGHT).record
    lab.command("toolmaker:show")
    lab.panel.get_by_placeholder("Search tools").last.fill("devaition")
    lab.press("deviation")  # did you mean
    expect(lab.panel.get_by_placeholder("Search tools").last).to_have_value("deviation")
    lab.panel.get_by_role("option", name="deviation").click()
    expect(lab.panel).to_contain_text("Version 1, made")
    lab.panel.get_by_role("textbox", name="values").fill("[0, 6]")
    second = copy_of(toolbox, first, "deviation", "Reworded.", "2099-01-01T00:00:00+00:00")
    expect(lab.panel).to_contain_text("This page showed version 1, and now shows version 2.")
    lab.page.keyboard.press("Escape")
    lab.panel.get_by_role("option", name="deviation").click()
    expect(lab.panel.get_by_role("textbox", name="values")).to_have_value("[0, 6]")

    lab.press("Delete…")
    expect(lab.dialog.get_by_role("listitem")).to_have_text(
        [re.compile("Version 2.*this page"), re.compile("Version 1")]
    )
    third = copy_of(toolbox, first, "deviation", "Made while the question was open.", "2099-02-01T00:00:00+00:00")
    lab.dialog.get_by_role("button", name="Delete all 2").click()
    expect(lab.panel).to_contain_text("Deleted versions 1 and 2 of deviation.")
    assert toolbox.versions() == [third]
    lab.press("Undo")
    assert soon(lambda: toolbox.versions() == [first, second, third])
    lab.panel.get_by_placeholder("Search tools").last.fill("")


def test_a_call_from_the_card_runs_in_its_own_notebook_and_in_another(lab, repository):
    cell = f"%%maketool {repository}\n{WITH_DATA}"
    for setup, expected in (("doses = [1, 3, 5]; scaled = 'mine'", "4.0"), ("scaled = 'mine'", "4.0")):
        path = lab.open(setup, cell, "scaled")
        lab.run(0, 1, 2)
        lab.notebook.get_by_role("button", name="Insert this call").click()
        expect(lab.notebook.locator(".jp-mod-active .cm-content")).to_be_focused()
        lab.run(lab.active(), lab.active() + 1)
        expect(lab.notebook.locator(".jp-CodeCell .jp-OutputArea-output")).to_have_text([expected, "'mine'"])
        lab.save()
        lab.close_notebooks()

    lab.show(path)  # with a new kernel, in which no cell has run
    lab.idle()
    lab.notebook.get_by_role("button", name="Insert this call").click()
    expect(lab.notebook.locator(".jp-mod-active .cm-content")).to_be_focused()
    lab.run(lab.active())
    expect(lab.notebook.locator(".jp-mod-active .jp-OutputArea-executeResult")).to_contain_text("4.0")


def test_code_that_the_user_takes_over_is_the_one_cell_that_makes_the_tool(lab, model, repository):
    code = RIGHT.replace("** 0.5", '** float(open(spread.__file__.replace("spread.py", "power")).read())')
    model.replies += [submit(code, run=["P=0.5; echo ${P} $EMPTY > power"]), accept()]
    request = f"%%maketool {repository}\n{STUB}"
    lock = (lab.server.root / lab.open(request, "deviation([0, 2, 4])")).with_name("toolmaker.lock")
    lab.run_all()
    lab.notebook.get_by_role("button", name="Insert this call").wait_for()
    lab.notebook.get_by_role("button", name="Show steps").click()
    lab.notebook.get_by_role("button", name="Edit as my own").click()
    assert soon(lambda: lab.cells()[1].cell_type == "raw")
    assert lab.cells()[1].source.endswith(request) and lab.cells()[2].source.endswith(code.strip())
    pins = []
    for count in (6, 9):
        lab.run_all()
        expect(lab.notebook.locator(".jp-CodeCell .jp-InputPrompt").last).to_have_text(f"[{count}]:")
        pins.append(lock.stat().st_mtime_ns)
    expect(last_output(lab)).to_have_text("2.0")
    assert pins[0] == pins[1] and "author: user" in lock.read_text() and len(model.requests) == 2


def test_a_draft_outlives_escape_and_an_exported_notebook_brings_a_tool_back(lab, repository, monkeypatch):
    monkeypatch.setattr(exporting, "_try_out", lambda *_: None)
    folder = (lab.server.root / lab.open()).parent
    lab.command("toolmaker:new")
    lab.panel.get_by_role("textbox", name="What should it do?").fill("A long description.")
    lab.page.keyboard.press("Escape")
    lab.command("toolmaker:new")
    expect(lab.panel.get_by_role("textbox", name="What should it do?")).to_have_value("A long description.")
    lab.press("Clear")

    tool, toolbox = make(repository, RIGHT), Toolbox(lab.server.home)
    tool.export(Path(folder, "kept.ipynb"))
    toolbox.remove("deviation")
    lab.command("toolmaker:import")
    lab.panel.get_by_role("textbox", name="File").fill("work.ipynb")
    lab.press("Import")
    expect(lab.panel.get_by_role("alert")).to_contain_text("work.ipynb holds no exported tool")
    lab.panel.get_by_role("textbox", name="File").fill("kept.ipynb")
    lab.press("Import")
    expect(lab.panel.get_by_role("region", name="deviation")).to_contain_text("The sample standard deviation.")
    assert toolbox.get("deviation").version == tool.record.version
