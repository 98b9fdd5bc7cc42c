"""Generated values go in, come out and are changed in place. Each is written as source, so the native side builds its own."""

import json
import random
import sys
import warnings
from contextlib import closing
from pathlib import Path

import pytest

from jupyter_toolmaker.errors import ArgumentError, ToolError, ToolWarning

sys.path.append(str(Path(__file__).parent / "subject"))
from describing import build, describe

QUICK = ["bubblewrap-new"]
CODE = """
def run(action, value, how=0):
    import describing
    return describing.act(action, value, how)
"""
NATIVE = """
from describing import build, change, describe
def changed(source, how):
    value = build(source)
    change(value, how)
    return describe(value)
"""
# `{name}` is drawn from the list of that name. A value marked ! may be refused or warned of, and one marked ~ may be on
# old libraries alone. One marked = is of numpy, and comes out as Python's own.
FORMS = {
    "int": ["0", "-3", "17", "2**53 + 1", "-(2**70)", "7**6000"],
    "small": ["1", "2", "3", "5"],
    "float": ["0.1", "-0.0", "1e300", "float('nan')", "float('-inf')", "2.5"],
    "text": ["''", "'é\\U0001f600'", "'a\\x00b'", "'log.csv'", "'mg/L'", "'\\udcff'", "'nan'"],
    "zone": ["'Europe/Paris'", "'UTC'", "'Australia/Lord_Howe'", "tz.tzlocal()", "tz.gettz('Asia/Tokyo')", "tz.tzoffset(None, -5400)"],
    "key": ["{int}", "{text}", "None", "True", "({small}, {text})", "b'k'"],
    "dtype": ["'f8'", "'f4'", "'>f8'", "'i1'", "'u8'", "'c16'", "'?'", "'f2'", "'U3'", "'S2'", "'M8[D]'", "'m8[ms]'", "'O'"],
    "numbers": ["np.arange(6)", "np.array([3, 1, 2, 9, 0, 4])"],
    "column": [
        "[1.5, np.nan, -2.0]", "[3, 1, 2]", "[True, False, True]", "['b', 'a', 'c']", "['b', np.nan, 'c']",
        "[(1,), None, 'x']", "np.array([1, 2, 3], 'u1')", "np.array([1, 2, 3], 'f4')", "[1j, 2, 3]",
        "pd.Categorical(['lo', None, 'hi'], ['lo', 'mid', 'hi'], ordered=True)", "pd.Categorical([2, 1, 2], [2, 1])",
        "pd.to_datetime(['2020-07-01 12:00', None, '1999-01-01 00:00'])",
        "pd.to_datetime(['2020-07-01', '2020-12-01', '2020-01-01']).tz_localize({zone})",
        "pd.to_timedelta([999, 10**9, -1], unit='ns')", "pd.period_range('2020-01', periods=3, freq='{period}')",
        "pd.cut([1, 5, 3], [0, 2, 6])", "[datetime.date(1500, 1, 1), datetime.date(2020, 1, 1), None]",
        "[decimal.Decimal('1.10'), 2, 3]", "~pd.array([1, None, 3], dtype='Int64')", "~pd.array([None, True, False], dtype='boolean')",
        "~pd.array([2**53 + 1, None, 3], dtype='Int64')", "~pd.arrays.SparseArray([0, 0, 4], fill_value=0)",
        "~np.array(['1500-03-01', '2020-01-01', 'NaT'], 'M8[s]')",
        "~pd.to_datetime(['2050-07-01'] * 3).tz_localize('UTC').tz_convert(tz.gettz('Europe/Paris'))",
    ],
    "period": ["M", "Q-FEB", "W-TUE", "D", "2D"],
    "frequency": [
        "'D'", "'B'", "'W-TUE'", "'MS'", "pd.offsets.Minute(90)", "pd.offsets.MonthEnd(2)", "pd.offsets.QuarterEnd(startingMonth=2)",
        "pd.offsets.CustomBusinessDay(holidays=['2020-01-08', '2020-01-14'])", "pd.DateOffset(months=1)",
        "pd.offsets.CustomBusinessDay(weekmask='Mon Wed')", "pd.offsets.BusinessHour(start='08:00')",
    ],
    "index": [
        "None", "pd.Index(['r', 'q', 'r'], name='row')", "pd.RangeIndex(10, 1, -3)", "pd.Index([0.5, np.nan, 2])",
        "pd.date_range('2020-01-01', periods=3, freq={frequency})", "pd.date_range('2020-07-01', periods=3, tz={zone})",
        "pd.timedelta_range('1 day', periods=3, freq='2D')", "pd.period_range('2020-01', periods=3, freq='{period}', name=0)",
        "pd.IntervalIndex.from_breaks([0, 1, 3, 9], closed='left')", "pd.CategoricalIndex(['b', 'a', 'b'], ['b', 'z', 'a'])",
        "pd.MultiIndex([['treated', 'control', 'unused'], [2, 1]], [[0, 1, 1], [0, 0, 1]], names=['arm', None])",
        "pd.MultiIndex([['b', 'a'], [1]], [[0, -1, 1], [0, 0, 0]])",
    ],
    "value": [
        "{int}", "{float}", "{text}", "{key}", "complex({float}, 1)", "bytearray(b'ab')", "range(1, 9, {small})",
        "decimal.Decimal('-0.10')", "fractions.Fraction({small}, 7)",
        "[{value}, {value}]", "({value},)", "twice({value})", "dict([({key}, {value}), ('k', {value})])", "set([{key}, {key}])",
        "frozenset([{key}])", "collections.Counter('abb')", "collections.OrderedDict([('z', {value}), ('a', 1)])",
        "collections.defaultdict(list, a=[{small}])", "collections.deque([{value}], {small})", "Fit({float}, {value})",
        "!Celsius(3)", "!Padded(a=1)", "!Arm.control", "!np.arange(3).view(Units)", "!Survey(dict(a=[1]))",
        "!collections.defaultdict(lambda: 5)", "!collections.ChainMap(dict(a=1))",
        "datetime.date(1500, 2, 3)", "datetime.time(1, 30, fold=1)", "datetime.time(3, tzinfo=datetime.timezone.utc)",
        "datetime.timedelta(-{small}, 5, 6)", "datetime.datetime(2021, 7, 1, 12)", "datetime.datetime(2021, 11, 7, 1, 30, fold=1)",
        "datetime.datetime(2021, 7, 1, 12, tzinfo=tz.tzlocal())", "datetime.datetime(2021, 1, 9, tzinfo=tz.gettz('Europe/Paris'))",
        "~datetime.datetime(2021, 3, 28, 2, 30, tzinfo=tz.gettz('Europe/Paris'))",
        "!datetime.datetime(2021, 7, 1, tzinfo=tz.tzstr('EST5EDT,M3.2.0,M11.1.0'))",
        "=np.float32(0.1)", "=np.int8(100)", "=np.bool_(True)", "np.longdouble(1) / 3", "np.datetime64('1500-01', 'M')", "np.timedelta64(999, 'ns')",
        "{numbers}.astype({dtype})", "{numbers}.astype({dtype}).reshape(2, 3).T", "{numbers}[::-2].astype({dtype})", "np.zeros((0, 3), {dtype})",
        "np.array({float})", "np.matrix({numbers}.reshape(2, 3))", "np.rec.fromarrays([{numbers}, {numbers} / 2], names='a,b')",
        "~np.array([(1, 2.5, 3), (4, 5.5, 6)], 'i4,f8,i2')[['f0', 'f2']]", "np.array([(1, 'x'), (2, None)], [('n', 'i4'), ('o', 'O')])",
        "np.ma.masked_array({numbers}, [0, 1, 0, 0, 1, 0], fill_value=-{small})", "np.ma.masked_array({numbers} / 2, hard_mask=True)",
        "sparse.coo_matrix(([1.0, 2.0, 0.0], ([0, 0, 1], [1, 1, 0])), shape=(2, 3))", "sparse.csr_matrix(([1, 2], [1, 1], [0, 2, 2]), shape=(2, 2))",
        "sparse.csr_matrix(np.eye(4, k=1)).asformat({layout})", "~sparse.csr_array(np.eye(2))",
        "pd.Timedelta(999, unit='ns')", "pd.Timestamp('2021-07-01 12:00:00.000000001', tz={zone})", "pd.NaT", "~pd.Timestamp('1500-03-01')",
        "pd.Period('2021-03-09', '{period}')", "pd.Interval(0, {small}, 'both')", "pd.Categorical(['b', 'a'], ['b', 'a'])",
        "pd.Series({column}, name={key})", "pd.Series([4.0, 5, 6], {index})", "pd.DataFrame(np.arange(6.0).reshape(3, 2), {index})",
        "pd.DataFrame(collections.OrderedDict([('b', {column}), ('a', {column})]), {index})", "pd.DataFrame([[1, 'a', 2.0]], columns=[0, 0, 1])",
        "with_attrs(pd.DataFrame(dict(a={column})), unit='mg', scale=[{small}])", "with_attrs(pd.Series([1, 2]), unit='s')",
    ],
    "layout": ["'csc'", "'dia'", "'lil'", "'dok'", "'bsr'"],
}  # fmt: skip


