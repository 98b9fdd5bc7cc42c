import collections
import datetime
import decimal
import io
import json
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support.values import FRAMES, OTHERS, sparse_matrices

from jupyter_toolmaker.sandbox.guest import codec
from jupyter_toolmaker.sandbox.guest.json_values import jsonable


def sent(value, loose=False):
    stream = io.BytesIO(b"".join(codec.pack({"value": value}, codec.Encoder(loose))))
    return codec.unpack(*codec.receive(stream))["value"]


KEYS = st.none() | st.booleans() | st.integers() | st.text() | st.binary() | st.dates() | st.floats(allow_nan=False)
LEAVES = (
    KEYS | st.floats() | st.complex_numbers() | st.datetimes() | st.timedeltas() | st.builds(Path, st.text("ab/é "))
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS | st.tuples(KEYS), inner),
    max_leaves=12,
)


@given(VALUES)
def test_plain_values_come_back_the_same(value):
    assert repr(sent(value)) == repr(value)


@given(VALUES)
def test_any_plain_value_becomes_strict_json(value):
    assert json.loads(json.dumps(jsonable(value), allow_nan=False)) == jsonable(value)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ([None, True, 1, 1.5, "a"], '[null, true, 1, 1.5, "a"]'),
        ((float("nan"), float("-inf"), pd.NaT, pd.NA), "[null, null, null, null]"),
        ({1: {2}, None: range(2)}, '{"1": [2], "None": [0, 1]}'),
        (1 - 2j, '{"real": 1.0, "imag": -2.0}'),
        (b"\0\xff", '"AP8="'),
        ([datetime.datetime(2021, 7, 1, 12), datetime.time(1, 2)], '["2021-07-01T12:00:00", "01:02:00"]'),
        ([Path("a/b"), decimal.Decimal("1.10")], '["a/b", "1.10"]'),
        ([np.array([[1, np.nan]]), np.int8(3)], "[[[1.0, null]], 3]"),
        (sparse_matrices()[0][:1], "[[1.0, 0.0, 0.0]]"),
        ([pd.Series([1, 2]), pd.Series([1, 2], ["a", "b"])], '[[1, 2], {"a": 1, "b": 2}]'),
    ],
)
def test_a_value_as_json(value, text):
    assert json.dumps(jsonable(value)) == text


@given(
    arrays.arrays(
        arrays.scalar_dtypes() | arrays.unicode_string_dtypes() | arrays.array_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
    ),
    st.booleans(),
)
def test_arrays_come_back_the_same(array, transposed):
    array = array.T if transposed else array
    back = sent(array)
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())
    assert back.flags.writeable


@pytest.mark.parametrize("name", FRAMES)
def test_frames_come_back_the_same(name):
    pd.testing.assert_frame_equal(sent(FRAMES[name]), FRAMES[name])


FRAMES_AS_JSON = {
    "numbers": [{"a": 0.0, "b": 1.0}, {"a": 2.0, "b": 3.0}, {"a": 4.0, "b": 5.0}],
    "mixed": [{"row": "r", "n": 1, "x": None, "s": "é", "b": True}, {"row": "q", "n": 2, "x": None, "s": None, "b": False}],
    "categories": [{"c": "lo", "n": 1}, {"c": None, "n": 2}, {"c": "hi", "n": 3}],
    "times": [
        {"index": "2020-03-01T00:00:00+00:00", "t": "2020-01-01T00:00:00+01:00", "d": "1 days 00:00:00"},
        {"index": "2020-03-02T00:00:00+00:00", "t": None, "d": "2 days 00:00:00"},
    ],
    "levels": {"columns": ["k", "level_1", 0, 0], "data": [["a", 1, 1, 2.0]]},
    "nullable": [{"i": 1, "b": None, "o": [1]}, {"i": None, "b": True, "o": {}}],
    "binned": [{"index": "2020-01", "bin": "(0, 2]"}, {"index": "2020-02", "bin": "(2, 6]"}],
    "empty": [],
}  # fmt: skip


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_as_json(name):
    assert json.dumps(jsonable(FRAMES[name])) == json.dumps(FRAMES_AS_JSON[name])


@pytest.mark.parametrize("matrix", sparse_matrices(), ids=lambda matrix: type(matrix).__name__)
def test_sparse_matrices_keep_their_format(matrix):
    back = sent(matrix)
    assert type(back) is type(matrix) and (back != matrix).nnz == 0


@pytest.mark.parametrize("value", OTHERS, ids=repr)
def test_other_values_come_back_the_same(value):
    assert repr(sent(value)) == repr(value)


def test_numpy_scalars_become_pythons_own():
    assert [type(item) for item in sent([np.float32(1), np.int8(1), np.True_, np.str_("a")])] == [float, int, bool, str]


def test_anything_else_is_refused_by_place_and_type():
    with pytest.raises(codec.CodecError, match=r"value\['fits'\]\[1\] is a _io.StringIO"):
        sent({"fits": [1, io.StringIO()]})
    endless = []
    endless.append(endless)
    with pytest.raises(codec.CodecError, match="contains itself"):
        sent(endless)


def test_a_librarys_result_objects_become_plain_data():
    class Fit:
        def __init__(self):
            self.slope, self._inner, self.me = np.float64(2), 1, self
            self.test = collections.namedtuple("Test", "p z")(0.5, 1)

    fit = sent(Fit(), loose=True)
    assert fit.slope == fit["slope"] == 2
    assert fit.test.p == fit.test["p"] == fit.test[0] == 0.5
    assert jsonable(fit) == {"slope": 2, "test": {"p": 0.5, "z": 1}}


def test_a_reply_cannot_hold_pointers_or_claim_endless_memory():
    with pytest.raises(codec.CodecError, match="pointers"):
        codec.unpack({"value": {"array": ["O", [1], False, 0]}}, [bytearray(8)])
    with pytest.raises(codec.CodecError, match="larger than the limit"):
        codec.receive(io.BytesIO(struct.pack("<Q", 2**60)))
