import gzip
from pathlib import Path

import pandas as pd
import pytest

from jupyter_toolmaker.core.record import Parameter, Spec
from jupyter_toolmaker.core.tables import TableFile, named_table, read_table, with_tables
from jupyter_toolmaker.errors import ArgumentError, ToolWarning
from jupyter_toolmaker.mcp.json_arguments import arguments

PLATE = {"well": ["A1", "A2"], "od": [0.5, 1250.25], "rep": [7, 9]}


def written(content, name="t.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return TableFile(name)


def columns(file):
    frame = file.read().frame()
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.mark.parametrize(
    "content",
    [
        "well,od,rep\nA1,0.5,7,\nA2,1250.25,9,\n",
        "well,od,rep,,\nA1,0.5,7,,\n,,,,\nA2,1250.25,9,,\n",
        "\ufeffwell;od;rep\r\nA1;0,5;7\r\n\r\nA2;1.250,25;9\r\n",
        "well\tod\trep\rA1\t0,5\t7\rA2\t1\u00a0250,25\t9",
        'well, od, rep\n"A1", 5E-1 , 7\nA2,"1,250.25", +9\n',
        'well,od,rep\nA1,"0,5",7\nA2,"1250,25",9\n',
        "sep=;\nwell;od;rep\nA1;0.5;7\nA2;1250.25;9\n",
    ],
)
def test_ordinary_files_give_the_same_table_and_no_warning(content):
    table = written(content).read()
    pd.testing.assert_frame_equal(table.frame(), pd.DataFrame(PLATE))
    assert table.notes == []


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ("x,n\n007,1\n1E3,2\n", {"x": ["007", "1E3"], "n": [1, 2]}),
        ("clone,cfu\n1E3,1e3\n2E4,2.5E4\n", {"clone": ["1E3", "2E4"], "cfu": [1000, 25000]}),
        ("sample_id,n\n1.1,1\n1.10,2\n", {"sample_id": ["1.1", "1.10"], "n": [1, 2]}),
        ("x,n\n12345678901234567,1\n,2\n", {"x": ["12345678901234567", None], "n": [1, 2]}),
        (
            "drug,od,ok\nNone,NA,TRUE\nµM,−1.234,false\n",
            {"drug": ["None", "µM"], "od": [None, -1.234], "ok": [True, False]},
        ),
        ("od\n0,5\n1,25\n", {"od": [0.5, 1.25]}),
        ("go,n\na;b,1\nc;d,2\n", {"go": ["a;b", "c;d"], "n": [1, 2]}),
        ("dose (a, b);od\n1,5;2,5\n", {"dose (a, b)": [1.5], "od": [2.5]}),
        (",1,2\nA,0.1,0.2\n", {"Unnamed: 0": ["A"], "1": [0.1], "2": [0.2]}),
        ("gene,0,5\nactin,1,2\n", {"gene": ["actin"], "0": [1], "5": [2]}),
        ("x,y\n", {"x": [], "y": []}),
    ],
)
def test_ids_and_words_stay_as_they_are_and_numbers_are_numbers(content, wanted):
    assert columns(written(content)) == wanted


@pytest.mark.parametrize(
    ("content", "wanted", "note"),
    [
        ("Plate 1, day 2;\nx;y\n1,5;2\n", {"x": [1.5], "y": [2]}, "Left out as a title: line 1"),
        ("Date:,today\n\nx,y,z\n1,2,3\n", {"x": [1], "y": [2], "z": [3]}, "Left out as a title: line 1"),
        ("x,y\n1,2\n\nEnd of run\n", {"x": [1], "y": [2]}, "Left out as a remark: line 4"),
        ("x;y\n1.234;0,5\n", {"x": [1234], "y": [0.5]}, "'1.234' in line 2 is read as 1234"),
        ("x\n1\n2\nOVER\n", {"x": ["1", "2", "OVER"]}, "not as numbers, for 'OVER' in line 4"),
        ("x,y\n1,2\n3\n", {"x": [1, 3], "y": [2, None]}, "Line 3 has only 1 of 2 values"),
        ("x,x\n1,2\n", {"x": [1], "x.1": [2]}, "Two columns are named `x`"),
        ("x,y\na,2\nTotal,2\n", {"x": ["a", "Total"], "y": [2, 2]}, "Line 3 .'Total'. is read as data"),
    ],
)
def test_what_the_user_may_have_meant_otherwise_is_a_warning(content, wanted, note):
    assert columns(written(content)) == wanted
    with pytest.warns(ToolWarning, match=note):
        read_table("t.csv")


