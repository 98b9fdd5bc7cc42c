"""`tool.repair()`, after a call that needs more than the examples did."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.model import act
from support.repositories import commit

from jupyter_toolmaker import ToolError, load, make
from jupyter_toolmaker.core.events import ignore
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.settings import settings_here
from jupyter_toolmaker.errors import InstallError, MakeError
from jupyter_toolmaker.making.entry import find_or_make_all
from jupyter_toolmaker.making.request import new_request
from jupyter_toolmaker.making.steady_builder import versions_in
from jupyter_toolmaker.sharing.bundles.contents import contents
from jupyter_toolmaker.tool import Tool

LAB = """
    import importlib, os, subprocess, urllib.request

    def treat(word, how):
        if how == "plural":
            return importlib.import_module("inflection").pluralize(word)
        if how == "six":
            return importlib.import_module("six").ensure_str(word)
        if how == "program":
            return subprocess.check_output(["jq", "-n", "1 + 1"], text=True)
        if how == "table":
            return urllib.request.urlopen("SITE/table.txt").read().decode()
        if how == "look up":
            return urllib.request.urlopen("SITE/" + word).read().decode()
        if how == "mode" and "LAB_MODE" not in os.environ:
            raise RuntimeError("no mode for " + word)
        return word.upper() + os.environ.get("LAB_MODE", "")
"""
TREAT = '''def treat(word: str, how: str = "", output_file: str = "", seen: list = None) -> str:
    """
    >>> treat("ox")[:2]
    'OX'
    """
    import lab

    if output_file:
        with open(output_file, "a") as file:
            file.write("more")
    if seen is not None:
        seen.append(word)
    return lab.treat(word, how)
'''
SHOUT = 'def shout(word):\n    """\n    >>> shout("a")\n    \'A\'\n    """\n    import lab\n    return lab.treat(word, "")\n'
SECRET = "patient-40771"


