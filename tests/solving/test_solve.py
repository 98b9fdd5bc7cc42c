"""A question, from an empty toolbox to its answer. The model is scripted, so this proves plumbing only."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from msgspec.structs import replace
from support.kernels import run_cells, shown
from support.model import accept, act, choose, submit
from support.repositories import RIGHT, STUB
from support.stories import copy_of

from jupyter_toolmaker import make, solve
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.settings import settings_here
from jupyter_toolmaker.errors import BudgetError, MakeError, ModelError, SpecError
from jupyter_toolmaker.solving.data import named_data
from jupyter_toolmaker.toolbox.store import Toolbox

QUESTION = "How widely do the doses in trial vary?"
CODE = 'answer = deviation(trial.dose)\nprint(f"They deviate by {answer:.1f} mg.")'
MISSING = act("make_tool", capability="The sample standard deviation, as for Zebulon 91237.5", stub=STUB)
COPIER = '''def doubled(table_csv: str, output_csv: str) -> dict:
    """Write the file twice over."""
    open(output_csv, "w").write(open(table_csv).read() * 2)
    return {"path": output_csv}
'''


def answer(code):
    return act("answer", reasoning="Use the tool.", code=code)


@pytest.fixture
def trial():
    return pd.DataFrame({"name": ["Zebulon", "Quentina", "Xanthippe"], "dose": [91237.5, 91239.5, 91241.5]})


def test_a_missing_tool_is_found_made_and_used_and_then_reused(model, search, repository, trial, command, monkeypatch):
    gone, real = (
        search.offer("a/gone", "standard deviation"),
        search.offer("b/spread", "standard deviation", "Hi", repository),
    )
    model.replies = [
        MISSING, act("search_github", query="standard deviation"), choose(gone, real), submit(RIGHT), accept(),
        answer("answer = 2.0"), answer(CODE),
    ]  # fmt: skip
    with monkeypatch.context() as patch, pytest.raises(BudgetError, match="4 AI model calls"):
        patch.setenv("TOOLMAKER_MAX_STEPS", "4")
        solve(QUESTION, yes=True)
    solution = solve(QUESTION, yes=True)
    assert (solution.answer, solution.text, solution.usage.calls) == (2.0, "They deviate by 2.0 mg.", 3)
    assert solution.made == solution.tools and len(solution.made) == 1
    assert "Zebulon" in model.last_heard(0) and "calls no tool" in model.last_heard(6)
    assert not [
        value for value in ("Zebulon", "91237") if value in json.dumps(model.requests[1:5]) + str(search.visits)
    ]
    assert "7 model call(s)" in command("sent", solution.journal).stdout

    cell = {"trial": trial}
    exec(solution.code, cell)
    assert cell["answer"] == 2.0

    trial["dose"] *= 2
    again = solve(QUESTION)
    assert (again.answer, again.usage.calls, len(model.requests)) == (4.0, 0, 7)
    assert "Old tool" not in dict(again.offer.facts)
    toolbox = Toolbox(settings_here().home_path)
    made = toolbox.get("deviation")
    copy_of(toolbox, made, "deviation", "Corrected.")
    assert "`deviation` has since" in dict(solve(QUESTION).offer.facts)["Old tool"]
    toolbox.select(made)

    trial["dose"] = "none"
    with (
        monkeypatch.context() as patch,
        pytest.raises(ModelError, match=r"(?s)no longer runs.*TypeError.*needs an AI model"),
    ):
        patch.delenv("TOOLMAKER_MODEL")
        solve(QUESTION)

    Path("my doses.csv").write_text("dose\n1\n4\n7\n")
    model.replies = [answer("import pandas\nanswer = deviation(pandas.read_csv('my doses.csv').dose)")]
    related = json.loads(command("solve", "--json", "And the spread of those in 'my doses.csv'?").stdout)
    assert (related["answer"], related["made"], related["usage"]["calls"]) == (3.0, [], 1)
    assert "def deviation(values: list)" in model.last_heard()


@pytest.mark.full
def test_a_plain_script_needs_no_consent_and_may_install_nothing(model, trial):
    script = STUB + "    import statistics\n\n    return statistics.stdev(values)\n"
    model.replies = [
        act("make_tool", capability="A standard deviation", stub=STUB, source="script"),
        submit(script.replace("import statistics", "import statistics, sympy")), submit(script), accept(), answer(CODE),
    ]  # fmt: skip
    assert solve(QUESTION).answer == 2.0
    assert "Use only the standard library" in model.last_heard(2)


@pytest.mark.parametrize(
    "sandbox", ["", *(pytest.param(name, marks=pytest.mark.full) for name in ("docker", "landlock"))]
)
def test_the_code_reaches_neither_the_network_nor_a_file_that_the_user_did_not_name(
    model, site, tmp_path, home, sandbox, monkeypatch
):
    monkeypatch.setenv("TOOLMAKER_SANDBOX", sandbox)
    online = replace(make(None, COPIER).record, name="online", version="0", key="0", options=Options(network=True))
    Toolbox(home).add(online)
    Toolbox(home).select(online)
    Path("data").mkdir()
    Path("data/a.csv").write_text("a")
    (tmp_path / "b.csv").write_text("b")
    (tmp_path / "secret.csv").write_text("hidden")
    model.replies = [
        act("run", code=f"import urllib.request\nurllib.request.urlopen('{site.url}/')"),
        act("run", code=f"print(open(doubled('{tmp_path}/secret.csv', 'out.csv')['path']).read())"),
        act("run", code="online('data/a.csv', 'out.csv')"),
        act("make_tool", capability="x", stub=STUB, source=str(tmp_path)),
        answer(
            f"first = doubled('data/a.csv', '{tmp_path}/planted.csv')['path']\n"
            f"open('both.csv', 'w').write(first.read_text() + open('{tmp_path}/b.csv').read())\n"
            "answer = doubled('both.csv', output_csv='out.csv')['path'].read_text()"
        ),
    ]
    solution = solve(f"Double data/a.csv, add {tmp_path}/b.csv and / or double that.")
    assert "URLError" in model.last_heard(1) and not site.visits
    assert "FileNotFoundError" in model.last_heard(2) and "hidden" not in json.dumps(model.requests)
    assert "online" not in model.last_heard(0) and "NameError" in model.last_heard(3)
    assert "does not name the source" in model.last_heard(4)
    assert solution.answer == "aabaab" and not (tmp_path / "planted.csv").exists()
    assert [file.name for file in solution.files] == ["both.csv", "out.csv", "planted.csv"]


def test_only_the_files_of_the_accepted_answer_are_delivered(model):
    model.replies = [
        answer("open('rejected.txt', 'w')"),
        answer("import os\nopen('first.txt', 'w')\nos.makedirs('d/' * 150)\nanswer = 1"),
        answer("open('kept.txt', 'w')\nanswer = 2"),
    ]
    solution = solve("Which files?")
    assert "more than 100 deep" in model.last_heard(2)
    assert (solution.answer, [file.name for file in solution.files]) == (2, ["kept.txt"])


def test_private_values_and_results_never_reach_the_model(model, trial):
    model.replies = [
        act("run", code="print(trial)"),
        answer("raise KeyError(trial.name[0])"),
        answer("raise type(trial.name[0], (Exception,), {})()"),
        answer("print(trial)"),
        answer("answer = trial.dose.std()"),
    ]
    assert solve(QUESTION, private=True).answer == 2.0
    assert "level_" in model.last_heard(1) and "raises KeyError" in model.last_heard(2)
    assert not [value for value in ("Zebulon", "91237", "91239", "91241") if value in json.dumps(model.requests)]


def test_a_stub_takes_nothing_from_the_users_data_and_endless_code_is_stopped(model, trial, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_EXAMPLE_SECONDS", "0.5")
    token = "sk-made-up"  # noqa: F841
    model.replies = [
        act("make_tool", capability="x", stub=STUB.replace("[1, 3, 5]", "[91237.5, 3]")),
        act("make_tool", capability="x", stub=STUB.replace("[1, 3, 5]", "token")),
        act("make_tool", capability="x", stub=STUB.replace("[1, 3, 5]", "['dose', 'Quentina']")),
        act("run", code="while True: pass"),
        act("give_up", reason="There is no such column."),
    ]
    with pytest.raises(MakeError, match="no such column"):
        solve(f"{QUESTION} By the same token, why?")
    assert "91237.5 is from the user's data" in model.last_heard(
        1
    ) and "`token`, which is not defined" in model.last_heard(2)
    assert "quentina is from the user's data" in model.last_heard(3)
    assert "within 0.5 s" in model.last_heard(4) and "sk-made-up" not in json.dumps(model.requests)


@pytest.mark.full
def test_an_interrupt_ends_the_code_and_the_rerun_resumes(model, home):
    model.replies = [act("run", code="import time\ntime.sleep(4)"), answer("answer = 6 * 7")]
    with subprocess.Popen(
        ["jupyter-toolmaker", "solve", "Six", "sevens?"], stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if "time.sleep" in line)
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.stderr.read()
    solution = solve("Six sevens?")
    assert (solution.text, solution.usage.calls) == ("42", 1)
    assert list(home.glob("makes/*")) == [solution.journal]


def test_bad_questions_are_refused_before_anything_is_paid():
    for question, options, message in [
        ("\ufeff \r\n", {}, "no question"), ("x" * 30_000, {}, "longer than"), ("Why?", {"wrap": "f"}, "not an option"),
    ]:  # fmt: skip
        with pytest.raises(SpecError, match=message):
            solve(question, **options)
    with pytest.raises(ModelError, match="TOOLMAKER_MODEL"):
        solve("Why?")


def test_a_question_names_only_what_it_plainly_does(trial):
    for name in ("trial.csv", "mean", "café b.txt"):
        Path(name).touch()
    namespace = {"trial": trial, "doses": [1, 2.5], "key": "sk-made-up", "arm": "placebo"}
    data = named_data(
        "Is the key mean of doses / 2 in `arm` as in (trial.csv), or “café b.txt”? Not ~/ or absent.csv.", namespace
    )
    assert (sorted(data.files), data.cases.captured) == (["café b.txt", "trial.csv"], ["doses", "arm"])


@pytest.mark.full
def test_under_nbclient_nothing_prompts_and_the_final_cell_needs_only_the_folder(
    model, search, repository, home, monkeypatch
):
    source = search.offer("b/spread", "standard deviation", "Hi", repository)
    mine = f"{CODE}\nopen('ran-in-the-kernel', 'w')"
    model.replies = [
        MISSING, act("search_github", query="deviation"), choose(source), submit(RIGHT), accept(), answer(mine),
    ]  # fmt: skip
    _, refused, solved, again, code = run_cells(
        "import pandas as pd\ntrial = pd.DataFrame({'dose': [1, 3, 5]})",
        f"%%solve\n{QUESTION}",
        f"# a comment\n%%solve --yes\n{QUESTION}",
        f"%%solve --as found\n{QUESTION}",
        "print(found.code)",
        allow_errors=True,
    )
    assert "nobody is there to ask" in shown(refused) and "Making deviation" not in shown(refused)
    assert "You consented in advance" in shown(solved) and len(model.requests) == 6
    assert all("They deviate by 2.0 mg." in shown(cell, "text/html") for cell in (solved, again))
    assert not Path("ran-in-the-kernel").exists()
    shutil.rmtree(home)
    monkeypatch.delenv("TOOLMAKER_MODEL")
    cell = {"trial": pd.DataFrame({"dose": [0, 3, 6]})}
    exec(shown(code), cell)
    assert cell["answer"] == 3.0


def test_a_tools_change_to_its_argument_reaches_the_code_and_not_the_users_table(model, trial):
    make(None, "def flag(table: pd.DataFrame):\n    table['high'] = table['dose'] > 91238", python="3.12")
    model.replies = [answer("flag(trial)\nanswer = int(trial['high'].sum())")]
    assert solve("How many doses in trial are high?").answer == 2 and "high" not in trial
