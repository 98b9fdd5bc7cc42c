"""Functions of R scripts: what is installed, how values cross, and that warm calls stay independent."""

import datetime
import inspect
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.repositories import commit, write

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.core.departures import departures
from jupyter_toolmaker.core.lock import Source
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.settings import Toolmaker
from jupyter_toolmaker.errors import MakeError
from jupyter_toolmaker.installing.other_languages import plan_with_scripts
from jupyter_toolmaker.installing.survey import survey
from jupyter_toolmaker.sandbox.context import RunContext
from jupyter_toolmaker.sandbox.protocol import Target

LAB = {
    "R/run.R": "\ufeff"
    + """rm(list = ls())
        if (!require(data.table)) install.packages("data.table")
        source("units.R")
        # Settings
        calls <- 0
        limit <- 1
        limit <- read.csv("/home/author/limits.csv")$value

        #' Evaluate some code.
        #' @param code text in R
        run <- function(code, x = NULL, na.rm = TRUE, lambda = 2L, ...) {
          if (FALSE) halved(1)
          eval(parse(text = code))
        }
    """.replace("\n", "\r\n"),
    "R/units.R": "# Größe\ninch <- 2.54\n".encode("latin-1"),
    "R/more.R": "halved <- function(x) x / 2\n",
}
TEXT = "a'\"\\\n\t é 漢 😀 `x` $y"


@pytest.fixture(scope="module", params=["2026-01-10", pytest.param("2017-05-01", marks=pytest.mark.full)])
def run(request, cache, tmp_path_factory):
    tool = make(
        commit(tmp_path_factory.mktemp("lab"), LAB, request.param), '>>> run("x * inch", 2)\n5.08', wrap="R/run.R::run"
    )
    yield tool
    tool.close()


def test_it_has_the_functions_signature_and_comments_and_is_seen_to_run(run):
    assert str(inspect.signature(run)) == "(code, x=None, na_rm=True, lambda_=2, *args, **kwargs)"
    assert "Evaluate some code.\n@param code text in R" in run.__doc__
    assert run("list(a = na.rm, b = lambda, ...)", na_rm=False, more="m") == {"a": False, "b": 2, "more": "m"}
    checks = {check.name: check for check in run.record.evidence}
    assert checks["repository"].detail == "run (R/run.R:11)"
    assert "warm calls" in checks["repeatable"].detail and "afresh" not in checks["repeatable"].detail


def test_r_is_of_the_codes_time(run):
    old = run.record.lock.source.date < "2019"
    assert run("is.factor(data.frame(a = 'x')$a)") is old
    assert run("{set.seed(1); sample(10, 1)}") == (3 if old else 9)


@pytest.mark.parametrize(
    "value",
    [
        0.1 + 0.2, 5e-324, -math.inf, 1 + 2j, True, None, "", "NA", TEXT, b"\0\xff", [], [1.5, None, math.inf],
        [True, None], ["a", None, ""], [1.0, "a"], {"a b": 1.0, "c": {"d": [1.0, 2.0], "e": None}}, {},
        datetime.date(1969, 7, 20), datetime.datetime(2020, 1, 2, 3, 4, 5, 250000, datetime.UTC),
    ],
    ids=repr,
)  # fmt: skip
def test_a_value_comes_back_as_it_went(run, value):
    assert repr(run("x", value)) == repr(value)


@pytest.mark.parametrize(
    ("code", "given", "expected"),
    [
        ("list(1L, 1, 1/3, NA, NA_integer_, NA_real_, NaN)", None, [1, 1.0, 1 / 3, None, None, None, math.nan]),
        ("x * x", 100_000, 1e10),
        ("c(is.nan(x), is.na(x))", [math.nan, None], [True, False, True, True]),
        ("x[1, ]", [[1, 2, 3], [4, 5, 6]], [1.0, 2.0, 3.0]),
        ("sapply(x, sum)", ([1, 2], [3, 4]), [3.0, 7.0]),
        ("c(low = 1, high = 2)", None, {"low": 1.0, "high": 2.0}),
        ("table(x)", ["a", "a"], {"a": 2}),
        ("list(x)", [7], [7.0]),
        ("nchar(x)", TEXT, len(TEXT)),
        ("data.table(n = x)[n > 1, sum(n)]", [1, 2, 3], 5.0),
        ("halved(x)", 3, 1.5),
        ("unlist(parallel::mclapply(x, sqrt, mc.cores = 2))", [4, 9], [2.0, 3.0]),
        ("{png(f <- tempfile()); plot(x); dev.off(); file.size(f) > 999}", [1, 2], True),
        ("t.test(x)[c('parameter', 'estimate')]", [1, 2, 6], {"parameter": 2.0, "estimate": 3.0}),
    ],
)
def test_r_sees_and_gives_what_a_user_of_r_would(run, code, given, expected):
    assert repr(run(code, given)) == repr(expected)


