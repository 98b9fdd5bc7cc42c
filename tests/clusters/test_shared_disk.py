"""One disk under two FUSE mounts, whose locks do not reach each other, and a disk that keeps whole seconds."""

import errno
import fcntl
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.clusters import shared_disk, whole_seconds, without_flock
from support.processes import soon
from support.repositories import RUN, SPREAD, write

from jupyter_toolmaker import make
from jupyter_toolmaker.core import file_lock
from jupyter_toolmaker.core.file_lock import FileLock
from jupyter_toolmaker.core.settings import Toolmaker
from jupyter_toolmaker.sandbox.commands import run
from jupyter_toolmaker.sandbox.environments.file_locks import using_cache
from jupyter_toolmaker.sandbox.protocol import Access
from jupyter_toolmaker.sandbox.selection import start_backend
from jupyter_toolmaker.toolbox.cleanup import collect_garbage

pytestmark = pytest.mark.full
COUNTING = """
import sys
from pathlib import Path
from jupyter_toolmaker.core.file_lock import FileLock
from jupyter_toolmaker.core.files import write_atomically
folder = Path(sys.argv[1])
for _ in range(50):
    with FileLock(folder / "lock"):
        write_atomically(folder / "count", b"%d" % (int((folder / "count").read_text()) + 1))
"""
HOLDING = """
import sys
from pathlib import Path
from jupyter_toolmaker.core import file_lock
file_lock._TOUCH_SECONDS = 0.05
with file_lock.FileLock(Path(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def mounts(tmp_path):
    with shared_disk(tmp_path, "login", "node") as both:
        yield both


def test_flock_alone_does_not_reach_from_one_mount_to_the_other(mounts):
    with (mounts[0] / "a").open("w") as first, (mounts[0] / "a").open("w") as second, (mounts[1] / "a").open() as far:
        fcntl.flock(first, fcntl.LOCK_EX)
        fcntl.flock(far, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with pytest.raises(BlockingIOError):
            fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)


@pytest.mark.parametrize("refusal", [None, errno.ENOSYS, errno.ENOLCK], ids=["local", "noflock", "no lock server"])
def test_no_update_is_lost_between_machines(mounts, refusal):
    (mounts[0] / "count").write_text("0")
    start = without_flock(refusal) if refusal else None
    counters = [subprocess.Popen([sys.executable, "-c", COUNTING, mount], preexec_fn=start) for mount in mounts * 2]
    assert [counter.wait() for counter in counters] == [0] * 4
    assert (mounts[1] / "count").read_text() == "200"


def test_a_far_holder_counts_while_it_lives_and_a_near_one_not_a_moment_longer(mounts):
    def backdate():
        (note,) = (mounts[0] / ".holders").iterdir()
        os.utime(note, (then := time.time() - file_lock.WAITING_SECONDS - 1, then))
        return note

    near, far = (FileLock(mount / "lock") for mount in mounts)
    for survivor in (near, far):
        with subprocess.Popen([sys.executable, "-c", HOLDING, mounts[0] / "lock"], stdin=-1, stdout=-1) as holder:
            holder.stdout.readline()
            note = backdate()
            assert soon(lambda: time.time() - note.stat().st_mtime < 60)  # noqa: B023
            assert not near.take() and not far.take() and far.is_taken()
            holder.kill()
        if survivor is far:
            assert not far.take()
            backdate()
            assert not FileLock(mounts[1] / "lock", patience=file_lock.REMOVING_SECONDS).take()
        assert survivor.take()
        survivor.release()
    assert not far.is_taken() and os.listdir(mounts[0] / ".holders") == []


def test_gc_on_the_login_node_spares_what_a_job_is_using_and_a_job_leaves_nothing(mounts, home):
    login, node = (Toolmaker(cache=str(mount), home=str(home)) for mount in mounts)
    backend, _ = start_backend("landlock", node)
    backend.build("", lambda folder, _: write(folder, {"kept": "kept"}), Access()).snapshot("key")
    with closing(backend.open("key", Access())) as sandbox:
        assert run(sandbox, 'echo " and written" > "$TMPDIR/a"').ok
        assert collect_garbage(login, True, print)["environments"] == 0
        assert run(sandbox, f'cat {sandbox.layout.prefix}/kept "$TMPDIR/a"').output == "kept and written\n"
    assert os.listdir(backend.root / "running") == []
    with using_cache(node):
        collect_garbage(login, True, (warnings := []).append)
    assert "A make or a build is running" in warnings[0]
    assert collect_garbage(login, True, print)["environments"] == 1
    assert os.listdir(backend.root / "built") == []


def test_a_change_within_one_second_is_seen(tmp_path, monkeypatch):
    with whole_seconds(tmp_path / "lustre") as disk:
        monkeypatch.setenv("TOOLMAKER_CACHE", str(disk / "cache"))
        monkeypatch.chdir(disk)
        with closing(make(write("spread", SPREAD), RUN)) as tool:
            remembering = tool.with_options(cache=True)
            for digit in "123456":
                Path("in.txt").write_text(digit)
                assert remembering("open(table_path).read()", "in.txt") == digit
            for digit in "123456":
                tool(f"open(output_csv, 'w').write('{digit}')", output_csv="out.txt")
                assert Path("out.txt").read_text() == digit
            for digit in "123456":
                Path("out.txt").write_text(digit)
                assert tool("open(output_csv).read()", output_csv="out.txt") == digit
