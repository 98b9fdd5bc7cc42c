"""A real Dask scheduler, with worker processes that have toolboxes of their own."""

import multiprocessing
import os
import shutil
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from support.repositories import SPREAD, write

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.toolbox.store import Toolbox

BODY = '''import functools, os, time

@functools.lru_cache()
def model():
    return os.urandom(8).hex()

def score(path: str, output_path: str) -> dict:
    """The inverse of the mean in a file."""
    import spread

    value = 1 / spread.mean([float(word) for word in open(path).read().split()])
    open(output_path, "w").write(str(value))
    time.sleep(0.05)
    return {"value": value, "model": model()}
'''


@contextmanager
def cluster(*machines):
    """Each machine is the variables of one worker process."""
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler, Client(scheduler) as client:
        command = ["dask", "worker", scheduler.scheduler_address, "--nthreads=1", "--no-nanny", "--no-dashboard"]
        processes = [subprocess.Popen([*command, "--host=127.0.0.1"], env=os.environ | m, cwd="/") for m in machines]
        try:
            client.wait_for_workers(len(machines), 120)
            yield client, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()


@pytest.mark.parametrize("caches", ["shared", pytest.param("separate", marks=pytest.mark.full)])
def test_a_map_over_100_files_loads_once_on_each_machine_and_survives_the_loss_of_one(tmp_path, caches):
    tool = make(write("spread", SPREAD), BODY, keep_state=True)
    if caches == "separate":
        shutil.rmtree("spread")
    inputs = [(write("in", {f"{n}.txt": f"{n} {n}"}) / f"{n}.txt", f"out/{n}.txt") for n in range(100)]
    machines = [{"TOOLMAKER_HOME": str(tmp_path / name)} for name in ("one", "two")]
    for machine in machines:
        if caches == "separate":
            machine["TOOLMAKER_CACHE"] = machine["TOOLMAKER_HOME"] + "-cache"
        else:  # A compute node with no network, which must find the environment on the shared disk.
            machine |= dict.fromkeys(("https_proxy", "HTTPS_PROXY"), "http://127.0.0.1:9")

    with cluster(*machines) as (client, processes):
        results = tool.map(inputs, client=client)
        assert list(results.errors) == [0] and isinstance(results[0], ToolError)
        assert results[0].kind == "ZeroDivisionError"
        assert [result["value"] for result in results[1:]] == [1 / n for n in range(1, 100)]
        assert Path("out/4.txt").read_text() == "0.25"
        assert len(Counter(result["model"] for result in results[1:])) == 2
        assert all(Toolbox(Path(machine["TOOLMAKER_HOME"])).has(tool.record.version) for machine in machines)

        def killing(items):
            yield from items
            while len(os.listdir("again")) < 20:
                time.sleep(0.01)
            processes[0].kill()

        os.mkdir("again")
        results = tool.map(
            killing([(path, f"again/{path.name}") for path, _ in inputs[1:] + inputs[1:2]]), client=client
        )
        assert processes[0].wait(10) == -9
        assert [result["value"] for result in results] == [1 / n for n in (*range(1, 100), 1)]


@pytest.mark.parametrize("method", ["fork", pytest.param("spawn", marks=pytest.mark.full)])
def test_a_tool_can_be_sent_to_a_process_pool_without_harm_to_its_own_worker(method):
    tool = make(write("spread", SPREAD), BODY, keep_state=True)
    Path("a.txt").write_text("2")
    before = tool("a.txt", "b.txt")
    with multiprocessing.get_context(method).Pool(1) as pool:
        theirs = pool.starmap(tool, [("a.txt", "c.txt")] * 2, chunksize=1)
    assert theirs[0] == theirs[1] != before == tool("a.txt", "b.txt")