def test_arrays_keep_their_orientation(run):
    cube = np.arange(24.0).reshape(2, 3, 4)
    np.testing.assert_array_equal(run("x[2, , ]", cube), cube[1], strict=True)
    np.testing.assert_array_equal(run("matrix(1:6, 2)"), np.array([[1, 3, 5], [2, 4, 6]]), strict=True)
    np.testing.assert_array_equal(run("x > 1", cube[0, 0, ::-1]), np.array([True, True, False, False]), strict=True)
    assert run("matrix(1:4, 2, dimnames = list(c('a', 'b'), c('c', 'd')))").loc["a", "d"] == 3


def test_a_data_frame_keeps_its_types_and_missing_values(run):
    frame = pd.DataFrame(
        {
            "dose": [0.1, math.nan], "n": [1, 2], "count": pd.array([None, 3], "Int64"), "ok": [True, False],
            "site name": [TEXT, None], "size": pd.Categorical(["large", None], ["small", "large"], ordered=True),
        },
        ["first", "second"],
    )  # fmt: skip
    pd.testing.assert_frame_equal(run("x", frame), frame)
    assert run("as.character(x['first', 'size'])", frame) == "large"
    assert run("x", frame[:1].reset_index(drop=True)).shape == (1, 6) and run("x", frame[:0]).shape == (0, 6)
    assert run("x['b'] * 2", pd.Series({"a": 1.0, "b": 2.0})) == 4.0
    assert list(run("factor(c('b', 'a', 'b'))")) == ["b", "a", "b"]
    fit = run("glm(y ~ t, data = x)", pd.DataFrame({"t": [0, 1, 2], "y": [1.0, 3.0, 5.0]}))
    assert fit["coefficients"] == pytest.approx({"(Intercept)": 1, "t": 2})


@pytest.mark.parametrize(
    ("code", "given", "said"),
    [
        ("stop('negative counts')", None, "negative counts"),
        ("list(a = 1, f = sum)", None, r"`result\$f` is an R function"),
        ("x", {"a": {1, 2}}, r"`x\['a'\]` is a set"),
        ("x", 2**53 + 1, "beyond 2"),
        ("x", "a\0b", "NUL"),
        ("quit(status = 3)", None, "quit"),
        ("limit", None, "`limit` has no value, since R/run.R:7 failed"),
    ],
)
def test_errors_and_refusals_name_their_cause(run, code, given, said):
    with pytest.raises(ToolError, match=said):
        run(code, given)


def test_a_statement_that_fails_as_the_script_loads_is_a_departure(run):
    assert "R/more.R is sourced first, since the code calls its halved" in " ".join(departures(run.record))
    assert any("passed over: R/run.R:7 (cannot open" in sentence for sentence in departures(run.record))


def test_output_and_files_reach_the_user(run, capsys):
    Path("in.csv").write_text("n\n2\n5\n")
    run(
        "{cat('rows\\n'); message('note'); warning('careful'); write.csv(read.csv(x) * 2, ..1)}",
        "in.csv",
        to=Path("out.csv"),
    )
    assert "".join(capsys.readouterr()).split() == ["rows", "note", "Warning:", "careful"]
    assert pd.read_csv("out.csv")["n"].tolist() == [4, 10]


def test_calls_share_one_start_of_r_and_nothing_else(run):
    code = "{calls <<- calls + 1; list(calls, runif(1), as.numeric(Sys.time()) - proc.time()[[3]], file.create(tempfile()))}"
    counts, draws, starts, created = zip(*(run(code) for _ in range(6)), strict=True)
    assert set(counts) == {1} and len(set(draws)) == 6 and all(created)
    assert starts[-1] == pytest.approx(starts[-3], abs=0.005)
    kept = run.with_options(keep_state=True)
    assert [kept(code)[0] for _ in range(3)] == [1, 2, 3]
    kept.close()


@pytest.mark.full
def test_a_seed_set_by_the_script_holds_and_its_own_data_is_found(tmp_path):
    files = {"draw.R": "set.seed(7)\ndraw <- function() runif(1) + read.csv('data/k.csv')$k\n", "data/k.csv": "k\n10\n"}
    tool = make(commit(tmp_path / "lab", files, "2026-01-10"), ">>> round(draw(), 4)\n10.9889", wrap="draw.R::draw")
    assert len({tool() for _ in range(4)}) == 1


@pytest.mark.full
def test_a_library_that_the_script_loads_is_built(tmp_path):
    files = {
        "twice.R": 'dyn.load("src/twice.so")\ntwice <- function(x) .C("twice", x = as.double(x))$x\n',
        "src/twice.c": "void twice(double *x) { *x *= 2; }\n",
    }
    assert make(commit(tmp_path / "lab", files, "2026-01-10"), wrap="twice.R::twice")(4) == 8


@pytest.mark.full
def test_calls_of_tidyverse_code_are_warm(tmp_path):
    code = "library(dplyr)\ntotals <- function(x) tibble(x, odd = x %% 2) %>% group_by(odd) %>% summarise(n = sum(x))\n"
    lab = commit(tmp_path / "lab", {"t.R": code}, "2026-01-10")
    tool = make(lab, ">>> totals([1, 2, 3])['n'].tolist()\n[2.0, 4.0]", wrap="t.R::totals")
    assert "so do 4 warm calls" in next(check.detail for check in tool.record.evidence if check.name == "repeatable")


