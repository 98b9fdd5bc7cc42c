"""The magics in a real kernel."""

import shutil
from pathlib import Path

from support.kernels import run_cells, shown
from support.model import accept, act, submit
from support.repositories import RIGHT, SPREAD, STUB, commit

LEAVES_TRACES = """
def deviation(values: list) -> float:
    import os, spread

    for folder in ("TOOLMAKER_REPO", "CONDA_PREFIX", "HOME", "TMPDIR", "TOOLMAKER_OUTPUT"):
        open(os.path.join(os.environ[folder], "trace"), "w").close()
    with open(spread.__file__, "a") as source:
        source.write("variance = None")
    return spread.variance(values)
"""
LOOKS_FOR_TRACES = """
def deviation(values: list) -> float:
    import os, spread

    for folder in ("TOOLMAKER_REPO", "CONDA_PREFIX", "HOME", "TMPDIR", "TOOLMAKER_OUTPUT"):
        assert "trace" not in os.listdir(os.environ[folder]), folder
    return spread.variance(values) ** 0.5
"""


def test_a_wrong_attempt_is_diagnosed_and_corrected_in_a_clean_sandbox(model, tmp_path):
    model.replies = [
        act("read", path="spread.py"),
        submit(LEAVES_TRACES, "Use <b>spread.variance</b>."),
        submit(LOOKS_FOR_TRACES, "That was the variance; it needs its root."),
        accept(),
    ]
    cell = f"# a comment above\n%%maketool {commit(tmp_path / 'spread', SPREAD)}\n{STUB}"
    made, used, helped, again = run_cells(
        cell, "deviation([2, 4, 6, 8]) ** 2", "print(get_ipython().object_inspect_text('deviation'))", cell
    )

    assert "def variance" in model.last_heard(1)
    assert "expected: 2.0\ngot: 4.0" in model.last_heard(2)
    assert shown(used).startswith("6.666")
    story, html = shown(made), shown(made, "text/html")
    told = [
        "Plan",
        "attempt 1",
        "Refused",
        "it needs its root",
        "+    return spread.variance(values) ** 0.5",
        "Accepted",
    ]
    assert sorted(told, key=story.index) == told
    assert "4 AI model calls" in story and "$0.0" in story
    assert "&lt;b&gt;spread.variance" in html and "<b>spread.variance" not in html
    assert "deviation(values: list) -> float" in shown(helped) and "The sample standard deviation." in shown(helped)
    assert len(model.requests) == 4
    assert "Installing" not in shown(again)


def test_the_designs_first_example_shape_with_a_frame_from_the_kernel(tmp_path):
    body = '''def by_arm(table: pd.DataFrame, group: str) -> dict:
    """Variance of `days` in each group.

    >>> by_arm(trial, "arm")["a"] < 3
    True
    """
    import spread

    return {arm: np.float64(spread.variance(list(part.days))) for arm, part in table.groupby(group)}
'''
    data = "import pandas as pd\ntrial = pd.DataFrame({'arm': list('aabb'), 'days': [31337, 31339, 1, 5]})"
    cells = run_cells(data, f"%%maketool {commit(tmp_path / 'spread', SPREAD)}\n{body}", "by_arm(trial, 'arm')")
    assert shown(cells[-1]) == "{'a': 2.0, 'b': 8.0}"
    assert "3133" not in Path("toolmaker.lock").read_text().partition("recipe:")[0]


def test_tools_last_across_kernels_and_a_project_keeps_its_own(tmp_path, home, monkeypatch):
    repository = commit(tmp_path / "spread", SPREAD)
    wrapped = f"%%maketool {repository} --wrap spread.variance --name deviation\n>>> deviation([1, 3])\n2.0"
    run_cells(f"%%maketool {repository}\n{RIGHT}")
    first = Path.cwd()
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    *_, value, signature, _, mean = run_cells(
        wrapped, "deviation([1, 3, 5], ddof=1)", "import inspect; print(inspect.signature(deviation))",
        f"%%maketool {repository} --wrap spread.mean", "mean([1, 2])",
    )  # fmt: skip
    assert (shown(value), shown(signature), shown(mean)) == ("4.0", "(values, ddof=1)", "1.5")

    monkeypatch.chdir(first)
    listed, _, value = run_cells("%tools arithmetic", "%usetool deviation", "deviation([1, 3, 5])")
    assert shown(listed).startswith("mean") and "deviation" not in shown(listed)
    assert shown(value) == "2.0"

    shutil.rmtree(home)
    again, value = run_cells(f"%%maketool {repository}\n{RIGHT}", "deviation([1, 3, 5])")
    assert "Installing" not in shown(again) and shown(value) == "2.0"


def test_bad_input_gives_a_short_message_and_no_traceback(tmp_path):
    repository = commit(tmp_path / "spread", SPREAD)
    cases = {
        f"%%maketool {repository}\n{STUB}": "needs an AI model",
        f"%%maketool {repository}@gone\n{RIGHT}": "no branch, tag or commit `gone`",
        f"%%maketool {repository}\ndef f(:\n  pass": "Syntax error on line 1",
        f"%%maketool {repository} --frobnicate\n{RIGHT}": "--frobnicate",
        f"%%maketool {repository} --hint 'unclosed\n{RIGHT}": "quotes",
        f"%%maketool {repository} --sandbox jail\n{RIGHT}": "no sandbox called",
        f"%%maketool {repository}\n{RIGHT.replace('[1, 3, 5]', 'missing')}": "`missing`, which is not defined",
        f"%%maketool {repository}": "does not say what tool",
        "%usetool nothing": "has no tool `nothing`",
    }
    for cell, message in zip(run_cells(*cases, allow_errors=True), cases.values(), strict=True):
        (error,) = [output for output in cell.outputs if output.output_type == "error"]
        assert message in error.evalue
        assert len(error.traceback) <= (10 if "AI model" in message else 4) and "jupyter_toolmaker/" not in "".join(
            error.traceback
        )
