import os
import re
import signal
import threading

import nbformat
import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect
from support.lab import LOAD, Lab
from support.model import accept, act, submit
from support.processes import ends
from support.repositories import RIGHT, SPREAD, STUB, WRONG, commit
from support.stories import HOSTILE, Gate

pytestmark = pytest.mark.browser

# No survey sees this import, so only a repair can put helpers/ on the path.
NEEDS_REPAIR = SPREAD | {
    "spread.py": '        __import__("round" + "ing")\n' + SPREAD["spread.py"],
    "helpers/rounding.py": "DIGITS = 3\n",
}


def ours(cells):
    return [cell for cell in cells if "toolmaker" in cell.metadata]


def own(cells):
    return [cell for cell in cells if "toolmaker" not in cell.metadata]


def click(lab, name):
    lab.notebook.get_by_role("button", name=name).first.click()


def test_a_make_grows_as_cells_and_folds_to_its_card_and_run_all_repeats_nothing(lab, model, tmp_path):
    gate = Gate(submit(RIGHT, "A variance needs its root."))
    model.replies += [submit(WRONG, "Use spread.variance."), gate, accept()]
    lab.open(f"%%maketool {commit(tmp_path / 'spread', NEEDS_REPAIR)}\n{STUB}", "deviation([2, 4, 6]) * 21")
    lab.run_all()

    expect(lab.ours("step").filter(has_text="Refused")).to_contain_text("got: 4.0")
    expect(lab.ours("status")).to_contain_text(re.compile(r"Attempt 1 · .* s · 1 AI model call .* \$0\.0"))
    expect(lab.ours("step").filter(has_text="rounding is in the source but not on the path")).to_have_count(1)
    expect(lab.ours("attempt").locator("code span").filter(has_text=re.compile("^def$"))).to_have_count(1)
    expect(lab.ours("card")).to_have_count(0)

    gate.open()
    expect(lab.ours("card")).to_contain_text("deviation(values: list) -> float")
    expect(lab.notebook.locator(".jp-OutputArea-output")).to_have_text("42.0")
    expect(lab.ours().filter(visible=True)).to_have_count(2)
    click(lab, "Show steps")
    expect(lab.ours("attempt").last).to_contain_text("+    return spread.variance(values) ** 0.5")

    saved = nbformat.read(lab.save(), 4)
    nbformat.validate(saved)
    assert saved.cells[1].outputs == []
    assert {cell.cell_type for cell in ours(saved.cells)} == {"markdown"}
    page = HTMLExporter(template_name="basic").from_notebook_node(saved)[0]
    told = ["Fetching", "Plan", "attempt 1", "not on the path", "Refused", "needs its root", "What changed", "Accepted"]
    assert sorted(told, key=page.index) == told
    assert page.count("needs its root") == 1

    before = lab.cells()
    lab.run_all()
    expect(lab.notebook.locator(".jp-CodeCell .jp-InputPrompt").last).to_have_text("[6]:")
    assert ours(lab.cells()) == ours(before)
    assert lab.cells()[1].outputs == [] and len(model.requests) == 3

    click(lab, "Insert this call")
    expect(lab.notebook.locator(".jp-mod-active.jp-CodeCell .cm-content")).to_have_text("deviation([1, 3, 5])")
    assert lab.cells()[lab.active() - 1].metadata.toolmaker.kind == "card"


def test_a_reload_loses_no_step_even_if_the_make_ends_meanwhile(lab, model, repository):
    first, second = Gate(submit(WRONG, "The first plan.")), Gate(submit(RIGHT, "The second thought."))
    model.replies += [first, second, accept()]
    path = lab.open(f"%%maketool {repository}\n{STUB}")
    lab.run_all()
    expect(lab.ours("status")).to_contain_text("Exploring")

    lab.reload()
    expect(lab.ours("status")).to_contain_text("Exploring")
    first.open()
    expect(lab.ours("step").filter(has_text="Refused")).to_have_count(1)

    address = lab.page.url
    lab.page.goto("about:blank")
    second.open()
    while not lab.server.ask("GET", "toolmaker/api/tools").json():
        lab.page.wait_for_timeout(200)
    lab.page.goto(address)
    lab.ready()
    lab.show(path)
    expect(lab.ours("card")).to_be_visible()

    stored = lab.server.ask("GET", "toolmaker/api/tools/deviation").json()["trajectory"]
    assert [cell.source for cell in ours(lab.cells())[:-1]] == [cell["source"] for cell in stored]


