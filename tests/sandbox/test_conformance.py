"""One suite for every back end. `none` takes the functional half, and so keeps fixed paths out of the layers above."""

import os
import subprocess
import sys
import uuid
from contextlib import closing

import pytest
from support.clusters import module_loaded
from support.processes import ends, soon

from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.sandbox.commands import run
from jupyter_toolmaker.sandbox.output import OUTPUT_CAP, Log
from jupyter_toolmaker.sandbox.protocol import Access, Mount
from jupyter_toolmaker.sandbox.selection import start_backend
from jupyter_toolmaker.sandbox.transfer import get, put

CONFINED = [
    "bubblewrap",
    "landlock",
    pytest.param("apptainer", marks=pytest.mark.full),
    pytest.param("landlock 2", marks=pytest.mark.full),
    *(pytest.param(name, marks=pytest.mark.docker) for name in ("docker", "docker elsewhere")),
]
confined = pytest.mark.parametrize("backend", CONFINED, indirect=True, scope="module")
every = pytest.mark.parametrize("backend", [*CONFINED, "none"], indirect=True, scope="module")


def fill(folder, prefix):
    (folder / "prefix.txt").write_text(prefix)


@pytest.fixture(scope="module")
def backend(request, cache, tmp_path_factory):
    with module_loaded(request.param, tmp_path_factory.mktemp("site")):
        backend, _ = start_backend(request.param.split()[0], current_settings())
        if request.param == "docker elsewhere":
            backend.remote = True  # as for a daemon that shares no files with us
        if request.param == "landlock 2":
            backend.version = 2  # the oldest that will do
        yield backend


@pytest.fixture(scope="module")
def key(backend):
    key, build = uuid.uuid4().hex, backend.build("conformance", fill, Access(network=True))
    put(build, f"{build.layout.workspace}/repo", {"kept.txt": b"kept"})
    assert run(build, 'echo passing > "$TMPDIR/passing.txt"', variables={"GRANTED": "hunter2-token"}).ok
    build.snapshot(key)
    yield key
    assert soon(lambda: backend.remove(key))
    assert not backend.has(key)


@pytest.fixture
def sandbox(backend, key):
    with closing(backend.open(key, Access())) as sandbox:
        yield sandbox


@pytest.fixture
def sleeper():
    return f"sleep 600.{uuid.uuid4().int % 10**8}"


@every
def test_a_failing_command_is_a_result_with_both_streams(sandbox):
    result = run(sandbox, "echo out; echo err >&2; printf 'é\\xff'; exit 7")
    assert (result.code, result.output) == (7, "out\nerr\né�")


@every
def test_a_snapshot_keeps_the_build_but_not_its_scratch_or_variables(sandbox):
    layout = sandbox.layout
    result = run(
        sandbox, f'cat {layout.workspace}/repo/kept.txt {layout.prefix}/prefix.txt; ls "$TMPDIR"; printf "$GRANTED"'
    )
    assert result.output == "kept" + layout.prefix


@every
def test_reset_undoes_every_write(backend, sandbox):
    layout = sandbox.layout
    places = f'{layout.workspace}/repo "$HOME" "$TMPDIR" "$TOOLMAKER_OUTPUT"'
    if backend.name in ("landlock", "apptainer"):  # with no overlay, the packages are read-only
        assert run(sandbox, f"touch {layout.prefix}/new").output.endswith(("denied\n", "Read-only file system\n"))
    else:
        places += f" {layout.prefix}"
    assert run(
        sandbox,
        f'for p in {places}; do echo x > "$p/new" || exit 1; done; echo edit > {layout.workspace}/repo/kept.txt',
    ).ok
    assert run(sandbox, 'cat "$TMPDIR/new" "$TOOLMAKER_OUTPUT/new"').output == "x\nx\n"
    sandbox.reset()
    assert run(sandbox, f"find {places} -name new; cat {layout.workspace}/repo/kept.txt").output == "kept"


@every
def test_a_time_out_ends_the_command_and_its_children(sandbox, sleeper):
    result = run(sandbox, f"echo begun; {sleeper} & {sleeper}", timeout=3)
    assert (result.timed_out, result.output) == (True, "begun\n")
    assert ends(sleeper)
    assert run(sandbox, "true").ok


@every
def test_nothing_outlives_a_command(sandbox, sleeper):
    assert run(sandbox, f"{sleeper} &").ok
    assert ends(sleeper)


