import re
import zipfile

import pytest
from playwright.sync_api import expect
from support.lab import LOAD
from support.model import accept, submit
from support.objects import LAB
from support.processes import ends, runs, soon
from support.repositories import RIGHT, STUB, commit, git
from support.stories import Gate, copy_of

from jupyter_toolmaker import make
from jupyter_toolmaker.toolbox.store import Toolbox

pytestmark = pytest.mark.browser
CALLING = "jupyter_toolmaker.jupyter.server.action_proces[s]"
FLEXIBLE = '''def deviation(values: list, sample: bool = True, wait: float = 0) -> float:
    """The standard deviation.

    Of a sample, unless told otherwise.

    >>> deviation([1, 3, 5])
    2.0
    """
    import time

    import spread

    time.sleep(wait)
    return spread.variance(values, int(sample)) ** 0.5
'''


@pytest.fixture
def record(lab, repository):
    return make(repository.as_uri(), FLEXIBLE).record


def unfold(lab, title):
    fold = lab.panel.locator(".tm-fold", has=lab.page.locator("summary", has_text=re.compile(f"^{title}")))
    fold.locator("> summary").click()
    return fold


def test_the_empty_panel_leads_to_a_first_tool_whose_make_it_shows_live(lab, model, repository):
    gate = Gate(submit(RIGHT, "Take the root."))
    model.replies += [gate, accept()]
    lab.show(lab.write(""))
    lab.idle()
    lab.palette("Show the Toolbox")
    expect(lab.panel).to_contain_text("No tools yet")
    expect(lab.panel.get_by_label("Findings")).to_contain_text("makes will use")
    expect(lab.panel).to_contain_text("This machine can make tools.")
    expect(lab.panel.get_by_label("Findings")).not_to_contain_text("linux-")

    lab.panel.locator(".tm-invitation").get_by_role("button", name="New tool").click()
    expect(lab.panel.get_by_label("Source")).to_be_focused()
    lab.page.keyboard.type(str(repository.rename(repository.with_name("my {1} $pread"))))
    lab.panel.get_by_label("How").select_option("stub")
    lab.panel.get_by_label("Signature").fill(STUB)
    lab.press("Insert the cell")
    expect(lab.notebook.locator(".jp-CodeCell")).to_have_count(2)
    assert lab.cells()[0].source == LOAD and lab.cells()[1].source.endswith(STUB.strip())
    lab.run_all()

    lab.panel.get_by_label("Makes").get_by_role("button", name=re.compile("deviation Exploring")).click()
    expect(lab.panel.locator(".tm-trajectory")).to_contain_text("my {1} $pread")
    gate.open()
    expect(lab.panel.locator(".tm-trajectory")).to_contain_text("Take the root.")
    lab.press("Open the tool")
    expect(lab.panel.locator(".tm-page .tm-signature")).to_have_text("deviation(values: list) -> float")
    lab.page.keyboard.press("Escape")
    expect(lab.panel.get_by_role("option")).to_have_count(1)
    expect(lab.panel.get_by_label("Makes")).to_have_count(0)


