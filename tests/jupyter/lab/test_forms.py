import io
import re

import nbformat
import pandas as pd
import pytest
from playwright.sync_api import expect
from support.processes import soon
from support.repositories import SPREAD, commit

from jupyter_toolmaker import make

pytestmark = pytest.mark.browser
BLANKING = '''def blanked(plate: pd.DataFrame, blanks: list, output: Path | None = None, wait: float = 0):
    """Each well's density, less the mean of the blanks."""
    import struct, time, zlib

    import spread

    print("Read", len(plate), "wells", flush=True)
    time.sleep(wait)
    result = plate.assign(od=plate.od - spread.mean(blanks))
    if output:
        result.to_csv(output, index=False)
        rows = b"".join(b"\\0" + bytes((x + y) // 5 for x in range(640)) for y in range(480))
        chunks = b"IHDR" + struct.pack(">IIB4x", 640, 480, 8), b"IDAT" + zlib.compress(rows), b"IEND"
        framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
        Path("map.png").write_bytes(b"\\x89PNG\\r\\n\\x1a\\n" + b"".join(framed))
    return result
'''
PLATE = "id;od\n" + "".join(f"{n:03};{n},5;\n" for n in range(96))
WANTED = {"id": [f"{n:03}" for n in range(96)], "od": [n - 1.5 for n in range(96)]}


@pytest.fixture
def folder(lab, tmp_path):
    make(commit(tmp_path / "spread", SPREAD), BLANKING)
    folder = (lab.server.root / lab.open("%usetool blanked\nblanked.widget()", "")).parent
    (folder / "plate.csv").write_text(PLATE)
    (folder / "out.csv").write_text("mine")
    lab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    return folder


def press(place, name):
    place.get_by_role("button", name=re.compile(rf"^\W*{re.escape(name)}$")).first.click()


def as_columns(source, **options):
    return pd.read_csv(source, dtype={"id": str}, **options).to_dict("list")


def copied(lab):
    return as_columns(io.StringIO(lab.page.evaluate("navigator.clipboard.readText()")), sep="\t")


def last_output(lab, code):
    """What the active cell gives, with `code` as its last line."""
    lab.edit(index := lab.active(), f"{lab.cells()[index].source}\n{code}")
    lab.run(index)
    return lab.notebook.locator(".jp-Cell.jp-mod-active .jp-OutputArea-output").last


def test_the_panels_form_reads_a_plate_and_its_whole_result_can_be_taken_away(lab, folder):
    lab.run(0)
    lab.select(2)
    lab.command("toolmaker:show")
    lab.panel.get_by_role("option", name="blanked").click()
    form = lab.panel.get_by_role("form", name="Try blanked")
    expect(form).to_contain_text(f"Paths start in {folder}, the folder of work.ipynb")
    press(form, "Browse…")
    lab.dialog.get_by_text("plate.csv").click()
    press(lab.dialog, "Select")
    expect(form).to_contain_text("96 rows and 2 columns, separated by semicolons, with a decimal comma")
    form.get_by_label("blanks").fill("1,5, 2,5")
    form.get_by_label("output").fill("out.csv")
    expect(form).to_contain_text("It may replace out.csv")
    press(form, "[1.5, 2.5]")
    press(form, "Run")
    press(lab.dialog, "Cancel")
    assert (folder / "out.csv").read_text() == "mine"
    press(form, "Run")
    press(lab.dialog, "Replace")
    expect(form.get_by_label("Result").get_by_role("row")).to_have_count(97)
    press(form, "Copy")
    assert copied(lab) == WANTED
    press(form, "Save…")
    press(lab.dialog, "Save")
    expect(form).to_contain_text("Saved blanked-result.csv")
    assert as_columns(folder / "blanked-result.csv") == as_columns(folder / "out.csv") == WANTED
    form.get_by_alt_text("Figure 1").click()
    assert lab.dialog.get_by_alt_text("Figure 1").bounding_box()["width"] >= 640
    press(lab.dialog, "Close")

    for button, written in (("Send to notebook", "pd.DataFrame("), ("Insert call", "read_table('plate.csv')")):
        press(form, button)
        assert soon(lambda: written in lab.cells()[-1].source)  # noqa: B023
        expect(last_output(lab, f"blanked_result.to_dict('list') == {WANTED}")).to_have_text("True")
    press(form, "out.csv")
    expect(lab.page.locator(".jp-CSVViewer")).to_be_visible()

    expect(form).not_to_contain_text("This result is old")
    (folder / "plate.csv").write_text(PLATE + "096;1,5\n")
    expect(form).to_contain_text("This result is old: the file of plate has changed")
    form.get_by_label("output").fill("")
    form.get_by_label("wait").fill("600")
    expect(form).to_contain_text("This result is old: the inputs have changed")
    press(form, "Run")
    expect(form.get_by_role("log")).to_have_text("Read 97 wells")
    lab.page.keyboard.press("Escape")
    expect(lab.page.get_by_text("“Try blanked” goes on")).to_be_visible()
    lab.panel.get_by_role("option", name="blanked").click()
    press(form, "Stop")
    expect(form.get_by_role("alert")).to_have_text("Stopped.")


def test_the_widget_can_be_stopped_and_leaves_its_result_in_the_saved_notebook(lab, folder):
    lab.run(0, 1)
    form = lab.notebook.locator(".jp-OutputArea-output > .widget-vbox")
    expect(form).to_contain_text(f"Paths start in {folder}")
    press(form, "Browse…")
    form.get_by_role("listbox").select_option(label="plate.csv")
    press(form, "Choose")
    expect(form).to_contain_text("96 rows and 2 columns")
    form.get_by_label("blanks").fill("1,5, 2,5")
    press(form, "[1.5, 2.5]")
    expect(form).to_contain_text("2 numbers")
    form.get_by_label("wait").fill("600")
    press(form, "Run")
    expect(form).to_contain_text("Read 96 wells")
    press(form, "Stop")
    expect(form).to_contain_text("Stopped.")

    form.get_by_label("wait").fill("")
    form.get_by_label("output").fill("out.csv")
    press(form, "Run")
    expect(form).to_contain_text("This may replace out.csv")
    assert (folder / "out.csv").read_text() == "mine"
    press(form, "Replace")
    expect(form.get_by_role("cell", name="93.5")).to_have_count(1)
    expect(form.get_by_alt_text("Figure 1")).to_have_js_property("width", 640)
    press(form, "Copy")
    assert copied(lab) == WANTED
    press(form, "Save")
    expect(form).to_contain_text("Saved blanked-result.csv")
    assert as_columns(folder / "blanked-result.csv") == WANTED
    press(form, "Send to notebook")
    expect(form).to_contain_text("It is now the variable blanked_result")
    lab.select(2)
    expect(last_output(lab, f"blanked_result.to_dict('list') == {WANTED}")).to_have_text("True")

    form.get_by_label("blanks").fill("3")
    expect(form).to_contain_text("This result is old")
    kept = lab.notebook.get_by_text("The form's last run")
    expect(kept.locator("..")).to_contain_text("This result is old")
    expect(kept).to_be_hidden()
    saved = nbformat.read(path := lab.save(), 4).cells[1].outputs[-1].data["text/html"]
    assert "blanks=[1.5, 2.5]" in saved and "<td>095</td><td>93.5</td>" in saved and "data:image/png" in saved
    form.get_by_role("link", name="out.csv").click()
    expect(lab.page.locator(".jp-CSVViewer")).to_be_visible()
    lab.close_notebooks()
    lab.show(str(path.relative_to(lab.server.root)))
    expect(lab.notebook.get_by_role("cell", name="93.5")).to_be_visible()
