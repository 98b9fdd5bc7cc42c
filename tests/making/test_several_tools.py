"""A cell with several tools, which share one environment."""

import shutil
import time
from pathlib import Path

import pytest
import yaml
from jupyter_client.manager import start_new_kernel
from support.kernels import run_cells, shown
from support.model import accept, act, submit
from support.repositories import RIGHT, SPREAD, STUB, commit

from jupyter_toolmaker import load, make, search_tools
from jupyter_toolmaker.core.events import ignore
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.settings import settings_here
from jupyter_toolmaker.errors import MakeError, SpecError
from jupyter_toolmaker.making.entry import find_or_make, find_or_make_all
from jupyter_toolmaker.making.request import new_request
from jupyter_toolmaker.sharing.bundles.contents import contents

CENTRE_STUB = '''def centre(values: list) -> float:
    """The mean.

    >>> centre([1, 3, 8])
    4.0
    """
'''
CENTRE = CENTRE_STUB + "    import spread\n\n    return spread.mean(values)\n"
HELPERS = 'def plain(): ...\n\ndef _hidden():\n    """\n    >>> 1\n    2\n    """\n\n'
CELL = f"{HELPERS}{CENTRE}\n{RIGHT.replace('[1, 3, 5]', '[1, centre([2, 4]), 5]')}"


def cell(source, body, **options):
    request = new_request(source, body, Options(**options), settings_here())
    return find_or_make_all(request, {}, ignore, pin=True)


def pinned():
    return {
        name: e["tool"]["version"] for name, e in yaml.safe_load(Path("toolmaker.lock").read_text())["tools"].items()
    }


def test_each_function_with_an_example_is_a_tool_in_the_same_environment(repository, home):
    centre, deviation = made = cell(repository, CELL)
    assert centre.lock.key == deviation.lock.key
    assert pinned() == {"centre": centre.version, "deviation": deviation.version}
    assert [record.name for record in search_tools()] == ["centre", "deviation"]
    ran = [next(check.detail for check in record.evidence if check.name == "repository") for record in made]
    assert "variance" not in ran[0] and "variance" in ran[1]
    assert load("centre")([2, 4]) == 3 and make(repository, CELL).record == deviation
    shutil.rmtree(home)  # a colleague has only the pins
    assert [(r.version, r.created) for r in cell(repository, CELL)] == [(r.version, r.created) for r in made]


@pytest.mark.full
def test_the_kernel_gets_each_tool_and_card_and_a_rerun_installs_nothing(repository):
    text = f"%%maketool {repository} --name sd --background\n{CELL}"
    made, used, again = run_cells(text, "centre([1, 2]), sd([1, 3, 5]), 'plain' in dir()", text)
    assert shown(used) == "(1.5, 2.0, False)"
    for output in (shown(made), shown(again)):
        assert "centre(values: list) -> float" in output and "sd(values: list) -> float" in output
    assert "Installing" not in shown(again)


@pytest.mark.full
def test_a_background_make_defines_them_all(repository):
    manager, client = start_new_kernel(kernel_name="python3")
    try:
        for text in ("%load_ext jupyter_toolmaker", f"%%maketool {repository} --background\n{CELL}"):
            assert client.execute_interactive(text, allow_stdin=True, output_hook=ignore)["content"]["status"] == "ok"
        for _ in range(600):
            reply = client.execute_interactive("assert deviation([1, centre([2, 4]), 5]) == 2", output_hook=ignore)
            if reply["content"].get("ename") != "NameError":
                break
            time.sleep(0.5)
        assert reply["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.full
def test_a_repair_that_the_last_function_needs_serves_the_first(tmp_path, command):
    lazy = "def plural(word):\n    return __import__('inflection').pluralize(word)\n"
    source = commit(tmp_path / "spread", SPREAD | {"words.py": lazy})
    many = 'def many(word):\n    """\n    >>> many("ox")\n    \'oxen\'\n    """\n    import words\n    return words.plural(word)'
    Path("cell.py").write_text(f"{CENTRE}\n{many}")
    done = command("make", "cell.py", "--repo", source)
    first, second = (load(line).record for line in done.stdout.split())
    assert (first.name, second.name) == ("centre", "many") and "Checking centre again" in done.stderr
    assert first.lock == second.lock and "inflection" in [package.name for package in first.lock.pypi]


@pytest.mark.full
@pytest.mark.parametrize(("right", "name"), [("4.0", "centre"), ("2.0", "deviation")])
def test_one_failing_example_makes_no_tool(repository, right, name):
    with pytest.raises(MakeError, match=f"(?s)expected: 7.5.*stopped at `{name}`"):
        cell(repository, CELL.replace(right, "7.5"))
    assert not search_tools() and not Path("toolmaker.lock").exists()


@pytest.mark.full
def test_a_removed_tool_is_made_again(repository, command):
    make(repository, CELL)
    command("rm", "centre")
    make(repository, CELL)
    assert load("centre")([1, 2]) == 1.5


@pytest.mark.full
def test_a_cell_that_was_stored_as_one_tool_keeps_it(repository, home, capsys):
    body = CELL.replace("centre([1, 3, 8])", "centre(")  # a helper's examples were never read
    request = new_request(repository, body, Options(), settings_here()).alone()
    old, pins = find_or_make(request, {}, ignore, pin=True), Path("toolmaker.lock").read_text()
    assert make(repository, body).record == old
    shutil.rmtree(home)
    assert [record.version for record in cell(repository, body)] == [old.version]
    assert Path("toolmaker.lock").read_text() == pins and "without `centre`. --rebuild" in capsys.readouterr().err


@pytest.mark.full
def test_the_model_writes_each_stub(repository, model):
    model.replies = [submit(CENTRE), accept(), submit(RIGHT), accept()]
    centre, deviation = cell(repository, f"{CENTRE_STUB}\n{STUB}")
    assert "in question is `centre`" in model.last_heard(0) and "in question is `deviation`" in model.last_heard(2)
    assert centre.lock == deviation.lock and load("centre")([1, 2]) == 1.5


@pytest.mark.full
def test_an_export_holds_nothing_that_another_tools_example_printed(repository):
    patients = [1001, 7919]  # noqa: F841 (the example names it)
    loud = CENTRE.replace("centre([1, 3, 8])\n    4.0", "centre(patients)").replace("return", "print(values); return")
    record = make(repository, f"{loud}\n{RIGHT}").record
    assert "1001, 7919" not in repr(contents(record, settings_here()).parts())


@pytest.mark.full
def test_a_cell_that_cannot_be_made_together_is_refused_before_any_work(repository):
    with pytest.raises(SpecError, match="--name centre is the name of another tool"):
        make(repository, CELL, name="centre")
    with pytest.raises(SpecError, match="`deviation` uses the stub `centre`"):
        make(repository, CELL.replace(CENTRE, CENTRE_STUB))


@pytest.mark.full
def test_functions_whose_repairs_undo_each_other_are_sent_to_their_own_cells(model):
    def needing(name):
        return f'def {name}():\n    """\n    >>> {name}()\n    """\n    import os\n    assert os.environ["MODE"].startswith("{name}")\n'

    modes = [{"variables": {"MODE": f"{name}{turn}"}} for turn in range(3) for name in ("fast", "slow")]
    model.replies = [act("change_recipe", diagnosis="It needs its mode.", changes=changes) for changes in modes]
    with pytest.raises(MakeError, match="No environment suits all of fast, slow"):
        make(None, needing("fast") + needing("slow"))
