import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.repositories import RIGHT, STUB

from jupyter_toolmaker.core.options import Options, parse_options
from jupyter_toolmaker.core.spec.bodies import parse_body, read_body
from jupyter_toolmaker.core.spec.names import self_contained
from jupyter_toolmaker.core.spec.signature import signature_of
from jupyter_toolmaker.errors import SpecError


@pytest.mark.parametrize(
    ("body", "form"),
    [
        (STUB, "stub"),
        ("def f(x): ...", "stub"),
        ("# why\nimport os\n\ndef helper(): return 1\n\ndef f(x):\n    pass", "stub"),
        (RIGHT, "function"),
        (f"```python\n{RIGHT}```", "function"),
        ("SCALE = 2\ndef f(x): return x * SCALE", "function"),
        ("import the alignment and draw a logo", "words"),
        ("from a FASTA file, count the motifs", "words"),
        ("define a function that fits a Cox model", "words"),
        ("Note: the name of the column is `days`", "words"),
        ("name: f\ndescription: Does it.\nrepo: {url: x}", "task"),
    ],
)
def test_each_form_is_recognised(body, form):
    assert parse_body(body, Options()).spec.form == form


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def f(x:\n    pass", "Syntax error on line 1"),
        ("import os\ndef f(x)\n    pass", "Syntax error on line 2"),
        ("def f\n", "Syntax error"),
        ("def f(x, x): ...", "duplicate argument"),
        ("import os", "defines no function"),
        ("async def f(): ...", "async"),
        ('def f():\n    """\n    >>>f()\n    """', "example is malformed"),
        ('def f():\n    """\n    >>> f(\n    """', "of an example"),
        ("\n# nothing\n", "does not say what tool"),
        (">>> f(1)\n2", "--wrap"),
        ("x" * 6_000_000, "longer than 5 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_body_is_reported_and_never_taken_for_words(body, message):
    with pytest.raises(SpecError, match=message):
        parse_body(body, Options())


def test_wrap_takes_only_examples():
    assert parse_body(">>> f(1)\n2", Options(wrap="m.f")).spec.examples[0].want == "2"
    with pytest.raises(SpecError, match="only `>>>` examples"):
        parse_body(STUB, Options(wrap="m.f"))


def test_the_signature_is_true_and_nothing_in_it_is_evaluated():
    declared = "(a, /, b: pd.DataFrame, c: int = 3, *rest, d=exit(), **more) -> dict[str, float]"
    assert str(signature_of(parse_body(f"def f{declared}: ...", Options()).spec)) == declared


def test_a_file_as_windows_saves_it_is_the_same_request(tmp_path):
    (tmp_path / "Stub.PY").write_bytes(b"\xef\xbb\xbf\r\n" + STUB.replace("\n", "\r\n").encode() + b"\r\n")
    assert read_body(tmp_path / "Stub.PY", Options()) == read_body(STUB, Options())


def test_a_missing_task_file_is_not_taken_for_words():
    with pytest.raises(SpecError, match=r"Cannot read task\.yaml"):
        read_body("task.yaml", Options())


def test_a_function_keeps_the_notebooks_imports_but_not_its_data():
    import statistics

    code = "def f(x: pd.Series):\n    return st.mean(np.abs(x))"
    assert self_contained(code, {"st": statistics}).startswith("import numpy as np\nimport statistics as st\n\n")
    with pytest.raises(SpecError, match="notebook's `cutoff`"):
        self_contained("def f(x): return x > cutoff", {"cutoff": 3})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"env": "TOKEN=abc"}, "name alone"),
        ({"python": 3.10}, "as text"),
        ({"date": "2020-13-01"}, "not a day"),
        ({"privat": True}, "not an option"),
    ],
)
def test_a_malformed_option_says_how_to_write_it(given, message):
    with pytest.raises(SpecError, match=message):
        parse_options(given)


@given(
    st.lists(
        st.sampled_from(
            [
                "def f(",
                "x",
                "):",
                "\n",
                "    ",
                '"""',
                ">>> ",
                "name:",
                " - ",
                "{",
                "repo: ",
                "description: a",
                "\0",
                "é",
                "example:",
                "arguments:",
                "*a",
                "1",
            ]
        )
    ).map("".join)
)
def test_any_body_gives_a_spec_or_a_message(body):
    try:
        assert parse_body(body, Options()).spec.text
    except SpecError as error:
        assert str(error).endswith(".")