@pytest.fixture
def lab(tmp_path, site, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_ALLOWED_HOSTS", "127.0.0.1")
    return commit(tmp_path / "lab", {"lab.py": LAB.replace("SITE", site.url)})


def cell(source, body=TREAT):
    request = new_request(source, body, Options(), settings_here())
    return [Tool(record, request.settings) for record in find_or_make_all(request, {}, ignore, pin=True)]


def failing(tool, *args):
    with pytest.raises(ToolError) as caught:
        tool(*args)
    return str(caught.value)


def check(tool, name):
    return next(check for check in tool.record.evidence if check.name == name)


def test_a_lazy_import_is_repaired_with_no_trace_of_the_call(lab):
    (old,), seen, notes = cell(lab), [], Path("notes.txt")
    with pytest.raises(MakeError, match="Make the call that fails"):
        old.repair()
    notes.write_text("mine")
    assert "`treat = treat.repair()`" in failing(old, "ox", "plural", "notes.txt", seen)
    new = old.repair()
    assert (notes.read_text(), seen) == ("mine", ["ox"]) and not Path("toolmaker-output").exists()
    assert new("ox", "plural") == "oxen" and new.record.code == old.record.code
    assert versions_in(old.record.lock).items() < versions_in(new.record.lock).items()
    assert cell(lab)[0].record == make(lab, TREAT).record == load("treat").record == new.record
    assert load(f"treat@{old.record.version}").record == old.record


@pytest.mark.full
def test_a_colleague_repairs_all_the_tools_of_a_cell_and_a_second_repair_keeps_the_first(lab, home):
    cell(lab, f"{TREAT}\n{SHOUT}")
    shutil.rmtree(home)
    old = load("treat")
    assert ".repair()" in str(old.map([("ox", "plural"), ("ox", "mode")], workers=1).errors[0])
    assert check(old.repair(), "examples").status == "passed"
    with pytest.raises(ToolError, match="repair"):
        asyncio.run(old.with_options(timeout=600).acall("ox", "six"))
    new = old.repair()
    shutil.rmtree(home)
    treat, shout = cell(lab, f"{TREAT}\n{SHOUT}")
    assert treat.record.version == new.record.version and treat.record.lock == shout.record.lock
    assert (treat("ox", "plural"), treat("ox", "six"), shout("b")) == ("oxen", "ox", "B")


@pytest.mark.full
def test_a_missing_program_is_added_to_the_same_python(lab):
    old = make(lab, wrap="lab.treat")
    assert ".repair()" in failing(old, "ox", "program")
    new = old.repair()
    assert new("ox", "program") == "2\n" and "every package kept its version" in check(new, "repaired").detail


@pytest.mark.full
def test_a_download_is_fetched_unless_its_address_holds_the_users_data(lab, site):
    site.pages |= {"/table.txt": b"42", f"/{SECRET}": b"found"}
    tool = make(lab, TREAT)
    assert ".repair()" in failing(tool, "ox", "table")
    tool = tool.repair()
    assert tool("ox", "table") == "42"
    failing(tool, SECRET, "look up")
    with pytest.raises(MakeError, match=r"(?s)No repair of treat was found.*--asset"):
        tool.repair()
    assert SECRET not in "".join(site.visits) and load("treat").record == tool.record


@pytest.mark.full
def test_a_fault_of_the_call_is_not_offered_a_repair_and_gets_none(lab):
    tool = make(lab, TREAT)
    assert "repair" not in failing(tool, "ox", "mode").partition("Traceback")[0]
    with pytest.raises(MakeError, match=r"(?s)may be in the call's arguments.*no mode for ox.*TOOLMAKER_MODEL"):
        tool.repair()


@pytest.mark.full
def test_a_call_that_passes_in_a_new_sandbox_needs_no_repair():
    tool = make(None, "calls = []\ndef once():\n    calls.append(1)\n    assert len(calls) == 1", keep_state=True)
    tool()
    failing(tool)
    with pytest.raises(MakeError, match="needs no repair"):
        tool.repair()


@pytest.mark.full
@pytest.mark.parametrize("private", [False, True])
def test_the_model_repairs_what_the_rules_cannot_and_the_data_stays_here(lab, model, site, private):
    tool = make(lab, TREAT, private=private)
    failing(tool, SECRET, "mode")
    leaks = [
        act("fetch", url=f"{site.url}/{SECRET}"),
        act("shell", command=f'python -c \'import lab; lab.treat("{SECRET}", "look up")\''),
    ]
    changes, why = {"variables": {"LAB_MODE": "!"}}, "It needs a mode." if private else f"{SECRET} needs a mode."
    model.replies = [*([] if private else leaks), act("change_recipe", diagnosis=why, changes=changes)]
    new = tool.repair()
    assert new("ox", "mode") == "OX!" and not site.visits
    assert (SECRET in json.dumps(model.requests[0])) != private
    assert SECRET not in repr(contents(new.record, settings_here()).parts())
    assert check(new, "repaired").status == "failed" and "results differ" in check(new, "repaired").detail


@pytest.mark.full
def test_a_repair_that_breaks_an_example_is_refused(lab, model):
    tool = make(lab, TREAT.replace("[:2]", ""))
    failing(tool, "ox", "mode")
    model.replies = [act("change_recipe", diagnosis="It needs a mode.", changes={"variables": {"LAB_MODE": "!"}})]
    with pytest.raises(MakeError, match=r"(?s)stays as it is.*got: 'OX!'"):
        tool.repair()
    model.replies = [act("give_up", reason="It needs a licence.")]
    with pytest.raises(InstallError, match="needs a licence"):
        tool.repair()
    assert load("treat").record == tool.record


@pytest.mark.full
def test_locked_versions_stay_unless_they_are_in_the_way(lab, model):
    body = TREAT.replace("import lab", "import lab, six, idna")
    tool = make(lab, body, with_=["idna"])
    # What the index gave when the tool was made is no longer what it would give now.
    old = make(lab, body, with_=["six==1.15.0", "idna==2.0"]).record
    tool = Tool(replace(tool.record, lock=old.lock), settings_here())
    failing(tool, "ox", "mode")
    changes = {"variables": {"LAB_MODE": ""}, "pip": ["requests==2.31.0"]}
    model.replies = [act("change_recipe", diagnosis="It needs both.", changes=changes)]
    new = tool.repair()
    assert versions_in(new.record.lock)["six"] == "1.15.0"
    assert "these had to change: idna 2.0 → 3." in check(new, "repaired").detail
