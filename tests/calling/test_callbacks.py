"""A function that is passed to a tool runs in the kernel."""

import traceback

import numpy as np
import pytest
from support.repositories import commit

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.errors import ArgumentError, SpecError

LAB = """
import inspect, os, threading
import numpy as np
kept = []
def apply(function): return function(np.arange(3.0), scale=2), function.__name__
def fill(function):
    gradient = np.zeros(2)
    function(gradient)
    return gradient
def until_stopped(function):
    try:
        function(0)
    except KeyError as error:
        return "stopped by " + str(error)
def unguarded(function): return function(0)
def same(options): return options
def threads(function):
    found = []
    workers = [threading.Thread(target=lambda n=n: found.append(function(n))) for n in range(8)]
    [worker.start() for worker in workers], [worker.join() for worker in workers]
    return sorted(found)
def parameters(function): return str(inspect.signature(function))
def keep(function): kept.append(function)
def use_kept(_): return kept[0](1)
def forked(function):
    if not os.fork():
        try: function(0)
        finally: os._exit(0)
    os.wait()
"""
CODE = "def run(name, value):\n    import lab\n    return getattr(lab, name)(value)"


@pytest.fixture(scope="module", params=["3.12", pytest.param("2.7", marks=pytest.mark.full)])
def run(request, cache, tmp_path_factory):
    tool = make(commit(tmp_path_factory.mktemp("lab"), {"lab.py": LAB}), CODE, python=request.param, with_="numpy")
    yield tool
    tool.close()


def test_it_sees_the_kernels_data_and_its_changes_reach_the_tool(run):
    offset, seen = 10, []

    def shifted(values, scale=1):
        seen.append(values.sum())
        return values * scale + offset

    values, name = run("apply", shifted)
    assert (values.tolist(), name, seen) == ([10, 12, 14], "shifted", [3])
    assert run("fill", lambda gradient: np.copyto(gradient, [1, 2])).tolist() == [1, 2]
    assert run("same", {"hook": shifted})["hook"] is shifted
    assert run("threads", lambda n: n * n) == [n * n for n in range(8)]
    assert run("unguarded", lambda _: run("unguarded", lambda n: n + 5)) == 5


@pytest.mark.parametrize("run", ["3.12"], indirect=True)
def test_a_curve_fitter_can_read_its_parameters(run):
    assert run("parameters", lambda x, rate=0.5, *rest, unit="mg": 0) == "(x, rate=0.5, *rest, unit=None)"


def test_its_exception_can_be_caught_in_the_tool_or_comes_back_with_both_tracebacks(run):
    class Enough(KeyError):
        pass

    def give_up(_):
        raise Enough("converged")

    assert run("until_stopped", give_up) == "stopped by 'converged'"
    with pytest.raises(Enough) as raised:
        run("unguarded", give_up)
    shown = "".join(traceback.format_exception(raised.value))
    assert "in give_up" in shown and "in unguarded" in shown
    (error,) = run.map([("unguarded", give_up)], progress=False)
    assert isinstance(error, ToolError) and isinstance(error.__cause__, Enough)


def test_an_interrupt_in_it_stops_the_call_and_the_next_one_works(run):
    def interrupted(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("until_stopped", interrupted)
    assert run("unguarded", lambda n: n + 1) == 1


def test_it_cannot_be_called_after_its_call_or_from_a_fork(run):
    kept, heard = run.with_options(keep_state=True), []
    kept("keep", heard.append)
    with pytest.raises(ToolError, match="a call that has ended"):
        kept("use_kept", print)
    run("forked", heard.append)
    assert heard == []


def test_what_cannot_work_is_refused(run):
    with pytest.raises(ToolError, match=r"the callback's result is a builtins\.object"):
        run("unguarded", lambda _: object())
    with pytest.raises(ArgumentError, match="cannot be cached"):
        run.with_options(cache=True)("unguarded", abs)
    with pytest.raises(ArgumentError, match="cannot cross"):
        run("unguarded", ToolError)


def test_an_example_cannot_name_a_function_of_the_notebook():
    def objective(x):
        return x

    objective.__module__ = "__main__"
    with pytest.raises(SpecError, match="write a lambda"):
        make(None, 'def fit(f):\n    """\n    >>> fit(objective)\n    """\n    return f(1)')
