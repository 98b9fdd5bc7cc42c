"""Calling a tool, with and without mounts."""

import gc
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.processes import ends
from support.repositories import RUN
from support.values import FRAMES

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.errors import ArgumentError, ToolCrashed, ToolTimeout, ToolWarning


@pytest.fixture(
    scope="module",
    params=[
        "bubblewrap",
        pytest.param("none", marks=pytest.mark.full),
        pytest.param("docker", marks=pytest.mark.docker),
    ],
)
def run(request, cache):
    tool = make(None, RUN, sandbox=request.param, python="3.12")
    yield tool
    tool.close()


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((), {}, r"missing a required argument: 'code'.*run\(code: str"),
        (("1",), {"time": 2}, "unexpected keyword argument 'time'"),
        ((1,), {}, "`code` must be str, not int 1"),
        (("1",), {"times": True}, "`times` must be int, not bool"),
        (("1",), {"anything": {"f": [object()]}}, r"anything\['f'\]\[0\] is a builtins.object"),
    ],
)
def test_arguments_are_checked(run, args, kwargs, message):
    with pytest.raises(ArgumentError, match=message):
        run(*args, **kwargs)


def test_an_error_shows_the_tools_own_traceback_and_none_of_ours(run):
    with pytest.raises(ToolError, match="run raised ZeroDivisionError") as raised:
        run("1 / 0")
    assert raised.value.kind == "ZeroDivisionError"
    assert "return eval(code)" in raised.value.traceback and "toolmaker" not in raised.value.traceback
    assert run("{'m': os}")["m"].sep == "/"


def test_prints_are_passed_on(run, capsys):
    assert run("print('é') or os.system('echo child >&2')") == 0
    assert capsys.readouterr().out == "é\nchild\n"


def test_files_go_in_by_path_and_come_out_where_the_user_asked(run):
    Path("données 1.csv").write_text("first")
    copy = "open(output_csv, 'w').write(open(table_path).read()) and [output_csv, table_path]"
    assert run(copy, "données 1.csv", "new/out.csv") == [
        Path("new/out.csv").absolute(),
        "données 1.csv",
    ]
    Path("saved").write_text("second")
    Path("saved").replace("données 1.csv")
    run(copy, Path("données 1.csv"), Path("new/out.csv"))
    assert Path("new/out.csv").read_text() == "second"
    with pytest.raises(ToolError, match=r"No such file or directory: 'gone.csv'"):
        run(copy, "gone.csv", "new/out.csv")
    assert Path("new/out.csv").read_text() == "second"


def test_a_file_brings_its_index_but_not_its_folder_and_a_word_stays_a_word(run):
    for name in ("reads.bam", "reads.bam.bai", "patients.xlsx", "arm"):
        Path(name).write_text("")
    with pytest.warns(ToolWarning, match="could not see 2 of the entries, such as arm.*folders="):
        assert run("sorted(os.listdir())", "reads.bam") == ["reads.bam", "reads.bam.bai"]
    assert run("[len(word) for word in anything]", anything=["arm", "/", ".", "a/b"]) == [3, 1, 1, 3]


def test_other_files_land_in_a_folder_of_the_users_choice(run):
    assert (
        run.with_options(output_dir="results")("open('log.txt', 'w').write('x') and 'log.txt'")
        == Path("results/log.txt").absolute()
    )
    assert run.run(["os.listdir('.')"], {}).result == []
    assert os.listdir() == ["results"]


def test_imports_are_kept_and_state_is_not(run):
    run("setattr(__import__('colorsys'), 'mark', 1) or open(os.environ['TMPDIR'] + '/left', 'w').close()")
    assert run("hasattr(sys.modules['colorsys'], 'mark'), os.listdir(os.environ['TMPDIR'])") == (False, [])


def test_the_next_call_works_after_a_crash_a_time_out_and_an_interrupt(run):
    with pytest.raises(ToolCrashed, match="signal 11"):
        run("os.kill(os.getpid(), 11)")
    with pytest.raises(ToolTimeout, match="within 2 s"):
        run.with_options(timeout=2)("os.system('sleep 600.4242')")
    assert run("1") == 1
    threading.Timer(1, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        run("os.system('sleep 600.4242')")
    assert ends(r"^sleep 600\.4242")
    assert run("2") == 2


def test_calls_from_threads_get_their_own_answers(run):
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda n: run("times", times=n), range(12))) == list(range(12))
    assert run("1") == 1, "a worker outlives the thread that started it"


def test_a_forgotten_tool_leaves_nothing_behind(cache):
    tool = make(None, RUN, python="3.12")
    scratch = tool("open('/proc/self/mountinfo').read()").partition("/running/")[2][:12]
    assert Path(cache, "environments/bubblewrap/running", scratch, "claim").exists()
    del tool
    gc.collect()
    assert not Path(cache, "environments/bubblewrap/running", scratch).exists()


def test_frames_cross_to_the_pandas_of_2018_and_back():
    echo = make(
        None, "def echo(value: pd.DataFrame | np.ndarray):\n    return value, pd.__version__", date="2018-06-01"
    )
    for name in ("numbers", "mixed", "categories", "times", "levels", "empty"):
        frame, version = echo(FRAMES[name])
        pd.testing.assert_frame_equal(frame, FRAMES[name], obj=name)
    assert version.startswith("0.23")
    np.testing.assert_array_equal(echo([[1.5, np.nan]])[0], np.array([[1.5, np.nan]]), strict=True)


def test_map_keeps_order_and_errors_and_shows_each_call_its_own_file(run):
    for number in range(6):
        Path(f"{number}.txt").write_text(str(number))
    code = "{'inverse': 1 / int(open(table_path).read()), 'granted': os.path.exists('1.txt') + os.path.exists('2.txt')}"
    results = run.map([*((code, f"{number}.txt") for number in range(6)), {"cod": ""}], workers=2)
    assert {number: type(error) for number, error in results.errors.items()} == {0: ToolError, 6: ArgumentError}
    assert results[1:6] == [{"inverse": 1 / number, "granted": number < 3} for number in range(1, 6)]
    assert list(results.table().columns) == ["error", "inverse", "granted"]
    assert run.map(pd.DataFrame({"code": ["times"] * 2, "times": [3, 4]})) == [3, 4]


def test_an_interrupt_ends_every_call_of_a_map(run):
    threading.Timer(2, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        run.map(["os.system('sleep 600.4343')"] * 9, workers=2)
    assert ends(r"^sleep 600\.4343")
