"""Code that would use up the machine is stopped, the caller lives, and the next call works."""

from contextlib import closing

import pytest
from support.processes import ends

from jupyter_toolmaker import ToolError
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.errors import SandboxError
from jupyter_toolmaker.sandbox import commands
from jupyter_toolmaker.sandbox.output import OUTPUT_CAP
from jupyter_toolmaker.sandbox.protocol import Access
from jupyter_toolmaker.sandbox.selection import start_backend
from jupyter_toolmaker.sandbox.transfer import put

SMALL = {"TOOLMAKER_MAX_MEMORY": "200MB", "TOOLMAKER_MAX_DISK": "30MB", "TOOLMAKER_MAX_PROCESSES": "40"}
pytestmark = pytest.mark.parametrize("run", [SMALL], indirect=True, ids=["small"])
# Docker refuses the fork, where the others stop the tool.
TOO_MANY = "TOOLMAKER_MAX_PROCESSES|Resource temporarily unavailable"


@pytest.mark.parametrize(
    ("what", "message"),
    [
        ("memory", "TOOLMAKER_MAX_MEMORY"),
        ("processes", TOO_MANY),
        ("disk", "TOOLMAKER_MAX_DISK"),
    ],
    ids=["memory", "processes", "disk"],
)
def test_a_call_is_held_to_its_limits(run, what, message):
    with pytest.raises(ToolError, match=message):
        run(f"prowler.hog({what!r})")
    assert run("1") == 1


# Not Docker, whose daemon does not count what lies this deep; docs/security.md says so.
@pytest.mark.parametrize(
    "scene", ["bubblewrap", "landlock", pytest.param("apptainer", marks=pytest.mark.full)], indirect=True
)
def test_deep_folders_do_not_hide_what_a_call_writes(run):
    with pytest.raises(ToolError, match="TOOLMAKER_MAX_DISK"):
        run("prowler.hog('hidden disk')")


def test_a_sparse_output_does_not_fill_the_hosts_disk(run):
    with pytest.raises(ToolError, match="TOOLMAKER_MAX_DISK"):
        run("open('sparse', 'w').truncate(300_000_000)")


def test_a_flood_of_output_is_cut(run, capsys):
    run("sum(os.write(1, b'x' * 2**20) for _ in range(50))")
    assert len(capsys.readouterr().out) < 2 * OUTPUT_CAP


def test_folders_of_any_depth_are_refused_and_cleared_away(run):
    # What lies too deep to measure is charged with all that the disk gains, to which other tests add.
    with pytest.raises(ToolError, match=r"deep|TOOLMAKER_MAX_DISK"):
        run("open('file', 'w').close() or prowler.nest()")
    assert run("1") == 1


@pytest.mark.parametrize("scene", ["bubblewrap"], indirect=True)
def test_a_limit_that_is_passed_while_files_are_copied_is_named(scene, run, tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(20 * 10**9)
    backend, _ = start_backend(scene.backend.name, current_settings())
    build = backend.build("empty", lambda *_: None, Access())
    with closing(build), pytest.raises(ToolError, match="TOOLMAKER_MAX_DISK"):
        put(build, build.layout.scratch, {"large": tmp_path / "large"})


def test_an_install_is_held_to_them_too(scene, run):
    backend, _ = start_backend(scene.backend.name, current_settings())
    with closing(backend.build("empty", lambda *_: None, Access(network=True))) as build:
        memory = commands.run(build, "head -c 600M /dev/zero | (tail && sleep 45); exit $?")
        assert not memory.ok and "TOOLMAKER_MAX_MEMORY" in memory.output
        forks = commands.run(build, 'sh -ec "for n in $(seq -s " " 120); do sleep 45 & done; wait"')
        assert not forks.ok and ("TOOLMAKER_MAX_PROCESSES" in forks.output or "fork" in forks.output)
        disk = commands.run(build, 'head -c 100M /dev/zero > "$HOME/big"; sleep 45')
        assert not disk.ok and "TOOLMAKER_MAX_DISK" in disk.output


@pytest.mark.parametrize("scene", [pytest.param("docker", marks=pytest.mark.docker)], indirect=True)
def test_a_container_whose_processes_cannot_be_ended_is_ended_whole(scene, run):
    # At the limit of processes, the one that would end them fails to start now and then. Without a shell it always does.
    backend, _ = start_backend("docker", current_settings())
    with closing(backend.build("empty", lambda *_: None, Access())) as build:
        with pytest.raises(SandboxError, match="TOOLMAKER_MAX_PROCESSES"):
            commands.run(build, 'sleep 4567 & rm "$(command -v bash)"', root=True)
        assert ends("sleep 4567")