def test_an_interrupt_stops_and_running_again_resumes_and_spares_the_users_cells(lab, model, repository):
    gate = Gate(submit(RIGHT))
    model.replies += [submit(WRONG, "The plan."), gate, submit(RIGHT), accept()]
    lab.open(f"%%maketool {repository}\n{STUB}", "mine = 1")
    lab.run(0, 1)
    expect(lab.ours("step").filter(has_text="Refused")).to_have_count(1)
    while not gate.reached:
        lab.page.wait_for_timeout(100)
    lab.command("notebook:interrupt-kernel")
    expect(lab.ours("status")).to_contain_text("Stopped")
    lab.idle()
    gate.open()

    stopped = lab.cells()
    plan = next(n for n, cell in enumerate(stopped) if "The plan." in cell.source)
    lab.edit(plan, "My note on the plan.")
    lab.select(plan + 1)
    for command in ("copy-cell", "paste-cell-below"):
        lab.command(f"notebook:{command}")
    lab.page.wait_for_function(f"window.jupyterapp.shell.currentWidget.model.cells.length > {len(stopped)}")
    lab.run(1)
    expect(lab.ours("card")).to_be_visible()

    assert len(model.requests) == 4, "the first attempt was paid for again"
    left = [cell for cell in lab.cells() if cell.id in {cell.id for cell in stopped}]
    assert [cell.source for cell in left] == [LOAD, stopped[1].source, "My note on the plan.", "mine = 1"]
    assert [cell.source for cell in own(lab.cells()) if cell.cell_type == "markdown"] == [stopped[plan + 1].source]
    expect(lab.notebook.get_by_text("My note on the plan.").last).to_be_visible()


