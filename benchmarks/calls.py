"""What a call costs, each figure beside its baseline from the same run.

    python benchmarks/calls.py [--sandbox NAME ...] [--no-targets] [MEASURE ...]

It needs an idle machine, 5 GB of disk and 6 GB of memory. It exits non-zero if a target is missed, unless
--no-targets is given.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shlex import quote

import nbformat
import numpy as np
import psutil
from nbclient import NotebookClient

from jupyter_toolmaker import Tool, make
from jupyter_toolmaker.calling.runner import context_for
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.sandbox.commands import run
from jupyter_toolmaker.sandbox.environments.activation import activation
from jupyter_toolmaker.sandbox.environments.environment import open_environment

LIGHT = '''def light(code: str, value=None):
    """Evaluate `code`, with nothing imported."""
    return eval(code)
'''
HEAVY = '''def heavy(value):
    """Return the value, with a real library imported. Of an array it returns a view, which must be sent back whole."""
    import lifelines
    return value[:] if hasattr(value, "shape") else value
'''
ANNOTATE = '''def annotate(cells, run):
    """Add a column to an AnnData."""
    import anndata
    cells.obs["run"] = run
'''
# The least that a call in another process takes: a byte each way, and with an argument a fork and an exit too.
ECHO = """import os, sys
while os.read(0, 1):
    if sys.argv[1:] and os.fork():
        os.wait()
        continue
    os.write(1, b".")
    if sys.argv[1:]:
        os._exit(0)
