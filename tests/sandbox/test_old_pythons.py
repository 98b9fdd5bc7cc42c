"""A tool on Python 2.7, 3.4 or 3.5: the repository's code runs as it is, and the tool's own as on Python 3."""

import datetime
import textwrap
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.repositories import commit

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.errors import SpecError
from jupyter_toolmaker.sandbox.old_python.translate import translated

LAB = """
import random
def codon(position): return position / 3
def rounded(number): return round(number)
def ordered(items): return sorted(items)
def halves(array): return array / 2
def means(frame): return frame.groupby("gene")["count"].mean()
def kind(value): return type(value).__name__
def shout(text): return text.upper(), len(text), "{} and {}".format(text, "more")
def scale(array, notes):
    array *= 2
    notes["scaled"] = True
def copy(source, target): open(target, "a").write(open(source).read())
def draw(): return random.random()
def letters(): return __import__("numpy").array(["ab", "c"])
def fail(): raise KeyError("no such gene")
def same(value): return value
"""
# Each is run by today's Python and, translated, by the old one.
SNIPPETS = [
    "return 7 / 2, 7 // 2, round(2.5), round(3.5), round(0.125, 2), round(2.675, 2), round(1250, -2)",
    "x = 0.1 + 0.2\nreturn str(x), f'{x}', '%s' % x, '{}'.format(x), list(map(str, [x])), f'{x:>22}|{x:.3f}|{2.0}'",
    "name = 'Müller'\nreturn len(name), name.upper(), f'{name!r} {name:>8}', str([name, 'a', 10**20]), repr((1,))",
    "d = {'z': 1, 'b': 2, 'y': 3}\nd['a'] = 4\nd.update(c=5)\nreturn list(d), list(d.values()), [k for k in d], str(d)",
    "return list({k: 0 for k in 'zbya'}), [*dict(zip('zby', 'abc')).items()], list({**{'z': 1, 'b': 2}, 'a': 3})",
    "x = 'kept'\nsquares = [x * x for x in range(3)]\nreturn x, squares",
    "first, *middle, last = range(5)\nreturn first, middle, last, [rest for _, *rest in ['abc']], (*middle, 9)",
    "def f(a, /, *rest, b=2, c): return a, rest, b, c\nreturn f(*[1], 2, *[3], **{'b': 4}, c=5)",
    "def g():\n    yield from 'ab'\nreturn list(g()), next(filter(None, [0, 3])), next(zip('a', 'b')), max([], default=7)",
    "class A:\n    def f(self) -> int: return 1\n    def __bool__(self): return False\n"
    "class B(A):\n    def f(self): return super().f() + 1\nn: int = B().f()\nreturn n, bool(B())",
    "try:\n    open('/absent')\nexcept FileExistsError:\n    return 1\nexcept FileNotFoundError:\n    return 2",
    "import math\nreturn math.floor(2.5), math.inf, math.isclose(1, 1 + 1e-12), isinstance(10**30, int), isinstance('é', str)",
    "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as out:\n    print('é', 1 / 3, end='!')\nreturn out.getvalue()",
    "import json\nreturn json.dumps({'z': 1, 'b': [0.1]}), list(json.loads('{\"z\": 1, \"b\": 2, \"y\": 3}'))",
    "import subprocess\nreturn subprocess.run(['cat'], input='é', capture_output=True, text=True, check=True).stdout",
    "import tempfile\nfrom pathlib import Path\nwith tempfile.TemporaryDirectory() as top:\n    file = Path(top) / 'a/b.txt'\n"
    "    file.parent.mkdir(parents=True)\n    file.write_text('é')\n"
    "    return file.read_text(), file.stem, [p.name for p in Path(top).rglob('*.txt')]",
    "import numpy as np\nreturn (np.eye(2) @ np.array([[1, 2], [3, 4]])).tolist(), (np.arange(3) / 2).tolist()",
]
FUNCTIONS = "".join(f"def snippet_{n}():\n{textwrap.indent(body, '    ')}\n\n" for n, body in enumerate(SNIPPETS))
CODE = f'''{FUNCTIONS}
def run(name: str, *values, source: str = "", output_path: str = "") -> object:
    """
    >>> run("same", {{"z": "é", "b": 10**20, "y": None}})
    {{'z': 'é', 'b': 100000000000000000000, 'y': None}}
    """
    import lab, pandas
    function = globals().get(name) or getattr(lab, name)
    return function(*values, *filter(None, [source, output_path]))
'''
PYTHONS = ["2.7", *(pytest.param(python, marks=pytest.mark.full) for python in ("3.4", "3.5"))]


@pytest.fixture(scope="module", params=PYTHONS)
def run(request, cache, tmp_path_factory):
    tool = make(commit(tmp_path_factory.mktemp("lab"), {"lab.py": LAB}, "2016-08-01"), CODE, python=request.param)
    yield tool
    tool.close()


def test_the_tools_own_code_means_what_it_does_on_python_3(run):
    today = {}
    exec(FUNCTIONS, today)
    for number, snippet in enumerate(SNIPPETS):
        assert repr(run(f"snippet_{number}")) == repr(today[f"snippet_{number}"]()), snippet


