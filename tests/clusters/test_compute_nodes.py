"""A tool is made on a login node, and called on nodes that share its home folder and have no network."""

import errno
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.clusters import compute_node, module_loaded, shared_disk, slurm, without_flock
from support.repositories import SPREAD, write

from jupyter_toolmaker import make

pytestmark = pytest.mark.full
BODY = '''def deviation(path: str) -> float:
    """The sample standard deviation of the numbers in a file."""
    import six, spread

    return spread.variance([float(word) for word in six.u(open(path).read()).split()]) ** 0.5
'''


@pytest.fixture(scope="module")
def login(cache, tmp_path_factory):
    """The home folder at `login`, with a tool in it, and the same folder through another mount at `node`."""
    folder = tmp_path_factory.mktemp("cluster")
    with shared_disk(folder, "login", "node") as (login, node), module_loaded("apptainer", folder):
        variables = os.environ | {"TOOLMAKER_HOME": f"{login}/toolbox", "TOOLMAKER_CACHE": f"{login}/cache"}
        write(login, {"a.txt": "1 3 5"})
        source = write(folder / "spread", SPREAD | {"requirements.txt": "six"})
        making = f"import jupyter_toolmaker; jupyter_toolmaker.make({str(source)!r}, {BODY!r}, sandbox='bubblewrap')"
        subprocess.run([sys.executable, "-c", making], cwd=login, env=variables, check=True)

        def job(sandbox, **options):
            call = ["jupyter-toolmaker", "call", "deviation", "--args", '["a.txt"]']
            command = [*compute_node(f"mount --bind {node} {login} && cd {login}"), *call]
            return subprocess.Popen(command, env=variables | {"TOOLMAKER_SANDBOX": sandbox}, stdout=-1, **options)

        yield login / "cache/environments", job


@pytest.mark.parametrize("sandbox", ["", "apptainer"])
@pytest.mark.parametrize("start", [None, without_flock(errno.ENOSYS)], ids=["localflock", "noflock"])
def test_a_node_uses_the_environment_that_the_login_node_built(login, sandbox, start):
    environments, job = login
    assert json.loads(job(sandbox, preexec_fn=start).communicate()[0]) == 2.0
    assert len(list(environments.glob("[ab]*/keys/*"))) == 1
    assert not list(environments.glob("*/running/*"))


def test_nodes_with_another_sandbox_build_it_once_from_the_cache_alone(login):
    environments, job = login
    jobs = [job("landlock", stderr=-1, text=True) for _ in range(2)]
    results, logs = zip(*(started.communicate() for started in jobs), strict=True)
    assert results == ("2.0\n", "2.0\n"), logs
    assert "".join(logs).count("Taking a snapshot") == 1
    assert len(list(environments.glob("landlock/built/*"))) == 1


def test_the_manuals_recipe_maps_a_tool_through_slurm(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/clusters.md").read_text()
    recipe = next(block for block in re.findall(r"(?s)```python\n(.*?)```", manual) if "SLURMCluster" in block)
    tool = make(write("spread", SPREAD | {"requirements.txt": "six"}), BODY)
    write("samples", {f"{n:02}.txt": f"0 {n} {2 * n}" for n in range(20)} | {"20.txt": "none"})
    with slurm(tmp_path / "slurm") as conf:
        monkeypatch.setenv("SLURM_CONF", str(conf))
        monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
        exec(recipe.replace('"ib0"', '"lo"'), names := {"deviation": tool})
    results = names["results"]
    assert results[:20] == list(range(20))
    assert list(results.errors) == [20] and results[20].kind == "ValueError"
    assert "Registered to" in "".join(path.read_text() for path in Path("logs").iterdir())
