import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from support.processes import soon
from support.repositories import SPREAD, commit

from jupyter_toolmaker import make
from jupyter_toolmaker.core.record import Parameter
from jupyter_toolmaker.display.form_code import result_code
from jupyter_toolmaker.display.form_inputs import read_inputs
from jupyter_toolmaker.display.form_results import delimited, parts
from jupyter_toolmaker.display.forms import arguments, fields
from jupyter_toolmaker.errors import ArgumentError

CODE = '''def centre(table: dict, column: str, how: Literal["mean", "variance"] = "mean", digits: int | None = None):
    """A statistic of one `column`.

    >>> centre({"x": [1, 3]}, "x", how="variance")
    2.0
    """
    import spread

    result = getattr(spread, how)(list(table[column]))
    return result if digits is None else round(result, digits)
'''


@pytest.fixture(scope="module")
def tool(cache, tmp_path_factory):
    return make(commit(tmp_path_factory.mktemp("forms") / "spread", SPREAD), CODE)


def taking(tool, *parameters):
    return replace(tool.record, spec=replace(tool.record.spec, parameters=parameters))


def evaluated(code, **variables):
    exec(code, variables)
    return variables[code.rpartition("\n")[2]]


def test_the_widget_starts_from_the_example_and_calls_the_tool(tool):
    form = tool.widget()
    assert "one <code>column</code>" in form._stand_in()["text/html"]
    assert [control.value for control in form.inputs.values()] == ["{'x': [1, 3]}", "x", "'variance'", ""]
    form.inputs["table"].value, form.inputs["how"].value, form.inputs["digits"].value = '{"x": [0, 0, 1]}', "", "2"
    form.button.click()
    assert form.result == 0.33

    form.inputs["column"].value = "<b>y"
    form.button.click()
    assert form.result is None and "KeyError: &#x27;&lt;b&gt;y" in form.problem.value


def test_what_is_typed_is_parsed_and_never_run(tool):
    with pytest.raises(ArgumentError, match="`table` cannot be read"):
        arguments(tool.record, {"table": "open('ran', 'w')", "column": "x"})
    assert not Path("ran").exists()
    typed = {"table": "trial", "column": "trial", "digits": "null"}
    assert arguments(tool.record, typed, {"trial": {}}) == ([], {"table": {}, "column": "trial", "digits": None})


def test_a_frame_is_read_from_a_file(tool):
    table = replace(tool.record.spec.parameters[0], annotation="Optional[pd.DataFrame]")
    record = replace(tool.record, spec=replace(tool.record.spec, parameters=(table,)))
    Path("t.TSV").write_text("x\ty\n1\t2\n")
    assert fields(record)[0].control == "table"
    assert arguments(record, {"table": "t.TSV"})[1]["table"].to_dict("list") == {"x": [1], "y": [2]}
    with pytest.raises(ArgumentError, match="cannot be read as a table"):
        arguments(record, {"table": "absent.csv"})


@pytest.mark.parametrize(
    ("annotation", "text", "value"),
    [
        ("list", "1.5, 2, 4", [1.5, 2, 4]),
        ("list", "1,2,3", [1, 2, 3]),
        ("list[float]", "1,5; 2,5", [1.5, 2.5]),
        ("np.ndarray", "0,5 1 −2", [0.5, 1, -2]),
        ("list", "[[1,2], [3,4]]", [[1, 2], [3, 4]]),
        ("list", "7", [7]),
        ("list[str]", "007, 1E3", ["007", "1E3"]),
        ("list[str]", "['a, b']", ["a, b"]),
        ("float", "0,25", 0.25),
        ("int", "1e6", 1_000_000),
        ("str | Path", "my plate.csv", "my plate.csv"),
        ("int | str", "auto", "auto"),
        ("str", "1,5, 2,5", "1,5, 2,5"),
    ],
)
def test_values_are_read_as_people_type_them(tool, annotation, text, value):
    assert repr(arguments(taking(tool, Parameter("x", annotation)), {"x": text})) == repr(([], {"x": value}))


@pytest.mark.parametrize(
    ("annotation", "text", "choices"),
    [
        ("list", "1,5, 2,5", ["[1.5, 2.5]", "[1, 5, 2, 5]"]),
        ("", "[0,5, 1]", ["[0.5, 1]", "[0, 5, 1]"]),
        ("list", "0,5", ["[0.5]", "[0, 5]"]),
        ("float", "1,500", ["1500", "1.5"]),
        ("dict", "{'x': [1,5, 2,5]}", []),
        ("list", "1, 2, 3x", []),
        ("list", "1 000, 2 000", []),
    ],
)
def test_a_value_that_could_mean_two_things_is_not_guessed(tool, annotation, text, choices):
    record = taking(tool, Parameter("x", annotation))
    reading = read_inputs(record, {"x": text}, Path.cwd())
    assert list(reading.inputs["x"].choices.values()) == choices and "`x`" in reading.problem and not reading.code
    with pytest.raises(ArgumentError):
        arguments(record, {"x": text})


