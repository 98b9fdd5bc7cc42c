import subprocess

import pytest
from support.faults import start
from support.repositories import RIGHT, SPREAD, STUB, commit, write
from support.scenes import Stage


@pytest.fixture(scope="session")
def props(cache, tmp_path_factory):
    """Faults and `gc` never meet the cache that the other tests share."""
    folder = write(tmp_path_factory.mktemp("props"), {"stub.py": STUB, "right.py": RIGHT})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLMAKER_HOME", str(folder / "home"))
        patch.setenv("TOOLMAKER_CACHE", str(folder / "cache"))
        run = start("make", "--repo", commit(folder / "spread", SPREAD), "--wrap", "spread.variance")()
    assert run.status == 0, run.output
    yield folder
    subprocess.run(["rm", "-rf", folder], check=True)


@pytest.fixture
def stage(props, tmp_path, model, monkeypatch):
    (tmp_path / "stage").mkdir()
    yield Stage(props, tmp_path / "stage", model, monkeypatch)
    subprocess.run(["rm", "-rf", tmp_path / "stage"], check=True)


@pytest.fixture
def small_disk(props, tmp_path, model, monkeypatch):
    """A stage on a disk of its own, mounted in a user namespace so that it needs no root."""
    (disk := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=1200m none "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        yield Stage(props, disk, model, monkeypatch, holder.pid)
