import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from msgspec.structs import replace
from support.processes import soon
from support.repositories import RIGHT, SPREAD, commit
from support.stories import copy_of

from jupyter_toolmaker import load, make
from jupyter_toolmaker.api import list_tools, search_tools
from jupyter_toolmaker.core.settings import settings_here
from jupyter_toolmaker.errors import ArgumentError, ToolboxError
from jupyter_toolmaker.jupyter.magics import ToolMagics
from jupyter_toolmaker.jupyter.server.toolbox_view import ToolboxView
from jupyter_toolmaker.toolbox.search import embedding
from jupyter_toolmaker.toolbox.search.finder import Finder
from jupyter_toolmaker.toolbox.store import Toolbox

DOCS = {
    "count_nuclei": "Segment a microscope image and count the nuclei in it.",
    "fold": "Predict the three-dimensional structure of a protein from its amino acids.",
    "fold_change": "Differential expression between two groups of RNA samples.",
    "orbit": "Integrate the motion of planets around a star. 轨道",
    "transcribe": "Turn an audio recording of speech into text.",
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return commit(tmp_path_factory.mktemp("search") / "spread", SPREAD)


@pytest.fixture(scope="module")
def lab(cache, repository, tmp_path_factory):
    """A colleague's toolbox, with `deviation` in it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLMAKER_HOME", str(tmp_path_factory.mktemp("lab")))
        make(repository, RIGHT)
        return Toolbox(settings_here().home_path)


@pytest.fixture
def toolbox(home, lab):
    for name, doc in DOCS.items():
        copy_of(Toolbox(home), lab.get("deviation"), name, doc)
    return Toolbox(home)


@pytest.fixture
def meaning(monkeypatch):
    monkeypatch.setenv("TOOLMAKER_SEARCH_BY_MEANING", "1")


def found(query):
    return [record.name for record in search_tools(query)]


def test_words_find_parts_of_words_and_rank_a_question(toolbox, command):
    assert found("") == found(" \n") == sorted(DOCS)
    assert found("FOLD") == ["fold", "fold_change"] and found("fold change")[0] == "fold_change"
    assert found("microsc") == ["count_nuclei"] and found("轨道") == ["orbit"]
    assert found("how do I predict the structures of my proteins?") == ["fold"]
    assert found("quinces") == found("(*[\\") == found("what of the quinces") == found("\udc80" * 10**6) == []
    assert [tool["name"] for tool in json.loads(command("list", "--json", "moving", "planet").stdout)] == ["orbit"]
    assert [record.name for record in list_tools("of FOLD")] == ["fold", "fold_change"] and not list_tools(
        "moving planet"
    )


def test_a_misspelt_search_is_offered_the_tools_own_spelling(toolbox, lab, command, caplog, capsys):
    finder = Finder(settings_here())
    meant = {
        "Protien": "protein",
        "fodl_change": "fold_change",
        "count nuclie": "count nuclei",
        "diferentail": "differential",
    }
    assert {typed: finder.corrected(typed) for typed in meant} == meant
    right = "", "protein", "images", "microsc", "quinces", "轨道", "segment the plants", "rnb"
    assert [query for query in right if finder.corrected(query)] == []
    copy_of(toolbox, lab.get("deviation"), "kinetics", "Fit an enzyme's rate.")
    assert finder.corrected("enzmye") == "enzyme"
    assert found("orbti") == [] and 'Did you mean "orbit"?' in caplog.text
    ToolMagics(InteractiveShell.instance()).tools("orbti")
    InteractiveShell.clear_instance()
    assert 'Did you mean "orbit"?' in capsys.readouterr().out
    assert ToolboxView(settings_here()).corrected("orbti") == "orbit"
    done = command("list", "orbti")
    assert (done.stdout + done.stderr).count('Did you mean "orbit"?') == 1


def test_the_search_follows_the_toolbox(toolbox):
    assert found("speech") == ["transcribe"]
    copy_of(toolbox, toolbox.get("fold"), "speak", "Synthesise speech.")
    assert found("speech") == ["speak", "transcribe"]
    copy_of(toolbox, toolbox.get("fold"), "transcribe", "Copy DNA into RNA.")
    assert found("speech") == ["speak"]
    toolbox.remove("speak")
    (toolbox.folder(toolbox.get("orbit").version) / "tool.json").write_text("{")
    assert found("speech") == found("planets") == [] and found("DNA") == ["transcribe"]


def test_meaning_finds_what_shares_no_word_and_is_computed_once(toolbox, meaning, monkeypatch):
    wanted = {"how many cells are on this slide": "count_nuclei", "subtitles for my podcast": "transcribe"}
    assert {query: found(query)[0] for query in wanted} == wanted
    assert found("solar system dynamics") == ["orbit"] and found("mortgage") == found("\udc80") == []

    embedded, embed = [], embedding.Model.embed
    monkeypatch.setattr(embedding.Model, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    assert Finder(settings_here()).search("gravity")[0].name == "orbit" and embedded == ["gravity"]

    # With no time for a new tool, words find it, and meaning does a little later.
    copy_of(toolbox, toolbox.get("fold"), "forecast", f"Predict tomorrow's rain. {time.time_ns()}")
    finder = Finder(settings_here())
    assert finder.search("rain", seconds=0)[0].name == "forecast"
    assert soon(lambda: [label.name for label in finder.search("weather", seconds=0)][:1] == ["forecast"])


def test_a_damaged_model_or_vector_file_does_not_stop_a_search(toolbox, meaning, cache, tmp_path, monkeypatch, caplog):
    assert found("gravity")
    own = tmp_path / "cache/search"
    own.mkdir(parents=True)
    (own / "downloads").symlink_to(Path(cache, "search/downloads"))
    monkeypatch.setenv("TOOLMAKER_CACHE", str(own.parent))
    assert found("gravity")[0] == "orbit"
    (batch,) = own.glob("vectors-*/*.npy")
    batch.write_bytes(batch.read_bytes()[:200])
    assert Finder(settings_here()).search("gravity")[0].name == "orbit"

    paths = embedding.fetched(own)
    (own / "downloads").unlink()
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text("damaged")
    assert Finder(settings_here()).search("planets")[0].name == "orbit" and f"Delete {own}" in caplog.text


def test_a_hub_that_never_answers_is_given_up_and_not_asked_again(toolbox, meaning, command, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_CACHE", str(tmp_path / "cache"))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        first = command("list", "moving planet")
        assert first.stdout.startswith("orbit") and "words alone" in first.stderr
        silent.setblocking(False)
        silent.accept()[0].close()
        assert found("moving planet") == ["orbit"]
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_without_the_extra_words_alone_work(toolbox, meaning, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_CACHE", str(tmp_path / "cache"))
    code = "import sys; sys.modules['onnxruntime'] = None; from jupyter_toolmaker.api import search_tools as s; print(s('moving planet')[0].name)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("orbit\n", "") and not (tmp_path / "cache").exists()


def test_a_shared_toolbox_is_used_and_never_changed(toolbox, lab, repository, tmp_path, command, monkeypatch, caplog):
    second, theirs = Toolbox(tmp_path / "second"), lab.get("deviation")
    copy_of(second, theirs, "deviation", "Behind the first shared one.")
    hidden = copy_of(second, theirs, "fold", "Behind the first.")
    copy_of(second, replace(theirs, options=replace(theirs.options, env=("HOME",))), "nosy")
    monkeypatch.setenv("TOOLMAKER_SHARED", os.pathsep.join(map(str, [tmp_path / "unmounted", lab.home, second.home])))

    def state():
        return {path: path.stat().st_mtime_ns for box in (lab, second) for path in box.home.rglob("*")}

    before = state()
    assert found("") == sorted([*DOCS, "deviation", "nosy"]) and not found("behind")
    assert caplog.text.count("unmounted is not a toolbox") == 1
    assert load("deviation")([1, 3, 5]) == 2.0 and load(f"fold@{hidden.version[:6]}").record == hidden
    assert "the result that it gave when it was made" in command("verify", "deviation").stdout
    assert "Installing" in command("show", "deviation", "--trajectory").stdout
    with pytest.raises(ToolboxError, match="--env HOME, which only you can grant"):
        load("nosy")

    panel = ToolboxView(settings_here())
    assert panel.search("standard deviation")[0] == "deviation"
    assert panel.detail("deviation")["facts"]["Shared from"] == str(lab.home) and not panel.detail("fold")["shared"]
    with pytest.raises(ArgumentError, match="which is shared"):
        panel.remove("deviation")

    assert make(repository, RIGHT).record == theirs == toolbox.get("deviation") and not toolbox.unfinished()
    assert state() == before
