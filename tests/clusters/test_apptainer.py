"""Apptainer as sites install it. The conformance and containment suites hold it to what every sandbox promises."""

import os
import subprocess
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from support.clusters import apptainer, script, shared_disk
from support.processes import runs, soon
from support.repositories import RUN, SPREAD, write

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.errors import SandboxError
from jupyter_toolmaker.sandbox.commands import base_variables, run
from jupyter_toolmaker.sandbox.protocol import Access, Mount
from jupyter_toolmaker.sandbox.selection import start_backend


@pytest.fixture
def site_install(tmp_path, monkeypatch):
    """Installs the real program under a site's own name, settings and wrapper."""

    def install(name="apptainer", settings="", options=""):
        own = (apptainer().parent.parent / "etc/apptainer/apptainer.conf").read_text().splitlines()
        replaced = [line.partition("=")[0] for line in settings.splitlines() if not line.startswith("bind path")]
        (conf := tmp_path / "apptainer.conf").write_text(
            "\n".join([*(line for line in own if line.partition("=")[0] not in replaced), settings])
        )
        wrapper = f'shift 2; exec {apptainer()} --silent --config {conf} exec {options} "$@"'
        monkeypatch.setenv("PATH", str(script(tmp_path / "modules" / name, wrapper)), prepend=os.pathsep)

    return install


def started():
    return start_backend("apptainer", current_settings())[0]


def test_it_is_chosen_where_it_alone_works_and_lets_in_nothing_of_the_site_or_the_user(
    site_install, tmp_path, monkeypatch, site
):
    project = write(tmp_path / "project", {"patients.csv": "private"})
    site_install("singularity", f"bind path = {project}\nmount hostfs = yes")
    script(tmp_path / "modules/bwrap", "echo --tmp-overlay; echo 'No permissions to create a namespace' >&2; exit 1")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    for prefix in ("APPTAINER", "SINGULARITY"):
        monkeypatch.setenv(f"{prefix}_BIND", str(project))
        monkeypatch.setenv(f"{prefix}ENV_TOKEN", "private")
    with closing(make(write("spread", SPREAD | {"own.txt": uuid.uuid4().hex}), RUN)) as tool:
        assert tool.record.sandbox == "apptainer"
        table = write(".", {"a.csv": "1 3 5"}) / "a.csv"
        variance = "__import__('spread').variance([*map(float, open(table_path).read().split())])"
        assert tool(f"open(output_csv, 'w').write(str({variance}))", table, "b.csv") == 3
        assert Path("b.csv").read_text() == "4.0"
        assert tool(f"os.path.exists(bytes.fromhex({bytes(project).hex()!r}))") is False
        assert tool("[name for name in os.environ if 'TOKEN' in name or 'APPTAINER' in name]") == []
        with pytest.raises(ToolError, match="refused"):
            tool(f"__import__('socket').create_connection(('127.0.0.1', {site.port}))")


@pytest.mark.full
@pytest.mark.parametrize(
    ("site", "words"),
    [
        ({"settings": "allow pid ns = no"}, "shares the machine's processes"),
        ({"settings": "allow ipc ns = no"}, "shares the machine's shared memory"),
        ({"settings": "user bind control = no"}, "does not start .*`user bind control`"),
        ({"options": "--bind FOLDER:/mount/input"}, "mounts files of the machine at /mount/input"),
        ({"options": "--bind FOLDER:/tmp"}, "mounts files of the machine at /tmp"),
    ],
)
def test_a_site_that_weakens_it_is_refused_with_the_reason(site_install, tmp_path, site, words):
    site_install(**{name: text.replace("FOLDER", str(tmp_path / "work")) for name, text in site.items()})
    with pytest.raises(SandboxError, match=words):
        started()


@pytest.mark.full
def test_names_and_values_stay_text_and_off_the_command_line(site_install, tmp_path):
    site_install()
    names = ["a,ro=b.csv", "12:30.csv", 'say "x".csv', "$(echo x) `y`.csv", "back\\slash", "two\nlines", " é "]
    mounts = tuple(Mount(write(tmp_path, {name: str(n)}) / name, "input", name) for n, name in enumerate(names))
    value = f"$(echo x) `y` \\ '\"\n{uuid.uuid4().hex}"
    with closing(started().build("", lambda *_: None, Access(mounts))) as sandbox:
        for number, name in enumerate(names):
            assert run(sandbox, 'cat "$TOOLMAKER_INPUT/$NAME"', variables={"NAME": name}).output == str(number)
        variables = {"TOKEN": value, "APPTAINER_BIND": f"{tmp_path}:/mount/input"}
        assert run(sandbox, 'printf %s "$TOKEN"; ls /mount/input/work 2>&-', variables=variables).output == value
        process = sandbox.spawn(["bash", "-c", "echo up; cat"], base_variables(sandbox.layout) | variables)
        assert process.stdout.readline() == b"up\n" and not runs(value[-32:])
        process.stdin.close()
        assert process.wait() == 0


@pytest.mark.full
def test_a_disk_inside_an_input_and_the_kernels_settings_are_read_only(site_install, tmp_path):
    site_install()
    (tmp_path / "data").mkdir()
    with shared_disk(tmp_path / "data", "inner"):
        write(tmp_path / "data/inner", {"a": "kept"})
        with closing(started().build("", lambda *_: None, Access((Mount(tmp_path / "data", "input", "d"),)))) as box:
            assert run(box, "cd /mount/input/d/inner; cat a; echo x 2>&- >a; cat a").output == "keptkept"
            assert not run(box, "test -w /proc/sys/kernel/core_pattern").ok


@pytest.mark.full
def test_processes_that_end_beside_a_worker_leave_nothing(site_install):
    site_install()
    backend = started()
    with closing(backend.build("", lambda *_: None, Access(gpu=True))) as sandbox:
        sandbox.spawn(["cat"], variables := base_variables(sandbox.layout))
        for _ in range(3):
            assert (ended := sandbox.spawn(["sh", "-c", "exit 3"], variables)).wait() == 3
            assert soon(lambda: subprocess.run(["pgrep", "-s", str(ended.pid), "-r", "RSD"]).returncode)
        assert len(os.listdir(sandbox._private.folder / "roots")) == 2


@pytest.mark.full
def test_a_call_can_name_a_thousand_files(site_install, tmp_path):
    site_install()
    mounts = tuple(Mount(write(tmp_path, {f"{n}.txt": "x"}) / f"{n}.txt", "input", str(n)) for n in range(1000))
    with closing(started().build("", lambda *_: None, Access(mounts))) as sandbox:
        assert run(sandbox, "cat /mount/input/*").output == "x" * 1000
