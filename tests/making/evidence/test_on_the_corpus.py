"""The checks that a model's code must pass, on real packages: wrong code fails one, and no reference fails any."""

from pathlib import Path

import pytest
import yaml

from jupyter_toolmaker import make

pytestmark = pytest.mark.full
BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
WRONG = yaml.safe_load(Path(__file__).with_name("wrong.yaml").read_text())


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_implementation_is_caught(name):
    wrong, task = WRONG[name], BENCHMARKS / "corpus" / WRONG[name]["task"]
    code = wrong.get("code") or (task / "reference.py").read_text()
    for old, new in wrong.get("edits", {}).items():
        assert code.count(old) == 1
        code = code.replace(old, new)
    Path("wrong.py").write_text(code)
    checks = {
        c.name: c
        for c in make(None, task / "task.yaml", implementation="wrong.py", **wrong.get("options", {})).record.evidence
    }
    if wrong["check"] == "stochastic":
        assert "the tool is stochastic" in checks["repeatable"].detail
    else:
        assert checks[wrong["check"]].status == "failed", checks


@pytest.mark.parametrize("task", sorted(BENCHMARKS.glob("*/*/task.yaml")), ids=lambda path: path.parent.name)
def test_no_reference_is_refused(task):
    checks = {c.name: c for c in make(None, task, implementation=task.with_name("reference.py")).record.evidence}
    assert not [check for check in checks.values() if check.status == "failed"]
    assert checks["repository"].status == checks["repeatable"].status == "passed"
