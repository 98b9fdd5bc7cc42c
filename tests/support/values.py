"""Values that are hard to carry between two versions of pandas."""

import datetime
import decimal
import zoneinfo

import numpy as np
import pandas as pd
from scipy import sparse

FRAMES = {
    "numbers": pd.DataFrame(np.arange(6.0).reshape(3, 2), columns=["a", "b"]),
    "mixed": pd.DataFrame({"n": [1, 2], "x": [np.nan, np.inf], "s": ["é", None], "b": [True, False]}, index=pd.Index(["r", "q"], name="row")),
    "categories": pd.DataFrame({"c": pd.Categorical(["lo", None, "hi"], ["lo", "hi"], ordered=True), "n": [1, 2, 3]}),
    "times": pd.DataFrame(
        {"t": pd.to_datetime(["2020-01-01", None]).tz_localize("Europe/Paris").as_unit("ns"), "d": pd.to_timedelta([1, 2], "D").as_unit("ns")},
        index=pd.date_range("2020-03-01", periods=2, freq="D", tz="UTC", unit="ns"),
    ),
    "levels": pd.DataFrame([[1, 2.0]], index=pd.MultiIndex.from_tuples([("a", 1)], names=["k", None]), columns=[0, 0]),
    "nullable": pd.DataFrame({"i": pd.array([1, None], "Int64"), "b": pd.array([None, True], "boolean"), "o": [(1,), {}]}),
    "binned": pd.DataFrame({"bin": pd.cut([1, 5], [0, 2, 6])}, index=pd.period_range("2020-01", periods=2, freq="M")),
    "empty": pd.DataFrame({"a": pd.Series([], dtype=int), "s": pd.Series([], dtype=object)}),
}  # fmt: skip
OTHERS = [
    {1, 2},
    decimal.Decimal("1.10"),
    datetime.datetime(2021, 7, 1, 12, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")),
    pd.Timestamp("2021-07-01 12:00:00.000000001", tz="Asia/Tokyo"),
    pd.Period("2021", "Y"),
    pd.NaT,
    np.datetime64("2020-01", "M"),
    np.ma.masked_array([1, 2], [True, False]),
    datetime.datetime(2021, 7, 1, tzinfo=datetime.timezone(datetime.timedelta(hours=2))),
    datetime.time(1, 2),
    np.array([(1, 2.5)], "i4,f8"),
]


def sparse_matrices():
    return [kind(np.eye(3)) for kind in (sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix)]
