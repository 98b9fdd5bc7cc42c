import pytest

from jupyter_toolmaker.making.authors.outputs import compare


@pytest.mark.parametrize(
    ("stored", "new"),
    [
        ("0.333333333333", "0.3333333333333333"),
        ("array([ 0.12345679,  2.        ])", "array([0.12345679, 2.])"),
        ("(u'ACGT', 3L, True)", "('ACGT', np.int64(3), np.True_)"),
        ("{'b': 1, 'a': [2, 3]}", "{'a': [2, 3], 'b': 1}"),
        ("set([2, 1])", "{1, 2}"),
        ("[0.71..., ..., 9]", "[0.7189, 4, 5, 9]"),
        ("1.2e-17", "0.0"),
        ("2.2e-16", "-4.4e-16"),
        ("fit: 2.5\nWall time: 3.1 s\ndone in 12.5s", "fit: 2.5\nWall time: 99 ms\ndone in 0.2s"),
        ("<lab.Fit object at 0x7f3a2c10> 4 12:01:55", "<lab.Fit object at 0x10bd4e90> 4 09:38:31"),
    ],
)
def test_the_same_value_in_other_words_is_the_same(stored, new):
    assert compare(stored, new) == "same"


@pytest.mark.parametrize(
    ("stored", "new"),
    [
        ("2", "2.5"),
        ("0.5", "0.54"),
        ("0.12345", "0.12347"),
        ("1000000001", "1000000002"),
        ("-1.5", "1.5"),
        ("9.04942e+27677", "8.1e+27677"),
        ("3.2e-45", "7.9e-31"),
        ("[1, 2]", "[2, 1]"),
        ("[1, 2]", "[1, 2, 3]"),
        ("{'a': 1, 'b': 2}", "{'a': 2, 'b': 1}"),
        ("('ACGT', 3)", "('ACGA', 3)"),
        ("1.0", "nan"),
        ("True", "False"),
        ("[0.71..., ..., 9]", "[0.73, 4, 9]"),
        ("4", ""),
    ],
)
def test_another_value_differs(stored, new):
    assert compare(stored, new) == "differs"


@pytest.mark.parametrize("stored", ["<matplotlib.text.Text at 0x7f3a2c10>", "CPU times: user 3 ms", "..."])
def test_an_output_with_no_result_in_it_counts_for_nothing(stored):
    assert compare(stored, stored) == ""
