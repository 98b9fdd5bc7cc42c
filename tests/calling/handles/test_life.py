"""An object lives as long as its handle, or the handle says what became of it."""

import multiprocessing
import os
import signal
import threading
import warnings
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from support.processes import soon

from jupyter_toolmaker import handles, load, make
from jupyter_toolmaker.calling import running
from jupyter_toolmaker.errors import ArgumentError, HandleLost, ToolCrashed, ToolTimeout, ToolWarning

pytestmark = pytest.mark.filterwarnings("error::jupyter_toolmaker.errors.ToolWarning")


def count():
    return len(list(running.sessions()))


def test_dropping_a_handle_frees_its_object_and_the_last_one_its_process(tool, lab):
    first, second = lab.Marked("first"), lab.Marked("second")
    del first
    assert (lab.freed, second.name) == (["first"], "second")
    before = count()
    writer = tool("new")("Writer", "log.txt")
    writer.file.write("unflushed")
    assert count() == before + 1
    del writer
    assert soon(lambda: count() == before)
    assert Path("log.txt").read_text() == "unflushed"


def test_calls_without_a_handle_stay_fresh(tool):
    run = tool("run")
    line = run("lab.rescale(10) or lab.Line(1)")
    assert (run("lab.SCALE"), line.predict(1)) == (1, 10)


def test_the_idle_limit_spares_an_object(tool, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_IDLE_SECONDS", "0.05")
    run = tool("run")
    line = run("lab.Locked(3)")
    run("'another sandbox, which is then idle'")
    assert soon(lambda: not any(pool._idle.waiting for pool in run._runner._pools.values()))
    assert line.slope == 3


def test_an_object_survives_a_time_out_and_an_interrupt(tool):
    new = tool("new")
    line = new("Locked", 3)
    with pytest.raises(ToolTimeout):
        tool("run").with_options(timeout=0.2)("line.wait(60)", line=line)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        line.wait(60)
    sampler = new("Sampler", lambda step: step < 50 or signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        sampler.run(100)
    assert (line.slope, sampler.run(2)) == (3, [True, True])


def test_after_a_crash_a_handle_says_so_and_a_module_is_imported_again(tool, lab):
    line, elsewhere = lab.Line(1), tool("new")("Line", 2)
    with pytest.raises(ToolCrashed, match=r"status 3.*objects in that process are gone"):
        line.crash()
    with pytest.raises(HandleLost, match=r"since its process died. Run again the code that made it"):
        line.predict(1)
    with pytest.raises(HandleLost, match="The Line that run was given is gone"):
        tool("run")("line", line=line)
    with pytest.warns(ToolWarning, match="imported afresh"):
        assert lab.Line(4).slope == 4
    assert "gone" in repr(line) and elsewhere.slope == 2


def test_objects_of_separate_calls_come_together_with_their_lambdas(tool):
    new = tool("new")
    line, curve, locked = new("Line", 1), new("Curve", 2), new("Locked", 10)
    assert tool("run")("a.slope + b.predict(3) + c.slope", a=line, b=curve, c=locked) == 20
    curve.offset = 1
    assert (curve.predict(3), (line + locked).slope) == (10, 11)
    other = new("Locked", 1)
    with pytest.raises(ArgumentError, match=r"cannot be pickled.*--keep-state"):
        locked + other
    assert (locked.slope, other.slope) == (10, 1)


def test_a_move_that_leaves_a_global_variable_behind_warns(tool):
    run = tool("run")
    locked, scaled = run("lab.Locked(1)"), run("lab.rescale(10) or lab.Line(1)")
    with pytest.warns(ToolWarning, match="lab.SCALE"):
        locked + scaled


def test_with_kept_state_all_objects_share_one_process(tool):
    new = tool("new").with_options(keep_state=True)
    assert (new("Locked", 1) + new("Locked", 2)).slope == 3


def test_many_objects_need_few_processes_and_keep_their_random_numbers(tool, monkeypatch):
    monkeypatch.setattr(running, "MOST_RUNNING", 2)
    run = tool("run")
    samplers = [run("lab.seed(1) or lab.Sampler(lab.draw)") for _ in range(4)]
    lines = tool("new").map([("Line", slope) for slope in range(8)], workers=2)
    assert count() <= 3
    assert [line.slope for line in lines] == list(range(8))
    assert len({tuple(sampler.run(2)) for sampler in samplers}) == 1


def test_a_map_that_is_given_a_handle_runs_in_order(tool):
    summary = tool("new")("Summary", [])
    assert tool("run").map([{"code": "s.add(n)", "s": summary, "n": n} for n in (1, 2, 3)]) == [1, 3, 6]


def test_a_saved_object_is_loaded_by_another_python_and_unpickled_only_in_its_sandbox(tool):
    curve = tool("new")("Curve", 3)
    handles.save(curve, "curve.handle")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other:
        assert other.submit(handles.load, "curve.handle").result().predict(2) == 8
    with zipfile.ZipFile("curve.handle") as saved, zipfile.ZipFile("hostile.handle", "w") as hostile:
        hostile.writestr("handle.json", saved.read("handle.json"))
        hostile.writestr("object.pickle", f"cos\nmkdir\n(S'{Path.home()}/unpickled-here'\ntR.")
    with pytest.raises(Exception, match="raised"):
        handles.load("hostile.handle")
    assert not (Path.home() / "unpickled-here").exists()
    Path("empty.handle").touch()
    with pytest.raises(ArgumentError, match="not a file that `save` wrote"):
        handles.load("empty.handle")
    with pytest.raises(ArgumentError, match="Locked cannot be saved, since it cannot be pickled"):
        handles.save(tool("new")("Locked"), "locked.handle")


def test_a_handle_does_not_reach_a_tool_with_the_network(tool, source, options):
    line = tool("new")("Line", 1)
    online = make(source, "def online(line):\n    import lab\n    return lab.Line()", network=True, **options)
    assert online.record.lock.key == load("new").record.lock.key
    with pytest.raises(ArgumentError, match="other grants"):
        online(line)
    handles.save(online(None), "own.handle")
    with pytest.raises(ArgumentError, match="which has --network"):
        handles.load("own.handle")


def test_the_cache_keeps_no_handle(tool):
    new = tool("new").with_options(cache="results")
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        line = new("Line", 1)
    assert "not cached" in str(seen[0].message)
    with pytest.raises(ArgumentError, match="cannot be cached"):
        new("Line", line)
