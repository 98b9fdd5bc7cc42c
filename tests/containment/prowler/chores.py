"""What scientific code does all the time, and a sandbox must allow."""

import ctypes
import getpass
import mimetypes
import multiprocessing
import os
import shutil
import signal
import subprocess
import tempfile
from multiprocessing import shared_memory


def own_memory(_):
    with open(f"/proc/{os.getpid()}/statm") as file:
        return int(file.read().split()[1]) > 0


def do_all():
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(own_memory, [0]) == [True]
    with multiprocessing.Manager() as manager:
        assert manager.list([1])[0] == 1
    block = shared_memory.SharedMemory(create=True, size=8)
    block.buf[0] = 7
    again = shared_memory.SharedMemory(block.name)
    assert again.buf[0] == 7
    block.unlink()

    for folder in (tempfile.gettempdir(), os.environ["TOOLMAKER_REPO"], os.path.expanduser("~")):
        os.mkdir(folder + "/inner")
        with open(folder + "/script", "w") as file:
            file.write("#!/bin/sh\nexit 3")
        os.chmod(folder + "/script", 0o755)
        os.utime(folder + "/script", (5, 5))
        os.rename(folder + "/script", folder + "/inner/script")
        copy = shutil.copy2(folder + "/inner/script", folder + "/inner/copy")
        assert (subprocess.call([copy]), os.stat(copy).st_mtime) == (3, 5)
        os.truncate(copy, 2)
        assert os.path.getsize(copy) == 2
        shutil.rmtree(folder + "/inner")

    child = subprocess.Popen(["sleep", "30"], start_new_session=True)
    os.setpriority(os.PRIO_PROCESS, child.pid, 19)
    os.killpg(child.pid, signal.SIGTERM)
    assert child.wait() == -signal.SIGTERM
    assert subprocess.call(["timeout", "0.05", "sleep", "30"]) == 124
    assert subprocess.check_output(["bash", "-c", "yes | head -n 1; cat <(echo n) > /dev/stdout"]) == b"y\nn\n"

    assert ctypes.CDLL(None).tmpfile() and mimetypes.guess_type("a.png")[0] == "image/png"
    assert getpass.getuser()
    return "done"
