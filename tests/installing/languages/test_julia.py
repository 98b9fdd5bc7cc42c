"""Functions of Julia scripts and projects."""

import inspect
import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.repositories import commit, git, tarred

from jupyter_toolmaker import ToolError, make

pytestmark = pytest.mark.full
LAB = {
    "Project.toml": """
        name = "Lab"
        uuid = "0b6d6c1e-5a52-4c0e-9d57-3f2a5e7c9a10"
        [deps]
        Statistics = "10745b16-79ce-11e8-11f9-7d13ad32a3b2"
    """,
    "src/Lab.jl": 'module Lab\nusing Statistics\nconst CALLS = Ref(0)\ninclude("evaluate.jl")\nend\n',
    "src/evaluate.jl": '''
        """
        Run some code.
        """
        function evaluate(code::String, x = nothing;  # any value
                          σ::Real = 1.5, limits = (0, 1))
            Base.invokelatest(eval(Meta.parse("(x, σ) -> begin $code end")), x, σ)
        end
    ''',
}


@pytest.fixture(scope="module")
def run(cache, tmp_path_factory):
    lab = commit(tmp_path_factory.mktemp("lab"), LAB)
    tool = make(lab, '>>> evaluate("std(x)", [1, 3, 5])\n2.0', wrap="src/evaluate.jl::evaluate")
    yield tool
    tool.close()


def test_it_has_the_functions_signature_and_docstring(run):
    assert str(inspect.signature(run)) == "(code, x=None, *, σ=1.5, limits=(0, 1))"
    assert "Run some code." in run.__doc__ and run("σ", σ=2) == 2
    assert {check.name: check.detail for check in run.record.evidence}["repository"] == "evaluate (src/evaluate.jl:4)"


def test_values_come_back_as_they_went(run):
    values = (
        0.1 + 0.2, math.nan, 2**62 + 1, 2**70, 1 + 2j, True, None, "a'\"\\\n\0 漢 😀 $x", [], [1], [1.5, None],
        ["a", None], [1, "a"], {"a": [1, 2], "b": {3: 4.0}}, {}, (),
    )  # fmt: skip
    assert repr(run("x", values[:-3])) == repr(values[:-3]) and run("x", values[-3:]) == values[-3:]


def test_arrays_keep_their_type_and_orientation(run):
    cube = np.arange(24, dtype="float32").reshape(2, 3, 4)
    plane, turned, mask = run("(x[2, :, :], [1 2 3; 4 5 6]', x[1, 1, :] .> 1)", cube)
    np.testing.assert_array_equal(plane, cube[1], strict=True)
    np.testing.assert_array_equal(turned, np.array([[1, 4], [2, 5], [3, 6]]), strict=True)
    assert mask.tolist() == [False, False, True, True]
    assert run("(total = sum(x.n), kind = :sum, steps = 1:2)", pd.DataFrame({"n": [1, 2]}))["total"] == 3


def test_a_change_in_place_reaches_the_caller_and_so_does_output(run, capsys):
    array = np.array([3.0, 1.0])
    run('sort!(x); println("sorted"); @warn "careful"', array)
    printed = "".join(capsys.readouterr())
    assert array.tolist() == [1, 3] and "sorted" in printed and "careful" in printed


def test_errors_and_refusals_name_their_cause(run):
    with pytest.raises(ToolError, match="DomainError with -1"):
        run("sqrt(x)", -1)
    with pytest.raises(ToolError, match=r"`result\.f` is a function"):
        run("(f = sin,)")


def test_calls_share_no_state_unless_asked_to(run):
    assert [run("CALLS[] += 1") for _ in range(3)] == [1, 1, 1]
    kept = run.with_options(keep_state=True)
    assert [kept("CALLS[] += 1") for _ in range(3)] == [1, 2, 3]
    kept.close()


def test_whole_numbers_are_given_as_floats_to_a_method_that_takes_only_those(tmp_path):
    lab = commit(
        tmp_path / "lab", {"spread.jl": "spread(x::Vector{Float64}, by::Symbol) = (maximum(x) - minimum(x), by)\n"}
    )
    assert repr(make(lab, wrap="spread.jl::spread")([1, 4], by="range")) == "(3.0, 'range')"


def test_a_projects_packages_are_installed_from_its_registry(tmp_path, site, monkeypatch):
    uuid = "7c1f0a52-3b9e-4d41-8a6c-51d2e0b7f311"
    package = {
        "Project.toml": f'name = "Thrice"\nuuid = "{uuid}"\nversion = "1.0.0"\n',
        "src/Thrice.jl": "module Thrice\nof(x) = 3x\nend\n",
    }
    tree = git(commit(tmp_path / "Thrice", package), "rev-parse", "HEAD^{tree}")
    site.pages |= {
        f"/package/{uuid}/{tree}": tarred(package, "gz"),
        "/registries": f"/registry/{uuid[:-1]}2/{tree}\n".encode(),
    }
    files = {
        "Project.toml": f'[deps]\nThrice = "{uuid}"\n',
        "triple.jl": "using Thrice\ntriple(x) = Thrice.of(x)\n",
        "Lab/Registry.toml": f'name = "Lab"\nuuid = "{uuid[:-1]}2"\n[packages]\n{uuid} = {{ name = "Thrice", path = "T" }}\n',
        "Lab/T/Package.toml": f'name = "Thrice"\nuuid = "{uuid}"\nrepo = "{site.url}/Thrice.git"\n',
        "Lab/T/Versions.toml": f'["1.0.0"]\ngit-tree-sha1 = "{tree}"\n',
    }
    monkeypatch.setenv("JULIA_PKG_SERVER", site.url)
    registries = '"$CONDA_PREFIX/share/julia/registries"'
    tool = make(
        commit(tmp_path / "lab", files), wrap="triple.jl::triple", env="JULIA_PKG_SERVER",
        prepare=f"mkdir -p {registries} && cp -r Lab {registries}",
    )  # fmt: skip
    assert tool(14) == 42 and "no Manifest.toml" in tool.record.departures[0]


def test_a_function_runs_without_packages_that_cannot_be_had_and_takes_a_sparse_matrix(tmp_path, site, monkeypatch):
    code = """
        using SparseArrays, Graphs
        using MAT: matread
        degrees(g::SimpleGraph{Int}) = degree(g)
        degrees(a::SparseMatrixCSC{Float64,Int}) = vec(sum(a, dims = 2))
        degrees(path::String) = degrees(loadgraph(path))
    """
    monkeypatch.setenv("JULIA_PKG_SERVER", site.url)
    registry = {"Empty/Registry.toml": 'name = "Empty"\nuuid = "0b6d6c1e-5a52-4c0e-9d57-3f2a5e7c9a12"\n[packages]\n'}
    registries = '"$CONDA_PREFIX/share/julia/registries"'
    tool = make(
        commit(tmp_path / "lab", {"graph.jl": code, **registry}), wrap="graph.jl::degrees", env="JULIA_PKG_SERVER",
        prepare=f"mkdir -p {registries} && cp -r Empty {registries}",
    )  # fmt: skip
    assert tool(sparse.csr_matrix([[0, 2.0, 1], [0, 0, 0]])).tolist() == [3, 0]
    assert "Graphs, MAT could not be installed and were left out" in " ".join(tool.record.departures)
    with pytest.raises(ToolError, match=r"`loadgraph` not defined.* may be from Graphs, MAT"):
        tool("net")
