"""The result cache."""

from pathlib import Path

import pytest
from support.repositories import RUN

from jupyter_toolmaker import ToolError, make

FRESH = "os.urandom(8).hex()"


@pytest.fixture
def run():
    return make(None, RUN, python="3.12")


def test_a_map_resumes_and_repeats_only_what_failed_or_changed(run):
    for name, text in (("a", "1"), ("b", "0"), ("c", "2")):
        Path(f"{name}.txt").write_text(text)
    inputs = [(f"1 / int(open(table_path).read()), {FRESH}", f"{name}.txt") for name in "abc"]
    first = run.map(inputs, cache="kept")
    assert isinstance(first[1], ToolError)
    for name, text in (("a", "1"), ("b", "4"), ("c", "8")):
        Path(f"{name}.txt").write_text(text)
    second = make(None, RUN, python="3.12").map(inputs, cache="kept")
    assert second[0] == first[0] and [value for value, _ in second] == [1, 0.25, 0.125]
    assert run.map(inputs)[0] != first[0], "it is off unless asked for"
    other_version = make(None, RUN + "# changed", python="3.12")
    assert other_version.map(inputs, cache="kept")[0] != first[0]


def test_the_key_is_the_arguments_content_however_they_are_given(run):
    cached, code = run.with_options(cache="kept"), f"anything and {FRESH}"
    assert cached(code, anything=[1]) == cached(anything=[1], code=code) != cached(code, anything=[1.0])


def test_a_result_whose_file_has_gone_or_whose_entry_is_damaged_is_made_again(run):
    cached, code = run.with_options(cache="kept"), f"open(output_csv, 'w').write('x') and {FRESH}"
    first = cached(code, output_csv="out.csv")
    assert cached(code, output_csv="out.csv") == first
    Path("out.csv").unlink()
    second = cached(code, output_csv="out.csv")
    assert second != first and Path("out.csv").read_text() == "x"
    (entry,) = Path("kept").glob("*/*/*")
    entry.write_bytes(entry.read_bytes()[:20])
    assert cached(code, output_csv="out.csv") != second
