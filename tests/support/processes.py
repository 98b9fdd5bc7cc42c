import subprocess
import time


def soon(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def runs(marker):
    """Whether a process has `marker` in its command line."""
    return subprocess.run(["pgrep", "-f", marker], capture_output=True).returncode == 0


def ends(marker):
    return soon(lambda: not runs(marker))
