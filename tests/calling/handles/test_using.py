"""A handle behaves like its object."""

import collections.abc
import copy
import inspect
import json
import pickle
import pydoc
from pathlib import Path

import numpy as np
import pytest

from jupyter_toolmaker import ToolError, handles
from jupyter_toolmaker.errors import ArgumentError


def test_an_object_is_fitted_once_and_used_later_and_by_another_tool(tool, capsys):
    line = tool("new")("Line")
    assert line.fit([0, 1, 2], [1, 3, 5]) is line
    assert (line.slope, line.predict([10]).tolist(), repr(line)) == (2, [21], "Line(2, 1)")
    line.offset = 0
    assert tool("run")("line.predict(3)", line=line) == 6
    assert tool("run")("{'same': [line]}", line=line)["same"][0] is line
    line.train()
    assert capsys.readouterr().out == "trained\n"


def test_it_has_the_special_methods_of_its_object_and_no_others(lab):
    track, line = lab.Track([3, 4, 5]), lab.Line(1, 2)
    track[0] = 1
    assert (len(track), list(track), track[-1], track[1:], track(2), 4 in track) == (3, [1, 4, 5], 5, [4, 5], 42, True)
    assert (repr(line + line), repr(3 * line), repr(line + 1), f"{line}") == (
        "Line(2, 4)", "Line(3, 6)", "Line(1, 3)", "Line(1, 2)",
    )  # fmt: skip
    assert not callable(line) and not isinstance(line, collections.abc.Iterable) and line != lab.Line(1, 2)
    assert {lab.Unit("m"): 1}[lab.Unit("m")] == 1 and lab.Unit("m") != object()
    assert isinstance(line, lab.Line) and not isinstance(track, lab.Line) and type(line).__name__ == "Line"
    twin = copy.deepcopy(line)
    twin.slope = 7
    assert (line.slope, twin.slope) == (1, 7)


def test_errors_are_caught_by_their_own_classes_and_leave_the_object(lab):
    line = lab.Line(1)
    for kind in (lab.NotFitted, ValueError, ToolError):
        with pytest.raises(kind, match=r"(?s)fit it first.*in check"):
            line.check()
    with pytest.raises(IndexError):
        lab.Track([])[0]
    assert not hasattr(line, "colour") and line.slope == 1
    with pytest.raises(ArgumentError, match="cannot derive"):

        class Mine(lab.Line):
            pass


def test_help_and_completion_see_the_object(lab):
    line = lab.Line()
    assert {"slope", "predict"} <= set(dir(line))
    assert (
        str(inspect.signature(line.predict)) == "(x, clip=None)" and line.predict.__doc__ == "The line's values at x."
    )
    assert "A straight line." in (shown := pydoc.render_doc(line)) and "Fit it by least squares." in shown
    assert lab.extra.ANSWER == 42


def test_an_attribute_that_replaces_a_method_is_read_as_the_attribute(lab):
    sloppy = lab.Sloppy()
    sloppy.mean()
    assert sloppy.mean == 2.5


def test_rich_display_brings_no_script_and_no_address(lab):
    line = lab.Line(2)
    html = line._repr_mimebundle_()["text/html"]
    assert "<td>2!</td>" in html and "steal" not in html and "//x" not in html
    for name in ("_repr_javascript_", "_repr_html_", "_ipython_display_", "__array_interface__"):
        assert not hasattr(line, name)


def test_changes_to_what_was_read_reach_the_object_and_back(lab):
    line = lab.Line(1)
    line.settings["shift"] = 10
    line.weights[0] = 3
    assert line.predict(1) == 33
    weights = line.weights
    line.train()
    assert weights.tolist() == [6, 2, 2] and line.weights is weights
    weights[0] = 1
    assert line.predict(1) == 11


def test_an_argument_that_the_object_keeps_stays_one_with_the_users(lab):
    points = [1, 2]
    track = lab.Track(points)
    points.append(3)
    assert len(track) == 3
    track.extend()
    assert points == [1, 2, 3, 3] and track.points is points


def test_a_large_value_is_written_back_by_the_next_call(lab):
    line = lab.Line(1)
    line.weights = np.ones(100_000)
    line.weights[0] = 4
    assert line.predict(1) == 4