def test_the_inserted_call_passes_what_the_form_would_from_any_folder(tool, monkeypatch, tmp_path):
    record = taking(
        tool, Parameter("table", "pd.DataFrame"), Parameter("notes", "Path", role="path"),
        Parameter("words", "str", kind="args"), Parameter("more", kind="kwargs"),
    )  # fmt: skip
    Path("it's.csv").write_text("id;od\n007;0,5;\n")
    Path("n.txt").touch()
    typed = {"table": "it's.csv", "notes": "n.txt", "words": "-k 'a b'", "more": '{"lambda": NaN}'}
    reading = read_inputs(record, typed, folder := Path.cwd())
    assert reading.inputs["table"].said.startswith("1 row and 2 columns, separated by semicolons, with a decimal comma")
    assert reading.inputs["table"].table.kinds == ["text", "number"]

    def centre(table, *args, **kwargs):
        return table.to_dict("list"), args, repr(kwargs)

    args, kwargs = arguments(record, typed)
    wanted = {"id": ["007"], "od": [0.5]}, ("n.txt", "-k", "a b"), "{'lambda': nan}"
    assert evaluated(reading.code, centre=centre) == centre(*args, **kwargs) == wanted
    monkeypatch.chdir(tmp_path)
    assert evaluated(reading.code_anywhere, centre=centre)[:2] == (wanted[0], (f"{folder}/n.txt", "-k", "a b"))


FRAME = pd.DataFrame(
    {
        "id": ["007", None], "od": [0.1 + 0.2, np.nan], "n": pd.array([1, None], "Int64"),
        "day": pd.to_datetime(["2024-03-01", None]), "arm": pd.Categorical(["b", "a"], ["b", "a"], ordered=True),
    },
    index=pd.MultiIndex.from_tuples([("A", 1), ("A", 2)], names=["row", None]),
)  # fmt: skip


def test_a_result_that_is_sent_to_the_notebook_is_the_same_value(tool):
    result = {"fit": FRAME, "od": FRAME.od, "matrix": np.eye(2, dtype="f4"), "rest": ("a\n'", {1}, Path("x"), np.inf)}
    sent = evaluated(result_code(tool.record, "centre()", result))
    pd.testing.assert_frame_equal(sent["fit"], FRAME, check_exact=True)
    pd.testing.assert_series_equal(sent["od"], FRAME.od, check_exact=True)
    np.testing.assert_array_equal(sent["matrix"], result["matrix"], strict=True)
    assert sent["rest"] == result["rest"]
    assert result_code(tool.record, "centre()", [object()]) == result_code(tool.record, "", np.zeros(10**5)) == ""


def test_a_result_is_shown_whole_with_every_digit():
    result = {"r2": np.float64(1 / 3), "fit": FRAME, "cube": np.arange(4).reshape(2, 1, 2), "log": "a\nb"}
    assert {part.title: delimited(part) for part in parts(result)} == {
        "": "name,value\nr2,0.3333333333333333\n",
        "fit": "row,,id,od,n,day,arm\nA,1,007,0.30000000000000004,1,2024-03-01 00:00:00,b\nA,2,,,,,a\n",
        "cube": "axis 0,axis 1,0,1\n0,0,0,1\n1,0,2,3\n",
        "log": "a\nb",
    }
    assert parts([{"x": n} for n in range(96)])[0].rows[-1] == parts(list(range(96)))[0].rows[-1] == ["95"]


WRITING = """def note(text_file: Path, output: Path, wait: float = 0):
    import time

    class Note:
        def upper(self):
            return text.upper()

    print("begun", flush=True)
    time.sleep(wait)
    output.write_text(text := text_file.read_text())
    return Note()
"""


def test_the_widget_asks_before_it_replaces_marks_what_is_old_and_stops():
    form = make(None, WRITING, python="3.12").widget()
    Path("in.txt").write_text("new")
    Path("out.txt").write_text("mine")
    form.inputs["text_file"].value, form.inputs["output"].value = "in.txt", "out.txt"
    assert str(Path.cwd()) in form.folder.value
    form.button.click()
    assert form.result is None and Path("out.txt").read_text() == "mine"
    form.replace_button.click()
    assert form.result.upper() == "NEW" and Path("out.txt").read_text() == "new" and not form.old.value

    Path("in.txt").write_text("newer")
    form.refresh()
    assert "text_file</code> names has changed" in form.old.value
    form.inputs["output"].value, form.inputs["wait"].value = "other.txt", "600"
    assert "the inputs have changed" in form.old.value
    (clicking := threading.Thread(target=form.button.click, daemon=True)).start()
    assert soon(lambda: "Running" in form.status.value and "begun" in form.printed.value)
    form.stop_button.click()
    clicking.join()
    assert "Stopped." in form.problem.value and not Path("other.txt").exists()