def expand(form, draw, marks, depth=0):
    if form[0] in "!~=":
        marks.add(form[0])
        form = form[1:]
    while "{" in form:
        before, _, rest = form.partition("{")
        name, _, after = rest.partition("}")
        chosen = draw.choice(
            [f for f in FORMS[name] if (depth < 2 or "{value}" not in f) and (name != "value" or f[0] != "!")]
        )
        form = before + expand(chosen, draw, marks, depth + 1) + after
    return form


def sources(seed):
    """Every form at least once, each with its parts drawn anew."""
    draw = random.Random(seed)
    forms = [*FORMS["value"], *(f"pd.Series([4.0, 5, 6], {index})" for index in FORMS["index"])]
    forms += [f"pd.date_range('2020-01-01', periods=3, freq={frequency})" for frequency in FORMS["frequency"]]
    forms += [f"pd.Timestamp('2021-07-01 12:00', tz={zone})" for zone in FORMS["zone"]] + ["7**6000"]
    forms += [f"{'~' * (c[0] == '~')}pd.DataFrame(dict(a={c.lstrip('~')}))" for c in FORMS["column"]]
    return [(expand(form, draw, marks := set()), marks, draw.randrange(12)) for form in forms]


def attempt(call):
    """What it gave, and whether it said that this may not be the native answer."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found = json.loads(json.dumps(call()))
        except (ArgumentError, ToolError) as error:
            return None, str(error)
    return found, "".join(str(warning.message) for warning in caught if warning.category is ToolWarning)


def echoed(tool, source):
    """By `map`, where the result is a copy that has been there and back, and not the argument itself."""
    (result,) = tool.map([("echo", build(source))], progress=False, workers=1)
    if isinstance(result, Exception):
        raise result
    return describe(result)


def changed(tool, source, how):
    tool("change", value := build(source), how)
    return describe(value)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("way", ["in", "out", "back", "changed"])
def test_a_value_is_the_native_one_or_the_tool_says_why_not(subject, seed, way):
    cases, faults, compared = sources(seed), [], 0
    native = "changed({0!r}, {1})" if way == "changed" else "describe(build({0!r}))"
    expected = subject.natively(NATIVE, *(native.format(source, how) for source, _, how in cases))
    unbuilt = [(case[0], native) for case, native in zip(cases, expected, strict=True) if "error" in native]
    assert len(unbuilt) <= (0 if subject.age == "new" else len(cases) / 8), unbuilt
    with closing(subject.tool(CODE)) as tool:
        ways = {
            "in": lambda source, _: tool("describe", build(source)),
            "out": lambda source, _: describe(tool("build", source)),
            "back": lambda source, _: echoed(tool, source),
            "changed": lambda source, how: changed(tool, source, how),
        }
        for (source, marks, how), native in zip(cases, expected, strict=True):
            # Old libraries cannot build some values, or build others from the same source.
            unlike = "error" in native or ("~" in marks and subject.age != "new")
            if ("=" in marks and way in ("out", "back")) or ("error" in native and way in ("out", "changed")):
                continue
            if unlike and way in ("in", "back"):
                native = {"result": json.loads(json.dumps(describe(build(source))))}
            elif unlike and way == "changed":
                continue
            found, said = attempt(lambda: ways[way](source, how))  # noqa: B023
            excused = "!" in marks or ("~" in marks and subject.age != "new")
            if (said and not excused) or (not said and found != native["result"]):
                faults.append(f"{source} ({how})\n  native: {native['result']}\n  tool:   {said or found}"[:1500])
            compared += not said
    assert not faults, "\n".join(faults)
    assert compared > len(cases) * 0.7
