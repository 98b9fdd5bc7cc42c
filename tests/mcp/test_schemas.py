import datetime
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from jupyter_toolmaker.core.spec.functions import function_spec
from jupyter_toolmaker.core.spec.signature import bind
from jupyter_toolmaker.errors import ArgumentError
from jupyter_toolmaker.mcp.json_arguments import arguments, client_name
from jupyter_toolmaker.mcp.schemas import input_schema, output_schema


def spec_of(parameters, returns="None", doc=""):
    return function_spec(f'def tool({parameters}) -> {returns}:\n    """{doc}"""\n    return 1\n')


@pytest.mark.parametrize(
    ("annotation", "sent", "arrives", "refused"),
    [
        ("int", 3.0, 3, 3.5),
        ("float | None", None, None, "1"),
        ("Optional[bool]", True, True, 1),
        ("Literal['a', 'b']", "a", "a", "c"),
        ("list[list[float]]", [[1, 2.5]], [[1, 2.5]], [1]),
        ("tuple[int, ...]", [1, 2], (1, 2), ["1"]),
        ("set[str]", ["a", "a"], {"a"}, "a"),
        ("dict[str, int]", {"a": 1}, {"a": 1}, {"a": "1"}),
        ("bytes", "AAE=", b"\0\1", 1),
        ("datetime.date", "2020-02-29", datetime.date(2020, 2, 29), 1),
    ],
)
def test_what_a_schema_accepts_reaches_the_tool_as_its_type(annotation, sent, arrives, refused):
    spec = spec_of(f"x: {annotation}")
    schema = Draft202012Validator(input_schema(spec))
    schema.check_schema(schema.schema)
    assert schema.is_valid({"x": sent}) and not schema.is_valid({"x": refused})
    value = bind(spec, *arguments(spec, {"x": sent})).arguments["x"]
    assert (type(value), value) == (type(arrives), arrives)


def test_a_table_comes_as_rows_columns_or_a_file(tmp_path):
    spec, file = spec_of("table: pd.DataFrame"), tmp_path / "my table.TSV"
    file.write_bytes(b"\xef\xbb\xbfx\ty\r\n1\t2\r\n\r\n")
    for sent in ([{"x": 1, "y": 2}], {"x": [1], "y": [2]}, str(file), file.as_uri()):
        assert Draft202012Validator(input_schema(spec)).is_valid({"table": sent})
        assert bind(spec, *arguments(spec, {"table": sent})).arguments["table"].to_dict("list") == {"x": [1], "y": [2]}
    with pytest.raises(ArgumentError, match="`table` cannot be read"):
        arguments(spec, {"table": "absent.csv"})


def test_defaults_and_the_docstring_describe_the_parameters():
    doc = (
        "Do it.\n\n    a (int): First,\n        at length.\n    b : float\n        Second.\n    :param c: Third.\n    "
    )
    schema = input_schema(spec_of("a, b=1e999, c: str = None, *, d=np.pi, **more", doc=doc))
    assert (schema["required"], schema["additionalProperties"]) == (["a"], True)
    assert schema["properties"] == {
        "a": {"description": "First, at length."},
        "b": {"description": "Second. By default 1e309."},
        "c": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None, "description": "Third."},
        "d": {"description": "By default np.pi."},
    }


def test_a_result_may_hold_null_for_nan():
    assert Draft202012Validator(output_schema(spec_of("", "list[float]"))).is_valid({"result": [1.5, None]})
    schema = Draft202012Validator(output_schema(spec_of("", "dict[str, float]")))
    assert (
        schema.is_valid({"p": None}) and schema.is_valid({"result_file": "a.json"}) and not schema.is_valid({"p": ""})
    )


@given(st.text(min_size=1), st.text(min_size=1), st.integers(0, 80))
def test_names_fit_every_client_and_stay_apart(one, other, length):
    first, second = (client_name("n" * length + name) for name in (one, other))
    assert re.fullmatch(r"[A-Za-z0-9_]{1,48}", first) and (first == second) == (one == other)
