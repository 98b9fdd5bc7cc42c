"""`--wrap` of a script: its own options as a signature, its own files, and its figures."""

import inspect
import json
from pathlib import Path

import pytest
from support.repositories import commit, write

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.calling.calls import prepare
from jupyter_toolmaker.errors import ToolWarning

ARGPARSE = """
    from __future__ import print_function
    import argparse, json

    def str2bool(text):
        return text.lower() == "true"

    def main():
        first = argparse.ArgumentParser(add_help=False)
        first.add_argument("--config_name")
        early, rest = first.parse_known_args()
        parser = argparse.ArgumentParser(description="Trim reads.")
        parser.add_argument("source", help="the reads")
        parser.add_argument("label", nargs="?", default="plain")
        parser.add_argument("output", nargs="?")
        parser.add_argument("--min_len", type=int, default=3, help="shortest read (default %(default)s), 5%% at most")
        parser.add_argument("-minq", type=float, default=0.5)
        parser.add_argument("-k", dest="kmer", type=int)
        parser.add_argument("--lambda", type=float, dest="rate")
        parser.add_argument("--mode", choices=["fast", "exact"], default="fast")
        parser.add_argument("--sizes", nargs="+", type=int)
        parser.add_argument("--pair", nargs=2, action="append")
        parser.add_argument("--tag", action="append")
        parser.add_argument("-v", "--verbose", action="count", default=0)
        parser.add_argument("--no-cache", dest="cache", action="store_false")
        parser.add_argument("--shuffle", type=bool, default=True)
        parser.add_argument("--scale", type=str2bool, default=True)
        parser.add_argument("--stuck", action="store_true", default=True)
        given = parser.parse_args(rest)
        if given.output:
            open(given.output, "w").write(given.label)
        print(json.dumps(dict(vars(given), **vars(early))))

    if __name__ == "__main__":
        main()
"""
SUBCOMMANDS = """
    import argparse, json, sys
    if len(sys.argv) < 3:
        sys.exit("too few words")
    parser = argparse.ArgumentParser()
    parser.add_argument("--n_jobs", type=int, default=1)
    steps = parser.add_subparsers(dest="step")
    index = steps.add_parser("index", help="Build an index.")
    index.add_argument("genomes", nargs="+")
    index.add_argument("--word_size", type=int, default=11)
    steps.add_parser("shift").add_argument("by", type=float)
    print(json.dumps(vars(parser.parse_args())))
"""
OPTPARSE = """
    import json, optparse
    parser = optparse.OptionParser()
    parser.add_option("-c", "--cut_off", type="float", default=0.1, help="the threshold")
    parser.add_option("-q", action="store_false", dest="loud", default=True)
    options, rest = parser.parse_args()
    print json.dumps(dict(vars(options), rest=rest))
"""
CLICK = '''
    import json, click

    @click.group()
    @click.option("--seed_value", type=int, default=1)
    @click.pass_context
    def main(context, seed_value):
        """Simulate."""
        context.obj = seed_value

    @main.command()
    @click.argument("start", type=float)
    @click.option("--n_steps", default=10, help="how long")
    @click.option("--noise/--no-noise", default=True)
    @click.option("--tag", multiple=True)
    @click.option("--report", type=click.File("w"))
    @click.pass_obj
    def walk(seed, report, **given):
        if report:
            report.write(str(seed))
        print(json.dumps(dict(given, seed=seed)))
'''
DOCOPT = '''
    """Align things.

    Usage:
      align.py pair <first> <second> [--gap_cost=<n>] [-q]
      align.py many FILE... [options]

    Options:
      --gap_cost=<n>  cost of a gap [default: 2]
      --out_dir=<d>   where to write
      -q              say less
    """
    import json
    from docopt import docopt
    print(json.dumps(docopt(__doc__)))
'''
FIRE = '''
    import json, fire

    class Model(object):
        """A line."""

        def __init__(self, slope=2):
            self._slope = slope

        def at(self, points, add_one=True):
            """Its values."""
            print(json.dumps([self._slope * point + add_one for point in points]))

    if __name__ == "__main__":
        fire.Fire(Model)
'''


def printed(result):
    return json.loads(result["stdout"])


def holds(result, **expected):
    assert {name: printed(result)[name] for name in expected} == expected


