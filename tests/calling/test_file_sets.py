"""Data sets of several files."""

from pathlib import Path

import pytest
from support.repositories import write

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.calling.file_view import FileView

OTHERS = ["patients.xlsx", "a.txt", "a.key", "ab.bim", "a2.hdr", "a.old.fam"]


def granted(text, role=""):
    view = FileView(str(Path.cwd()))
    view.see(text, role, False)
    return sorted(str(Path(path).relative_to(Path.cwd())) for path in view.inputs)


@pytest.mark.parametrize(
    ("named", "files"),
    [
        ("a.bed", "a.bed a.bim a.fam"), ("a.fam", "a.bed a.bim a.fam"), ("a", "a.bed a.bim a.fam"),
        ("d/a.v2", "d/a.v2.pgen d/a.v2.psam d/a.v2.pvar.zst"), ("A.SHP", "A.DBF A.SHP A.cpg A.shx"),
        ("a.hdr", "a.hdr a.img a.mat"), ("a.img.gz", "a.hdr.gz a.img.gz"), ("a.hdr", "a a.hdr"),
        ("a.dat.hdr", "a.dat a.dat.hdr"), ("a.bsq", "a.bsq a.hdr"), ("a.vhdr", "a.eeg a.vhdr a.vmrk"),
        ("a.fa", "a.1.bt2 a.fa a.fa.amb a.fa.bwt a.fa.fai a.fa.nhr a.rev.1.bt2"),
        ("d/nt", "d/nt.00.nhr d/nt.00.nsq d/nt.nal"), ("d/hg", "d/hg.1.ht2 d/hg.2.ht2"), ("100", "100.atr 100.dat 100.hea"),
    ],
)  # fmt: skip
def test_one_file_of_a_set_or_its_prefix_grants_the_set_and_nothing_else(named, files):
    write(".", dict.fromkeys([*files.split(), *OTHERS], "x"))
    assert granted(named) == files.split()


def test_a_word_is_no_prefix_of_a_single_file_and_an_output_is_no_input():
    write(".", dict.fromkeys(["peaks.bed", "peaks.txt", "a.bed", "a.bim"], "x"))
    assert granted("peaks") == granted("a", "output") == []


def test_a_header_grants_the_data_that_it_names_but_only_data_under_its_own_folder():
    header = "\ufeffNDims = 3\r\nElementDataFile = raw\\old name.raw\r\n"
    write(".", dict.fromkeys(["d/raw/old name.raw", "d/s1.raw", "d/s2.raw", "d/s3.raw", "up.raw", "d/key.txt"], "x"))
    write(
        "d",
        {
            "a.mhd": header,
            "b.mhd": "ElementDataFile = s%d.raw 1 2 1",
            "c.vhdr": "DataFile=../up.raw\nMarkerFile=key.txt",
        },
    )
    assert granted("d/a.mhd") == ["d/a.mhd", "d/raw/old name.raw"]
    assert granted("d/b.mhd") == ["d/b.mhd", "d/s1.raw", "d/s2.raw"]
    assert granted("d/c.vhdr") == ["d/c.vhdr"]


def test_examples_and_calls_read_a_set_and_an_error_says_how_to_grant_what_is_beside_it():
    write(".", {"d/a.bed": "1", "d/a.bim": "22", "d/a.fam": "333", "d/a.pheno": "4444", "b.ped": "1", "b.map": "55555"})
    code = '''
def size(stem: str, suffix: str) -> int:
    """
    >>> size("d/a", ".fam"), size("b", ".map"), size("d/a.bed", "")
    (3, 5, 1)
    """
    import os
    return os.path.getsize(stem + suffix)
'''
    size = make(None, code, python="3.12")
    assert [
        size("d/a", ".bim"),
        size(str(Path("d/a").resolve()), ".fam"),
        size(Path("d/a"), ".bed"),
        size("b", ".map"),
    ] == [2, 3, 1, 5]
    with pytest.raises(ToolError) as raised:
        size("d/a", ".pheno")
    assert f"tool.with_options(folders=[{str(Path('d').resolve())!r}])" in raised.value.args[0]
    assert size.with_options(folders=["d"])("d/a", ".pheno") == 4
    with pytest.raises(ToolError) as raised:
        size("b.ped", ".absent")
    assert "with_options" not in str(raised.value)
