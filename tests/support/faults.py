"""Running the command with a fault at a chosen point: just before it writes, renames, removes, locks or starts something."""

import ctypes
import json
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

_ACTS = {"open", "os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink", "os.link", "os.chmod", "fcntl.flock",
         "subprocess.Popen", "socket.connect", "http.client.send"}  # fmt: skip
# Hundreds of commands are run, and each would spend two seconds on these imports.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "pytest",
        *(
            f"jupyter_toolmaker.{name}"
            for name in ("cli", "toolbox.cleanup", "making.pipeline", "models.openai_compatible")
        ),
    ]
)


@dataclass(frozen=True)
class Point:
    """The `turn`-th act at a place in the code. A `delay` lands the fault inside the work of a library or a sandbox."""

    place: str
    turn: int = 1
    delay: float = 0


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    struck: bool  # whether the fault came before the command's end
    acts: Counter


def points(acts, seed):
    """Without end. Every place has its turn before any has a second, however many thousand files it touches."""
    chance = random.Random(seed)
    while True:
        for place in chance.sample(sorted(acts), len(acts)):
            yield Point(place, chance.randint(1, acts[place]), chance.choice((0, 0, chance.uniform(0, 0.2))))


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill(ballast):
    with open(ballast, "wb") as file:
        for step in (2**26, 2**20, 2**12):
            with suppress(OSError):
                while True:
                    os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, step)


def _place(act):
    frame, names = sys._getframe(2), []
    while frame and len(names) < 4:
        if frame.f_globals.get("__name__", "").startswith("jupyter_toolmaker.") and "<" not in frame.f_code.co_name:
            names.append(frame.f_code.co_name)
        frame = frame.f_back
    return names and " < ".join([act, *names])


def _opens_to_write(path, _, flags):
    return not isinstance(path, int) and flags & (os.O_WRONLY | os.O_RDWR)


def _enter(holder):
    for kind in ("user", "mnt"):
        with open(f"/proc/{holder}/ns/{kind}") as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0


def _command(arguments, variables, folder, notes, point, fault, holder):
    from jupyter_toolmaker.cli import main

    if holder:
        _enter(holder)
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    log, acts = os.open(notes / "output", os.O_WRONLY | os.O_CREAT), Counter()
    os.dup2(log, 1)
    os.dup2(log, 2)

    def strike():
        (notes / "struck").touch()
        fault()

    def watch(act, details):
        if act not in _ACTS or (act == "open" and not _opens_to_write(*details)):
            return
        if (place := _place(act)) and "__pycache__" not in str(details[0]):
            acts[place] += 1
            if point and (place, acts[place]) == (point.place, point.turn):
                timer = threading.Timer(point.delay, strike)
                timer.daemon = True
                timer.start() if point.delay else strike()

    sys.addaudithook(watch)
    status = main(arguments)
    (notes / "acts").write_text(json.dumps(acts))
    sys.exit(status)


def start(*arguments, at=None, fault=kill, holder=None):
    """Begin the command, and return the function that waits for its `Run`. `holder` is a process whose mounts it sees."""
    notes = tempfile.TemporaryDirectory()
    given = [str(argument) for argument in arguments]
    process = _FORKS.Process(
        target=_command, args=(given, dict(os.environ), os.getcwd(), Path(notes.name), at, fault, holder)
    )
    process.start()
    return partial(_wait, process, notes)


def _wait(process, notes):
    with notes as name:
        process.join(900)
        process.kill()
        process.join()
        output, struck, acts = (Path(name, file) for file in ("output", "struck", "acts"))
        counted = Counter(json.loads(acts.read_text() or "{}") if acts.exists() else {})
        run = Run(process.exitcode, output.read_text(), struck.exists(), counted)
    assert "jupyter_toolmaker/" not in run.output, f"a traceback of ours was shown:\n{run.output}"
    return run