@pytest.mark.parametrize("run", ["2.7"], indirect=True)
def test_the_repositorys_code_means_what_it_did_on_python_2(run):
    assert run.record.lock.python.startswith("2.7.") and not run.record.patch
    assert (run("codon", 5), run("rounded", 2.5), run("ordered", ["a", 2, None])) == (1, 3.0, [None, 2, "a"])
    assert run("halves", np.array([1, 3, 5])).tolist() == [0, 1, 2]
    assert [run("kind", value) for value in ("a", "é", 1, {"a": 1, "b": 2})] == ["str", "unicode", "int", "dict"]
    assert run("letters").tolist() == ["ab", "c"]
    assert {check.name: check.status for check in run.record.evidence}["repository"] == "passed"


def test_values_cross_unchanged(run):
    plain = [
        "é", "", b"\xff\0", b"ascii", bytearray(b"a"), 10**700, -0.1, 1j, None, True, (1, [2]), {1, 2}, Decimal("1.10"),
        {"z": 1, "b": 2, "é": 3, 4: 5}, Path("absent/é.txt"), datetime.date(2015, 3, 2),
        datetime.datetime(2015, 3, 2, 4, tzinfo=datetime.timezone(datetime.timedelta(hours=-5))),
    ]  # fmt: skip
    assert repr(run("same", plain)) == repr(plain)
    for array in (np.arange(600_000.0).reshape(2, -1).T, np.array(["é", "bc"]), np.zeros(2, "i4,f8"), np.array([True])):
        np.testing.assert_array_equal(run("same", array), array, strict=True)
    frame = pd.DataFrame(
        {
            "gene": ["é", "b", "é"],
            "count": [1, 2, 4],
            "kind": pd.Categorical(["x", "y", "x"]),
            "share": [0.5, np.nan, 1],
        },
        index=pd.date_range("2015-01-01", periods=3, unit="ns", name="day"),
    )
    pd.testing.assert_frame_equal(run("same", frame), frame)
    assert run("means", frame).to_dict() == {"b": 2.0, "é": 2.5}
    assert run("shout", "müller") == ("MÜLLER", 6, "müller and more")


def test_arguments_files_errors_and_chance_behave_as_on_any_python(run):
    array, notes = np.arange(3), {"z": 0, "b": 1}
    run("scale", array, notes)
    assert array.tolist() == [0, 2, 4] and list(notes.items()) == [("z", 0), ("b", 1), ("scaled", True)]
    Path("données.txt").write_text("new\n")
    Path("log é.txt").write_text("old\n")
    run("copy", source="données.txt", output_path="log é.txt")
    assert Path("log é.txt").read_text() == "old\nnew\n"
    with pytest.raises(ToolError, match="no such gene") as raised:
        run("fail")
    assert "return function(*values" in raised.value.traceback and "lab.py" in raised.value.traceback
    assert len({run("draw") for _ in range(5)}) == 5


@pytest.mark.parametrize(
    "code", ["if (n := 1): pass", "def f():\n    n = 0\n    def g():\n        nonlocal n", "σ = 1"]
)
def test_what_cannot_be_translated_is_refused_with_its_line(code):
    with pytest.raises(SpecError, match=f"Line {code.count(chr(10)) + 1} of the tool uses"):
        translated(code)


@pytest.mark.full
@pytest.mark.parametrize("sandbox", ["landlock", "none", pytest.param("docker", marks=pytest.mark.docker)])
def test_python_2_runs_in_every_sandbox(tmp_path, sandbox):
    tool = make(commit(tmp_path / "lab", {"lab.py": LAB}, "2016-08-01"), CODE, sandbox=sandbox)
    Path("données.txt").write_text("new\n")
    tool("copy", source="données.txt", output_path="log.txt")
    assert tool("codon", 5) == 1 and Path("log.txt").read_text() == "new\n"
    tool.close()


@pytest.mark.full
def test_an_early_numpy_takes_arrays_and_its_warm_calls_draw_other_numbers(tmp_path):
    lab = "import numpy\ndef draw(*values): return numpy.random.rand(), values"
    example = ">>> draw(np.array([True]))[1][0].tolist()\n[True]"
    draw = make(commit(tmp_path / "lab", {"lab.py": lab}, "2012-08-01"), example, wrap="lab.draw")
    assert [p.version for p in draw.record.lock.pypi] == ["1.6.2"] and len({draw()[0] for _ in range(6)}) == 6
    for array in (np.eye(2, dtype="f4"), np.array(["é"]), np.zeros(2, "i4,f8"), np.ma.masked_less([1, 2], 2)):
        assert repr(draw(array)[1]) == repr((array,))


@pytest.mark.full
def test_a_python_2_script_is_wrapped_and_a_figure_comes_back(tmp_path):
    script = "import sys\nprint int(sys.argv[1]) / 3, sys.stdin.read(), sys.argv[2:]"
    plot = "import matplotlib.pyplot as plt\ndef plot():\n    print 'drawing'\n    plt.plot([1, 2])"
    repository = commit(tmp_path / "lab", {"third.py": script, "lab.py": plot}, "2016-10-01")
    third = make(repository, ">>> third(3)['stderr']\n''", wrap="third.py")
    assert third(5, stdin="é", min_length=0.1 + 0.2)["stdout"] == "1 é ['--min-length', '0.30000000000000004']\n"
    assert {check.name: check.status for check in third.record.evidence}["repository"] == "passed"
    (figure,) = make(repository, wrap="lab.plot").run([], {}).figures
    assert figure.startswith(b"\x89PNG")