@pytest.mark.parametrize(
    ("content", "cause", "readings"),
    [
        ("x;y\n1.234;a\n", "'1.234' in line 2, which may be 1.234 or 1234", [[1.234], [1234]]),
        ('x,y\n"1,234",a\n', "'1,234' in line 2, which may be 1234 or 1.234", [[1234], [1.234]]),
        ("x,y\n1E3,a\n", "'1E3' in line 2, which may be an ID or the number 1000", [["1E3"], [1000]]),
        ("x;y\n1.5;a\n2,5;b\n", "mixes decimal marks: '1.5' in line 2 and '2,5' in line 3", [["1.5", "2,5"]]),
        ("x\r\nmM\r\nµM\r\n".encode("cp1252"), "Line 3 .* is not UTF-8 text.*CSV UTF-8", [["mM", "µM"]]),
        ("x\ty\nA1\t1\t7\n", "Line 2 has 3 values, but line 1 names 2", [[1]]),
        ("x,y\nA1,1\nA2,0,5\n", "Line 3 has 3 values.*decimal comma", []),
        ("x,y,\nA1,0,5,\n", "Line 2 has 3 values", []),
        ("A1,0.5\nA2,0.7\n", "Line 1 looks like data", [["A1", "A2"], ["A2"]]),
        ("x,y\ns,nM\n1,2\n3,4\n", "Line 2 has words .* like units", [[1, 3], [1, 3], ["s", "1", "3"]]),
        ("x,y\n1,2\n\nx,y\n3,4\n", "Line 4 has the names of the columns again", []),
        ('x,y\n1,"a\n2,b\n', "Line 2 has a quote", []),
        ("x,y\n".encode("utf-16"), "is not UTF-8 text", []),
        ("\n\n", "It is empty", []),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause_and_each_way_to_read_it(content, cause, readings):
    with pytest.raises(ArgumentError, match=cause) as refusal:
        written(content).read()
    offered = [named_table(text) for text in refusal.value.choices.values()]
    assert [next(iter(columns(file).values())) for file in offered] == readings


def test_options_are_parsed_and_never_run():
    assert columns(written(gzip.compress(b"x\n1\n"), "t.csv.gz")) == {"x": [1]}
    for text in ("read_table(open('ran', 'w'))", "read_table('t.csv', sep=';')", "read_table('t.csv', separator='ab')"):
        with pytest.raises(ArgumentError):
            named_table(text)
    assert not Path("ran").exists()


def test_the_command_line_and_mcp_read_a_table_alike():
    written("Plate 1\nwell;od;rep\nA1;0,5;7;\nA2;1250,25;9;\n")
    spec, notes = Spec("function", "", "f", (Parameter("table", "pd.DataFrame"), Parameter("label", "str"))), []
    frames = [
        arguments(spec, {"table": "t.csv"}, notes.append)[1]["table"],
        with_tables(spec, [], {"table": "t.csv"}, notes.append)[1]["table"],
        with_tables(spec, ["/mount/input/t.csv"], {}, notes.append, Path.cwd())[0][0],
    ]
    assert [frame.to_dict("list") for frame in frames] == [PLATE] * 3
    assert notes == ["t.csv: Left out as a title: line 1 ('Plate 1')."] * 3
    assert with_tables(spec, [{}, "t.csv"], {}, notes.append) == ([{}, "t.csv"], {})
