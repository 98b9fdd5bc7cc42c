"""What a warm worker keeps, what it may use up, and when it ends."""

import asyncio
import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pytest
from support.planted import long_sleep
from support.processes import ends, runs, soon
from support.repositories import RUN, write

from jupyter_toolmaker import Tool, ToolError, make
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.errors import ArgumentError, SpecError, ToolCrashed, ToolOutOfMemory, ToolOverLimit, ToolWarning
from jupyter_toolmaker.sandbox.protocol import Mount

COUNT = "globals().update(calls=globals().get('calls', 0) + 1) or calls"
READ_AND_COUNT = f"open(table_path).read(), ({COUNT})"


def again(tool):
    """The tool with no worker yet, and with the settings as they are now."""
    return Tool(tool.record, current_settings(), tool.record.sandbox)


def files(count, folder="."):
    return [write(folder, {f"{number}.txt": str(number)}) / f"{number}.txt" for number in range(count)]


def test_globals_are_kept_only_on_request_and_outlast_an_error(run):
    kept = run.with_options(keep_state=True)
    assert [run(COUNT), run(COUNT), kept(COUNT), kept(COUNT)] == [1, 1, 1, 2]
    with pytest.raises(ToolError, match="ZeroDivisionError"):
        kept("1 / 0")
    assert [kept(COUNT), run(COUNT)] == [3, 1]


def test_a_tool_made_with_keep_state_loads_its_model_once():
    body = """import functools, os

@functools.lru_cache()
def model():
    return os.urandom(8).hex()

def which() -> str:
    return model()
"""
    tool = make(None, body, python="3.12", keep_state=True)
    assert tool() == tool() != tool.with_options(keep_state=False)()


def test_a_loop_over_new_files_keeps_its_worker_and_shows_each_call_its_own(run, cache, tmp_path_factory):
    kept, paths = again(run).with_options(keep_state=True), files(30)
    assert [kept(READ_AND_COUNT, path) for path in paths] == [(str(number), number + 1) for number in range(30)]
    with pytest.warns(ToolWarning, match="could not see 29 of the entries, such as 0.txt"):
        listed, real = kept("os.listdir(), os.path.realpath(table_path)", paths[7])
    assert (listed, real) == (["7.txt"], str(paths[7].absolute()))
    with pytest.raises(ToolError, match=r"Read-only file system|Permission denied"):
        kept("open(table_path, 'w')", paths[7])
    kept.close()
    assert {path.stat().st_nlink for path in paths} == {1}


def test_a_file_mounted_by_name_leaves_no_link_for_the_next_call(run):
    kept, (first, second) = again(run).with_options(keep_state=True), files(2)
    kept(COUNT)
    mounts = [Mount(first.absolute(), "input", "table.txt")]
    assert kept.run(["open(table_path).read()", "/mount/input/table.txt"], {}, mounts=mounts).result == "0"
    assert kept("open(table_path).read()", second) == "1" and first.stat().st_nlink == 1


def test_a_folder_granted_whole_serves_files_of_another_disk(run):
    folder = Path("/dev/shm", uuid.uuid4().hex)
    try:
        paths, kept = files(3, folder / "sub"), again(run).with_options(keep_state=True)
        assert kept(READ_AND_COUNT, paths[0])[1] == 1
        with pytest.warns(ToolWarning, match="without the state .* granted only to a new sandbox"):
            assert kept(READ_AND_COUNT, paths[1])[1] == 1, "with no link, it must restart"
        whole = again(run).with_options(keep_state=True, folders=folder)
        assert [whole(READ_AND_COUNT, path) for path in paths] == [("0", 1), ("1", 2), ("2", 3)]
    finally:
        subprocess.run(["rm", "-r", folder], check=True)
    with pytest.raises(ArgumentError, match="is not a folder"):
        run.with_options(folders=[folder])


def test_a_daemon_does_not_outlive_its_call_and_the_worker_does(run):
    seconds = long_sleep()
    run(f"__import__('wave') and os.system('setsid -f sleep {seconds} </dev/null >/dev/null 2>&1')")
    assert not runs(f"^sleep {seconds}")
    assert run("'wave' in sys.modules")


def test_a_crash_is_reported_though_a_child_holds_the_pipes(run):
    with pytest.raises(ToolCrashed, match="signal 11"):
        run("os.kill(os.getpid(), 11) if os.fork() else __import__('time').sleep(600)")


def test_the_memory_limit_has_its_own_error(run):
    small = run.with_options(memory="200MB")
    with pytest.raises(ToolOutOfMemory, match=r"more than 0\.2 GB of memory"):
        small("[b'x' * 600_000_000, __import__('time').sleep(60)]")
    assert small("len(b'x' * 50_000_000)") == 50_000_000
    with pytest.raises(SpecError, match="Write it as 500MB or 8GB"):
        run.with_options(memory="lots")


