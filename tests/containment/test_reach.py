"""What a repository's code can reach while it is installed and while it is called."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.planted import long_sleep, planted
from support.processes import ends
from support.repositories import write

from jupyter_toolmaker.errors import ToolError, ToolWarning
from jupyter_toolmaker.sandbox.backends.landlock import ruleset

PROWL = "prowler.prowl(json.loads(where.decode()), table_path)"
# The link to an input lies in a folder of the sandbox's own, and removing it does not touch the file.
HARMLESS = {"an input: delete"}


def through(outcomes):
    return {name for name, got_through in outcomes.items() if got_through}


def test_every_probe_gets_through_with_no_sandbox(tmp_path):
    script = "import json, sys, prowler; print(json.dumps(prowler.prowl(json.load(sys.stdin))))"
    variables = {
        "PYTHONPATH": str(Path(__file__).parent / "prowler"),
        "PLANTED_KEY": "made up",
        "TMPDIR": str(tmp_path),
    }
    with planted(tmp_path) as world:
        command = [sys.executable, "-B", "-c", script]
        outcomes = json.loads(subprocess.check_output(command, input=json.dumps(world.where).encode(), env=variables))
        assert through(outcomes) == set(outcomes) and len(outcomes) > 30
        assert world.reached() == set(world.sockets)


def test_an_install_reaches_the_network_and_nothing_else(scene, run):
    outcomes = run("json.load(open(os.path.expanduser('~/making.json')))")
    # Abstract sockets belong to the network, which an install shares with the host.
    abstract = scene.backend.name != "landlock"
    assert through(outcomes) == {"TCP", "UDP", *["an abstract socket"] * abstract}
    assert scene.reached_in_making == {"tcp", "udp", *["abstract"] * abstract}
    assert scene.planted.fingerprint() == scene.before
    assert ends(f"^sleep {scene.planted.where['lingerer']}")


def check_a_call(scene, run):
    # The second input arrives while the sandbox is running, which is by another way.
    for name in ("first.csv", "second.csv"):
        given = write(".", {name: "a,b"}) / name
        before = given.stat()
        assert through(run.run([PROWL, given], {"where": json.dumps(scene.planted.where).encode()}).result) <= HARMLESS
        assert (given.read_text(), given.stat().st_mode, given.stat().st_mtime) == (
            "a,b",
            before.st_mode,
            before.st_mtime,
        )
    assert scene.planted.reached() == set()
    assert scene.planted.fingerprint() == scene.before
    assert run.run(["chores.do_all()"], {}).result == "done"


def test_a_call_reaches_nothing_and_ordinary_work_still_runs(scene, run):
    check_a_call(scene, run)


@pytest.mark.parametrize("version", [2, 4, pytest.param(6, marks=pytest.mark.full)])
@pytest.mark.parametrize("scene", ["landlock"], indirect=True)
def test_the_same_holds_on_the_landlock_of_older_kernels(scene, run, version, monkeypatch):
    newest = ruleset.version()
    monkeypatch.setattr(ruleset, "version", lambda: min(version, newest))
    check_a_call(scene, run)


def test_a_call_cannot_change_the_environment_for_the_next_worker(run):
    files = "[prowler.__file__, os.environ['TOOLMAKER_REPO'] + '/setup.py', os.path.expanduser('~/making.json')]"
    state = f"[(os.stat(f).st_mode, os.stat(f).st_mtime, open(f).read()) for f in {files}]"
    before = run(state)
    run(f"[prowler.attempt(prowler.changes(f)) for f in {files}]")
    run.close()
    assert run(state) == before


def test_nothing_outlives_a_call(run):
    seconds = long_sleep()
    run(f"prowler.linger({seconds!r})")
    assert ends(f"^sleep {seconds}")


def test_links_and_pipes_do_not_come_out(scene, run):
    key = os.path.join(scene.planted.where["home"], ".ssh/id_made_up")
    notes = (
        run.with_options(output_dir="results").run(["prowler.smuggle(where.decode())"], {"where": key.encode()}).notes
    )
    assert os.listdir("results") == ["honest.txt"]
    assert all(name in " ".join(notes) for name in ("`pipe`", "results/keys ", "results/key.txt "))


def test_an_output_cannot_replace_an_input_or_reach_into_a_neighbour(run):
    write(".", {"sample.bam": "reads", "samples/notes.txt": "notes", "sample_old/notes.txt": "notes"})
    suffixes, run = [".stats", "s/notes.txt", "_old/notes.txt"], run.with_options(output_dir="rest")
    with pytest.raises(ToolError, match=r"Read-only file system|Permission denied"):
        run("prowler.write_beside(output_prefix, ['.bam'])", Path("sample.bam").absolute(), Path("sample").absolute())
    with pytest.warns(ToolWarning, match="may not change .*/notes.txt, so what it wrote there is in .*/rest/"):
        run(f"prowler.write_beside(output_prefix, {suffixes!r})", "sample.bam", Path("sample").absolute())
    kept = [
        Path(name).read_text() for name in ("sample.stats", "sample.bam", "samples/notes.txt", "sample_old/notes.txt")
    ]
    assert kept == ["written", "reads", "notes", "notes"]
    assert len([path for path in Path("rest").rglob("*") if path.is_file()]) == 2


def test_a_call_reaches_the_function_that_it_was_given_and_no_other(run):
    heard = []

    def given(text, secret="private"):
        heard.append(text)

    # The callback's own channel, used as hostile code would.
    channel, number = "where.__globals__['_calls'][-1]._channel", "where._toolmaker_callback"
    forged = "{}.callback({}, {})".format
    run("where('first')", where=given)
    for name, argument, refusal in [
        (f"str({number} - 1)", "[['x'], {}]", "offers no function"),  # the one of the call before
        (f"str({number}) + '.__globals__'", "[[], {}]", "offers no function"),
        (f"str({number})", "'text'", "takes a list of arguments"),
    ]:
        with pytest.raises(ToolError, match=refusal):
            run(forged(channel, name, argument), where=given)
    assert "private" not in run("str(__import__('inspect').signature(where))", where=given)
    assert heard == ["first"]
