"""Arguments that a function changes in place, and what is said where the change cannot come back."""

import json

import numpy as np
import pandas as pd
import pytest
from support.repositories import RUN

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.errors import ArgumentError, ToolWarning

pytestmark = pytest.mark.filterwarnings("error::jupyter_toolmaker.errors.ToolWarning")


@pytest.fixture(scope="module")
def run(cache):
    tool = make(None, RUN, python="3.12", with_="pandas")
    yield tool
    tool.close()


def test_the_callers_own_objects_change_however_deep_they_lie(run):
    counts, untouched = np.zeros(2), np.ones(2)
    given = {"rows": [counts], "other": untouched}
    result = run(
        "anything['rows'][0].fill(3) or anything['rows'].append(anything['other']) or anything", anything=given
    )
    assert result is given and given["rows"][0] is counts and given["rows"][1] is untouched
    assert counts.tolist() == [3, 3]


def test_a_change_before_an_error_stays(run):
    given = [1]
    with pytest.raises(ToolError, match="ZeroDivisionError"):
        run("anything.append(2) or 1 / 0", anything=given)
    assert given == [1, 2]


def test_a_cached_call_makes_its_change_every_time(run):
    first, second = [1], [1]
    for given in (first, second):
        run.with_options(cache="kept")("anything.append(2)", anything=given)
    assert first == second == [1, 2]


def test_one_changed_item_of_a_large_array_is_seen(run):
    for place in (0, 5_000_000, -1):
        values = np.zeros(9_000_000)
        run(f"anything.__setitem__({place}, -0.0)", anything=values)
        assert np.signbit(values).nonzero()[0].tolist() == [place % len(values)]


def test_a_change_that_cannot_come_back_is_told(run, command):
    with pytest.warns(ToolWarning, match="changed `anything` in place.*works on a copy") as told:
        assert run.map([{"code": "anything.sort() or anything", "anything": [2, 1]}] * 3) == [[1, 2]] * 3
    assert len(told) == 1 and told[0].filename == __file__
    with pytest.warns(ToolWarning, match="changed `anything` in place.*read-only"):
        assert run("anything[0].fill(1) or anything", anything=[np.broadcast_to(0.0, 2)])[0].tolist() == [1, 1]
    run("anything.append(os)", anything=(given := []))
    assert given[0].sep == "/"  # what is not data comes back as a handle
    scale = make(None, "def scale(x: np.ndarray):\n    x *= 2\n    return x", python="3.12")
    with pytest.warns(ToolWarning, match="changed `x` in place.*converted"):
        assert scale([1.0]).tolist() == scale(pd.Series([1.0])).tolist() == [2]
    assert "changed `x` in place" in command("call", "scale", "--args", json.dumps({"x": [1.0]})).stderr


def test_a_subclass_is_refused_unless_it_only_adds_to_its_base(run):
    class Scores(list):
        def best(self):
            return max(self)

    class Descending(list):
        def sort(self):
            super().sort(reverse=True)

    with pytest.warns(ToolWarning, match="Scores, and arrived as a plain list"):
        run("anything.sort()", anything=(scores := Scores([2, 1])))
    assert (scores, scores.best()) == ([1, 2], 2)
    with pytest.raises(ArgumentError, match=r"anything is a .*Descending.*Convert it to a plain list"):
        run("anything.sort()", anything=Descending())
    assert run("sum(anything)", anything=run.map(["1", "2"])) == 3


def test_overlapping_views_are_refused_once_one_is_changed(run):
    whole = np.arange(4)
    assert run("int(sum(map(sum, anything)))", anything=[whole, whole[2:]]) == 11
    with pytest.raises(ArgumentError, match="shares memory"):
        run("anything[0].fill(0) or int(anything[1].sum())", anything=[whole, whole[2:]])
    assert whole.tolist() == [0, 1, 2, 3]


def test_a_map_takes_each_input_as_it_was_generated(run):
    def refilled(frame=np.zeros(1)):  # noqa: B008
        for number in range(5):
            frame[0] = number
            yield {"code": "anything[0]", "anything": frame}

    assert run.map(refilled()) == [0, 1, 2, 3, 4]


def test_columns_that_an_old_pandas_holds_otherwise_stay_as_they_were():
    flag = make(None, "def flag(table: pd.DataFrame):\n    table['high'] = table['n'] > 1", date="2018-06-01")
    table = pd.DataFrame({"n": pd.array([1, None, 2], "Int64"), "day": np.array(["2020-01-01"] * 3, "M8[s]")})
    expected = table.assign(high=[False, False, True])
    with pytest.warns(ToolWarning, match="pandas 0.23.* has no Int64 columns, so such a column became float64"):
        flag(table)
    pd.testing.assert_frame_equal(table, expected)
