import hashlib
import json
import shutil

import pytest
from support.repositories import RIGHT, SPREAD, commit, tarred
from support.sharing import as_another, members, offline, with_record

from jupyter_toolmaker import ToolmakerError, load, make
from jupyter_toolmaker.core.files import remove_tree
from jupyter_toolmaker.core.lock import Package


@pytest.fixture
def empty(tmp_path):
    yield tmp_path / "empty-cache"
    remove_tree(tmp_path / "empty-cache")


def test_an_offline_bundle_builds_and_runs_with_an_empty_cache_and_no_network(made, empty):
    offline("import", made.export("summary.zip", offline=True), cache=empty)
    assert json.loads(offline("call", "summary", "--args", "[[2, 4]]", cache=empty))["variance"] == 2


def test_a_locked_file_that_is_gone_is_named_with_the_ways_out(made, site, command):
    gone = Package("gone", "1.0", f"{site.url}/gone-1.0-py3-none-any.whl", hashlib.sha256(b"gone").hexdigest())
    command("import", with_record(made.export("summary.zip"), as_another(made.record, lock={"pypi": (gone,)})))
    with pytest.raises(ToolmakerError, match=r"(?s)gone-1.0-py3-none-any.whl answered 404.*--offline.*relock"):
        load("summary")([1, 2])


def _sdist():
    project = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
    project += '[project]\nname = "halves"\nversion = "1.0"\ndescription = "Halves."\n'
    return tarred({"halves-1.0/pyproject.toml": project, "halves-1.0/halves.py": "HALF = 0.5\n"}, "gz")


@pytest.mark.full
def test_it_carries_a_vanished_repository_assets_and_what_needs_the_network_to_build(
    site, tmp_path, empty, monkeypatch
):
    monkeypatch.setenv("TOOLMAKER_ALLOWED_HOSTS", "127.0.0.1")
    site.pages["/halves-1.0.tar.gz"], site.pages["/offset.txt"] = _sdist(), b"100"
    (tmp_path / "factor.txt").write_text("10")
    body = """def adjusted(values: list) -> float:
    import os, pathlib, halves, spread

    read = {path.name: float(path.read_text()) for path in pathlib.Path(os.environ["TOOLMAKER_ASSETS"]).rglob("*.txt")}
    return spread.variance(values) ** halves.HALF * read["factor.txt"] + read["offset.txt"]
"""
    repository, assets = commit(tmp_path / "spread", SPREAD), [f"{site.url}/offset.txt", tmp_path / "factor.txt"]
    tool = make(repository.as_uri(), body, with_=f"halves @ {site.url}/halves-1.0.tar.gz", asset=assets)
    bundle = tool.export("adjusted.zip", offline=True)
    assert [name for name in members(bundle) if name.startswith("wheels/halves")]
    shutil.rmtree(repository)
    (tmp_path / "factor.txt").unlink()
    monkeypatch.setenv("TOOLMAKER_HOME", str(tmp_path / "cluster"))
    offline("import", bundle, cache=empty)
    offline("gc", cache=empty)
    assert offline("call", "adjusted", "--args", "[[1, 3, 5]]", cache=empty) == "120.0\n"


@pytest.mark.full
def test_a_step_that_needs_the_network_is_found_out_at_export(site, tmp_path):
    site.pages["/table"] = b"1"
    step = f"python -c \"import urllib.request as r; r.urlopen('{site.url}/table')\""
    tool = make(commit(tmp_path / "spread", SPREAD), RIGHT, run=step)
    with pytest.raises(ToolmakerError, match=r"(?s)does not build with the network off.*urlopen.*--asset"):
        tool.export("deviation.zip", offline=True)
    assert not list(tmp_path.glob("work/*"))