@pytest.mark.parametrize("python", ["3.12", pytest.param("2.7", marks=pytest.mark.full)])
def test_the_options_of_argparse_are_the_signature_and_reach_it_as_they_are_spelled(tmp_path, python):
    trim = make(commit(tmp_path / "lab", {"bin/trim.py": ARGPARSE}), wrap="bin/trim.py", python=python)
    found = inspect.signature(trim).parameters
    assert list(found)[:4] == ["source", "label", "output", "arguments"]
    assert [str(found[name]) for name in ("min_len", "mode", "sizes", "no_cache")] == [
        "min_len: int = 3", "mode: Literal['fast', 'exact'] = 'fast'", "sizes: list[int] = None", "no_cache: bool = False",
    ]  # fmt: skip
    assert trim.__doc__.startswith("Trim reads.")
    assert "min_len (--min_len): shortest read (default 3), 5% at most" in trim.__doc__
    given = {
        "min_len": 5, "minq": -1e-07, "kmer": 7, "mode": "exact", "sizes": [1, 2], "pair": [["a", "b"], ["c", "d"]],
        "tag": ["é", "-y"], "verbose": 2, "shuffle": False, "scale": False, "cache": False, "config_name": "c",
    }  # fmt: skip
    holds(trim("a b", lambda_=0.25, **given), source="a b", rate=0.25, **given)
    holds(trim("--min_len", 4, "x", "-k", "2", no_cache=True), min_len=4, source="x", kmer=2, cache=False, scale=True)
    Path("in.txt").touch()  # the third word is no output here
    assert not prepare(trim.record.spec, ["-k", "2", "in.txt"], {}).view.outputs
    # A positional argument that is left out does not make the next one move up, and an output is written again.
    for label in (None, "second"):
        result = trim("x", label, "counts")
        assert result["files"] == [Path.cwd() / "counts"] and Path("counts").read_text() == (label or "plain")
    for wrong, message in [
        ({"mode": "slow"}, "invalid choice"), ({"min_length": 1}, "unrecognized arguments"),
        ({"stuck": False}, "no way to turn --stuck off"), ({"kmer": [1, 2]}, "takes one value"),
    ]:  # fmt: skip
        with pytest.raises(ToolError) as raised:
            trim("x", **wrong)
        assert message in raised.value.args[0]
    with pytest.raises(ToolError, match="`label` comes after `source`"):
        trim(label="alone")


def test_a_file_of_the_users_that_the_repositorys_hides_is_warned_of(tmp_path):
    tool = make(commit(tmp_path / "lab", {"show.sh": "cat job.in", "job.in": "theirs"}), wrap="show.sh")
    Path("job.in").write_text("mine")
    with pytest.warns(ToolWarning, match=r"the repository's job\.in, and not yours"):
        assert tool()["stdout"] == "theirs"
    outcome = tool.with_options(folders=".").run([], {})
    assert (outcome.result["stdout"], outcome.notes) == ("mine", [])


def test_a_subcommand_is_chosen_in_the_call_or_in_the_wrap(tmp_path):
    repository = commit(tmp_path / "lab", {"list.py": SUBCOMMANDS})
    tool = make(repository, wrap="list.py", python="3.12")
    assert "step: Literal['index', 'shift']" in str(tool.__signature__) and "Build an index." in tool.__doc__
    holds(tool("index", "a", "b", word_size=5, n_jobs=2), step="index", genomes=["a", "b"], word_size=5, n_jobs=2)
    holds(tool(step="index", genomes=["a"]), genomes=["a"], word_size=11)
    holds(tool("shift", -1e-09, n_jobs=3), by=-1e-09, n_jobs=3)
    index = make(repository, wrap="list.py index", python="3.12")
    assert list(index.__signature__.parameters) == ["genomes", "word_size", "n_jobs", "stdin", "options"]
    holds(index("a", "b", n_jobs=4, word_size=2), genomes=["a", "b"], n_jobs=4, word_size=2)


@pytest.mark.full
def test_a_script_with_no_suffix_or_with_relative_imports_gets_the_environments_python(tmp_path):
    files = {
        "bin/twice": "#!/home/author/bin/python\nimport six, sys\nprint(six.text_type(sys.argv[1]) * 2)",
        "lab/__init__.py": "", "lab/rule.py": "FACTOR = 3",
        "lab/times.py": "import sys\nfrom .rule import FACTOR\nprint(FACTOR * int(sys.argv[1]))",
    }  # fmt: skip
    repository = commit(tmp_path / "lab", files)
    assert make(repository, wrap="bin/twice")("ab")["stdout"] == "abab\n"
    assert make(repository, wrap="lab/times.py")(5)["stdout"] == "15\n"


@pytest.mark.full
def test_optparse_is_read_on_python_2(tmp_path):
    tool = make(commit(tmp_path / "lab", {"cut.py": OPTPARSE}, "2014-01-01"), wrap="cut.py")
    assert "cut_off: float = 0.1" in str(tool.__signature__)
    holds(tool("a", cut_off=0.5, q=True), cut_off=0.5, loud=False, rest=["a"])


