"""What the user is told before a solve's code leaves its sandbox, and of variables that it was not given."""

from pathlib import Path

import pandas as pd
import pytest
from support.model import act

from jupyter_toolmaker import solve
from jupyter_toolmaker.errors import MakeError
from jupyter_toolmaker.solving.side_effects import variables_changed, warning_comment

CODE = """table = trial
table["dose"] *= 2
cutoff = max(value for value in table.dose)
table.to_csv("doubled.csv")
answer = float(cutoff)"""


def test_the_cell_and_the_card_name_what_the_code_would_replace(model):
    trial, cutoff = pd.DataFrame({"dose": [1.0, 4.0]}), "mine"
    Path("doubled.csv").write_text("mine")
    model.replies = [act("answer", reasoning="Doses are taken to be in mg.", code=CODE)]
    solution = solve("What is the largest doubled dose in trial?")
    assert (solution.answer, list(trial.dose), cutoff, Path("doubled.csv").read_text()) == (8, [1, 4], "mine", "mine")
    assert dict(solution.offer.facts)["As a cell"].endswith("your `cutoff`, `trial`, `doubled.csv`")
    warning = solution.code.removesuffix(CODE)
    assert "sets table, cutoff, answer," in warning and "your trial in place" in warning and "'doubled.csv'" in warning

    trial.loc[1, "dose"] = 5.0
    again = solve("What is the largest doubled dose in trial?")
    assert (again.answer, again.plan, len(model.requests)) == (10, "Doses are taken to be in mg.", 1)


@pytest.mark.parametrize(
    ("code", "changed"),
    [
        ("a.dropna(inplace=True)\nb.dropna()", ["a"]),
        ("a.loc[0, 'x'] = 1\nb.sort()", ["a", "b"]),
        ("c = a.copy()\nc['x'] = 1\nb.columns = []", ["b"]),
    ],
)
def test_changes_in_place_are_seen(code, changed):
    assert variables_changed(code, ["a", "b"]) == changed


def test_code_that_changes_nothing_has_no_warning():
    assert warning_comment("import math\nanswer = sum(x for x in a)", ["a"], []) == ""


def test_a_variable_without_backquotes_gets_advice(model):
    doses, threshold = [1, 3, 5], 2.5  # noqa: F841
    code = "answer = sum(dose > threshold for dose in doses)"
    model.replies = [act("answer", reasoning="Count.", code=code), act("give_up", reason="There is no threshold.")]
    with pytest.raises(MakeError, match=r"Your `threshold` was not given.*backquotes"):
        solve("How many doses are over threshold?")
    model.replies = [act("answer", reasoning="Count.", code=code)]
    assert solve("How many doses are over `threshold`?").answer == 2


def test_a_question_that_names_its_output_is_the_same_once_the_cell_has_written_that(model):
    doses, question = [1, 3, 5], "Write the largest of the doses to top.csv, and add it to log.txt."
    code = (
        "import pathlib\nanswer = max(doses)\npathlib.Path('top.csv').write_text(str(answer))\n"
        "with open('log.txt', 'a') as log:\n    log.write(f' {answer}')"
    )
    Path("log.txt").write_text("mine")
    model.replies = [act("answer", reasoning="Take the largest.", code=code)]
    exec(solve(question).code, {"doses": doses})
    doses[2] = 8
    again = solve(question)
    assert {file.name: file.read_text() for file in again.files} == {"top.csv": "8", "log.txt": "mine 5 8"}
    assert (Path("top.csv").read_text(), Path("log.txt").read_text(), len(model.requests)) == ("5", "mine 5", 1)
