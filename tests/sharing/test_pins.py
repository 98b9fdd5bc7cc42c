"""A colleague has the project's folder with its toolmaker.lock, an empty toolbox and no model."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from support.model import accept, submit
from support.repositories import RIGHT, SPREAD, STUB, commit
from support.sharing import as_another, with_record

from jupyter_toolmaker import Tool, ToolmakerError, load
from jupyter_toolmaker.core.events import ignore
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.settings import settings_here
from jupyter_toolmaker.core.spec.documents import load_yaml, readable
from jupyter_toolmaker.making.entry import find_or_make
from jupyter_toolmaker.making.request import new_request
from jupyter_toolmaker.toolbox.pins import pins_here


def cell(body):
    request = new_request("./spread", body, Options(), settings_here())
    return Tool(find_or_make(request, {}, ignore, pin=True), request.settings)


@pytest.fixture
def pinned(model, monkeypatch, tmp_path):
    commit("spread", SPREAD)
    model.replies += [submit(RIGHT), accept()]
    record = cell(STUB).record
    monkeypatch.delenv("TOOLMAKER_MODEL")
    monkeypatch.setenv("TOOLMAKER_HOME", str(tmp_path / "colleague"))
    monkeypatch.chdir(shutil.move(Path.cwd(), tmp_path / "clone"))
    return record


def test_the_cell_gives_the_very_tool_or_says_why_it_cannot(pinned, capsys):
    lock = Path("toolmaker.lock")
    text = lock.read_text()
    with pytest.raises(ToolmakerError, match=r"(?s)body changed since toolmaker.lock.*\+ .*population.*%usetool"):
        cell(STUB.replace("sample", "population"))
    lock.write_text(text.replace("** 0.5", "** 0.6"))
    with pytest.raises(ToolmakerError, match="was edited or badly merged"):
        cell(STUB)
    Path("spread/new.py").write_text("")
    lock.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    with pytest.raises(ToolmakerError, match="source or example changed"):
        cell(STUB)
    Path("spread/new.py").unlink()

    tool = cell(STUB)
    assert (tool.record.version, tool([1, 3, 5])) == (pinned.version, 2)
    assert lock.read_text("utf-8-sig") == text and len(text) < 12_000

    capsys.readouterr()
    own = cell(RIGHT).record
    assert (
        f"pins deviation@{own.version} in place of {pinned.version}: the cell's body changed" in capsys.readouterr().err
    )


@given(st.text("a \t\n\r\x85\u2028\ufeff#:'\"\\é\0", max_size=10))
def test_any_code_is_read_back_as_it_was_pinned(text):
    assert load_yaml(readable({"code": text, "steps": [text]}).encode()) == {"code": text, "steps": [text]}


def foreign(record):
    """As if it had been locked on another platform, whose files are of no use here."""
    conda = tuple(replace(package, url=package.url.replace("linux-64", "linux-s390x")) for package in record.lock.conda)
    return as_another(record, lock={"platform": "linux-s390x", "conda": conda})


def test_a_lock_from_another_platform_is_resolved_again_at_the_same_versions_and_verified(made, command):
    bundle, lock = with_record(made.export("summary.zip"), foreign(made.record)), made.record.lock
    assert "1 recorded result(s) agree" in command("import", bundle, "--relock").stderr
    new = load("summary").record.lock
    assert (new.platform, new.python, new.pypi) == (lock.platform, lock.python, lock.pypi)


@pytest.mark.full
def test_a_pin_from_another_platform_offers_the_same_and_drift_changes_nothing(made, command, home):
    wrong = foreign(as_another(made.record, code=made.record.code.replace("scale * float", "2 * float")))
    refused = command("import", with_record(made.export("summary.zip"), wrong), "--relock", ok=False)
    assert "has drifted" in refused.stderr and not list(home.rglob("*"))

    pins_here(settings_here()).pin("a cell", foreign(made.record))
    with pytest.raises(ToolmakerError, match=r"locked for linux-s390x.*jupyter-toolmaker relock"):
        load("summary")([1, 2])
    assert "Not verified" in command("relock", "summary").stderr
    assert pins_here(settings_here()).made_for("a cell").lock.platform == made.record.lock.platform
    assert load("summary")([2, 4])["variance"] == 2