def test_arguments_that_are_not_data_arrive_as_they_would_natively(lab):
    assert lab.echo(slice(1, None), ..., np.dtype("f4"), np.float32(2)) == (slice(1, None), ..., np.dtype("f4"), 2)
    assert [kind.__name__ for kind in lab.echo(float, np.int8)] == ["float", "int8"]
    assert (lab.Unit(name="m").name, lab.Line().predict(x=1)) == ("m", 0)
    numbers = iter(range(5))
    (arrived,) = lab.echo(numbers)
    assert (next(arrived), next(numbers), list(arrived)) == (0, 1, [2, 3, 4])
    assert lab.Sampler(lab.Line(2).predict).run(3) == [0, 2, 4]


def test_an_object_keeps_its_callback_which_may_use_handles(lab):
    line = lab.Line(3)

    def value(step):
        return line.predict(step) + 1

    sampler = lab.Sampler(value)
    assert sampler.run(3) == [1, 4, 7] and sampler.function is value
    sampler.function = lambda given: given + line
    assert repr(sampler.offer()) == "Line(8, 0)"


def test_a_tools_callback_is_given_handles_too(tool):
    assert tool("run")("given(lab.Line(4)) + 1", given=lambda line: line.predict(2)) == 9


def test_files_that_an_object_was_given_stay_within_its_reach(lab):
    Path("first.txt").write_text("one")
    reader = lab.Reader("first.txt")
    Path("data").mkdir()
    Path("data/a.txt").write_text("two")
    other = lab.Reader("data/a.txt")
    assert (reader.count(Path("data")), reader.read(), other.read()) == (["a.txt"], "one", "two")
    Path("data/b.txt").touch()
    Path("new").write_text("three")
    Path("new").replace("first.txt")
    assert (reader.read(), reader.count(Path("data"))) == ("three", ["a.txt", "b.txt"])


def test_a_file_that_stays_open_is_written_through_errors_and_closed_by_with(lab):
    with pytest.raises(KeyError), lab.Writer("log.txt") as writer:
        writer.add("a")
        assert Path("log.txt").read_text() == "a"
        with pytest.raises(TypeError):
            writer.add(None)
        writer.add("b")
        raise KeyError
    assert (Path("log.txt").read_text(), writer.seen) == ("ab", "KeyError")


def test_a_method_that_saves_may_replace_its_file(tool):
    Path("line.txt").write_text("old")
    assert tool("new")("Line", 2).save("line.txt") == "line.txt"
    assert Path("line.txt").read_text() == "2"


def test_a_wrapped_class_gives_handles_that_still_read_as_dicts(tool):
    line_class = tool("Line")
    line = line_class(2, offset=1)
    assert str(inspect.signature(line_class)) == "(slope=0.0, offset=0.0) -> Handle"
    assert isinstance(line, handles.Handle) and isinstance(line, line_class) and not isinstance(3, line_class)
    assert (repr(line + line_class.through(2, 6)), line_class.units) == ("Line(5, 1)", "cm")
    assert (line["slope"], dict(line)["offset"], "slope" in line, line.get("colour")) == (2, 1, True, None)


def test_a_wrapped_functions_result_stays_a_dict_and_gains_its_methods(tool):
    summarise = tool("summarise")
    first, second = summarise([1, 2]), summarise([5])
    assert json.dumps(first) == '{"total": 3, "values": [1, 2]}' and pickle.loads(pickle.dumps(first)) == first
    assert (first.add(4), first["total"], first["values"], second.add(1)) == (7, 7, [1, 2, 4], 6)
    assert tool("run")("summary.add(1)", summary=first) == 8 == first.total


def test_a_module_draws_from_the_notebooks_generators(lab):
    np.random.seed(3)
    natively = np.random.randint(10**6, size=3).tolist()
    np.random.seed(3)
    assert [lab.draw(), np.random.randint(10**6), lab.draw()] == natively
    given = np.random.RandomState(4)
    assert [lab.draw_from(given), given.uniform()] == np.random.RandomState(4).uniform(size=2).tolist()
