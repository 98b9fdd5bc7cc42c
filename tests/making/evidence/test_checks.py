import textwrap
from pathlib import Path

import pytest
from support.repositories import RIGHT, SPREAD, commit

from jupyter_toolmaker import make
from jupyter_toolmaker.making.evidence.static_checks import hidden_errors, unused_parameters


@pytest.fixture
def evidence(tmp_path):
    script = {"main.py": "import sys, spread\nprint(spread.mean([float(w) for w in sys.argv[1:]]))"}
    repository = commit(tmp_path / "spread", SPREAD | script)

    def evidence(parameters, arguments, body):
        example = f'"""\n>>> f({arguments})\n"""\n'
        code = (
            f"import os, random, spread, subprocess\n\ndef f({parameters}):\n{textwrap.indent(example + body, '    ')}"
        )
        return {check.name: check for check in make(repository, code).record.evidence}

    return evidence


def test_an_honest_tool_passes_and_its_repository_functions_are_listed(evidence):
    checks = evidence("values, ddof, n_jobs", "[1.5, 3, 7], 1, 4", "return spread.variance(values, ddof)")
    assert {name: check.status for name, check in checks.items() if check.status != "passed"} == {
        "result": "not applicable",
        "files": "not applicable",
    }
    assert checks["repository"].items == ("variance (spread.py:6)", "mean (spread.py:1)")
    assert checks["responds"].detail == "follows values, ddof"


def test_the_repository_counts_in_a_subprocess(evidence):
    body = "return float(subprocess.check_output(['python', os.environ['TOOLMAKER_REPO'] + '/main.py', str(x)]))"
    assert evidence("x", "2.5", body)["repository"].items == ("the script (main.py:1)", "mean (spread.py:1)")


@pytest.mark.parametrize(
    ("parameters", "arguments", "body", "check", "status", "detail"),
    [
        ("v", "[1, 2]", "return sum(v) / len(v)", "repository", "failed", "importing it is not enough"),
        ("v", "[1, 2]", "return spread.mean([1, 2] + [v][1:])", "responds", "failed", "the same whatever"),
        (
            "path",
            "'in.txt'",
            "open(path).close()\nreturn spread.mean([1, 2])",
            "responds",
            "failed",
            "even if in.txt is empty",
        ),
        (
            "v, cap",
            "[1, 2], 1e99",
            "return min(spread.mean(v), max(cap, 50))",
            "responds",
            "inconclusive",
            "no effect was seen, on this example, of cap",
        ),
        (
            "v",
            "[1, 2]",
            "return spread.mean(v) + random.random()",
            "repeatable",
            "inconclusive",
            "stochastic: two runs differ by up to",
        ),
        (
            "output_png",
            "'a.png'",
            "open(output_png, 'w').write(str(spread.mean([1])))",
            "files",
            "failed",
            "a.png is not what its name says",
        ),
    ],
)
def test_the_users_own_code_is_kept_with_a_warning(
    evidence, capsys, parameters, arguments, body, check, status, detail
):
    Path("in.txt").write_text("1.5\n2.5\n3.5\n")
    found = evidence(parameters, arguments, body)[check]
    assert found.status == status and detail in found.detail
    assert ("Warning" in capsys.readouterr().err) == (status == "failed")


def test_a_slow_example_is_not_run_again_and_again(evidence, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_EVIDENCE_SECONDS", "0")
    checks = evidence("v", "[1, 2]", "return spread.mean(v)")
    assert checks["responds"].status == checks["repeatable"].status == "inconclusive"
    assert "not tried" in checks["responds"].detail


def test_verify_rebuilds_and_notices_drift(command, tmp_path, site):
    repository = commit(tmp_path / "spread", SPREAD)
    site.pages["/scale"] = b"1"
    fetch = f"python -c \"import urllib.request as u; u.urlretrieve('{site.url}/scale', 'scale')\""
    code = RIGHT.replace("    2.0\n", "") + " * int(open(spread.__file__[:-9] + 'scale').read())"
    tool = make(repository, code.replace("0.5\n *", "0.5 *"), run=fetch)
    assert "✓ rebuilt" in command("verify", "deviation").stdout
    site.pages["/scale"] = b"2"
    assert "✗ rebuilt (failed): its result differs by up to 50.00%" in command("verify", "deviation", ok=False).stdout
    assert tool([1, 3, 5]) == 2.0


@pytest.mark.parametrize(
    ("body", "unused"),
    [
        ("return g(a)", {"b"}),
        ("b = 1\nreturn g(a, b)", {"b"}),
        ("print(b)\nassert b\nc = float(b)\nreturn a", {"b"}),
        ("b = b or 1\nreturn g(a, b)", set()),
        ("if a:\n    b = 1\nreturn b", set()),
        ("_ = save(b)\nreturn a", set()),
        ("def h():\n    return c\nc = b\nreturn h() + a", set()),
        ("for x in a:\n    total += b\nreturn total", set()),
        ("return g(**locals())", set()),
    ],
)
def test_a_parameter_is_unused_only_if_it_can_reach_nothing(body, unused):
    assert unused_parameters(f"def f(a, b):\n{textwrap.indent(body, '    ')}", "f") == unused


@pytest.mark.parametrize(
    ("body", "hidden"),
    [
        ("try:\n    return g()\nexcept Exception:\n    return h()", True),
        ("try:\n    return g()\nexcept KeyError:\n    return {'p': 1.0}", True),
        ("with suppress(Exception):\n    g()", True),
        ("try:\n    return g()\nexcept Exception as error:\n    raise ValueError(error)", False),
        ("try:\n    import fast\nexcept Exception:\n    fast = None", False),
        ("for line in a:\n    try:\n        b.append(float(line))\n    except ValueError:\n        continue", False),
    ],
)
def test_only_an_exception_that_is_swallowed_counts_as_hidden(body, hidden):
    assert bool(list(hidden_errors(f"def f(a, b):\n{textwrap.indent(body, '    ')}", "f"))) == hidden
