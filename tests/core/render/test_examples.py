"""The call that a card offers must run, in the tool's own notebook and in any other."""

from types import SimpleNamespace

import pytest

from jupyter_toolmaker.core.render.examples import example_arguments, example_call
from jupyter_toolmaker.core.spec.functions import function_spec


def tool(*examples, above="", name="total"):
    doc = "".join(f"    {line}\n" for example in examples for line in example.split("\n"))
    spec = function_spec(f'{above}\ndef total(values, scale=1):\n    """Sum.\n\n{doc}    """\n    return 0')
    return SimpleNamespace(spec=spec, name=name, names={name, "total"})


def results(code, name="total", **variables):
    """What each call gave, and the user's variables afterwards."""
    given = []

    def total(values, scale=1):
        given.append(sum(values) * scale)

    total.example_data = {"doses": [10, 20]}.__getitem__
    namespace = {name: total, **variables}
    exec(code, namespace)
    return given, {name: namespace[name] for name in variables}


@pytest.mark.parametrize(
    ("examples", "above", "expected"),
    [
        ([">>> values = [1, 2]", ">>> values.append(4)", ">>> round(total(values=values), 2)\n7"], "", [7]),
        ([">>> total(np.ones(3))\n3.0"], "", [3]),
        ([">>> total(doses, 2)\n60"], "", [60]),
        ([">>> doses = doses[:1]", ">>> total(doses)\n10"], "", [10]),
        ([">>> [total([n]) for n in (1, 2)]\n[1, 2]"], "", [1, 2]),
        ([">>> for values in ([1], [5]):\n...     total(values)\n1\n5"], "", [1, 5]),
        ([">>> total(None)\nTraceback (most recent call last):\nTypeError", ">>> total([8])\n8"], "", [8]),
        ([">>> total(ramp(SIZE))\n3"], "import math\nSIZE = math.isqrt(9)\ndef ramp(n):\n    return range(n)", [3]),
        ([">>> result = total(\n...     [1,\n...      2])"], "", [3]),
    ],
)
@pytest.mark.parametrize("name", ["total", "renamed"])
def test_it_runs_in_another_notebook_and_replaces_no_variable(examples, above, expected, name):
    own = {"values": "mine", "doses": "mine", "result": "mine", "SIZE": "mine"}
    assert results(example_call(tool(*examples, above=above, name=name), ()), name, **own) == (expected, own)


def test_in_its_own_notebook_it_uses_the_variable_as_it_is_now():
    assert example_call(tool(">>> total(doses) > 0\nTrue"), {"doses"}) == "total(doses)"
    code = example_call(tool(">>> doses = doses[:1]", ">>> total(doses)\n10"), {"doses"})
    assert results(code, doses=[3, 4]) == ([3], {"doses": [3, 4]})


def test_another_tool_of_the_cell_is_loaded():
    above = 'def ramp(n):\n    """\n    >>> ramp(1)\n    """'
    assert example_call(tool(">>> total(ramp(3))\n3", above=above), ()) == "%usetool ramp\ntotal(ramp(3))"


def test_with_no_example_it_opens_the_form():
    assert example_call(tool()).splitlines()[1:] == ["total.widget()"]
    assert list(example_arguments(tool())) == ["values"]
