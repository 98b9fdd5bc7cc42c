from pathlib import Path

import pytest
from msgspec.structs import replace
from support.repositories import SPREAD, commit

from jupyter_toolmaker import make
from jupyter_toolmaker.display.forms import arguments, fields
from jupyter_toolmaker.errors import ArgumentError

CODE = '''def centre(table: dict, column: str, how: Literal["mean", "variance"] = "mean", digits: int | None = None):
    """A statistic of one column.

    >>> centre({"x": [1, 3]}, "x", how="variance")
    2.0
    """
    import spread

    result = getattr(spread, how)(list(table[column]))
    return result if digits is None else round(result, digits)
'''


@pytest.fixture
def tool(tmp_path):
    return make(commit(tmp_path / "spread", SPREAD), CODE)


def test_the_widget_starts_from_the_example_and_calls_the_tool(tool):
    form = tool.widget()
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
