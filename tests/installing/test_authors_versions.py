"""The plan takes the interpreter and the versions from wherever the authors state them."""

import json

import pytest
from support.repositories import commit, write

from jupyter_toolmaker import make
from jupyter_toolmaker.cli import main
from jupyter_toolmaker.core.departures import departures, versions
from jupyter_toolmaker.core.lock import Source
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.render.html import card_html
from jupyter_toolmaker.errors import SpecError
from jupyter_toolmaker.installing.plan import plan
from jupyter_toolmaker.installing.prose import versions_in
from jupyter_toolmaker.installing.survey import survey

NEUTRAL = "import numpy\ndef codon(position): return position / 3\n"


def planned(folder, files, date="2019-06-01", code="import lab", paper="", **options):
    tree = write(folder / "lab", {"lab.py": NEUTRAL} | files)
    found = survey(Source("folder", str(tree), "lab", "ab", date), tree, paper)
    return plan(found, code, Options(**options), "linux-64")


def notebook(code, printed, python="3.6.8"):
    output = {"output_type": "stream", "name": "stdout", "text": printed}
    cell = {"cell_type": "code", "source": code, "execution_count": 1, "outputs": [output]}
    return json.dumps({"cells": [cell], "metadata": {"language_info": {"name": "python", "version": python}}})


@pytest.mark.parametrize(
    ("text", "python", "requirements"),
    [
        ("- Python 3.6\r\n- pandas 0.23.4\r\n* SciKit-Learn v0.19.2", "3.6", ["pandas==0.23.4", "scikit-learn==0.19.2"]),
        ("Tested with Python 2.7.12, NumPy (1.11) and sklearn version 0.17.1.", "2.7", ["numpy==1.11.*", "scikit-learn==0.17.1"]),
        ("| [`scipy`](https://scipy.org) | 1.1.0 |\n| **Biopython** | 1.72 |", "", ["scipy==1.1.0", "biopython==1.72.*"]),
        ("![](https://img.shields.io/badge/python-3.7-blue.svg) ![](https://img.shields.io/badge/PyTorch-1.4.0-red)", "3.7", ["torch==1.4.0"]),
        ("Python 3.5+, numpy >= 1.10, scipy 0.17 or later", "", ["numpy>=1.10", "scipy>=0.17"]),
        ("Python 2.7 or 3.6", "", []),
        ("Python 3.6, 3.7", "3.7", []),
        ("FROM tensorflow/tensorflow:1.12.0-py3", "", ["tensorflow==1.12.0"]),
        ("It does not work with numpy 1.20. We dropped Python 2.7.", "", []),
        ("See Tables 2.1 and 2.2: ours is faster than numpy 3.5x, and scipy 1.2 ms.", "", []),
        ("## Changelog\n### 0.2\nRuns on pandas 0.13.1\n## Needs\nnumpy 1.14.3", "", ["numpy==1.14.3"]),
    ],
)  # fmt: skip
def test_versions_are_read_from_prose_and_nothing_else_is(text, python, requirements):
    stated = versions_in(text)
    assert (stated.python, stated.requirements) == (python, requirements)


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": "\ufeffWe used numpy 1.14.3."},
        {"Dockerfile": "FROM python:3.6\nRUN pip install numpy==1.14.3"},
        {".travis.yml": "python: 3.6\nenv: NUMPY_VERSION=1.14.3"},
        {"figures.ipynb": notebook("!pip freeze", "numpy==1.14.3\nsix==1.11.0\n")},
        {"figures.ipynb": notebook("%watermark -iv", "numpy : 1.14.3\n")},
        {"requirements.txt": "numpy", "README.rst": "Needs\n-----\n\n* `numpy <http://numpy.org>`_ 1.14.3"},
        {},
    ],
)
def test_a_stated_version_is_used_with_the_packages_and_the_python_of_its_time(tmp_path, files):
    paper = "" if files else "All analyses used NumPy\n(version 1.14.3) and R = 0.93."
    recipe = planned(tmp_path, files, "2024-11-18", paper=paper).recipe
    assert ("numpy==1.14.3" in recipe.constraints, recipe.python, recipe.date[:4]) == (True, "3.6", "2018")


def test_a_requirements_file_and_an_option_win_over_prose(tmp_path):
    files = {"README.md": "Python 3.6, numpy 1.14.3", "requirements.txt": "numpy==1.16.4"}
    recipe = planned(tmp_path, files, python="3.7", date="2019-08-01").recipe
    assert (recipe.python, recipe.requirements[0], recipe.constraints) == ("3.7", "numpy==1.16.4", ())


def test_an_older_version_of_the_source_itself_in_its_docs_is_no_constraint(tmp_path):
    files = {
        "setup.py": "from setuptools import setup\nsetup(name='scipy')",
        "README.md": "Needs scipy 1.1.0, numpy 1.15.4.",
    }
    assert planned(tmp_path, files).recipe.constraints == ("numpy==1.15.4",)


def test_r_takes_its_versions_from_session_info(tmp_path):
    info = "R version 3.6.3 (2020-02-29)\nother attached packages:\n[1] jsonlite_1.6.1 MASS_7.3-51.6"
    tree = write(tmp_path / "lab", {"fit.R": "1", "sessionInfo.txt": info})
    found = survey(Source("folder", str(tree), "lab", "ab", "2020-05-01"), tree)
    assert plan(found, None, Options(), "linux-64").recipe.conda == ("r-base 3.6.*", "r-jsonlite 1.6.1")