def test_a_tool_is_read_tried_inserted_and_deleted(lab, record, repository):
    toolbox = Toolbox(lab.server.home)
    older = copy_of(toolbox, record, "deviation", "An older wording.", "2020-01-01T00:00:00+00:00")
    toolbox.select(record)
    lab.show(lab.write("1"))
    lab.idle()
    lab.command("toolmaker:show")
    lab.panel.get_by_role("option", name="deviation The standard deviation.").click()

    expect(lab.panel).to_contain_text("gave the expected answer on 1 example")
    expect(unfold(lab, "Docs")).to_contain_text("Of a sample, unless told otherwise.")
    expect(unfold(lab, "Source")).to_contain_text(git(repository, "rev-parse", "HEAD"))
    expect(unfold(lab, "Code")).to_contain_text("time.sleep(wait)")
    expect(unfold(lab, "How it is installed")).to_contain_text(f"python: '{record.recipe.python}'")
    expect(unfold(lab, "How it was made")).to_contain_text("Running the examples")
    expect(unfold(lab, "Disk use")).to_contain_text(re.compile(r"Environment\d+ MB"))

    form = lab.panel.get_by_role("form")
    expect(form.get_by_label("values")).to_have_value("[1, 3, 5]")
    form.get_by_label("values").fill("[0, 6]")
    form.get_by_label("sample").select_option("False")
    lab.press("Run")
    expect(form.get_by_label("Result")).to_have_text("3.0")
    form.get_by_label("values").fill("[0, 6")
    lab.page.keyboard.press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("values cannot be read")
    form.get_by_label("values").fill("[0, 6]")
    form.get_by_label("wait").fill("600")
    lab.press("Run")
    assert soon(lambda: runs(CALLING))
    lab.press("Stop")
    expect(form.get_by_role("alert")).to_have_text("Stopped.")
    assert ends(CALLING)

    exporting = unfold(lab, "Export")
    exporting.get_by_label("Format").select_option("bundle")
    for name in ("deviation.tool.zip", "deviation-2.tool.zip"):
        lab.press("Export")
        expect(exporting).to_contain_text(f"Wrote {name}")
        assert zipfile.is_zipfile(next(lab.server.root.glob(f"*/{name}")))  # beside the notebook

    form.get_by_label("wait").fill("")
    lab.press("Insert call")
    expect(lab.notebook.locator(".jp-mod-active .cm-content")).to_be_focused()
    lab.page.keyboard.press("Control+Enter")
    expect(lab.notebook.locator(".jp-OutputArea-output").last).to_have_text("3.0")

    lab.press("Delete…")
    lab.dialog.get_by_role("button", name="Cancel").click()
    unfold(lab, "Versions").get_by_role("button", name=older.version).click()
    expect(lab.panel).to_contain_text("An older wording.")
    lab.press("Delete…")
    lab.dialog.get_by_role("button", name="Delete version 2").click()
    lab.panel.get_by_role("listbox").get_by_role("option").click()
    assert toolbox.versions() == [record]
    lab.press("Delete…")
    lab.dialog.get_by_role("button", name="Delete version 1").click()
    expect(lab.panel).to_contain_text("No tools yet")
    assert toolbox.versions() == []


@pytest.mark.full
def test_a_thousand_tools_are_searched_and_walked_by_keyboard(lab, record):
    toolbox, keyboard = Toolbox(lab.server.home), lab.page.keyboard
    for number in range(999):
        copy_of(toolbox, record, f"tool_{number:03}", f"Counts {('apples', 'pears', 'plums')[number % 3]}.")
    lab.command("toolmaker:show")
    expect(lab.panel).to_contain_text("1,000 tools")
    assert lab.panel.get_by_role("option").count() < 50

    lab.palette("Show the Toolbox")
    expect(lab.panel.locator(".jp-FilterBox")).to_be_focused()
    keyboard.type("PEARS")
    expect(lab.panel).to_contain_text("333 of 1,000 tools")
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    expect(lab.panel.get_by_role("region", name="tool_004")).to_be_focused()
    keyboard.press("Escape")
    expect(lab.panel.get_by_role("listbox")).to_be_focused()
    keyboard.press("End")
    expect(lab.panel.get_by_role("option", selected=True)).to_contain_text("tool_997")
    expect(lab.panel.get_by_role("option", selected=True)).to_be_in_viewport()
    lab.panel.get_by_placeholder("Search tools").last.fill("quinces")
    expect(lab.panel).to_contain_text("No tool matches.")
    lab.panel.get_by_placeholder("Search tools").last.fill("how many plums are there")  # only the server finds these
    expect(lab.panel.get_by_role("option").first).to_contain_text("Counts plums.")
    lab.panel.get_by_placeholder("Search tools").last.fill("")


def test_a_module_is_imported_shown_and_inserted_from_the_panel(lab, tmp_path):
    source = commit(tmp_path / "lines", LAB)
    lab.open(f"%importtool {source} lab as lines", "line = lines.Line(2)\nline")
    lab.run_all()
    expect(lab.notebook.locator(".jp-OutputArea table").last).to_have_text("2!", timeout=300_000)
    expect(lab.ours("card")).to_contain_text("module lab")
    expect(lab.ours("card")).to_contain_text("%usetool lab")  # its call must run whatever the alias
    lab.palette("Show the Toolbox")
    lab.panel.get_by_role("option", name=re.compile("^lab")).click()
    expect(lab.panel).to_contain_text("objects that stay in its sandbox")
    lab.press("Insert call")
    assert soon(lambda: any(cell.source.endswith("help(lab)") for cell in lab.cells()))
    lab.press("Run")
    expect(lab.panel).to_contain_text("It imports. To use it, insert it into a notebook.", timeout=60_000)
