"""The authors' own tests, doctests and notebooks are run in the tool's environment."""

import json

import pytest
from support.repositories import commit

from jupyter_toolmaker import make
from jupyter_toolmaker.cli import main
from jupyter_toolmaker.core.render.html import card_html

BODY = 'def codon(n: int):\n    """\n    >>> codon(6) == 2\n    True\n    """\n    import lab\n    return lab.codon(n)'


def notebook(*cells):
    def cell(count, code, text):
        outputs = [{"output_type": "execute_result", "data": {"text/plain": text}}] if text else []
        return {"cell_type": "code", "source": code, "execution_count": count, "outputs": outputs}

    return json.dumps({"cells": [cell(count, *parts) for count, parts in enumerate(cells, 1)]})


def authors(tool):
    return next(check for check in tool.record.evidence if check.name == "authors")


@pytest.mark.parametrize(("date", "python"), [("2024-03-01", "3.11"), pytest.param("2014-03-01", "2.7", marks=pytest.mark.full)])  # fmt: skip
def test_each_kind_of_stored_result_is_compared_and_a_difference_is_a_warning(tmp_path, capsys, date, python):
    files = {
        "setup.py": "from setuptools import setup\nsetup(name='lab', version='1', packages=['lab'])",
        "lab/__init__.py": 'def codon(n):\n    """\n    >>> codon(7)\n    2\n    """\n    return n // 3\n\ndef other(): pass\n',
        "README.md": "```python\n>>> from lab import codon\n>>> codon(9)\n3\n>>> x = codon('a slip')\n```",
        "lab/tests/__init__.py": "",
        "lab/tests/test_codon.py": "import lab\ndef test_right(): assert lab.codon(3) == 1\n"
        "def test_wrong():\n    found = lab.codon(30)\n    assert found == 11\n"
        "def test_data(): open('absent.fasta')",
        "tests/script.py": "import lab\nassert lab.codon(12) == 4",
        "tests/test_other.py": "import lab\ndef test_unrelated(): assert lab.other()",
        "figures/one.ipynb": notebook(
            ("%matplotlib inline\nimport lab, random", ""),
            ("lab.codon(300)", "100"),
            ("lab.codon(60) * 0.5", "10.25"),
            ("random.random()", "0.6394267984578837"),
            ("print('The package `colours` was not detected.')", "0.25"),
            ("object()", "<object object at 0x7f3a2c10d0>"),
        ),
    }
    tool = make(commit(tmp_path / "lab", files, date), BODY, python=python)
    check = authors(tool)
    assert check.detail.startswith("5 of 7 of the authors' stored results reproduced; 3 could not be run")
    assert "1 vary from run to run" in check.detail
    assert [item.rpartition("/")[2] for item in check.items] == [
        "test_codon.py::test_wrong: assert 10 == 11",
        "one.ipynb, cell 3: the authors got 10.25; this gives 10.0",
    ]
    assert check.status == "failed" and tool(9) == 3 and "the authors got 10.25" in card_html(tool.record)
    capsys.readouterr()
    assert main(["show", "codon"]) == main(["verify", "codon"]) == 0
    assert capsys.readouterr().out.count("the authors got 10.25; this gives 10.0") == 2


def test_they_choose_the_interpreter_where_nothing_else_tells(tmp_path):
    files = {"lab.py": "def codon(n): return n / 3\n", "paper.ipynb": notebook(("import lab\nlab.codon(8)", "2"))}
    tool = make(commit(tmp_path / "lab", files, "2018-03-01"), BODY)
    assert tool(5) == 1 and tool.record.lock.python.startswith("2.7")
    assert authors(tool).detail == "1 of 1 of the authors' stored results reproduced"


@pytest.mark.full
def test_they_choose_the_libraries_where_nothing_else_tells(tmp_path):
    lab = """from sklearn.linear_model import LogisticRegression
def codon(n): return n // 3 if LogisticRegression else None
def fit(): return LogisticRegression().fit([[1.0], [2.0], [3.0], [4.0]], [0, 0, 1, 1]).predict_proba([[1.0]])[0, 1]
"""
    stored = notebook(("import lab\nlab.codon(3), round(lab.fit(), 1)", "(1, 0.5)"))  # the solver changed in 2019
    tool = make(commit(tmp_path / "lab", {"lab.py": lab, "paper.ipynb": stored}, "2021-03-01"), BODY)
    assert authors(tool).status == "passed" and tool.record.lock.date < "2019-12"


@pytest.mark.full
def test_an_endless_test_costs_only_the_budget(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_AUTHORS_SECONDS", "8")
    test = "import lab\ndef test_quick(): assert lab.codon(3) == 1\ndef test_endless():\n    while True: pass"
    tool = make(commit(tmp_path / "lab", {"lab.py": "def codon(n): return n // 3", "test_lab.py": test}), BODY)
    assert authors(tool).detail.startswith("1 of 1 of the authors' stored results reproduced; 1 could not be run")


def test_a_repository_with_nothing_stored_and_a_tool_with_no_example_say_so(tmp_path):
    repository = commit(tmp_path / "lab", {"lab.py": "def codon(n): return n // 3"})
    unrun = make(repository, "def unrun(n):\n    import lab\n    return lab.codon(n)")
    assert authors(unrun).detail == "the repository holds nothing to compare with"
    assert "has never been run" in card_html(unrun.record)
    assert "has never been run" not in card_html(make(repository, BODY).record)