@pytest.mark.parametrize(
    ("files", "date", "python"),
    [
        ({"lab.py": 'print("saved in C:\\Users")'}, "2019-06-01", "2.7"),
        ({"lab.py": "if True: print 'a'"}, "2019-06-01", "2.7"),
        ({"lab.py": "mode = 0755"}, "2019-06-01", "2.7"),
        ({"lab.py": "for i in xrange(3): pass"}, "2019-06-01", "2.7"),
        ({"lab.py": "#!/usr/bin/python2.7\n"}, "2019-06-01", "2.7"),
        ({"main.py": "print 'beside it'"}, "2019-06-01", "2.7"),
        ({"README": "Runs on Python 2.7."}, "2019-06-01", "2.7"),
        ({"a.ipynb": notebook("1", "1", "2.7.11")}, "2019-06-01", "2.7"),
        ({"README": "Run `python2 lab.py`."}, "2019-06-01", "2.7"),
        ({"README": "Python 2.7 or later"}, "2019-06-01", "3.7"),
        ({"README": "Python 3.6+"}, "2024-07-01", "3.12"),
        ({"a.ipynb": notebook("1", "1", "3.6.8")}, "2021-07-01", "3.6"),
        ({".travis.yml": "python: 2.7"}, "2021-07-01", "3.9"),
        ({}, "2013-06-01", "2.7"),
        ({}, "2019-06-01", "3.7"),
        ({"lab.py": "from six.moves import xrange\nxrange(3)"}, "2019-06-01", "3.7"),
        ({"lab.py": "# print 'old'\nnote = \"print 'x' <> `y`\""}, "2019-06-01", "3.7"),
        ({"README": "Runs on Python 2.7.", "lab.py": "name = f'{1}'"}, "2019-06-01", "3.7"),
        ({"README": "Python 3.5"}, "2019-06-01", "3.5"),
        ({"lab.py": "def f(*, a): pass"}, "2016-06-01", "3.5"),
        ({"lab.py": "#!/usr/bin/env python3\n"}, "2014-06-01", "3.4"),
    ],
)
def test_the_interpreter_is_the_authors(tmp_path, files, date, python):
    recipe = planned(tmp_path, files, date).recipe
    assert (recipe.python, recipe.steps, recipe.date[:4]) == (python, (), date[:4])


def test_a_guess_between_python_2_and_3_is_told_and_python_2_is_never_left_for_the_tools_syntax(tmp_path):
    assert "Python 2 was assumed" in planned(tmp_path / "a", {}, "2013-06-01").python.doubt
    with pytest.raises(SpecError, match=r"uses `:=`.* since lab\.py is Python 2"):
        planned(tmp_path / "b", {"lab.py": "print 'a'"}, code="import lab\n(n := 1)")


def test_each_version_says_where_it_came_from_and_each_departure_is_shown(tmp_path, capsys):
    files = {
        "README.md": "Needs Python 2.7, numpy 1.9.2 and six 1.8.0. We used pytz 2014.99.",
        "lab.py": "import numpy, pandas, six\ndef codon(position): return position / 3\n",
    }
    body = (
        'def codon(n: int) -> int:\n    """\n    >>> codon(5)\n    1\n    """\n    import lab\n    return lab.codon(n)'
    )
    tool = make(commit(tmp_path / "lab", files, "2015-04-01"), body, with_="six==1.9.0")
    found = {name: (version, origin) for name, version, origin in versions(tool.record)}
    assert found["numpy"] == ("1.9.2", "README.md states numpy==1.9.2")
    assert found["six"] == ("1.9.0", "--with six==1.9.0")
    assert found["python"][1] == "README.md states Python 2.7" and "2015-05-01" in found["python-dateutil"][1]
    assert sorted(departures(tool.record)) == [
        "pandas 0.18.1 is from 2016-05-05, later than the other packages (2015-05-01).",
        "pytz 2015.2 was used, where README.md states pytz==2014.99.*.",
        "six 1.9.0 was used, where README.md states six==1.8.0.",
    ]
    capsys.readouterr()
    assert main(["show", "codon"]) == main(["show", "codon", "--versions"]) == 0
    for text in (capsys.readouterr().out, tool.export("codon.ipynb").read_text()):
        assert "six 1.9.0 was used" in text and "README.md states numpy==1.9.2" in text
        assert f"We ran commit {tool.record.lock.source.commit[:10]} of lab" in text
    assert "six 1.9.0 was used" in card_html(tool.record)


@pytest.mark.full
def test_a_converted_tool_says_so_even_if_it_was_stored_without_its_departures(tmp_path, home, capsys):
    body = 'def one():\n    """\n    >>> one()\n    1\n    """\n    import lab\n    return lab.one()'
    tool = make(commit(tmp_path / "lab", {"lab.py": "def one():\n    print 1\n    return 1\n"}), body, python="3.6")
    stored = home / "versions" / tool.record.version / "tool.json"
    fields = json.loads(stored.read_text())
    del fields["departures"], fields["origins"]
    stored.write_text(json.dumps(fields))
    for command in ("show", "verify"):
        capsys.readouterr()
        assert main([command, "one"]) == 0
        assert "was converted to Python 3" in capsys.readouterr().out
