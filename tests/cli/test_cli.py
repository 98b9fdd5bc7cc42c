import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support.processes import ends, soon
from support.repositories import RIGHT, SPREAD, commit, write

TASK = """
name: summarise
repo: {name: spread, url: ../spread}
description: The variance of the numbers in a file, also written to a report.
arguments:
  - {name: numbers, type: str}
  - {name: report, type: str}
returns:
  - {name: variance, type: float}
example:
  arguments: [{name: numbers, value: /mount/input/n.txt}, {name: report, value: /mount/output/a.txt}]
  mount: [{source: small.txt, target: n.txt}]
test_invocations:
  - name: wider
    arguments: [{name: numbers, value: /mount/input/w.txt}, {name: report, value: /mount/output/w.txt}]
    mount: [{source: wide.txt, target: w.txt}]
"""
REFERENCE = """
def summarise(numbers, report):
    import spread

    variance = spread.variance([float(word) for word in open(numbers).read().split()])
    print("computing")
    with open(report, "w") as file:
        file.write(str(variance))
    return {"variance": variance, "report": report}
"""


@pytest.fixture
def task(tmp_path):
    commit(tmp_path / "spread", SPREAD)
    expected = {"example": {"result": {"variance": 4.0}, "files": ["a.txt"]}, "wider": {"result": {"variance": 50.0}}}
    files = {
        "task.yaml": TASK,
        "reference.py": REFERENCE,
        "expected.json": json.dumps(expected),
        "data/small.txt": "1 3 5",
        "data/wide.txt": "0 10",
    }
    return write(tmp_path / "tasks/summarise", files)


@pytest.mark.parametrize(
    "sandbox",
    [
        "bubblewrap",
        pytest.param("none", marks=pytest.mark.full),
        pytest.param("docker", marks=[pytest.mark.full, pytest.mark.docker]),
    ],
)
def test_a_tools_life(command, task, sandbox, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_SANDBOX", sandbox)
    made = command("make", task / "task.yaml", "--implementation", task / "reference.py")
    assert made.stdout.startswith("summarise@") and "Running the examples" in made.stderr

    arguments = json.dumps({"numbers": "/mount/input/wide.txt", "report": "/mount/output/r.txt"})
    called = command("call", "summarise", "--args", arguments, "--input", task / "data", "--output", "out")
    assert json.loads(called.stdout) == {"variance": 50.0, "report": "/mount/output/r.txt"}
    assert (called.stderr, Path("out/r.txt").read_text()) == ("computing\n", "50.0")
    command("call", "summarise", "--args", json.dumps([str(task / "data/small.txt"), "mine.txt"]))
    assert Path("mine.txt").read_text() == "4.0"

    assert [tool["name"] for tool in json.loads(command("list", "--json").stdout)] == ["summarise"]
    assert json.loads(command("show", "summarise", "--json").stdout)["sandbox"] == sandbox
    assert "summarise(numbers: str, report: str) -> dict" in command("show", "summarise").stdout
    command("rm", "summarise")
    assert json.loads(command("list", "--json").stdout) == []
    assert "has no tool" in command("call", "summarise", ok=False).stderr


def test_bench_scores_the_hidden_invocations(command, task):
    done = command("bench", task.parent, "--reference")
    assert [(s["task"], s["passed"], s["model_calls"]) for s in json.loads(done.stdout)] == [("summarise", 2, 0)]
    write(task, {"expected.json": (task / "expected.json").read_text().replace("50.0", "50.1")})
    assert (
        "wider: result['variance'] is 50.0, not 50.1" in command("bench", task.parent, "--reference", ok=False).stderr
    )


def test_a_wrapped_script_takes_files_and_options(command, tmp_path):
    script = "import argparse\np = argparse.ArgumentParser(description='Counts.')\np.add_argument('f'); p.add_argument('--at-least', type=int)\na = p.parse_args()\nprint(max(len(open(a.f).read()), a.at_least))"
    command("make", "--repo", commit(tmp_path / "repo", {"bin/count.py": script}), "--wrap", "bin/count.py")
    Path("in.txt").write_text("four")
    assert (
        json.loads(command("call", "count", "--args", '{"arguments": ["in.txt"], "at_least": 2}').stdout)["stdout"]
        == "4\n"
    )
    assert "Counts." in command("show", "count").stdout
    assert "invalid int value" in command("call", "count", "--args", '["in.txt", "--at-least", "x"]', ok=False).stderr


def test_an_interrupted_make_keeps_its_trajectory_and_leaves_nothing_running(tmp_path, home):
    write(".", {"tool.py": RIGHT})
    repository = commit(tmp_path / "spread", SPREAD)
    with subprocess.Popen(
        ["jupyter-toolmaker", "make", "tool.py", "--repo", repository, "--run", "echo up$((1+1)); sleep 600$DOT.77"]
    ) as make:
        assert soon(lambda: any("up2" in path.read_text() for path in home.glob("makes/*")), 300)
        make.send_signal(signal.SIGINT)
    assert make.returncode == 130
    assert ends(r"^sleep 600\.77")
    assert "Interrupted" in next(home.glob("makes/*")).read_text().splitlines()[-1]
    assert not list(home.glob("names/*"))


def test_with_no_usable_sandbox_it_says_why_and_never_falls_back_to_none(command, tmp_path, monkeypatch):
    refusing = "#!/bin/sh\n[ $1 = --help ] && echo --tmp-overlay && exit\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    old_kernel = "from jupyter_toolmaker.sandbox.backends.landlock import ruleset\nruleset.version = lambda: 0"
    write(".", {"bin/bwrap": refusing, "bin/sitecustomize.py": old_kernel, "tool.py": RIGHT})
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("bin"), prepend=os.pathsep)
    os.chmod("bin/bwrap", 0o755)
    monkeypatch.setenv("PATH", os.path.abspath("bin"), prepend=os.pathsep)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no.sock")
    message = command("make", "tool.py", ok=False).stderr
    assert "No sandbox starts" in message and "apparmor" in message and "No Docker daemon" in message
    assert "Landlock is off or missing" in message
    assert "✗ sandbox" in command("doctor", ok=False).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["make"], "Give a task"),
        (["make", "gone.yaml"], "Cannot read gone.yaml"),
        (["frobnicate"], "--help"),
        (["bench", "."], "holds no tasks"),
        (["rm", "../x"], "has no tool"),
    ],
)
def test_bad_usage_is_one_message_on_stderr(command, arguments, message):
    done = command(*arguments, ok=False)
    assert message in done.stderr and not done.stdout
