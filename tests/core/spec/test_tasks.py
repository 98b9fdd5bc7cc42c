import pytest

from jupyter_toolmaker.core.spec.tasks import parse_task
from jupyter_toolmaker.errors import SpecError

ARENA = """
name: count_rows
repo:
  name: Rows
  url: https://example.org/lab/rows
  branch: null
  commit: 0123456
  env:
    - {name: HF_TOKEN, value: "${env:MY_TOKEN}"}
requires: cuda
something_new: 1
note: the answer is 42
description: Count the rows.
arguments:
  - {name: table, description: The file., type: str}
  - {name: alpha, description: A level., type: float}
returns:
  - {name: rows, description: How many., type: int}
example:
  arguments:
    - {name: table, value: /mount/input/a.csv}
    - {name: alpha, value: 1e-3}
  mount:
    - {source: small.csv, target: a.csv}
test_invocations:
  - name: hidden
    arguments: [{name: table, value: /mount/input/secret.csv}, {name: alpha, value: 0.5}]
"""
TOOLMAKER = """
name: count_rows
repo: {name: Rows, url: "https://example.org/lab/rows", commit: 0123456, env: {HF_TOKEN: "${env:MY_TOKEN}"}}
requires: CUDA
description: Count the rows.
arguments:
  table: {description: The file., type: str}
  alpha: {description: A level., type: float}
returns:
  rows: {description: How many., type: int}
example:
  arguments: {table: /mount/input/a.csv, alpha: 0.001}
  mount: {small.csv: a.csv}
test_cases:
  hidden:
    arguments: {table: /mount/input/secret.csv, alpha: 0.5}
"""


def test_both_forms_give_the_same_task():
    task = parse_task(ARENA)
    assert task == parse_task(TOOLMAKER)
    assert (task.source, task.gpu, task.workspace) == ("https://example.org/lab/rows@0123456", True, "Rows")
    assert task.spec.invocation.mounts == (("small.csv", "a.csv"),)


def test_the_spec_holds_neither_the_hidden_invocations_nor_the_note():
    task = parse_task(ARENA)
    assert list(task.tests) == ["hidden"]
    assert "secret" not in repr(task.spec) and "42" not in repr(task.spec)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name: count_rows", "name: count rows", "not a valid Python name"),
        ("description: Count the rows.", "", "needs `description`"),
        ("type: float", "type: tensor", "use str, int"),
        ("{name: alpha, value: 1e-3}", "{name: beta, value: 1}", "lacks the argument `alpha`"),
        ("source: small.csv", "source: ../../.ssh/id_rsa", "leaves its folder"),
        ("value: 1e-3", "value: small", "'small', which is no float"),
        ("requires: cuda", "requires: tpu", "cpu or cuda"),
        ("requires: cuda", "requires: cpu\nrequires: cuda", "given twice"),
        ("something_new: 1", "something: [", "line"),
        ("something_new: 1", "loop: &a [*a, *a]", "names nothing that has ended above"),
        ("  branch: null", "\tbranch: null", "line 6 is indented with a tab"),
    ],
)
def test_a_malformed_task_names_its_fault(old, new, message):
    with pytest.raises(SpecError, match=message):
        parse_task(ARENA.replace(old, new))


@pytest.mark.parametrize("typed", ["NO", "007", "1.10", "12:30", "2020-01-02"])
def test_a_value_that_is_declared_as_text_stays_as_it_was_typed(typed):
    task = parse_task(TOOLMAKER.replace("/mount/input/a.csv", typed))
    assert task.spec.invocation.arguments == {"table": typed, "alpha": 0.001}


def test_a_task_copied_from_a_web_page_is_the_same_task():
    assert parse_task(ARENA.replace("\n  ", "\n\xa0 ").replace("requires: ", "requires:\xa0")) == parse_task(ARENA)
