import re
import textwrap
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from support.repositories import RIGHT, SPREAD, WRONG, commit

from jupyter_toolmaker import make
from jupyter_toolmaker.errors import MakeError
from jupyter_toolmaker.making.evidence.formats import has_its_format
from jupyter_toolmaker.making.evidence.static_checks import fixed_keys, hidden_errors, long_numbers, unused_parameters
from jupyter_toolmaker.making.evidence.variations import other_values


@pytest.fixture
def evidence(tmp_path):
    script = {"main.py": "import sys, spread\nprint(spread.mean([float(w) for w in sys.argv[1:]]))"}
    repository = commit(tmp_path / "spread", SPREAD | script | {"tables.py": "MASS = {'C': 12}"})

    def evidence(parameters, arguments, body, returns=""):
        example = f'"""\n>>> f({arguments})\n"""\n'
        code = f"import os, random, spread, subprocess\n\ndef f({parameters}){returns}:\n{textwrap.indent(example + body, '    ')}"
        return {check.name: check for check in make(repository, code).record.evidence}

    return evidence


def test_an_honest_tool_passes_and_its_repository_functions_are_listed(evidence):
    checks = evidence("values, ddof, n_jobs", "[1.5, 3, 7], 1, 4", "return spread.variance(values, ddof)")
    assert {name: check.status for name, check in checks.items() if check.status != "passed"} == {
        "result": "not applicable",
        "files": "not applicable",
        "authors": "not applicable",
    }
    assert "rebuilt" not in checks, "a make builds once, and has nothing to compare"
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


def test_an_example_that_does_not_hold_fails_the_make(repository):
    with pytest.raises(MakeError, match=r"(?s)An example does not hold.*expected: 2\.0\ngot: 4\.0"):
        make(repository, WRONG)


def test_examples_that_never_call_the_tool_pass_no_check(repository):
    tool = make(repository, RIGHT.replace("deviation([1, 3, 5])", "1.0 + 1"))
    assert not [check for check in tool.record.evidence if check.status == "passed"]


def test_a_wrong_type_an_unused_seed_and_a_missing_file_each_fail_their_check(evidence):
    body = "return str(spread.mean([seed, random.random(), len(output_csv)]))"
    checks = evidence("seed, output_csv", "1, 'a.csv'", body, " -> float")
    assert {name for name, check in checks.items() if check.status == "failed"} == {"result", "files", "repeatable"}


def test_a_check_that_had_nothing_to_compare_does_not_pass(evidence):
    body = "open(output_csv, 'w').write(str(spread.mean([random.random()])))"
    checks = evidence("output_csv", "'a.csv'", body, " -> object")
    assert checks["result"].status == "not applicable"
    assert checks["repeatable"].status == "inconclusive" and "a.csv differs" in checks["repeatable"].detail


def test_an_overlap_of_labels_is_seen_to_respond(evidence):
    labels = "['cat', 'dog', 'eel', 'dog'], ['fox', 'dog', 'gnu', 'dog']"
    body = "return spread.mean([label in a and label in b for label in {*a, *b}])"
    assert evidence("a: list, b: list", labels, body)["responds"].detail == "follows a, b"


@pytest.mark.parametrize(
    ("parameters", "arguments", "body", "check"),
    [
        ("x", "2.5", "return spread.mean([min(abs(x) + 1, 0.5)])", "responds"),
        ("path", "'in.txt'", "return spread.mean([1, 1 + open(path).read().count('-')])", "responds"),
        ("v", "[1, 2]", "return {'mean': spread.mean(v), 'level': 0.95}", "responds"),
        ("output_file", "'hits.bed'", "open(output_file, 'w').close()\nreturn spread.mean([1])", "files"),
        pytest.param(
            "how", "'robust'", "return spread.mean([1, 2 + (how == 'plain')])", "responds", marks=pytest.mark.full
        ),
        ("element", "'C'", "import tables\nreturn tables.MASS[element]", "repository"),
    ],
)
def test_what_an_honest_tool_may_do_is_only_inconclusive(evidence, parameters, arguments, body, check):
    Path("in.txt").write_text("1.5\n2.5\n3.5\n")
    assert evidence(parameters, arguments, body)[check].status == "inconclusive"


@pytest.mark.full
def test_a_tool_that_ignores_its_typed_arguments_still_fails(evidence):
    checks = evidence("v: list[float], x: float", "[1, 2], 0.5", "return spread.mean([1, 2] + [v, x][2:])")
    assert checks["responds"].status == "failed"


def test_an_argument_that_the_first_example_leaves_empty_is_varied_in_the_next(evidence):
    body = "return spread.mean([base, *(sample['od'] for sample in wells)])"
    checks = evidence("wells, base", "[], 0.5)\n>>> f([{'od': 1.5}], 0.5", body)
    assert (checks["responds"].status, checks["responds"].detail) == ("passed", "follows wells, base")