"""
# What was measured, the figure with its baseline, and whether the target is met (None where there is none).
Row = tuple[str, str, bool | None]


@dataclass
class Subjects:
    sandbox: str
    light: Tool
    heavy: Tool

    def in_new_sandbox(self, tool: Tool, code: str) -> str:
        """As peers call a tool: a container, a Python and the imports, each time."""
        site, lock = self.sites[tool.record.name], tool.record.lock
        with closing(open_environment(site, lock, (), False)) as sandbox:
            return run(sandbox, f"{activation(lock, sandbox.layout, False)}python -c {quote(code)}").output

    def __post_init__(self) -> None:
        self.sites = {
            t.record.name: context_for(t.record, current_settings(), self.sandbox) for t in (self.light, self.heavy)
        }


def median_seconds(work: Callable[[], object], times: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(times))


def medians_in_turn(one: Callable[[], object], other: Callable[[], object], times: int) -> list[float]:
    """Alternately, so that a slow spell of the machine falls on both."""
    pairs = [(median_seconds(one, 1), median_seconds(other, 1)) for _ in range(times)]
    return [statistics.median(column) for column in zip(*pairs, strict=True)]


def in_new_kernel(*sources: str) -> list[float]:
    """The seconds that each cell takes."""
    timed = "import time; start = time.perf_counter(); get_ipython().run_cell({!r}).raise_error(); time.perf_counter() - start"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(timed.format(source)) for source in sources])
    NotebookClient(notebook, kernel_name="python3").execute()
    return [float(cell.outputs[-1]["data"]["text/plain"]) for cell in notebook.cells]


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.003 else 1 if seconds < 0.02 else 0}f} ms"


def echo_seconds(forks: bool) -> float:
    command, pipe = [sys.executable, "-Sc", ECHO, *["fork"] * forks], subprocess.PIPE
    with subprocess.Popen(command, 0, stdin=pipe, stdout=pipe) as echo:
        return median_seconds(lambda: echo.stdin.write(b".") and echo.stdout.read(1), 500)


def warm(subjects: Subjects) -> Iterator[Row]:
    for tool, imports, title in ((subjects.heavy, "import lifelines", "lifelines"), (subjects.light, "", "nothing")):
        for keep_state in (False, True):
            call = tool.with_options(keep_state=keep_state)
            median_seconds(lambda call=call: call("1"), 5)
            ours = median_seconds(lambda call=call: call("1"), 500)
            if not keep_state:
                cold = median_seconds(lambda t=tool, i=imports: subjects.in_new_sandbox(t, i), 5)
            figure = f"{ms(ours)}; {cold / ours:,.0f}× faster than a new sandbox, {ms(cold)}"
            if imports:
                met = ours <= 0.01 and cold >= 100 * ours
            else:
                figure += f"; an echo{' from a fork' * (not keep_state)}, {echo_seconds(not keep_state) * 1000:.2f} ms"
                met = ours <= (0.01 if subjects.sandbox != "bubblewrap" else 0.0005 if keep_state else 0.002)
            yield f"Warm call, {title} imported{', state kept' * keep_state}", figure, met


def spaced(subjects: Subjects) -> Iterator[Row]:
    """The fork and the exit then happen between the calls."""
    times = [time.sleep(0.05) or median_seconds(lambda: subjects.heavy("1"), 1) for _ in range(100)]
    yield "Warm call, lifelines imported, 50 ms apart", ms(statistics.median(times)), statistics.median(times) <= 0.01


def first(subjects: Subjects) -> Iterator[Row]:
    timing = "import time; start = time.perf_counter(); import lifelines; print(time.perf_counter() - start)"
    cells = ("%load_ext jupyter_toolmaker", "%usetool heavy", "heavy(1)")
    pairs = [(in_new_kernel(*cells)[2], float(subjects.in_new_sandbox(subjects.heavy, timing))) for _ in range(9)]
    ours, imports = (statistics.median(column) for column in zip(*pairs, strict=True))
    target = ours - imports <= 0.15 if subjects.sandbox == "bubblewrap" else None
    yield "First call in a new kernel", f"its imports, {ms(imports)}, plus {ms(ours - imports)}", target
    bare = statistics.median(in_new_kernel(cells[0], "%usetool light", "light('1')")[2] for _ in range(5))
    yield "The same, nothing imported", ms(bare), bare <= 0.15 if subjects.sandbox == "bubblewrap" else None


def reset(subjects: Subjects) -> Iterator[Row]:
    site, lock = subjects.sites["heavy"], subjects.heavy.record.lock

    def attempt() -> None:
        with closing(open_environment(site, lock, (), False)) as sandbox:
            assert run(sandbox, f"set -C; echo > {sandbox.layout.prefix}/mark").ok

    ours = median_seconds(attempt, 15)
    yield "Reset, and a first command", ms(ours), ours <= 0.05 if subjects.sandbox == "bubblewrap" else None


def _peak_growth(work: Callable[[], object]) -> int:
    process, done = psutil.Process(), threading.Event()
    before = process.memory_info().rss
    seen = [before]

    def sample() -> None:
        while not done.wait(0.01):
            seen.append(process.memory_info().rss)

    sampler = threading.Thread(target=sample)
    sampler.start()
    work()
    done.set()
    sampler.join()
    return max(seen) - before


def array(subjects: Subjects) -> Iterator[Row]:
    values = np.random.default_rng(0).random(10**9 // 8)

    def through_a_file() -> None:
        np.save("values.npy", values)
        np.load("values.npy")
        os.unlink("values.npy")

    assert np.array_equal(subjects.heavy(values), values)
    ours, saved = medians_in_turn(lambda: subjects.heavy(values), through_a_file, 7)
    yield "A 1 GB array in and out", f"{ms(ours)}; {ours / saved:.1f}× save and load, {ms(saved)}", ours <= 3 * saved
    here = _peak_growth(lambda: subjects.heavy(values)) / values.nbytes
    subjects.heavy.close()
    peak = Tool(subjects.heavy.record, current_settings(), subjects.sandbox).with_options(memory="1.4GB")
    fits = peak(values).shape == values.shape
    yield (
        "Its memory",
        f"{here:.2f} GB more in the kernel, the result included; the tool ran in 1.4 GB",
        here < 2 and fits,
    )


def anndata(subjects: Subjects) -> Iterator[Row]:
    """As scanpy is used: the function annotates the cells that it was given."""
    import anndata as ad
    import pandas as pd
    from scipy import sparse

    count, each = 100_000, 1250
    values, columns = np.random.default_rng(0).random(count * each, "f4"), np.tile(np.arange(each, dtype="i4"), count)
    matrix = sparse.csr_matrix((values, columns, np.arange(count + 1, dtype="i4") * each), (count, 20_000))
    with pd.option_context("future.infer_string", False):  # not every anndata can write pandas' own text
        obs = pd.DataFrame({"kind": pd.Categorical(np.arange(count) % 9)}, [f"cell{n}" for n in range(count)])
        cells = ad.AnnData(matrix, obs)

    def through_a_file() -> None:
        cells.write_h5ad("cells.h5ad")
        ad.read_h5ad("cells.h5ad")
        os.unlink("cells.h5ad")

    with closing(make(None, ANNOTATE, with_="anndata", python="3.12")) as made:
        tool, runs = made.with_options(memory="1.6GB"), itertools.count()
        given = ad.AnnData(matrix, obs.copy())
        tool(given, next(runs))
        ours, saved = medians_in_turn(lambda: tool(given, next(runs)), through_a_file, 5)
        here = _peak_growth(lambda: tool(given, -1)) / 1e9
        assert given.obs["run"].iloc[0] == -1
        tool.close()
    figure = f"{ms(ours)}; {ours / saved:.1f}× writing and reading its h5ad, {ms(saved)}"
    yield "A 1 GB AnnData in, and its change back", figure, ours <= saved
    yield "Its memory", f"{here:.2f} GB more in the kernel; the tool ran in 1.6 GB", here < 0.5


def file(subjects: Subjects) -> Iterator[Row]:
    with open("large.bin", "wb") as large:
        os.posix_fallocate(large.fileno(), 0, 5 * 10**9)
    Path("small.bin").write_bytes(bytes(5000))

    def cold(name: str) -> None:
        subjects.light.close()
        assert subjects.light("open(value, 'rb').read(1)", Path(name)) == b"\0"

    def running(name: str) -> None:
        assert subjects.light("open(value, 'rb').read(1)", Path(name)) == b"\0"

    for title, call, times in (("a new worker", cold, 15), ("a warm worker", running, 200)):
        subjects.light.close()
        subjects.light("1")
        large_time, small_time = medians_in_turn(partial(call, "large.bin"), partial(call, "small.bin"), times)
        yield f"A 5 GB file, new to {title}", f"{ms(large_time)}; 5 kB, {ms(small_time)}", large_time < 1.1 * small_time
    os.unlink("large.bin")


def parallel(subjects: Subjects) -> Iterator[Row]:
    tool, inputs = subjects.light, ["sum(n * n for n in range(5_000_000))"] * 24
    tool.map(["1"] * 50, workers=2, progress=False)
    serial = median_seconds(lambda: [tool(code) for code in inputs], 3)
    ours = median_seconds(lambda: tool.map(inputs, workers=2, progress=False), 3)
    yield "`map` on 2 cores", f"{serial / ours:.2f}× a loop, {serial:.1f} s", serial >= 1.8 * ours


def sizes(subjects: Subjects) -> Iterator[Row]:
    """The time for each item must not grow with their number."""
    for name in ("in", "out"):
        Path(name).mkdir()
    for number in range(10_000):
        Path(f"in/{number}.txt").write_text(str(number))
    works: dict[str, tuple[Tool, Callable[[int], object]]] = {
        "nothing imported": (subjects.light, lambda _: "1"),
        "lifelines imported": (subjects.heavy, lambda number: number),
        "a file read by each": (subjects.light, lambda number: ("open(value).read()", f"in/{number}.txt")),
        "a file written by each": (subjects.light, lambda n: ("open(value, 'w').write('1')", f"out/{n}.txt")),
    }
    for title, (tool, item) in works.items():
        seconds = []
        for count in (50, 1000, 10_000):
            start = time.perf_counter()
            assert not tool.map([item(number) for number in range(count)], workers=2, progress=False).errors
            seconds.append(time.perf_counter() - start)
            shutil.rmtree("out")
            Path("out").mkdir()
        figure = f"{seconds[1]:.1f} s and {seconds[2]:.1f} s"
        yield f"`map` of 1,000 and 10,000 items, {title}", figure, seconds[2] <= 15 * seconds[1]


def many(subjects: Subjects) -> Iterator[Row]:
    def over(count: int) -> None:
        assert subjects.light.map(("None" for _ in range(count)), progress=False) == [None] * count

    over(1000)
    few, start = _peak_growth(lambda: over(10_000)), time.perf_counter()
    grown, seconds = _peak_growth(lambda: over(100_000)), time.perf_counter() - start
    figure = f"{grown / 1e6:.1f} MB more in the kernel (10,000: {few / 1e6:.1f} MB), in {seconds:.0f} s"
    yield "`map` of 100,000 items", figure, grown < 5e6


def magics(subjects: Subjects) -> Iterator[Row]:
    cell = f"%%maketool --with lifelines --sandbox {subjects.sandbox}\n{HEAVY}"
    in_new_kernel("%load_ext jupyter_toolmaker", cell)
    runs = [in_new_kernel("pass", "%load_ext jupyter_toolmaker", cell, cell) for _ in range(7)]
    empty, *times = (statistics.median(column) for column in zip(*runs, strict=True))
    for title, seconds in zip(
        ("`%load_ext`", "A made cell, in a new kernel", "The same cell again"), times, strict=True
    ):
        yield title, f"{ms(seconds)}; an empty cell, {ms(empty)}", seconds <= 0.15


MEASURES = {
    measure.__name__: measure
    for measure in (warm, spaced, first, reset, array, anndata, file, parallel, sizes, many, magics)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"some of: {', '.join(MEASURES)}")
    parser.add_argument("--sandbox", action="append")
    parser.add_argument("--no-targets", action="store_true", help="fail only if a measure cannot be taken")
    given, missed = parser.parse_args(), 0
    current_settings().cache_path.mkdir(parents=True, exist_ok=True)
    for sandbox in given.sandbox or ("bubblewrap", "docker"):
        with tempfile.TemporaryDirectory(dir=current_settings().cache_path) as scratch, chdir(scratch):
            os.environ |= {"TOOLMAKER_HOME": f"{scratch}/toolbox", "TOOLMAKER_SANDBOX": sandbox}
            subjects = Subjects(sandbox, make(None, LIGHT, python="3.12"), make(None, HEAVY, with_="lifelines"))
            for name in given.measures or MEASURES:
                for title, figure, met in MEASURES[name](subjects):
                    missed += met is False
                    print(f"| {sandbox} | {title} | {figure} |{' MISSED' * (met is False)}", flush=True)
                subjects.light.close()
                subjects.heavy.close()
    return int(bool(missed) and not given.no_targets)


if __name__ == "__main__":
    sys.exit(main())
