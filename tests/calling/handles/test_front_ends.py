"""Handles, classes and modules in a notebook, over MCP, in a solve, from a terminal and in exports."""

import json
from pathlib import Path

import papermill
import pytest
from support.kernels import run_cells, shown
from support.model import act
from support.serving import connected

from jupyter_toolmaker import make, module, solve
from jupyter_toolmaker.errors import MakeError, SpecError

pytestmark = pytest.mark.parametrize("options", [("3.12", "bubblewrap")], indirect=True, ids=[""])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setenv("TOOLMAKER_AUTHORS_SECONDS", "0")


def test_a_tutorial_runs_after_one_added_line(tool, source):
    line = f"%importtool {source} lab --python 3.12 --with numpy --sandbox bubblewrap"
    cells = run_cells(
        f"{line}\nfrom lab import Line, extra as more\nimport lab.extra, os",
        "from lab import *\nline = Line().fit([0, 1], [1, 3])\nprint(line.predict(2), more.ANSWER, Track([1])(1))\nline",
        "print(get_ipython().object_inspect_text('line.predict'), get_ipython().kernel.do_complete('line.pre', 8)['matches'])",
        line.replace("lab --", "lab as other --") + "\nother is lab",
        "from lab import nothing",
        "%importtool lab",
        "%usetool lab\nlab.extra.ANSWER",
        allow_errors=True,
    )
    assert "module lab" in shown(cells[0]) and "Error" not in shown(cells[0])
    assert shown(cells[1]) == "5.0 42 1\n\nLine(2, 1)" and "<td>2!</td>" in shown(cells[1], "text/html")
    assert all(text in shown(cells[2]) for text in ("line.predict(x, clip=", "The line's values", "['predict']"))
    assert shown(cells[3]).endswith("True") and "cannot import name 'nothing'" in shown(cells[4])
    assert "Name a source and then a module" in shown(cells[5]) and shown(cells[6]).endswith("42")
    assert "lab" in Path("toolmaker.lock").read_text()


@pytest.mark.full
def test_examples_may_use_the_alias(source, options):
    cell = f"%%importtool {source} lab as short --python 3.12 --with numpy --sandbox bubblewrap"
    cells = run_cells(f"{cell}\n>>> short.Line().fit([0, 1], [1, 3]).predict(2)\n5.0")
    assert "gave the expected answer on 1 example" in shown(cells[0])


@pytest.mark.full
def test_figures_appear_at_show_and_at_the_end_of_the_cell(source, options):
    cells = run_cells(
        f"%importtool {source} lab, matplotlib.pyplot as plt --python 3.12",
        "figure, axes = plt.subplots()\naxes.plot([1, 2])\nplt.title('one');",
        "plt.plot([1]); plt.show(); plt.plot([2]); plt.show()",
        "figure",
    )
    counts = [sum("image/png" in output.get("data", {}) for output in cell.outputs) for cell in cells[1:]]
    assert counts == [1, 2, 1] and cells[1].outputs[0].data["image/png"] == cells[3].outputs[0].data["image/png"]


def test_a_name_that_is_no_module_is_refused(source, options):
    with pytest.raises(SpecError, match="not a module's name"):
        module(source, "lab; import os")
    with pytest.raises((SpecError, MakeError), match="extras"):
        module(source, "lab.extras", **options)


def test_a_module_is_checked_by_its_examples_and_reproduced_by_papermill(source, options, command):
    examples = ">>> line = lab.Line().fit([0, 1], [1, 3])\n>>> line.predict(2)\n5.0"
    lab, extra = module(source, "lab, lab.extra", examples, **options)
    assert lab.extra is extra and "✓ It uses the authors' code." in command("show", "lab").stdout
    command("export", "lab", "--to", "lab.ipynb")
    done = papermill.execute_notebook("lab.ipynb", "done.ipynb", progress_bar=False)
    assert "1 of 1 recorded case(s) checked" in "".join(shown(cell) for cell in done.cells if "outputs" in cell)
    with pytest.raises(MakeError, match=r"expected: 6\.0"):
        module(source, "lab", examples.replace("5.0", "6.0"), **options)


def test_an_object_where_data_is_declared_fails_the_check(source, options):
    code = 'def slopes(n: int) -> list:\n    """\n    >>> _ = slopes(2)\n    """\n    import lab\n    return map(lab.Line, range(n))'
    checks = {check.name: check for check in make(source, code, **options).record.evidence}
    assert checks["result"].status == "failed" and "builtins.map" in checks["result"].detail


def test_a_class_is_checked_by_what_its_instances_hold(source, options):
    hidden = make(source, ">>> Hidden(2).total()\n2", wrap="lab.Hidden", **options)
    checks = {check.name: check for check in hidden.record.evidence}
    assert checks["examples"].status == "passed" and checks["responds"].detail == "follows size"


def test_a_terminal_gets_an_objects_state(tool, command):
    state = json.loads(command("call", "run", "--args", '{"code": "lab.Line(2)"}').stdout)
    assert (state["class"], state["slope"], state["weights"]) == ("lab.Line", 2, [1, 1, 1])


@pytest.mark.anyio
async def test_a_client_uses_an_object_by_its_id(tool):
    async with connected() as client:

        async def result(tool_name, **arguments):
            reply = await client.call_tool(tool_name, arguments)
            return reply.content[0].text if reply.is_error else reply.structured_content["result"]

        assert "use_handle" in [listed.name for listed in (await client.list_tools()).tools]
        line = await result("Line", slope=2)
        assert (line["class"], line["repr"], line["slope"]) == ("Line", "Line(2, 0)", 2)
        assert await result("use_handle", handle=line["handle"], name="predict", args=[[1, 2]]) == [2, 4]
        assert await result("use_handle", handle=line["handle"], name="units") == "cm"
        assert "predict" in (await result("use_handle", handle=line["handle"]))["names"]
        assert await result("run", code="line.predict(5)", line={"handle": line["handle"]}) == 10
        assert "not public" in await result("use_handle", handle=line["handle"], name="__class__")
        await result("use_handle", handle=line["handle"], release=True)
        assert "was released" in await result("use_handle", handle=line["handle"], name="slope")


def test_a_solve_uses_classes_and_modules_apart_from_the_users(tool, lab, model):
    lab.rescale(100)
    code = "line = Line().fit([0, 1], [1, 3])\nanswer = float((2 * line + lab.Line(1)).predict(1))\nprint(answer)"
    model.replies = [act("answer", reasoning="Use them.", code=code)]
    solution = solve("What do Line and lab give?")
    assert solution.answer == 7 and "class Line(slope=0.0, offset=0.0):" in model.last_heard(0)
    exec(solution.code, cell := {})
    assert cell["answer"] == 700  # the cell is the user's own, and so has their module
