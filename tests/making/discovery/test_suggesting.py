"""`--suggest`, from Python, the command and the magic."""

import pytest
from support.kernels import run_cells, shown
from support.model import act
from support.repositories import RIGHT, SPREAD, STUB, commit

from jupyter_toolmaker import make
from jupyter_toolmaker.errors import MakeError, SpecError


@pytest.fixture
def spread(tmp_path):
    return commit(tmp_path / "my spread", SPREAD)


def test_with_no_model_the_functions_that_the_tutorials_use_come_first(spread, command, tmp_path):
    variance, mean = make(spread, suggest=True)
    assert (variance.wrap, variance.basis, mean.wrap) == ("spread.variance", "README.md", "spread.mean")
    assert make(spread, "the arithmetic average", suggest=True)[0] == mean
    assert variance.cell in command("make", spread, "--suggest").stdout
    with pytest.raises(MakeError, match="no documented Python function"):
        make(commit(tmp_path / "prose", {"README.md": "Nothing here."}), suggest=True)
    with pytest.raises(SpecError, match="needs a source"):
        make(None, suggest=True)


@pytest.mark.full
def test_the_magic_lists_them_and_a_suggested_cell_runs(spread):
    variance, mean = make(spread, suggest=True)
    listed, _, called = run_cells(f"%%maketool '{spread}' --suggest", variance.cell, "variance([1, 3, 5])")
    assert mean.cell in shown(listed) and shown(called) == "4.0"


def test_a_model_suggests_stubs_that_hold_no_code_and_name_nothing_of_the_user(model, spread, tmp_path):
    (tmp_path / "private.csv").write_text("secret")
    stubs = [
        RIGHT,
        STUB.replace("[1, 3, 5]", repr(str(tmp_path / "private.csv"))),
        STUB.replace("[1, 3, 5]", "trial"),
        STUB,
    ]
    model.replies = [act("suggest", tools=[{"stub": stub, "basis": "README.md"}]) for stub in stubs]
    (suggestion,) = make(spread, suggest=True)
    assert "is the sample variance" in model.last_heard(0)
    assert "no body" in model.last_heard(1) and "a file" in model.last_heard(2) and "`trial`" in model.last_heard(3)
    assert suggestion.cell == f"%%maketool '{spread}'\n{STUB}".rstrip()
    assert make(spread, suggest=True) == [suggestion] and len(model.requests) == 4


def test_scripts_classes_and_the_commands_of_the_readme_are_offered(tmp_path):
    readme = """
        Install it with `python setup.py install` or `bash install.sh`. It's simple:

            $ cd scripts && python3 count.py ../data/reads.txt \\
                --min_len 2 > counts.txt
            python -m lab.fit --input <your file>

        ```python
        model = lab.Smoother(3)
        ```
    """
    files = {
        "README.md": readme, "install.sh": "cp $1 /opt", "data/reads.txt": "A AC ACG", "lab/fit.py": "import sys",
        "scripts/count.py": """
            import argparse
            parser = argparse.ArgumentParser(description="Count long reads.")
            parser.add_argument("reads"), parser.add_argument("--min_len", type=int)
            given = parser.parse_args()
            print(sum(len(read) >= given.min_len for read in open(given.reads).read().split()))
        """,
        "scripts/unlisted.pl": "print $ARGV[0];",
        "lab/__init__.py": '''
            class LabError(ValueError):
                """Raised on bad input."""
            class Smoother:
                def __init__(self, width): ...
                def apply(self, values): ...
        ''',
    }  # fmt: skip
    found = count, fit, smoother, last = make(commit(tmp_path / "lab", files), suggest=True)
    assert [one.wrap for one in found] == [
        "scripts/count.py",
        "python -m lab.fit",
        "lab.Smoother",
        "scripts/unlisted.pl",
    ]
    assert count.summary.startswith("Count long reads.") and "--input <your file>" in fit.summary and not fit.spec
    assert smoother.summary == "Smoother(width), a class with apply."
    assert f"%importtool {tmp_path / 'lab'} lab" in str(last)
    assert count.spec == ">>> result = count('data/reads.txt', '--min_len', '2')"
    tool = make(count.source, f"{count.spec}\n>>> result['stdout']\n'2\\n'", wrap=count.wrap, python="3.12")
    assert tool("data/reads.txt", min_len=3)["stdout"] == "1\n"
