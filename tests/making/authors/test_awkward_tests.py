"""One awkward file among the authors' tests costs only its own results."""

import pytest
from support.repositories import commit, write

from jupyter_toolmaker import make
from jupyter_toolmaker.core.lock import Source
from jupyter_toolmaker.installing.survey import survey
from jupyter_toolmaker.making.authors.finding import find_units

BODY = 'def codon(n: int):\n    """\n    >>> codon(6)\n    2\n    """\n    import lab\n    return lab.codon(n)'
LAB = "def codon(n): return n // 3\n"
RIGHT = "import lab\ndef test_codon(): assert lab.codon(3) == 1\n"
SOURCE = Source("folder", "lab", "lab", "0" * 64, "2024-03-01")
ERAS = [
    pytest.param("2024-03-01", "3.12"),
    pytest.param("2019-03-01", "3.7", marks=pytest.mark.full),
    pytest.param("2014-03-01", "2.7", marks=pytest.mark.full),
]


def compared(tmp_path, files, date="2024-03-01", python="3.12"):
    tool = make(commit(tmp_path / "lab", files, date), BODY, python=python)
    return next(check for check in tool.record.evidence if check.name == "authors")


@pytest.mark.parametrize(("date", "python"), ERAS)
def test_namesakes_descriptors_crashes_and_downloads(tmp_path, monkeypatch, date, python):
    monkeypatch.setenv("TOOLMAKER_AUTHORS_SECONDS", "120")
    files = {
        "lab.py": LAB,
        "a/test_same.py": RIGHT,
        "b/test_same.py": "import lab\ndef test_codon():\n    found = lab.codon(30)\n    assert found == 11\n",
        **{f"{part}/tests/{name}.py": text for part in "cd" for name, text in (("__init__", ""), ("test_in", RIGHT))},
        "b/conftest.py": "def pytest_collection_modifyitems(config): config.of_another_pytest()",
        "a/test_crash.py": RIGHT + "def test_crash(): __import__('os')._exit(1)\n",
        "test_silenced.py": """
            import lab, os, sys
            def test_silenced():
                with open(os.devnull, "w") as nowhere:
                    os.dup2(nowhere.fileno(), sys.stderr.fileno())
                print(u"\\u00b5m")
                assert lab.codon(3) == 1
        """,
        "test_download.py": """
            import lab, socket, sys, time
            def test_download():
                for _ in range(3):
                    try:  # with this flag it fails as it would offline, and asks nobody
                        return lab.codon(socket.getaddrinfo("archive", 80, 0, 0, 0, socket.AI_NUMERICHOST))
                    except socket.error:
                        time.sleep(600)
                sys.exit(1)
            def test_later_pauses_are_real():
                before = time.time()
                time.sleep(0.02)
                assert time.time() - before > 0.01 and time.sleep.__module__ == "time"
        """,
        "test_more_downloads.py": """
            import lab, socket
            try:
                socket.getaddrinfo("archive", 80, 0, 0, 0, socket.AI_NUMERICHOST)
            except socket.error:
                assert not lab.codon
        """,
    }
    check = compared(tmp_path, files, date, python)
    assert check.items == ("b/test_same.py::test_codon: assert 10 == 11",)
    assert check.detail == (
        "6 of 7 of the authors' stored results reproduced; 3 could not be run (mostly: it needs the network)"
    )


@pytest.mark.full
@pytest.mark.parametrize(("date", "python"), ERAS[::2])
def test_a_repository_that_is_itself_the_package(tmp_path, date, python):
    files = {
        "setup.py": "from setuptools import setup\nsetup(name='lab', version='1', packages=['lab'], package_dir={'lab': '.'})",
        "__init__.py": "from .core import codon",
        "core.py": LAB,
        "tests.py": "from .core import codon\ndef test_codon(): assert codon(3) == 1",
    }
    assert compared(tmp_path, files, date, python).detail == "1 of 1 of the authors' stored results reproduced"


@pytest.mark.full
def test_a_file_whose_import_never_ends_leaves_time_for_the_others(tmp_path):
    files = {
        "lab.py": LAB,
        "test_a.py": RIGHT,
        "test_b.py": RIGHT + "__import__('time').sleep(600)",
        "test_c.py": RIGHT,
    }
    assert compared(tmp_path, files).detail == (
        "2 of 2 of the authors' stored results reproduced; 1 could not be run (mostly: it takes more than 10 s)"
    )


@pytest.mark.full
@pytest.mark.parametrize(("date", "python"), [*ERAS[::2], ("2026-09-01", "3.13")])
def test_a_fixture_of_the_whole_session_is_not_set_up_for_each_file(tmp_path, date, python):
    conftest = """
        import os, pytest
        @pytest.fixture(scope="session")
        def fits():
            os.environ["FITS"] = os.environ.get("FITS", "") + "x"
            return len(os.environ["FITS"])
    """
    test = "import lab\nclass TestFits(object):\n    def test_fits(self, fits): assert lab.codon(fits) == 0\n"
    files = {"lab.py": LAB, "tests/conftest.py": conftest} | {f"tests/test_{name}.py": test for name in "abcd"}
    assert compared(tmp_path, files, date, python).detail == "4 of 4 of the authors' stored results reproduced"


def test_what_stores_no_result_starts_no_process(tmp_path):
    shown = 'def codon(n):\n    """\n    >>> x = codon(\n    ...     3)\n{}    """\n    return n // 3\n'
    printing = "import lab\ndef basic_test(): print(lab.codon(3))"
    for output, kinds in (("", []), ("    >>> x\n    1\n", ["docstrings"])):
        found = survey(
            SOURCE, write(tmp_path / str(len(kinds)), {"lab.py": shown.format(output), "tests.py": printing}), ""
        )
        assert [unit.kind for unit in find_units(found, BODY, [])] == kinds


def test_a_tool_that_runs_a_program_gets_the_tests_of_what_it_asks_for(tmp_path):
    files = {"lab/__init__.py": "", "lab/codons.py": LAB, "lab/fetching.py": ""}
    files["tests/test_codons.py"] = "import lab.codons\ndef test_one(): assert lab.codons.codon(3) == 1"
    files["tests/test_fetching.py"] = "import lab, os\ndef test_place(): assert os.path.join('a', 'b')"
    code = "def f():\n    import os, sys\n    return os.system(os.path.join(sys.prefix, 'bin/count') + ' --of codons')"
    found = survey(SOURCE, write(tmp_path, files), "")
    assert [unit.files for unit in find_units(found, code, [])] == [["tests/test_codons.py"]]