def test_new_cells_take_neither_focus_nor_scroll_from_someone_typing(lab, model, repository):
    gate = Gate(submit(WRONG))
    model.replies += [gate, submit(RIGHT), accept()]
    lab.open(f"%%maketool {repository}\n{STUB}", *(f"filler_{n} = {n}" for n in range(30)), "typed = ")
    lab.run(0, 1)
    expect(lab.ours("status")).to_contain_text("Exploring")
    lab.page.evaluate("window.jupyterapp.shell.currentWidget.content.outerNode.scrollTop = 900")
    cell = lab.notebook.locator(".jp-CodeCell").filter(has_text="filler_20")
    cell.locator(".cm-content").click()
    lab.page.keyboard.press("End")
    lab.page.keyboard.type(" # a")
    top, tops = cell.bounding_box()["y"], []

    gate.open()
    while not any(mine.metadata.toolmaker.kind == "card" for mine in ours(lab.cells())):
        lab.page.keyboard.type("b", delay=100)
        tops.append(cell.bounding_box()["y"])
    lab.page.keyboard.type("c", delay=500)

    assert lab.cells()[lab.active()].source == f"filler_20 = 20 # a{'b' * len(tops)}c"
    assert cell.bounding_box()["y"] == pytest.approx(top, abs=3)
    assert sorted(abs(seen - top) for seen in tops)[len(tops) // 2] < 3


def test_the_keyboard_steps_over_a_folded_section_and_keeps_its_place_when_one_is_replaced(lab, repository):
    keyboard = lab.page.keyboard
    lab.open(f"%%maketool {repository}\n{RIGHT}", "6 * 7")
    lab.run(0, 1)
    lab.ours("card").locator(".tm-signature").click()
    keyboard.press("ArrowUp")
    expect(lab.ours("status")).to_be_focused()
    keyboard.press("Shift+Enter")
    expect(lab.ours("card")).to_be_focused()
    lab.notebook.get_by_role("button", name="Show steps").press("Enter")
    expect(lab.ours("step").first).to_be_visible()

    lab.edit(1, f"%%maketool {repository} --name sd\n{RIGHT}")
    lab.notebook.locator(".jp-CodeCell .cm-content").nth(1).click()
    keyboard.press("Shift+Enter")
    expect(lab.ours("card").filter(has_text="sd(values")).to_have_count(1)
    expect(lab.ours("status")).to_have_count(1)
    keyboard.press("Shift+Enter")
    expect(lab.notebook.locator(".jp-OutputArea-output")).to_have_text("42")


def test_the_user_gives_a_hint(lab, model, repository):
    bare = "import spread\n\n\ndef deviation(values):\n    return spread.variance(values)\n"
    hint = """take the "root" of {x}, it's $HOME \\ # 1"""
    model.replies += [submit(bare), act("give_up", reason="I see no way."), submit(RIGHT), accept()]
    lab.open("x = HOME = 'expanded'", f"%%maketool {repository}  # a comment\n{STUB}")
    lab.run_all()
    expect(lab.ours("failure")).to_contain_text("I see no way.")

    click(lab, "Give a hint")
    lab.dialog.get_by_role("textbox").fill(hint)
    lab.page.keyboard.press("Enter")
    expect(lab.ours("card")).to_be_visible()
    assert hint in model.last_heard(2) and "return spread.variance(values)" in model.last_heard(2)
    expect(lab.ours("failure")).to_have_count(0)


@pytest.mark.full
def test_two_notebooks_make_at_once_and_one_in_the_background(lab, model, repository):
    together, gate = threading.Barrier(2), Gate(submit(RIGHT))

    def reply(request):
        together.wait(180)
        second = "def other(" in request["messages"][1]["content"]
        return submit(RIGHT.replace("deviation", "other")) if second else gate(request)

    model.replies += [reply, reply, accept(), submit(RIGHT), accept()]
    stub = STUB.replace("[1, 3, 5]", "sample")
    behind = lab.open("sample = [1, 3, 5]", f"%%maketool {repository} --background\n{stub}", "6 * 7")
    lab.run_all()
    expect(lab.notebook.locator(".jp-OutputArea-output").last).to_have_text("42")
    lab.open(f"%%maketool {repository}\n{STUB.replace('deviation', 'other')}")
    lab.run_all()
    expect(lab.ours("card")).to_contain_text("other(values")

    lab.show(behind)
    expect(lab.ours("status")).to_contain_text(re.compile("deviation Exploring"))
    expect(lab.notebook.locator(".widget-hprogress")).to_be_visible()
    click(lab, "Stop")
    expect(lab.ours("status")).to_contain_text("Stopped")
    expect(lab.notebook.locator(".jp-OutputArea-output").first).to_contain_text("Run the cell again to resume")
    assert ends("jupyter_toolmaker.jupyter.background_proces[s]")
    gate.open()

    lab.run(2)
    expect(lab.notebook.locator(".jp-OutputArea-output").first).to_have_text("deviation is ready.")
    expect(lab.ours("card")).to_contain_text("deviation(sample)")
    last = len(lab.cells()) - 1
    lab.edit(last, "deviation.widget()")
    lab.run(last)
    lab.notebook.locator(".widget-text input").fill("sample")
    lab.notebook.locator(".widget-button", has_text="Run").click()
    expect(lab.notebook.locator(".widget-vbox").first.get_by_text("2.0", exact=True).first).to_be_visible()


def test_markup_from_a_repository_or_a_model_stays_text_in_cells_and_panel(lab, model, tmp_path):
    noisy = SPREAD | {"README.md": HOSTILE, "spread.py": f"        print({HOSTILE!r})\n" + SPREAD["spread.py"]}
    code = RIGHT + f"\n\nNOTE = r'''\n{HOSTILE}\n'''\n"
    model.replies += [submit(code, HOSTILE.replace("\n", " ")), accept(HOSTILE)]
    stub = STUB.replace("The sample", "<img src=x onerror=window.hacked=1> $a$ The sample")
    lab.open(f"%%maketool {commit(tmp_path / 'spread', noisy)}\n{stub}")
    lab.run_all()
    click(lab, "Open in toolbox")
    click(lab, "Show steps")
    lab.panel.get_by_role("button", name="Run").click()
    expect(lab.panel.get_by_label("Result")).to_have_text("2.0")
    for title in ("Docs", "Code", "How it was made"):
        lab.panel.locator(".tm-fold > summary", has_text=title).click()

    for view in (lab.notebook, lab.panel):
        expect(view.locator(".tm-detail", has_text="hacked")).to_have_text(HOSTILE.replace("\n", " "))
        expect(view.locator("pre", has_text="NOTE =").first).to_contain_text(HOSTILE)
    for view in (lab.ours(), lab.panel):
        expect(view.locator("script, img, a, h1, table, strong, mjx-container")).to_have_count(0)
    assert lab.page.evaluate("window.hacked") is None


@pytest.mark.full
def test_a_killed_kernel_leaves_a_stopped_make_and_an_old_notebook_keeps_its_section(lab, model, repository):
    gate = Gate(submit(RIGHT))
    model.replies += [gate, submit(RIGHT), accept()]
    lab.open("import os; os.getpid()", f"%%maketool {repository}\n{STUB}", minor=4)
    lab.run_all()
    while not gate.reached:
        lab.page.wait_for_timeout(100)
    os.kill(int(lab.cells()[1].outputs[0].data["text/plain"]), signal.SIGKILL)
    expect(lab.ours("status")).to_contain_text("Stopped")
    gate.open()

    assert "id" not in nbformat.read(lab.save(), nbformat.NO_CONVERT).cells[1]
    lab.reload()
    lab.idle()
    lab.run_all()
    expect(lab.ours("card")).to_be_visible()
    assert len({cell.metadata.toolmaker.run for cell in ours(lab.cells())}) == 1


@pytest.mark.full
def test_notebook_7_has_the_cells_and_the_panel(lab, browser, repository):
    classic = Lab(browser, lab.server, "notebooks/" + lab.write(LOAD, f"%%maketool {repository}\n{RIGHT}"))
    classic.idle()
    classic.run_all()
    click(classic, "Open in toolbox")
    expect(classic.panel).to_contain_text("deviation(values: list) -> float")
    assert classic.cells()[1].outputs == []
    classic.page.close()
