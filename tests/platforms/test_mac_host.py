"""The host's side as on a Mac: without what only Linux has, with /tmp and /var as links, and a disk that ignores case."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from support.caseless import caseless_disk
from support.repositories import SPREAD, commit, tarred, write

from jupyter_toolmaker.calling.confinement import Folders
from jupyter_toolmaker.core.events import ignore
from jupyter_toolmaker.errors import SourceError
from jupyter_toolmaker.sources.address import Address
from jupyter_toolmaker.sources.archives import unpack
from jupyter_toolmaker.sources.git import check_out

LIKE_A_MAC = Path(__file__).parent.parent / "support/like_a_mac.py"
TOOL = '''
def spread_of(table_path: str, output_csv: str = "spread.csv", also: str = "None") -> list:
    """The variance of a file's numbers, which is also written to a file.

    >>> spread_of("Größe 1.txt")[0]
    4.0
    """
    import os, subprocess, sys
    import spread

    variance = spread.variance([float(line) for line in open(table_path)])
    open(output_csv, "w").write(str(variance))
    return [variance, eval(also)]
'''


@pytest.fixture
def mac(tmp_path, monkeypatch):
    """Commands that start from here on find themselves on a Mac."""
    write(tmp_path / "private/var", {"folders/.keep": "", "work/Größe 1.txt": "1\n3\n5\n", "work/tool.py": TOOL})
    (tmp_path / "var").symlink_to("private/var")
    (tmp_path / "mac").mkdir()
    shutil.copy(LIKE_A_MAC, tmp_path / "mac/sitecustomize.py")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "mac"), prepend=":")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "var/folders"))
    monkeypatch.setenv("TOOLMAKER_HOME", str(tmp_path / "var/Application Support/jupyter-toolmaker"))
    monkeypatch.chdir(tmp_path / "var/work")
    write(".", {"other.txt": "2\n6\n10\n"})
    return tmp_path / "var/work"


def called(command, folder, also="None", **options):
    """Call the tool by paths that lead through a link."""
    arguments = {"table_path": str(folder / "other.txt"), "output_csv": str(folder / "out.csv"), "also": also}
    return command("call", "spread_of", "--args", json.dumps(arguments), **options)


def own_cache(shared, folder, monkeypatch):
    """A cache that has only the downloads in common with the other tests."""
    for name in ("conda", "downloads", "programs"):
        Path(shared, name).mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(Path(shared, name))
    monkeypatch.setenv("TOOLMAKER_CACHE", str(folder))


def test_a_tool_is_made_and_called_without_a_sandbox(mac, cache, command, tmp_path, monkeypatch):
    # A Mac's own commands take other flags than GNU's, so here they do not work at all.
    names = ("bash", "tar", "sed", "find", "xargs", "grep", "awk", "cp", "sort", "ls")
    commands = write(tmp_path / "cache/environments/none/commands", dict.fromkeys(names, "#!/bin/sh\nexit 64\n"))
    for file in commands.iterdir():
        file.chmod(0o755)
    own_cache(cache, tmp_path / "cache", monkeypatch)
    source = commit(tmp_path / "spread", SPREAD | {"sitecustomize.txt": LIKE_A_MAC.read_bytes()})
    hook = 'cp sitecustomize.txt "$(echo "$CONDA_PREFIX"/lib/python3.??)/site-packages/sitecustomize.py"'
    command("make", "tool.py", "--repo", source, "--sandbox", "none", "--python", "3.11", "--run", hook)
    monkeypatch.setenv("TOOLMAKER_SANDBOX", "none")
    done = called(command, mac, "[sys.platform, os.path.exists('/proc/self')]")
    assert json.loads(done.stdout) == [16, ["darwin", False]]
    assert (mac / "out.csv").read_text() == "16.0"

    monkeypatch.setenv("TOOLMAKER_MAX_MEMORY", "150MB")
    assert "memory" in called(command, mac, "[b'x' * 2**28, subprocess.run(['sleep', '60'])][1]", ok=False).stderr


@pytest.mark.docker
@pytest.mark.full
def test_a_tool_is_made_and_called_in_docker(mac, cache, command, repository, tmp_path, monkeypatch):
    # Docker Desktop's containers run in a virtual machine, into which no named pipe reaches.
    with (tmp_path / "mac/sitecustomize.py").open("a") as file:
        file.write("from jupyter_toolmaker.sandbox.backends.docker.container import DockerSandbox\n")
        file.write("DockerSandbox.shares_our_kernel = lambda _: False\n")
    with caseless_disk(tmp_path) as disk:
        own_cache(cache, disk, monkeypatch)
        monkeypatch.setenv("TOOLMAKER_HOME", str(disk / "Application Support"))
        command("make", "tool.py", "--repo", repository, "--python", "3.11")
        assert json.loads(called(command, mac, "sys.platform").stdout) == [16, "linux"]
        assert (mac / "out.csv").read_text() == "16.0"

        both = "[open(name, 'w').write(name) for name in ('Fit.csv', 'fit.csv')]"
        assert "which this disk takes for one file" in called(command, mac, both, ok=False).stderr
        refused = command("make", "tool.py", "--repo", repository, "--python", "3.11", "--name", "Spread_of", ok=False)
        assert "differs only in letter case" in refused.stderr
        assert json.loads(called(command, mac).stdout) == [16, None]


@pytest.mark.full
def test_a_source_whose_files_the_disk_would_merge_is_refused(tmp_path):
    files = {"README.md": "a", "readme.md": "b", "lib/Model.py": "K = 1", "lib/model.py": "K = 2"}
    (tmp_path / "lab.tar.gz").write_bytes(tarred(files, "gz"))
    with zipfile.ZipFile(tmp_path / "lab.zip", "w") as zipped:
        for name, text in files.items():
            zipped.writestr(name, text)
    ways = {
        "tar": lambda folder: unpack(tmp_path / "lab.tar.gz", folder),
        "zip": lambda folder: unpack(tmp_path / "lab.zip", folder),
        "git": lambda folder: check_out(Address("git", str(commit(tmp_path / "lab", files))), folder, ignore),
    }
    with caseless_disk(tmp_path) as disk:
        for name, fetch in ways.items():
            fetch(tmp_path / name)
            assert (tmp_path / name / "lib/Model.py").read_text() == "K = 1"
            with pytest.raises(SourceError, match=r"both lib/Model.py and lib/model.py.*TOOLMAKER_CACHE"):
                fetch(disk / name)


@pytest.mark.full
def test_a_read_only_folder_stays_so_in_other_letter_case(tmp_path):
    with caseless_disk(tmp_path) as disk:
        (disk / "project/raw").mkdir(parents=True)
        folders = Folders((disk / "project",), (disk / "project/raw",))
        assert not folders.allows(disk / "project/RAW/plate.csv", writing=True)
        assert folders.allows(disk / "Project/plate.csv", writing=True)