@pytest.mark.full
@pytest.mark.parametrize("date", ["2016-06-01", "2024-03-01", "2026-06-01"])
def test_click_docopt_and_fire_are_read(tmp_path, date):
    setup = (
        "from setuptools import setup\nsetup(name='lab', py_modules=['sim'], install_requires=['click', 'docopt'], "
        "entry_points={'console_scripts': ['simulate = sim:main']})"
    )
    repository = commit(
        tmp_path / "lab", {"setup.py": setup, "sim.py": CLICK, "align.py": DOCOPT, "line.py": FIRE}, date
    )
    simulate = make(repository, wrap="simulate")
    assert "n_steps: int = 10, noise: bool = True" in str(simulate.__signature__) and "how long" in simulate.__doc__
    for seed in (4, 5):
        result = simulate("walk", -2.5, seed_value=seed, n_steps=3, noise=False, tag=["a", "b"], report="seed")
        assert printed(result) == {"start": -2.5, "n_steps": 3, "noise": False, "tag": ["a", "b"], "seed": seed}
        assert Path("seed").read_text() == str(seed)
    align = make(repository, wrap="align.py")
    assert {"first", "second", "file", "gap_cost", "out_dir", "q"} <= align.__signature__.parameters.keys()
    holds(align("pair", "a", second="b", gap_cost=-5, q=True), **{"<second>": "b", "--gap_cost": "-5", "-q": True})
    holds(align("many", file=["a", "b"]), FILE=["a", "b"], **{"--gap_cost": "2"})
    if date > "2017":
        line = make(repository, wrap="line.py")
        assert "slope: int = 2" in str(line.__signature__)
        assert printed(line("at", [1, 2], slope=10, add_one=False)) == [10, 20]
        assert printed(line("at", points=[1, 2])) == [3, 5]


OWN_FILES = {
    "tools/scale.sh": """
        # An earlier version read notes.txt.
        [ "$1" = --help ] && { echo "usage: scale.sh FILE -plus_one N"; exit; }
        echo $(( $(./helper) * $(cat "$1") + $(cat tables/offset.txt) + ${3:-0} )) $2 > results/scaled.txt
        echo ran >> "$(dirname "$0")/beside.log"
        ls
    """,
    "tools/above.sh": 'echo $(( $(cat ../data/seven.txt) * $(cat "$1") )) > product.txt',
    "tools/helper": "#!/bin/sh\ncat factor.txt",
    "tools/factor.txt": "3",
    "tools/notes.txt": "",
    "tools/tables/offset.txt": "100",
    "tools/results/published.txt": "1",
    "data/seven.txt": "7",
}


def test_a_program_finds_its_own_files_and_the_user_gets_only_what_it_wrote(tmp_path, capsys):
    write(tmp_path / "lab", OWN_FILES).joinpath("tools/helper").chmod(0o755)
    repository = commit(tmp_path / "lab", {})
    write(".", {"tables/mine.txt": "2"})
    scale = make(repository, '>>> _ = scale("tables/mine.txt")', wrap="tools/scale.sh", python="3.12")
    result = scale("tables/mine.txt", plus_one=1)
    assert {file.name: file.read_text() for file in result["files"]} == {
        "scaled.txt": "107 -plus_one\n", "beside.log": "ran\n",
    }  # fmt: skip
    assert result["stdout"].split() == ["factor.txt", "helper", "results", "tables"]
    assert scale("data/seven.txt")["files"][-1].read_text() == "121\n"
    assert "data/seven.txt is not in your folder, so the repository's is used" in capsys.readouterr().out
    write(".", {"data/seven.txt": "1"})
    assert scale("data/seven.txt")["files"][-1].read_text() == "103\n"
    above = make(repository, '>>> len(above("tables/mine.txt")["files"])\n1', wrap="tools/above.sh", python="3.12")
    assert [file.read_text() for file in above("tables/mine.txt")["files"]] == ["14\n"]


@pytest.mark.full
@pytest.mark.parametrize("python", [None, "2.7"])
def test_each_figure_that_a_script_shows_comes_back(tmp_path, python):
    script = """
        import matplotlib.pyplot as plt
        for values in ([1, 2], [2, 1]):
            plt.plot(values)
            print(len(plt.gca().lines))
            plt.show()
        plt.savefig("last.png", bbox_inches="tight")
    """
    repository = commit(tmp_path / "lab", {"draw.py": script}, "2016-10-01" if python else "2024-03-01")
    draw = make(repository, ">>> _ = draw()", wrap="draw.py", python=python)
    assert {check.name: check.status for check in draw.record.evidence}["repository"] == "passed"
    outcome = draw.run([], {})
    last, first, second = (file.read_bytes() for file in outcome.result["files"])
    assert outcome.result["stdout"] == "1\n1\n" and outcome.figures == [first, second]
    assert first.startswith(b"\x89PNG") and first != second == last
