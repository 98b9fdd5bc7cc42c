"""Several processes at work in one toolbox and one cache."""

import json
import threading

import pytest
from support.faults import start
from support.model import submit
from support.repositories import RIGHT, write
from support.scenes import SCRIPT, Make, author


def test_eight_processes_make_each_tool_and_build_each_environment_once(stage):
    stage.forget_environments()
    same, wrap = Make(stage).arguments, ("make", "--repo", stage.props / "spread", "--wrap", "spread.mean")
    call = ("call", "variance", "--args", "[[1, 3, 5]]")
    runs = [wait() for wait in [start(*arguments) for arguments in (same, wrap, call, same, wrap, call, same, call)]]
    assert [run.status for run in runs] == [0] * 8, [run.output for run in runs if run.status]
    assert len({run.output.splitlines()[-1] for run in runs}) == 3
    assert len(stage.model.requests) == len(SCRIPT)
    assert sum("Taking a snapshot" in run.output for run in runs) == len(stage.environments()) == 1
    assert len(list(stage.home.glob("versions/*"))) == 3 and not stage.leftovers()
    assert (stage.call("deviation"), stage.call("mean")) == (2.0, 3.0)


@pytest.mark.full
def test_gc_leaves_a_running_make_what_it_has_fetched(stage):
    asked, swept = threading.Event(), threading.Event()

    def after_gc(_):
        asked.set()
        swept.wait()
        return submit(RIGHT)

    stage.model.replies = [after_gc, author]
    making = start(*Make(stage).arguments)
    try:
        assert asked.wait(300)
        stage.run("rm", "variance")
        said = stage.run("gc", "--all")
    finally:
        swept.set()
    assert "is running" in said and "Freed 0 environments, 0 sources, 0 assets, 0 downloads" in said
    assert making().status == 0


def test_gc_frees_only_what_is_ours_and_surely_unwanted_and_a_freed_tool_rebuilds(stage, tmp_path, monkeypatch):
    own = write(stage.cache, {"downloads/thesis.pdf": "", "sources/notes/a.txt": ""})
    [stored] = stage.home.glob("versions/*/tool.json")
    with monkeypatch.context() as patch:
        patch.setenv("TOOLMAKER_SHARED", str(stage.home))
        patch.setenv("TOOLMAKER_HOME", str(tmp_path / "empty"))
        assert "Freed 0 environments, 0 sources, 0 assets, 0 downloads" in stage.run("gc")
    record = stored.read_text()
    stored.write_text(json.dumps(json.loads(record) | {"format": 99}))
    assert "Freed 1 environments, 0 sources" in stage.run("gc")
    stored.write_text(record)
    assert stage.call("variance") == 4.0
    assert "Freed 1 environments, 0 sources, 0 assets, 0 downloads" in stage.run("gc", "--all")
    assert (own / "downloads/thesis.pdf").exists() and (own / "sources/notes/a.txt").exists()