@every
def test_a_flood_keeps_its_start_and_end(sandbox):
    heard = []
    output = run(sandbox, "echo first; seq 1000000; echo last", log=Log(heard.append)).output
    assert output.startswith("first\n") and output.endswith("last\n") and "left out" in output
    assert len(output) < OUTPUT_CAP + 100
    assert heard[0].startswith("first") and heard[-1].endswith("last\n") and len("".join(heard)) < 2 * OUTPUT_CAP


@every
def test_files_go_in_and_come_out_but_links_do_not(backend, key, tmp_path):
    (source := tmp_path / "données 1.csv").write_text("a,b")
    with closing(backend.open(key, Access((Mount(source, "input", "sub/x y.csv"),)))) as sandbox:
        script = 'cd "$TOOLMAKER_OUTPUT"; mkdir d; cat "$TOOLMAKER_INPUT/sub/x y.csv" > d/é.csv; ln -s /etc/passwd link'
        assert run(sandbox, script).ok
        get(sandbox, sandbox.layout.output, tmp_path / "out")
    assert (tmp_path / "out/d/é.csv").read_text() == "a,b"
    assert (tmp_path / "out/d/é.csv").stat().st_uid == os.getuid()
    assert not os.path.lexists(tmp_path / "out/link")


@every
def test_the_hosts_variables_stay_outside(sandbox, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted")
    assert "sk-planted" not in run(sandbox, "env").output


@confined
def test_the_users_files_are_out_of_sight(backend, sandbox, tmp_path):
    (tmp_path / "id_rsa").write_text("planted")
    result = run(sandbox, f"cat {tmp_path}/id_rsa; ls -A {tmp_path} 2>/dev/null")
    # Landlock cannot hide that a file exists.
    assert result.output.endswith(
        "Permission denied\n" if backend.name == "landlock" else "No such file or directory\n"
    )


@confined
def test_an_input_cannot_be_changed_and_hides_its_neighbours(backend, key, tmp_path):
    for name in ("given", "neighbour"):
        (tmp_path / name).write_text(name)
    with closing(backend.open(key, Access((Mount(tmp_path / "given", "input", "given"),)))) as sandbox:
        assert not run(sandbox, 'echo x > "$TOOLMAKER_INPUT/given"').ok
        assert run(sandbox, 'ls "$TOOLMAKER_INPUT"').output == "given\n"
    assert (tmp_path / "given").read_text() == "given"


@confined
def test_there_is_no_network_unless_it_is_granted(backend, key, sandbox, site):
    knock = f"printf 'GET /knock HTTP/1.0\\r\\n\\r\\n' > /dev/tcp/127.0.0.1/{site.port}"
    assert not run(sandbox, knock).ok
    with closing(backend.open(key, Access(network=True))) as connected:
        assert run(connected, knock).ok


@confined
def test_two_sandboxes_of_one_snapshot_do_not_see_each_other(backend, key, sandbox):
    assert run(sandbox, f'touch {sandbox.layout.workspace}/repo/mine "$TMPDIR/mine"').ok
    with closing(backend.open(key, Access())) as other:
        assert run(other, f'find {other.layout.workspace} "$TMPDIR" -name mine').output == ""


@confined
def test_a_sandbox_ends_with_a_killed_host(backend, key, sleeper):
    script = f"""
import os
from jupyter_toolmaker.sandbox.selection import start_backend
from jupyter_toolmaker.sandbox.commands import run
from jupyter_toolmaker.sandbox.output import Log
from jupyter_toolmaker.sandbox.protocol import Access
from jupyter_toolmaker.core.settings import current_settings
sandbox = start_backend({backend.name!r}, current_settings())[0].open({key!r}, Access())
run(sandbox, "{sleeper} & sleep 0.5; echo up; wait", log=Log(lambda _: os.kill(os.getpid(), 9)))
"""
    assert subprocess.run([sys.executable], input=script, text=True).returncode == -9
    assert ends(sleeper)


def test_a_secret_split_between_chunks_is_still_masked():
    heard = []
    log = Log(heard.append, {"TOKEN": "hunter2-token"})
    for chunk in (b"a hunt", b"er2-t", b"oken b hunt"):
        log.feed(chunk)
    assert log.finish() == "".join(heard) == "a [TOKEN] b hunt"