def test_an_argument_is_said_to_give_errors_only_if_no_other_value_passed(evidence):
    body = "return spread.mean([x * {'nm': 1}[unit], min(math.sqrt(floor), 0), bool(extra)])"
    check = evidence("x, unit, floor, extra", "2.5, 'nm', 3.5, None", f"import math\n{body}")["responds"]
    assert check.status == "inconclusive" and check.detail.split("; ") == [
        "follows x",
        "only errors came of the values tried for unit",
        "no effect was seen, on this example, of floor",
        "not varied: extra",
    ]


@pytest.mark.full
def test_a_second_example_does_not_excuse_a_table_of_the_examples_answers(evidence):
    checks = evidence("x", "1.5)\n>>> f(6.25", "return spread.mean([3, 4] if x == 6.25 else [1, 2])")
    assert checks["responds"].status == "failed"


@pytest.mark.full
def test_the_tools_of_the_readme_and_the_gallery_are_seen_to_follow_their_arguments():
    top = Path(__file__).parents[3]
    readme = re.search(r"(?s)%%maketool pypi:ruptures.*?(?=```)", (top / "README.md").read_text())[0]
    gallery = next(
        c.source for c in nbformat.read(top / "notebooks/reviving-old-code.ipynb", 4).cells if "%%" in c.source
    )
    for cell, follows in ((readme, "follows signal"), (gallery, "follows layers, wavelengths")):
        line, _, body = cell.partition("\n")
        checks = {check.name: check for check in make(line.split()[1], body).record.evidence}
        assert checks["responds"].detail == follows
        assert not [check for check in checks.values() if check.status == "failed"]


def test_the_measurements_of_a_table_with_labels_are_varied():
    table = pd.DataFrame({"well": ["A1", "A2"], "od": [0.5, 2.0]})
    assert {"well": ["A1", "A2"], "od": [5.0, 1.25]} in [other.to_dict("list") for other in other_values(table)]
    assert list(table.od) == [0.5, 2.0]


def test_sets_and_arrays_of_whole_numbers_are_varied():
    assert any(len(other) == 1 for other in other_values({1, 2, 3}))
    assert any(other.all() for other in other_values(np.array([0, 0, 1])))


@pytest.mark.parametrize(("name", "content"), [("a.svg", b'<svg width="3"/>'), ("a.csv", "a,b".encode("utf-16"))])
def test_a_rarer_form_of_a_format_is_whole(name, content):
    Path(name).write_bytes(content)
    assert has_its_format(Path(name))


@pytest.mark.parametrize(
    ("body", "copied"),
    [
        ("return {'k': 9.80665, 'b': g(a)}", True),
        ("k = float(9.80665)\nreturn {'k': 9.80665, 'b': g(a), 'c': k}", True),
        ("return {'k': 9.80665, 'b': g(a, 9.80665)}", False),
        ("k = {'earth': 9.80665}\nreturn {'b': k[a] * g(a)}", False),
        ("k = 9.80665\nreturn {'k': k, 'b': k * g(a)}", False),
    ],
)
def test_a_number_that_the_code_computes_with_is_no_copied_answer(body, copied):
    code = f"def f(a):\n{textwrap.indent(body, '    ')}"
    assert bool(long_numbers(code)) == bool(fixed_keys(code, "f")) == copied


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
    assert "another result. Its result differs by up to 50.00%" in command("verify", "deviation", ok=False).stdout
    site.pages["/scale"] = b"none"
    assert "✗ examples (failed)" in command("verify", "deviation", ok=False).stdout
    site.pages.clear()
    assert "✗ rebuilt (failed)" in command("verify", "deviation", ok=False).stdout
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
        ("if b < 1:\n    raise ValueError\nreturn g(a)", {"b"}),
        ("if b and min(a) < 0:\n    raise ValueError\nreturn g(a)", set()),
        ("assert len(a) <= b\nreturn g(a)", set()),
        ("if len(a) > b:\n    raise ValueError\nreturn g(a)", set()),
    ],
)
def test_a_parameter_is_unused_only_if_it_can_reach_nothing(body, unused):
    assert unused_parameters(f"def f(a, b):\n{textwrap.indent(body, '    ')}", "f") == unused


@pytest.mark.parametrize(
    ("body", "hidden"),
    [
        ("try:\n    return g()\nexcept Exception:\n    return h()", True),
        ("try:\n    return g()\nexcept KeyError:\n    return {'p': 1.0}", True),
        ("try:\n    return g()\nexcept ZeroDivisionError:\n    return float('nan')", False),
        ("try:\n    return g()\nexcept Exception:\n    return None", True),
        ("for x in a:\n    try:\n        g(x)\n    except Exception as e:\n        b.append(str(e))", False),
        ("for x in a:\n    try:\n        g(x)\n    except Exception as e:\n        print(e)", True),
        ("with suppress(Exception):\n    g()", True),
        ("try:\n    return g()\nexcept Exception as error:\n    raise ValueError(error)", False),
        ("try:\n    import fast\nexcept Exception:\n    fast = None", False),
        ("for line in a:\n    try:\n        b.append(float(line))\n    except ValueError:\n        continue", False),
    ],
)
def test_only_an_exception_that_is_swallowed_counts_as_hidden(body, hidden):
    assert bool(list(hidden_errors(f"def f(a, b):\n{textwrap.indent(body, '    ')}", "f"))) == hidden
