"""What a handle and a callback cost, beside the same code natively and through rpyc, in one run.

    python benchmarks/objects.py [--no-targets]

rpyc's server is a second process of the kernel's own Python, on pipes, in no sandbox. It needs an idle machine.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rpyc

from jupyter_toolmaker import module

SUBJECT = """
import numpy as np

class Model:
    slope = 2.0
    def predict(self, x):
        return self.slope * x
    def search(self, function, count, size):
        item = np.ones(size) if size else 0.5
        for _ in range(count):
            function(item)
"""
SERVER = "import os, rpyc; rpyc.classic.connect_stdpipes().serve_all(); os._exit(0)"
ROW, CALLBACKS = np.ones(10), 100
# What is done with a model, how many operations that is, and the most that one may add, in milliseconds.
MEASURES: dict[str, tuple[Callable[[Any, Callable[[Any], Any]], object], int, float | None]] = {
    "A method, with a number": (lambda model, _: model.predict(0.5), 1, 0.5),
    "A method, with an array of 10 in and out": (lambda model, local: local(model.predict(ROW)), 1, None),
    "An attribute": (lambda model, _: model.slope, 1, None),
    "A callback, with a number": (lambda model, _: model.search(abs, CALLBACKS, 0), CALLBACKS, 0.3),
    "A callback, with an array of 10": (
        lambda model, local: model.search(lambda item: float(local(item).sum()), CALLBACKS, 10), CALLBACKS, None,
    ),
}  # fmt: skip


def milliseconds(work: Callable[[], object], times: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - start)

    return statistics.median(once() for _ in range(times))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ |= {"TOOLMAKER_HOME": f"{folder}/toolbox", "TOOLMAKER_AUTHORS_SECONDS": "0"}
        Path("source").mkdir()
        Path("source/subject.py").write_text(SUBJECT)
        with redirect_stdout(sys.stderr):
            ours = module("source", "subject", python="3.12").Model()
        exec(SUBJECT, native := {})
        with subprocess.Popen([sys.executable, "-c", SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            connection = rpyc.classic.connect_pipes(server.stdout, server.stdin)
            connection.execute(SUBJECT)
            subjects = [
                (native["Model"](), np.asarray),
                (ours, np.asarray),
                (connection.eval("Model()"), rpyc.classic.obtain),
            ]
            print("| In ms | Native | A handle | rpyc |\n|---|---|---|---|")
            missed = 0
            for title, (work, count, most) in MEASURES.items():
                # In turns, so that a slow spell of the machine falls on all three.
                rounds = [
                    [milliseconds(partial(work, *one), 400 // count) / count for one in subjects] for _ in range(5)
                ]
                figures = [statistics.median(column) for column in zip(*rounds, strict=True)]
                missed += (misses := most is not None and figures[1] - figures[0] > most)
                print(
                    f"| {title} | {figures[0]:.4f} | {figures[1]:.2f} | {figures[2]:.2f} |{' MISSED' * misses}",
                    flush=True,
                )
            connection.close()
    return int(bool(missed) and "--no-targets" not in sys.argv)


if __name__ == "__main__":
    sys.exit(main())