@pytest.mark.full
def test_a_number_drawn_as_the_script_loads_is_drawn_for_each_call(tmp_path):
    tool = make(
        commit(tmp_path / "lab", {"d.R": "u <- runif(1)\nmax <- function() u\n"}, "2026-01-10"), wrap="d.R::max"
    )
    assert len({tool() for _ in range(4)}) == 4


@pytest.mark.full
def test_a_package_that_no_channel_has_is_named_with_the_way_to_allow_one(tmp_path):
    lab = commit(
        tmp_path / "lab",
        {"fit.R": "library(DESeq2)\nfit <- function(x) g(x)\ng <- function(x) DESeq(x)\n"},
        "2026-01-10",
    )
    with pytest.raises(MakeError, match="DESeq2 is from Bioconductor, allow its channel"):
        make(lab, wrap="fit.R::fit")


@pytest.mark.full
def test_a_function_runs_without_a_package_that_only_the_rest_of_its_file_needs(tmp_path):
    code = """
        invisible(lapply(c("DESeq2", "tools"), library, character.only = TRUE))
        suppressMessages(library(splines))
        fit <- function(x, draw = FALSE) { if (draw) plotMA(x); toTitleCase(x[, 1])[ncol(bs(1:9)) - 2] }
    """
    tool = make(commit(tmp_path / "lab", {"fit.R": code}, "2026-01-10"), wrap="fit.R::fit")
    assert tool(np.array([["word"]])) == "Word" and "attaches DESeq2, which no" in " ".join(tool.record.departures)
    with pytest.raises(ToolError, match=r"plotMA.*DESeq2 is from Bioconductor"):
        tool("word", draw=True)


@pytest.mark.full
def test_a_package_in_a_folder_of_the_source_is_installed(tmp_path):
    files = {
        "python/lab.py": "",
        "R/labtools/DESCRIPTION": "Package: labtools\nVersion: 1.0\nImports: glue\n",
        "R/labtools/NAMESPACE": "export(greet)",
        "R/labtools/R/greet.R": "greet <- function(x) as.character(glue::glue('hello {x}'))",
    }
    assert make(commit(tmp_path / "lab", files, "2026-01-10"), wrap="labtools::greet")("you") == "hello you"


@pytest.mark.full
def test_a_packages_function_keeps_the_forms_of_json(tmp_path):
    files = {
        "DESCRIPTION": "Package: lab\nVersion: 1.0\n",
        "NAMESPACE": "export(same)\n",
        "R/lab.R": "same <- function(x, times.by = 1) list(kind = class(x)[1], x = x, third = c(a = times.by / 3, b = NA))\n",
    }
    same = make(commit(tmp_path / "lab", files), wrap="lab::same")
    rows = [{"n": 1, "site": "a"}, {"n": 2, "site": "b"}]
    assert same(rows, **{"times.by": 2}) == {"kind": "data.frame", "x": rows, "third": [2 / 3, None]}
    assert repr(same([[1, 2, 3], [4, 5, 6]])["x"]) == "[[1, 2, 3], [4, 5, 6]]"


@pytest.mark.parametrize(
    ("files", "packages"),
    [
        ({"f.R": "suppressMessages(library('MASS')) # library(no)\nx <- zoo::na.locf(y)"}, ["r-mass", "r-zoo"]),
        ({"f.R": "pkgs <- c('MASS',\n 'limma')\nfor (no in pkgs) library(no, character.only = TRUE)"}, ["r-mass", "bioconductor-limma"]),
        ({"f.R": "source(file.path(here, 'g.R'))", "lib/g.R": "require(zoo)", "other.R": "library(no)"}, ["r-zoo"]),
        ({"f.R": "lapply(list.files('R', full.names = TRUE), source)", "R/g.R": "library(zoo)"}, ["r-zoo"]),
        ({"f.R": "f <- function(x) na.locf(x)", "main.R": "library(zoo)\nsource('f.R')"}, ["r-zoo"]),
        ({"f.R": "library(absent); library(stats)", "requirements.txt": "tensorflow", "Makefile": "", "a.c": ""}, []),
    ],
)  # fmt: skip
def test_the_packages_that_a_script_names_are_planned_from_the_channels_that_have_them(files, packages, site, tmp_path):
    names = ("r-mass", "r-zoo", "r-no", "bioconductor-limma")
    records = {
        f"{n}-1-0.conda": {"name": n, "version": "1", "build": "0", "build_number": 0, "depends": []} for n in names
    }
    site.pages["/lab/noarch/repodata.json"] = json.dumps({"packages.conda": records}).encode()
    site.pages["/lab/linux-64/repodata.json"] = b"{}"
    context = RunContext(Toolmaker(conda_channels=f"{site.url}/lab"), None, Target("linux-64", "2.36"), print, {})
    found = survey(Source("folder", "lab", "lab", "", "2020-03-01"), write(tmp_path / "lab", files))
    recipe = plan_with_scripts(found, "", Options(wrap="f.R::f"), context).recipe
    assert (recipe.conda, recipe.requirements, recipe.steps) == (("r-base 3.6.*", *packages), ("numpy", "pandas"), ())