def test_the_disk_limit_has_its_own_error(run, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_MAX_DISK", "20MB")
    with pytest.raises(ToolOverLimit, match=r"0\.02 GB of disk.*TOOLMAKER_MAX_DISK"):
        again(run)("os.system('head -c 100000000 /dev/zero > big; sleep 90')")


def test_an_idle_worker_ends_and_the_next_call_starts_another(run, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_IDLE_SECONDS", "1")
    kept = again(run).with_options(keep_state=True)
    assert kept(f"__import__('subprocess').Popen(['sleep', '600.5252']) and ({COUNT})") == 1
    assert ends(r"^sleep 600\.5252")
    with pytest.warns(ToolWarning, match="without the state .* idle"):
        assert kept(COUNT) == 1


def test_kept_state_has_one_process_and_a_call_that_misses_it_is_told(run):
    kept = again(run).with_options(keep_state=True)

    def counted():
        outcome = kept.run([COUNT], {})
        return outcome.result, " ".join(outcome.notes).rpartition("since ")[2]

    assert counted() == (1, "")
    beside = []
    kept.run(["os.write(2, b'.')"], {}, on_output=lambda _: beside.append(counted()))
    assert beside == [(1, "another call was using the process that has it.")]
    assert [counted(), counted()] == [(2, ""), (3, "")]
    with pytest.raises(ToolCrashed):
        kept("os._exit(1)")
    assert [counted(), counted()] == [(1, "its process died."), (2, "")]
    kept.close()
    assert counted() == (1, "")


def test_workers_end_with_a_killed_kernel(run):
    script = f"""import os, jupyter_toolmaker
tool = jupyter_toolmaker.make(None, {RUN!r}, sandbox={run.record.sandbox!r}, python="3.12", keep_state=True)
tool("os.system('sleep 600.5353 &')")
os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert ends(r"^sleep 600\.5353")


def test_the_async_form_runs_side_by_side_and_can_be_cancelled(run, capsys):
    async def story():
        slow = asyncio.create_task(run.acall("os.system('sleep 600.5454')"))
        assert await asyncio.to_thread(soon, lambda: runs(r"^sleep 600\.5454"))
        assert await run.acall("print('meanwhile') or times", times=2) == 2
        slow.cancel()

    asyncio.run(story())
    assert ends(r"^sleep 600\.5454") and capsys.readouterr().out == "meanwhile\n"


def test_a_large_value_crosses_whole(run):
    value = np.random.default_rng(0).bytes(30_000_000)
    assert run("anything", anything=value) == value


@pytest.fixture(scope="module")
def library(cache, tmp_path_factory):
    modules = {
        "seeding.py": "import random, numpy\nrandom.seed(1)\nnumpy.random.seed(1)\n",
        "drawing.py": "import random, numpy\nloose, fixed = numpy.random.default_rng(), numpy.random.default_rng(1)\n",
        "threaded.py": """
            from concurrent.futures import ThreadPoolExecutor
            pool = ThreadPoolExecutor(1)
            pool.submit(int).result()
        """,
    }
    tool = make(write(tmp_path_factory.mktemp("library"), modules), RUN, python="3.12", with_="numpy")
    yield tool
    tool.close()


def test_kept_imports_draw_random_numbers_as_fresh_ones_would(library):
    def draws(module, expressions):
        tool = again(library)
        calls = [tool(f"(lambda m: [{expressions}])(__import__({module!r}))") for _ in range(4)]
        return [len(set(column)) for column in zip(*calls, strict=True)]

    both = "m.random.random(), m.numpy.random.rand()"
    assert draws("drawing", f"{both}, m.loose.random(), m.fixed.random()") == [4, 4, 4, 1]
    assert draws("seeding", both) == [1, 1]


def test_threads_that_an_import_starts_are_never_lost_in_a_fork(library):
    tool = again(library).with_options(timeout=60)
    product = "(lambda np: float((np.ones((400, 400)) @ np.ones((400, 400))).sum()))(__import__('numpy'))"
    assert [tool(product) for _ in range(3)] == [400.0**3] * 3
    assert [tool("__import__('threaded').pool.submit(abs, -1).result()") for _ in range(4)] == [1] * 4


def test_a_map_shares_the_cores_between_its_workers(library, monkeypatch):
    for name in ("OMP", "MKL", "OPENBLAS"):
        monkeypatch.delenv(f"{name}_NUM_THREADS", raising=False)
    tool, code = again(library), "os.environ.get('OMP_NUM_THREADS')"
    assert (tool(code), tool.map([code], workers=max(len(os.sched_getaffinity(0)), 2))) == (None, ["1"])
