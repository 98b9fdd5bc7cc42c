"""MATLAB functions and scripts under Octave."""

import inspect
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.repositories import commit

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.errors import MakeError

pytestmark = pytest.mark.full
LAB = {
    "code/evaluate.m": """
        function [y, n] = evaluate(code, x, ...
                                   gain, varargin)
        % EVALUATE  Run some code.
        %   It's for tests.
        if nargin < 2, x = []; end
        if nargin < 3
            gain = 1.5;
        end
        n = nargin;
        y = gain;
        eval(code);
        if 0, doubled(sparse(1)), end
    """.lstrip("\n").replace("\n", "\r\n"),
    "code/util/doubled.m": "function y = doubled(x)\n% Größe\ny = 2 * x;\n".encode("latin-1"),
    "old/doubled.m": "function y = doubled(x)\ny = 3 * x;\n",
    "code/private/hidden.m": "function y = hidden()\ny = 7;\n",
    "+stats/middle.m": "function y = middle(x)\ny = median(x);\n",
    "merge.m": "function y = merge(x)\ny = x;\n",
    "data/offset.txt": "10\n",
}
TEXT = "a'\"\\\n\t é 漢 😀 %s"


@pytest.fixture(scope="module")
def tool(cache, tmp_path_factory):
    lab = commit(tmp_path_factory.mktemp("lab"), LAB, "2015-03-01")
    tool = make(lab, '>>> evaluate("y = doubled(x);", 2)\n(4.0, 2.0)', wrap="evaluate.m")
    yield tool
    tool.close()


@pytest.fixture
def run(tool):
    return lambda code, *more, **named: tool(f"y = {code};", *more, nargout=1, **named)


def test_it_has_the_functions_signature_and_comments(tool):
    assert str(inspect.signature(tool)) == "(code, x=[], gain=1.5, *varargin, nargout=2, **options)"
    assert "EVALUATE  Run some code.\n  It's for tests.\n\nReturns (y, n)." in tool.__doc__
    assert tool("y = varargin;", 1, gain=2, Width=3) == (["Width", 3.0], 5.0)
    with pytest.raises(ToolError, match="`gain` needs `x`"):
        tool("", gain=2)
    assert "several versions of doubled, and code/util/doubled.m is used" in " ".join(tool.record.departures)
    checks = {check.name: check.detail for check in tool.record.evidence}
    assert checks["repository"] == "evaluate (code/evaluate.m:1)" and "afresh" not in checks["repeatable"]


@pytest.mark.parametrize(
    "value",
    [
        0.1 + 0.2, 5e-324, math.nan, [-math.inf, 1.0], 1 + 2j, True, "", TEXT, [], ["a", ""], [1.0, "a"],
        {"a b": 1.0, "c": {"d": [1.0, 2.0], "e": ["x"]}}, {}, [{"a": 1.0}, {"a": "b"}],
    ],
    ids=repr,
)  # fmt: skip
def test_a_value_comes_back_as_it_went(run, value):
    assert repr(run("x", value)) == repr(value)


@pytest.mark.parametrize(
    "array",
    [np.arange(24.0).reshape(2, 3, 4), np.ones((3, 1)), np.eye(2, dtype="uint8"), np.eye(2, dtype=bool),
     np.array([[1j, 2], [3, 4]], "complex64"), np.array([2**64 - 1, 1], "uint64"), np.float32([0.1, 2]), np.ones((0, 3))],
    ids=lambda array: f"{array.dtype}{array.shape}",
)  # fmt: skip
def test_an_array_keeps_its_type_and_shape(run, array):
    np.testing.assert_array_equal(run("x", array), array, strict=True)


@pytest.mark.parametrize(
    ("code", "given", "expected"),
    [
        ("x / 2", [1, 3], [0.5, 1.5]),
        ("x(1, :)", [[1, 2, 3], [4, 5, 6]], [1.0, 2.0, 3.0]),
        ("x(2).a", [{"a": 1}, {"a": 2}], 2.0),
        ("int32(7) / 2", None, 4),
        ("issparse(x) * full(x(2, 1)) * columns(x)", sparse.csr_matrix([[0, 0, 0], [5, 0, 0]]), 15.0),
        ("1; clear all; y = 2", None, 2.0),
        ("['ab'; 'cd']", None, ["ab", "cd"]),
        ("containers.Map('k', 1)", None, {"k": 1.0}),
        ("hidden() + stats.middle(x) + load('data/offset.txt')", [1, 2, 9], 19.0),
    ],
)
def test_octave_sees_and_gives_what_a_user_of_matlab_would(run, code, given, expected):
    assert repr(run(code, given)) == repr(expected)


@pytest.mark.parametrize(
    ("code", "given", "said"),
    [
        ("error('lab:bad', 'negative %d', x)", 3, r"negative 3\s+in evaluate, line 11"),
        ("struct('f', @sin)", None, "is a function_handle"),
        ("x", pd.DataFrame({"a": [1]}), "`x` is a data frame"),
        ("normcdf(0)", None, "Octave Forge package `statistics`"),
        ("1; exit(1)", None, "called exit"),
    ],
)
def test_errors_and_refusals_name_their_cause(run, code, given, said):
    with pytest.raises(ToolError, match=said):
        run(code, given)


def test_output_and_files_reach_the_user(run, capsys):
    Path("in.csv").write_text("2,5\n")
    run(
        "1; disp('rows'); warning('careful'); fprintf(fopen(gain, 'w'), '%d', sum(csvread(x)))",
        "in.csv",
        Path("out.txt"),
    )
    assert sorted("".join(capsys.readouterr()).split()) == ["careful", "rows", "warning:"]
    assert Path("out.txt").read_text() == "7"


def test_calls_share_no_state_unless_asked_to(tool):
    code = "global calls; calls(end + 1) = 1; y = [numel(calls), rand(), randn()];"
    counts, draws, normals = zip(*(tool(code)[0] for _ in range(6)), strict=True)
    assert set(counts) == {1} and len(set(draws)) == len(set(normals)) == 6
    kept = tool.with_options(keep_state=True)
    assert [kept(code)[0][0] for _ in range(3)] == [1, 2, 3]
    kept.close()


def test_a_script_returns_its_variables_and_a_mex_file_is_built(tmp_path):
    files = {
        "demo.m": "% A demonstration.\nclose all; clc\nfigure; plot(1:3); drawnow\ntotal = plus_one(start);\n",
        "mex/plus_one.c": """
            #include "mex.h"
            void mexFunction(int outputs, mxArray *out[], int inputs, const mxArray *in[]) {
                out[0] = mxCreateDoubleScalar(mxGetScalar(in[0]) + 1);
            }
        """,
    }
    assert make(commit(tmp_path / "lab", files), wrap="demo.m")(start=2) == {"start": 2.0, "total": 3.0}


def test_syntax_that_octave_lacks_stops_the_make(tmp_path):
    with pytest.raises(MakeError, match="error near line 2"):
        make(commit(tmp_path / "lab", {"f.m": "function y = f(x)\ny = x +* 2;\n"}), wrap="f.m")
